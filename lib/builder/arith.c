#include "lib/builder/arith.h"

#include "lib/builder/f16.h"
#include "lib/builder/quantize.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

Value ir_attribute_constant(Builder *b, MlirAttribute value) {
  return ir_value(b, "arith.constant", RESULTS(mlirAttributeGetType(value)),
                  ATTRIBUTES({"value", value}));
}

static Value constant(Builder *b, MlirType type, MlirAttribute scalar) {
  return ir_attribute_constant(
      b, mlirTypeIsAShaped(type) ? mlirDenseElementsAttrSplatGet(type, scalar) : scalar);
}

Value ir_index(Builder *b, int64_t value) {
  return constant(b, ir_index_type(b), mlirIntegerAttrGet(ir_index_type(b), value));
}

Value ir_bool(Builder *b, bool value) {
  return constant(b, ir_integer_type(b, 1), ir_bool_attribute(b, value));
}

Value ir_constant(Builder *b, MlirType type, double value) {
  MlirType scalar = scalar_of(type);
  return constant(b, type,
                  mlirTypeIsAFloat(scalar) ? mlirFloatAttrDoubleGet(b->context, scalar, value)
                                           : mlirIntegerAttrGet(scalar, (int64_t)value));
}

Value ir_splat(Builder *b, Element element, int lanes, double value) {
  return ir_constant(b, ir_lanes_type(ir_element_type(b, element), lanes), value);
}

Value ir_constant_like(Builder *b, Value model, double value) {
  return ir_constant(b, type_of(model), value);
}

static bool is_condition(Value x) {
  return mlirTypeIsAInteger(type_of(x)) && mlirIntegerTypeGetWidth(type_of(x)) == 1;
}

static bool is_float(Value x) {
  return mlirTypeIsAFloat(scalar_of(type_of(x)));
}

int64_t static_value(Value value) {
  int64_t known = 0;
  if (!(mlirTypeIsAIndex(type_of(value)) || is_condition(value)) ||
      !as_integer_constant(value, &known))
    return DYNAMIC_SIZE;
  return is_condition(value) ? known != 0 : known;
}

static bool are_static(Value x, Value y) {
  return static_value(x) != DYNAMIC_SIZE && static_value(y) != DYNAMIC_SIZE;
}

Value ir_broadcast(Builder *b, Value x, int lanes) {
  if (lanes_of(type_of(x)) >= lanes)
    return x;
  return ir_value(b, "vector.broadcast", OPERANDS(x), RESULTS(ir_lanes_type(type_of(x), lanes)));
}

static int match_lanes(Builder *b, Value *x, Value *y) {
  *x = ir_broadcast(b, *x, lanes_of(type_of(*y)));
  *y = ir_broadcast(b, *y, lanes_of(type_of(*x)));
  return lanes_of(type_of(*x));
}

static Value binary(Builder *b, const char *on_floats, const char *on_integers, Value x, Value y) {
  match_lanes(b, &x, &y);
  return ir_value(b, is_float(x) ? on_floats : on_integers, OPERANDS(x, y), RESULTS(type_of(x)));
}

Value ir_add(Builder *b, Value x, Value y) {
  if (static_value(x) == 0 || static_value(y) == 0)
    return static_value(x) == 0 ? y : x;
  if (are_static(x, y))
    return ir_index(b, static_value(x) + static_value(y));
  return binary(b, "arith.addf", "arith.addi", x, y);
}

Value ir_sub(Builder *b, Value x, Value y) {
  if (static_value(y) == 0)
    return x;
  if (are_static(x, y))
    return ir_index(b, static_value(x) - static_value(y));
  return binary(b, "arith.subf", "arith.subi", x, y);
}

Value ir_mul(Builder *b, Value x, Value y) {
  if (static_value(x) == 0 || static_value(y) == 1)
    return x;
  if (static_value(y) == 0 || static_value(x) == 1)
    return y;
  int64_t product = 0;
  if (are_static(x, y) && !__builtin_mul_overflow(static_value(x), static_value(y), &product))
    return ir_index(b, product);
  return binary(b, "arith.mulf", "arith.muli", x, y);
}

Value ir_product(Builder *b, const Value *factors, uint64_t picked) {
  Value product = ir_index(b, 1);
  FOR_EACH_BIT(i, picked)
    product = ir_mul(b, product, factors[i]);
  return product;
}

Value ir_div(Builder *b, Value x, Value y) {
  if (static_value(x) == 0 || static_value(y) == 1)
    return x;
  int64_t divisor = static_value(y);
  if (are_static(x, y) && divisor != 0)
    return ir_index(b, static_value(x) / divisor);
  return binary(b, "arith.divf", "arith.divui", x, y);
}

