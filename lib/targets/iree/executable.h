// The stream.executable that hands a workgroup's bindings to a kernel's machine code.
#ifndef NORM_TARGETS_IREE_EXECUTABLE_H
#define NORM_TARGETS_IREE_EXECUTABLE_H

#include "lib/targets/iree/object.h"

// The name of an executable's only export. Its workload is the number of workgroups. It takes the
// step, the recipe's dynamic sizes, the tensors that it reads, those that it writes, and any
// scratch.
Description export_of(const char *executable);

// Emits it under the kernel's name. Reports and returns null after a failure.
MlirOperation emit_executable(Builder *b, const IreeKernel *kernel, bool has_scratch);

#endif
