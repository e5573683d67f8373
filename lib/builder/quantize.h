// The 8-bit types. Their floats are converted with integer ops, since few targets know them.
#ifndef NORM_BUILDER_QUANTIZE_H
#define NORM_BUILDER_QUANTIZE_H

#include "lib/builder/ir.h"

typedef struct {
  Element element;
  // Floats like x, or null.
  Value factor;
  Value zero_point;
  // Whether each product is near the type's range, or else the factor is 0 or NaN. It takes no zero
  // point.
  bool fits;
} Quantization;

// saturate(round(x * factor) + zero_point), with ties to even, as a value of the 8-bit type. A NaN
// gives the zero point, or NaN in a float type.
Value ir_quantize(Builder *b, Value x, Quantization quantization);
// As arith.truncf, which doesn't saturate.
Value ir_narrow_to_f8(Builder *b, Value x, Element element);
// Any 8-bit value as an f32.
Value ir_widen_byte(Builder *b, Value x);
// Between 8-bit types, keeping the bits.
Value ir_reinterpret_byte(Builder *b, Value x, Element element);

#endif
