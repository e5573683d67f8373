// Chooses the function to run.
#ifndef NORM_RUN_ENTRY_H
#define NORM_RUN_ENTRY_H

#include <mlir-c/IR.h>

// With a null name it is the only public function, or `main`. `file` is for messages. Returns null
// on failure.
MlirOperation choose_entry(MlirModule module, const char *name, const char *file);

#endif