Value ir_rem(Builder *b, Value x, Value y) {
  if (static_value(x) == 0 || static_value(y) == 1)
    return ir_constant_like(b, x, 0);
  int64_t divisor = static_value(y);
  if (are_static(x, y) && divisor != 0)
    return ir_index(b, static_value(x) % divisor);
  return binary(b, NULL, "arith.remui", x, y);
}

Value ir_ceil_div(Builder *b, Value x, Value y) {
  return static_value(x) == 0 ? x : ir_div(b, ir_add(b, x, ir_with(b, ir_sub, y, 1)), y);
}

// `decisive` is the condition that settles the result alone.
static Value logical(Builder *b, const char *name, bool decisive, Value x, Value y) {
  if (is_condition(x) && static_value(x) != DYNAMIC_SIZE)
    return static_value(x) == decisive ? x : y;
  if (is_condition(y) && static_value(y) != DYNAMIC_SIZE)
    return static_value(y) == decisive ? y : x;
  return binary(b, NULL, name, x, y);
}

Value ir_and(Builder *b, Value x, Value y) {
  return logical(b, "arith.andi", false, x, y);
}

Value ir_or(Builder *b, Value x, Value y) {
  return logical(b, "arith.ori", true, x, y);
}

Value ir_shift_left(Builder *b, Value x, Value y) {
  return binary(b, NULL, "arith.shli", x, y);
}

Value ir_shift_right(Builder *b, Value x, Value y) {
  return binary(b, NULL, "arith.shrui", x, y);
}

// Compare and select is one instruction on x86, where arith.minimumf is several.
Value ir_min(Builder *b, Value x, Value y) {
  return ir_select(b, ir_less(b, y, x), y, x);
}

Value ir_max(Builder *b, Value x, Value y) {
  return ir_select(b, ir_greater(b, y, x), y, x);
}

Value ir_maximum(Builder *b, Value x, Value y) {
  return binary(b, "arith.maximumf", NULL, x, y);
}

// Magnitudes are ordered as their bits are, and a NaN's come last.
Value ir_max_magnitude(Builder *b, Value x, Value y) {
  if (!b->style.orders_by_bits)
    return ir_maximum(b, x, y);
  Value bits = ir_bits_of(b, x);
  bits = binary(b, NULL, "arith.maxui", bits, ir_bits_of(b, y));
  return ir_cast(b, "arith.bitcast", bits, scalar_of(type_of(x)));
}

// The predicates' numbers in the arith dialect.
enum { FLOAT_OEQ = 1, FLOAT_OGT = 2, FLOAT_OLT = 4, FLOAT_OLE = 5, FLOAT_UNE = 13 };
enum { INTEGER_EQ = 0, INTEGER_NE = 1, INTEGER_ULT = 6, INTEGER_ULE = 7, INTEGER_UGT = 8 };

static Value compare(Builder *b, int on_floats, int on_integers, bool if_static, Value x, Value y) {
  if (are_static(x, y))
    return ir_bool(b, if_static);
  MlirType type = ir_lanes_type(ir_integer_type(b, 1), match_lanes(b, &x, &y));
  MlirAttribute predicate = ir_integer_attribute(b, 64, is_float(x) ? on_floats : on_integers);
  return ir_value(b, is_float(x) ? "arith.cmpf" : "arith.cmpi", OPERANDS(x, y), RESULTS(type),
                  ATTRIBUTES({"predicate", predicate}));
}

Value ir_less(Builder *b, Value x, Value y) {
  return compare(b, FLOAT_OLT, INTEGER_ULT, static_value(x) < static_value(y), x, y);
}

Value ir_greater(Builder *b, Value x, Value y) {
  return compare(b, FLOAT_OGT, INTEGER_UGT, static_value(x) > static_value(y), x, y);
}

Value ir_at_most(Builder *b, Value x, Value y) {
  return compare(b, FLOAT_OLE, INTEGER_ULE, static_value(x) <= static_value(y), x, y);
}

Value ir_equal(Builder *b, Value x, Value y) {
  return compare(b, FLOAT_OEQ, INTEGER_EQ, static_value(x) == static_value(y), x, y);
}

Value ir_not_equal(Builder *b, Value x, Value y) {
  return compare(b, FLOAT_UNE, INTEGER_NE, static_value(x) != static_value(y), x, y);
}

Value ir_select(Builder *b, Value condition, Value if_true, Value if_false) {
  if (static_value(condition) != DYNAMIC_SIZE)
    return static_value(condition) ? if_true : if_false;
  if_true = ir_broadcast(b, if_true, lanes_of(type_of(condition)));
  match_lanes(b, &if_true, &if_false);
  return ir_value(b, "arith.select", OPERANDS(condition, if_true, if_false),
                  RESULTS(type_of(if_true)));
}

