// f16 on a CPU without instructions for it, where LLVM would call a function for each element.
// No float on the way is subnormal, which would be slow, or zero in a process that flushes them.
#ifndef NORM_BUILDER_F16_H
#define NORM_BUILDER_F16_H

#include "lib/builder/ir.h"

// To and from f32.
Value f16_widen(Builder *b, Value x);
Value f16_narrow(Builder *b, Value x);

#endif
