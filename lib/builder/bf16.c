#include "lib/builder/bf16.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"

enum { UPPER_HALF = -0x10000 };

// The upper half of the result is the bf16.
static Value rounded_bits(Builder *b, Value x, Rounding rounding) {
  x = ir_narrow_to_odd(b, x);
  Value bits = ir_bits_of(b, x);
  if (rounding == ALREADY_ROUNDED)
    return bits;
  // Before the rounding: LLVM would make a last select one of bf16, and then do it lane by lane.
  if (b->style.guards_nan)
    bits = ir_select(b, ir_not_equal(b, x, x), ir_constant_like(b, bits, 0x7fc00000), bits);
  Value is_odd = ir_with(b, ir_and, ir_with(b, ir_shift_right, bits, 16), 1);
  return ir_add(b, ir_with(b, ir_add, bits, 0x7fff), is_odd);
}

Value bf16_widen(Builder *b, Value x) {
  Value half = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 16));
  Value bits = ir_cast(b, "arith.extui", half, ir_integer_type(b, 32));
  return ir_f32_of_bits(b, ir_with(b, ir_shift_left, bits, 16));
}

Value bf16_narrow(Builder *b, Value x, Rounding rounding) {
  Value bits = ir_with(b, ir_shift_right, rounded_bits(b, x, rounding), 16);
  Value half = ir_cast(b, "arith.trunci", bits, ir_integer_type(b, 16));
  return ir_cast(b, "arith.bitcast", half, ir_element_type(b, ELEMENT_BF16));
}

Value bf16_round(Builder *b, Value x) {
  return ir_f32_of_bits(b, ir_with(b, ir_and, rounded_bits(b, x, TIES_TO_EVEN), UPPER_HALF));
}

// Both targets are little-endian, so an even element is the low half of a pair. The shuffles only
// rename registers.
Value bf16_widen_interleaved(Builder *b, Value x, int period) {
  int lanes = lanes_of(type_of(x));
  Value pairs = ir_value(b, "vector.bitcast", OPERANDS(x),
                         RESULTS(ir_lanes_type(ir_integer_type(b, 32), lanes / 2)));
  Value evens = ir_with(b, ir_shift_left, pairs, 16);
  Value odds = ir_with(b, ir_and, pairs, UPPER_HALF);
  int64_t positions[MAX_LANES];
  int half = period / 2;
  for (int lane = 0; lane < lanes; lane++)
    positions[lane] = lane / period * half + lane % half + lane / half % 2 * (lanes / 2);
  return ir_f32_of_bits(b, ir_shuffle(b, evens, odds, positions, lanes));
}

// The first or the second half of each period.
static Value halves(Builder *b, Value x, int period, int which) {
  int count = lanes_of(type_of(x)) / 2;
  int half = period / 2;
  int64_t positions[MAX_LANES];
  for (int lane = 0; lane < count; lane++)
    positions[lane] = lane + (lane / half + which) * half;
  return ir_shuffle(b, x, x, positions, count);
}

// Joins the low halves of two vectors of i32, or their high halves, into one of i16.
static Value join_halves(Builder *b, Value evens, Value odds, bool takes_high) {
  MlirType type = ir_lanes_type(ir_integer_type(b, 16), 2 * lanes_of(type_of(evens)));
  evens = takes_high ? ir_with(b, ir_shift_right, evens, 16) : ir_with(b, ir_and, evens, 0xffff);
  odds = takes_high ? ir_with(b, ir_and, odds, UPPER_HALF) : ir_with(b, ir_shift_left, odds, 16);
  return ir_value(b, "vector.bitcast", OPERANDS(ir_or(b, evens, odds)), RESULTS(type));
}

// Rounds in 16-bit lanes, which takes half the instructions.
Value bf16_narrow_interleaved(Builder *b, Value x, int period, Rounding rounding) {
  Value bits = ir_bits_of(b, ir_narrow_to_odd(b, x));
  Value evens = halves(b, bits, period, 0);
  Value odds = halves(b, bits, period, 1);
  Value high = join_halves(b, evens, odds, true);
  if (rounding == TIES_TO_EVEN) {
    // Leaves a NaN of either sign room for the carry.
    if (b->style.guards_nan) {
      Value most = ir_constant_like(b, high, 0x7ffe);
      high = ir_value(b, "arith.minsi", OPERANDS(high, most), RESULTS(type_of(high)));
      high = ir_with(b, ir_min, high, -2);
    }
    Value low = join_halves(b, evens, odds, false);
    // The top bit of the low half is the carry. An even value first takes one off, down to zero.
    Value is_even = ir_sub(b, ir_constant_like(b, high, 1), ir_with(b, ir_and, high, 1));
    low = ir_sub(b, ir_max(b, low, is_even), is_even);
    high = ir_add(b, high, ir_with(b, ir_shift_right, low, 15));
  }
  return ir_cast(b, "arith.bitcast", high, ir_element_type(b, ELEMENT_BF16));
}
