#include "lib/builder/quantize.h"

#include "lib/builder/arith.h"
#include "lib/builder/math.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127, F8_SIGN = 0x80, F8_NAN = 0x7f };

// Arith has no unsigned types, and IREE takes no unrealized cast.
Value ir_reinterpret_byte(Builder *b, Value x, Element element) {
  Element from = element_in(x);
  MlirType scalar = ir_element_type(b, element);
  if (from == element || (from != ELEMENT_UI8 && element != ELEMENT_UI8))
    return from == element ? x : ir_cast(b, "arith.bitcast", x, scalar);
  if (mlirTypeIsAVector(type_of(x)))
    return ir_cast(b, "vector.bitcast", x, scalar);
  const int64_t one = 1, zero = 0;
  x = ir_value(b, "vector.broadcast", OPERANDS(x), RESULTS(mlirVectorTypeGet(1, &one, type_of(x))));
  x = ir_value(b, "vector.bitcast", OPERANDS(x), RESULTS(mlirVectorTypeGet(1, &one, scalar)));
  return ir_value(b, "vector.extract", OPERANDS(x), RESULTS(scalar),
                  ATTRIBUTES({"static_position", mlirDenseI64ArrayGet(b->context, 1, &zero)}));
}

static Value low_byte(Builder *b, Value bits, Element element) {
  return ir_reinterpret_byte(b, ir_cast(b, "arith.trunci", bits, ir_integer_type(b, 8)), element);
}

static Value signed_bound(Builder *b, const char *name, Value x, double bound) {
  Value other = ir_constant_like(b, x, bound);
  return ir_value(b, name, OPERANDS(x, other), RESULTS(type_of(x)));
}

// Adding a large number rounds to a whole one, and leaves that in the low bits. The bits of a sum
// that is not negative grow with it, so large values saturate too. LLVM makes the last clamp a
// CPU's own saturating narrow.
static Value to_integer(Builder *b, Value x, const Quantization *q) {
  Value rounder = ir_constant_like(b, x, ldexp(1.5, element_info(float_in(x))->fraction_bits));
  Value sum = q->factor.ptr ? ir_fma(b, x, q->factor, rounder) : ir_add(b, x, rounder);
  if (!q->fits) {
    Value zero = ir_constant_like(b, x, 0);
    sum = ir_max(b, ir_select(b, ir_equal(b, sum, sum), zero, rounder), sum);
  }
  Value origin = ir_bits_of(b, q->zero_point.ptr ? ir_sub(b, rounder, q->zero_point) : rounder);
  Value steps = ir_sub(b, ir_bits_of(b, sum), origin);
  if (q->fits) {
    Value all = ir_constant(b, scalar_of(type_of(steps)), -1);
    Value none = ir_constant_like(b, all, 0);
    steps = ir_and(b, steps, ir_select(b, ir_with(b, ir_greater, q->factor, 0), all, none));
  }
  steps = signed_bound(b, "arith.maxsi", steps, element_lowest(q->element));
  steps = signed_bound(b, "arith.minsi", steps, element_largest(q->element));
  return low_byte(b, steps, q->element);
}

static int f8_bias(Element element) {
  return (1 << (element_info(element)->exponent_bits - 1)) - 1;
}

// The rounder's last place is a step of the 8-bit type at x, and its low bits hold the code at
// which those steps start.
static Value to_float(Builder *b, Value x, double limit, Element element) {
  int dropped = F32_FRACTION_BITS - element_info(element)->fraction_bits;
  double least_field = ldexp(F32_BIAS + 1 - f8_bias(element), F32_FRACTION_BITS);
  x = ir_narrow_to_odd(b, x);
  Value magnitude = ir_with(b, ir_min, ir_unary(b, "math.absf", x), limit);
  Value field =
      ir_with(b, ir_max, ir_with(b, ir_and, ir_bits_of(b, magnitude), 0x7f800000), least_field);
  Value rounder = ir_add(b, field, ir_with(b, ir_shift_right, field, dropped));
  rounder =
      ir_with(b, ir_add, rounder, ldexp(dropped, F32_FRACTION_BITS) - ldexp(least_field, -dropped));
  Value code = ir_bits_of(b, ir_add(b, magnitude, ir_f32_of_bits(b, rounder)));
  code =
      ir_or(b, code, ir_with(b, ir_and, ir_with(b, ir_shift_right, ir_bits_of(b, x), 24), F8_SIGN));
  Value nan = ir_constant_like(b, code, F8_NAN);
  return low_byte(b, ir_select(b, ir_equal(b, x, x), code, nan), element);
}

Value ir_quantize(Builder *b, Value x, Quantization q) {
  if (element_info(q.element)->kind != KIND_FLOAT)
    return to_integer(b, x, &q);
  x = q.factor.ptr ? ir_mul(b, x, q.factor) : x;
  x = q.zero_point.ptr ? ir_add(b, x, q.zero_point) : x;
  return to_float(b, x, element_largest(q.element), q.element);
}

// The code after the largest number's is an infinity, or NaN in a type that has none.
Value ir_narrow_to_f8(Builder *b, Value x, Element element) {
  double largest = element_largest(element);
  return to_float(b, ir_widen(b, x), largest + element_ulp(element, largest), element);
}

static Value widen_float(Builder *b, Value byte, Element element) {
  int fraction_bits = element_info(element)->fraction_bits;
  MlirType f32 = ir_element_type(b, ELEMENT_F32);
  Value code = ir_with(b, ir_and, byte, F8_NAN);
  Value normal = ir_with(b, ir_shift_left, code, F32_FRACTION_BITS - fraction_bits);
  normal = ir_f32_of_bits(
      b, ir_with(b, ir_add, normal, ldexp(F32_BIAS - f8_bias(element), F32_FRACTION_BITS)));
  Value subnormal =
      ir_with(b, ir_mul, ir_cast(b, "arith.sitofp", code, f32), element_ulp(element, 0));
  Value bits =
      ir_bits_of(b, ir_select(b, ir_with(b, ir_less, code, 1 << fraction_bits), subnormal, normal));
  Value special = ir_with(b, ir_or, bits, 0x7f800000);
  bits = ir_select(b, ir_with(b, ir_greater, normal, element_largest(element)), special, bits);
  return ir_f32_of_bits(
      b, ir_or(b, bits, ir_with(b, ir_shift_left, ir_with(b, ir_and, byte, F8_SIGN), 24)));
}

Value ir_widen_byte(Builder *b, Value x) {
  Element element = element_of(type_of(x));
  x = ir_reinterpret_byte(b, x, ELEMENT_I8);
  if (element_info(element)->kind == KIND_FLOAT)
    return widen_float(b, ir_cast(b, "arith.extui", x, ir_integer_type(b, 32)), element);
  return ir_cast(b, element == ELEMENT_I8 ? "arith.sitofp" : "arith.uitofp", x,
                 ir_element_type(b, ELEMENT_F32));
}
