// A Reduction as linalg ops whose results don't depend on the order of the elements.
#ifndef NORM_KERNEL_LINALG_REDUCTION_H
#define NORM_KERNEL_LINALG_REDUCTION_H

#include "lib/kernel/linalg/phase_op.h"

// Sets the emitter's tensors for the variables that the phase defines.
void emit_reduction(LinalgEmitter *e, const Phase *phase);

#endif
