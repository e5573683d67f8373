#include "lib/builder/bf16.h"

#include "lib/builder/arith.h"

enum { UPPER_HALF = -0x10000 };

static Value as_f32(Builder *b, Value bits) {
  return ir_cast(b, "arith.bitcast", bits, ir_float_type(b, ELEMENT_F32));
}

// The upper half of the result is the bf16.
static Value rounded_bits(Builder *b, Value x, bool guards_nan) {
  x = ir_narrow_to_odd(b, x);
  Value bits = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 32));
  // Before the rounding: LLVM would make a last select one of bf16, and then do it lane by lane.
  if (guards_nan)
    bits = ir_select(b, ir_not_equal(b, x, x), ir_constant_like(b, bits, 0x7fc00000), bits);
  Value is_odd = ir_with(b, ir_and, ir_with(b, ir_shift_right, bits, 16), 1);
  return ir_add(b, ir_with(b, ir_add, bits, 0x7fff), is_odd);
}

Value bf16_widen(Builder *b, Value x) {
  Value half = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 16));
  Value bits = ir_cast(b, "arith.extui", half, ir_integer_type(b, 32));
  return as_f32(b, ir_with(b, ir_shift_left, bits, 16));
}

Value bf16_narrow(Builder *b, Value x, bool guards_nan) {
  Value bits = ir_with(b, ir_shift_right, rounded_bits(b, x, guards_nan), 16);
  Value half = ir_cast(b, "arith.trunci", bits, ir_integer_type(b, 16));
  return ir_cast(b, "arith.bitcast", half, ir_float_type(b, ELEMENT_BF16));
}

Value bf16_round(Builder *b, Value x, bool guards_nan) {
  return as_f32(b, ir_with(b, ir_and, rounded_bits(b, x, guards_nan), UPPER_HALF));
}

// Both targets are little-endian, so an even element is the low half of a pair.
Value bf16_widen_interleaved(Builder *b, Value x) {
  int lanes = lanes_of(type_of(x));
  Value pairs = ir_value(b, "vector.bitcast", OPERANDS(x),
                         RESULTS(ir_lanes_type(ir_integer_type(b, 32), lanes / 2)));
  Value evens = ir_with(b, ir_shift_left, pairs, 16);
  return as_f32(b, ir_slice(b, evens, ir_with(b, ir_and, pairs, UPPER_HALF), 0, lanes));
}

Value bf16_narrow_interleaved(Builder *b, Value x, bool guards_nan) {
  int half = lanes_of(type_of(x)) / 2;
  Value bits = rounded_bits(b, x, guards_nan);
  Value evens = ir_with(b, ir_shift_right, ir_slice(b, bits, bits, 0, half), 16);
  Value odds = ir_with(b, ir_and, ir_slice(b, bits, bits, half, half), UPPER_HALF);
  return ir_value(b, "vector.bitcast", OPERANDS(ir_or(b, evens, odds)),
                  RESULTS(ir_lanes_type(ir_float_type(b, ELEMENT_BF16), 2 * half)));
}
