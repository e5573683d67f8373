// Finds a host function's buffers and dispatches, along a trace of its sizes.
#ifndef NORM_TARGETS_WGSL_HOST_H
#define NORM_TARGETS_WGSL_HOST_H

#include "lib/targets/wgsl/program.h"

// Fills a zeroed function, and adds the kernels that it launches to the shader. `symbols` is the
// table of the enclosing module.
bool trace_host_function(MlirOperation op, MlirSymbolTable symbols, Shader *shader,
                         WgslFunction *function);

#endif
