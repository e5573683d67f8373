// Calls of OpenMP's runtime.
#ifndef NORM_BUILDER_OPENMP_H
#define NORM_BUILDER_OPENMP_H

#include "lib/builder/ir.h"

// omp_get_max_threads(), as an index. It uses the module's own declaration, in the func or the llvm
// dialect, or adds one. Anything else of that name leaves no way to ask, and gives 1.
Value ir_openmp_threads(Builder *b, MlirSymbolTable symbols);

#endif
