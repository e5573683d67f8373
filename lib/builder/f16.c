#include "lib/builder/f16.h"

#include "lib/builder/arith.h"
#include "lib/builder/math.h"

enum {
  MAGNITUDE = 0x7fffffff,
  EXPONENT = 0x7f800000,
  // An f32 has so many more bits in its fraction.
  EXTRA_BITS = 13,
};

// Under three more set bits, an exponent of all ones stays one. A subnormal is at first taken for
// a number with a leading 1, and is then the lesser of the two readings.
Value f16_widen(Builder *b, Value x) {
  Value half = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 16));
  Value bits =
      ir_with(b, ir_shift_left, ir_cast(b, "arith.extui", half, ir_integer_type(b, 32)), 16);
  Value magnitude = ir_with(b, ir_shift_right, ir_with(b, ir_and, bits, MAGNITUDE), 3);
  Value raised = ir_f32_of_bits(b, ir_with(b, ir_or, magnitude, 0x70000000));
  Value normal = ir_with(b, ir_mul, raised, 0x1p-112);
  Value subnormal = ir_add(b, ir_with(b, ir_sub, normal, least_normal(ELEMENT_F16)), normal);
  Value sign = ir_with(b, ir_and, bits, ~MAGNITUDE);
  return ir_f32_of_bits(b, ir_or(b, ir_bits_of(b, ir_min(b, normal, subnormal)), sign));
}

// It is one instruction for two vectors.
static Value saturate_to_i16(Builder *b, Value x) {
  x = ir_value(b, "arith.minsi", OPERANDS(x, ir_constant_like(b, x, INT16_MAX)),
               RESULTS(type_of(x)));
  x = ir_value(b, "arith.maxsi", OPERANDS(x, ir_constant_like(b, x, INT16_MIN)),
               RESULTS(type_of(x)));
  return ir_cast(b, "arith.trunci", x, ir_integer_type(b, 16));
}

// The add of a number whose last place is that of the f16 does the rounding, and leaves the count
// of those places in the sum's low bits. A NaN's count saturates to a NaN.
Value f16_narrow(Builder *b, Value x) {
  Value magnitude = ir_with(b, ir_min, ir_unary(b, "math.absf", x), 0x1p16);
  Value normal = ir_max(b, ir_constant_like(b, x, least_normal(ELEMENT_F16)), magnitude);
  Value power = ir_with(b, ir_and, ir_bits_of(b, normal), EXPONENT);
  Value rounder = ir_with(b, ir_add, power, EXTRA_BITS << 23);
  Value sum = ir_bits_of(b, ir_add(b, magnitude, ir_f32_of_bits(b, rounder)));
  Value exponent =
      ir_with(b, ir_sub, ir_with(b, ir_shift_right, power, EXTRA_BITS), (127 - 14) << 10);
  Value half = saturate_to_i16(b, ir_add(b, ir_sub(b, sum, rounder), exponent));
  Value sign = ir_with(b, ir_and, saturate_to_i16(b, ir_bits_of(b, x)), INT16_MIN);
  return ir_cast(b, "arith.bitcast", ir_or(b, half, sign), ir_element_type(b, ELEMENT_F16));
}