Value ir_unlikely(Builder *b, Value condition) {
  if (static_value(condition) != DYNAMIC_SIZE)
    return condition;
  Value expected = ir_bool(b, false);
  return ir_value(b, "llvm.intr.expect", OPERANDS(condition, expected),
                  RESULTS(type_of(condition)));
}

void ir_assert(Builder *b, Value condition, const char *message) {
  ir_op(b, "cf.assert", OPERANDS(condition), ATTRIBUTES({"msg", ir_string_attribute(b, message)}));
}

Value ir_with(Builder *b, BinaryOp operation, Value x, double number) {
  return operation(b, x, ir_constant_like(b, x, number));
}

// Not math.fma, which is a library call on a CPU without the instruction.
Value ir_fma(Builder *b, Value x, Value y, Value z) {
  match_lanes(b, &x, &y);
  match_lanes(b, &y, &z);
  if (match_lanes(b, &x, &z) > 1)
    return ir_value(b, "vector.fma", OPERANDS(x, y, z), RESULTS(type_of(x)));
  Attribute contract = {"fastmath", ir_parse_attribute(b, "#arith.fastmath<contract>")};
  Value product =
      ir_value(b, "arith.mulf", OPERANDS(x, y), RESULTS(type_of(x)), ATTRIBUTES(contract));
  return ir_value(b, "arith.addf", OPERANDS(product, z), RESULTS(type_of(x)), ATTRIBUTES(contract));
}

Value ir_unary(Builder *b, const char *name, Value x) {
  return ir_value(b, name, OPERANDS(x), RESULTS(type_of(x)));
}

Value ir_cast(Builder *b, const char *name, Value x, MlirType scalar) {
  return ir_value(b, name, OPERANDS(x), RESULTS(ir_lanes_type(scalar, lanes_of(type_of(x)))));
}

Value ir_bits_of(Builder *b, Value x) {
  return ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 8 * element_bytes(float_in(x))));
}

Value ir_f32_of_bits(Builder *b, Value bits) {
  return ir_cast(b, "arith.bitcast", bits, ir_element_type(b, ELEMENT_F32));
}

Value ir_narrow_to_odd(Builder *b, Value x) {
  if (float_in(x) != ELEMENT_F64)
    return x;
  MlirType f32 = ir_element_type(b, ELEMENT_F32);
  MlirType i32 = ir_integer_type(b, 32);
  Value nearest = ir_cast(b, "arith.truncf", x, f32);
  Value magnitude = ir_unary(b, "math.absf", x);
  Value rounded =
      ir_unary(b, "math.absf", ir_cast(b, "arith.extf", nearest, scalar_of(type_of(x))));
  Value went_up = ir_cast(b, "arith.extui", ir_greater(b, rounded, magnitude), i32);
  Value went_down = ir_cast(b, "arith.extui", ir_less(b, rounded, magnitude), i32);
  Value truncated = ir_sub(b, ir_cast(b, "arith.bitcast", nearest, i32), went_up);
  return ir_cast(b, "arith.bitcast", ir_or(b, truncated, ir_or(b, went_up, went_down)), f32);
}

// Every conversion passes through f32, the only one that targets have instructions for.
Value ir_convert(Builder *b, Value x, Element element) {
  Element from = x.ptr ? element_in(x) : element;
  if (from == element)
    return x;
  if (is_quantized(from))
    return ir_convert(b, ir_widen_byte(b, x), element);
  MlirType f32 = ir_element_type(b, ELEMENT_F32);
  if (from == ELEMENT_F64)
    x = element == ELEMENT_F32 ? ir_cast(b, "arith.truncf", x, f32) : ir_narrow_to_odd(b, x);
  else if (from == ELEMENT_F16 && b->style.expands_f16)
    x = f16_widen(b, x);
  else if (from != ELEMENT_F32)
    x = ir_cast(b, "arith.extf", x, f32);
  if (element == ELEMENT_F32)
    return x;
  if (element == ELEMENT_F16 && b->style.expands_f16)
    return f16_narrow(b, x);
  return ir_cast(b, element == ELEMENT_F64 ? "arith.extf" : "arith.truncf", x,
                 ir_element_type(b, element));
}

static Value to_float(Builder *b, Value index, int bits, const char *cast, Element element) {
  if (static_value(index) != DYNAMIC_SIZE)
    return ir_constant(b, ir_element_type(b, element), (double)static_value(index));
  Value integer = ir_cast(b, "arith.index_cast", index, ir_integer_type(b, bits));
  return ir_cast(b, cast, integer, ir_element_type(b, element));
}

Value ir_index_to_float(Builder *b, Value index, Element element) {
  return to_float(b, index, 64, "arith.sitofp", element);
}

Value ir_short_index_to_float(Builder *b, Value index, Element element) {
  return to_float(b, index, 32, "arith.uitofp", element);
}
