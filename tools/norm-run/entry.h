// Chooses the function to run.
#ifndef NORM_RUN_ENTRY_H
#define NORM_RUN_ENTRY_H

#include "tools/common/program.h"

// Leaves it the only public function, renamed for compiling, and drops what it doesn't use. With
// a null name it is the only public function, or `main`. Returns null on failure.
MlirOperation isolate_entry(const Program *program, const char *name);

#endif
