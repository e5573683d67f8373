// Arithmetic that picks its op from the operands' type and broadcasts a scalar to meet a vector, so
// that one formula serves scalar and vector code.
//
// Integers are unsigned. Operations on constant indices and conditions fold at once, so that one
// piece of code serves static and dynamic sizes too.
#ifndef NORM_BUILDER_ARITH_H
#define NORM_BUILDER_ARITH_H

#include "lib/builder/ir.h"

typedef Value (*BinaryOp)(Builder *b, Value x, Value y);

Value ir_attribute_constant(Builder *b, MlirAttribute value);
Value ir_index(Builder *b, int64_t value);
Value ir_bool(Builder *b, bool value);
// A scalar or vector, of floats or integers.
Value ir_constant(Builder *b, MlirType type, double value);
Value ir_splat(Builder *b, Element element, int lanes, double value);
Value ir_constant_like(Builder *b, Value model, double value);
// The value of a constant index or condition, and DYNAMIC_SIZE for any other.
int64_t static_value(Value value);

Value ir_add(Builder *b, Value x, Value y);
Value ir_sub(Builder *b, Value x, Value y);
Value ir_mul(Builder *b, Value x, Value y);
Value ir_div(Builder *b, Value x, Value y);
// Of the indices that a bit set picks.
Value ir_product(Builder *b, const Value *factors, uint64_t picked);
// Integers only.
Value ir_rem(Builder *b, Value x, Value y);
Value ir_ceil_div(Builder *b, Value x, Value y);
Value ir_and(Builder *b, Value x, Value y);
Value ir_or(Builder *b, Value x, Value y);
Value ir_shift_left(Builder *b, Value x, Value y);
Value ir_shift_right(Builder *b, Value x, Value y);
// For floats these give x if either is NaN.
Value ir_min(Builder *b, Value x, Value y);
Value ir_max(Builder *b, Value x, Value y);
// arith.maximumf, which is NaN if either is.
Value ir_maximum(Builder *b, Value x, Value y);
// The same, of floats whose sign bits are clear.
Value ir_max_magnitude(Builder *b, Value x, Value y);

// False for NaN, but for ir_not_equal.
Value ir_less(Builder *b, Value x, Value y);
Value ir_greater(Builder *b, Value x, Value y);
Value ir_at_most(Builder *b, Value x, Value y);
Value ir_equal(Builder *b, Value x, Value y);
Value ir_not_equal(Builder *b, Value x, Value y);
Value ir_select(Builder *b, Value condition, Value if_true, Value if_false);

// The condition, with a hint to LLVM that keeps its branch out of the way of the other.
Value ir_unlikely(Builder *b, Value condition);
void ir_assert(Builder *b, Value condition, const char *message);

// ir_with(b, ir_mul, x, 0.5) is x * 0.5.
Value ir_with(Builder *b, BinaryOp operation, Value x, double number);

// x * y + z, fused where the target can.
Value ir_fma(Builder *b, Value x, Value y, Value z);
// An op whose one result has its one operand's type.
Value ir_unary(Builder *b, const char *name, Value x);
// A cast op, to the same number of lanes of another scalar type.
Value ir_cast(Builder *b, const char *name, Value x, MlirType scalar);
// A float as an integer of its width, and an i32 as an f32.
Value ir_bits_of(Builder *b, Value x);
Value ir_f32_of_bits(Builder *b, Value bits);
// A float or an 8-bit integer as one of the four floats, rounded once. Passes a null value on.
Value ir_convert(Builder *b, Value x, Element element);
// An f64 as f32, with an odd last bit if that is inexact, so that rounding it further to a half
// type rounds the f64 correctly. Any other value as it is.
Value ir_narrow_to_odd(Builder *b, Value x);
Value ir_index_to_float(Builder *b, Value index, Element element);
// For an index below 2^31, on targets that may lack i64.
Value ir_short_index_to_float(Builder *b, Value index, Element element);

Value ir_broadcast(Builder *b, Value x, int lanes);

#endif
