// The 8-bit types. Their floats are converted with integer ops, since few targets know them.
#ifndef NORM_BUILDER_QUANTIZE_H
#define NORM_BUILDER_QUANTIZE_H

#include "lib/builder/ir.h"

// saturate(round(x) + zero_point), with ties to even, as a value of the 8-bit type. The zero point
// is a float like x, or null. A NaN gives the zero point, or NaN in a float type.
Value ir_quantize(Builder *b, Value x, Value zero_point, Element element);
// As arith.truncf, which doesn't saturate.
Value ir_narrow_to_f8(Builder *b, Value x, Element element);
// Any 8-bit value as an f32.
Value ir_widen_byte(Builder *b, Value x);
// Between 8-bit types, keeping the bits.
Value ir_reinterpret_byte(Builder *b, Value x, Element element);

#endif
