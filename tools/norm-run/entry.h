// Chooses the function to run, and reshapes it.
#ifndef NORM_RUN_ENTRY_H
#define NORM_RUN_ENTRY_H

#include "tools/common/program.h"

// Leaves it the only public function, renamed for compiling, and drops what it doesn't use. With
// a null name it is the only public function, or `main`. Returns null on failure.
MlirOperation isolate_entry(const Program *program, const char *name);
// Moves what the entry calls into it, and changes nothing else.
bool inline_calls(MlirModule module);
// Has a func.return, which must be its function's only one, give these after its own values.
bool append_results(MlirOperation terminator, const MlirValue *values, int count);

#endif
