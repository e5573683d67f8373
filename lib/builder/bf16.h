// bf16 as the upper half of an f32. LLVM would convert it with a library call for each element.
//
// Rounding is from f32 or f64. Unless the style `guards_nan`, a NaN must have its low half clear.
#ifndef NORM_BUILDER_BF16_H
#define NORM_BUILDER_BF16_H

#include "lib/builder/ir.h"

typedef enum { TIES_TO_EVEN, ALREADY_ROUNDED } Rounding;

Value bf16_widen(Builder *b, Value x);
Value bf16_narrow(Builder *b, Value x, Rounding rounding);
// To the f32 that a bf16 would hold.
Value bf16_round(Builder *b, Value x);

// Here each `period` lanes of the f32 vector, which are four or more, have the even elements and
// then the odd ones. A NaN that is narrowed must be quiet.
Value bf16_widen_interleaved(Builder *b, Value x, int period);
Value bf16_narrow_interleaved(Builder *b, Value x, int period, Rounding rounding);

#endif
