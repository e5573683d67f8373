// The ops of a kernel that compute a value and have no effects.
#include "lib/targets/wgsl/shader/printer.h"

#include "lib/support/inspect.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char LANE_LETTERS[] = "xyzw";

static MlirType result_type(MlirOperation op) {
  return type_of(op_result(op, 0));
}

static MlirType operand_type(MlirOperation op, intptr_t index) {
  return type_of(op_operand(op, index));
}

// It has only the 32 bits of an index here.
static bool is_byte(MlirType type) {
  return is_quantized(element_of(type));
}

static bool is_i64(MlirType type) {
  return element_of(type) == ELEMENT_I64 && !mlirTypeIsAIndex(scalar_of(type));
}

//===--- Constants ---===//

// The fewest digits that read back as the same f32.
static Description float_literal(float value) {
  if (!isfinite(value))
    return describe("from_bits(%s)", isnan(value) ? "0x7fc00000u"
                                     : value > 0  ? "0x7f800000u"
                                                  : "0xff800000u");
  if (value == truncf(value) && fabsf(value) < 1e9F)
    return describe("%s%ld.0f", signbit(value) ? "-" : "", (long)fabsf(value));
  Description digits = {0};
  for (int precision = 1; precision <= DBL_DECIMAL_DIG; precision++) {
    digits = describe("%.*g", precision, value);
    if (strtof(digits.text, NULL) == value && fabs(strtod(digits.text, NULL)) <= FLT_MAX)
      break;
  }
  // The decimal point follows the locale of whoever embeds the library.
  char *comma = strchr(digits.text, ',');
  if (comma)
    *comma = '.';
  return describe("%sf", digits.text);
}

// Of a scalar or a splat. Empty if it is neither, or out of range.
static Description literal_of(MlirOperation op) {
  MlirAttribute value = op_attribute(op, "value");
  if (mlirAttributeIsADenseElements(value) && mlirDenseElementsAttrIsSplat(value))
    value = mlirDenseElementsAttrGetSplatValue(value);
  if (mlirAttributeIsAFloat(value) && !is_byte(result_type(op)))
    return float_literal((float)mlirFloatAttrGetValueDouble(value));
  if (!mlirAttributeIsAInteger(value))
    return (Description){0};
  int64_t integer = mlirIntegerAttrGetValueInt(value);
  if (element_of(result_type(op)) == ELEMENT_I1)
    return describe("%s", integer ? "true" : "false");
  if (element_of(result_type(op)) != ELEMENT_I64)
    integer &= (int64_t)ALL_AXES(8 * element_bytes(element_of(result_type(op))));
  int64_t most = is_i64(result_type(op)) ? INT32_MAX : UINT32_MAX;
  return integer >= 0 && integer <= most ? describe("%" PRId64 "u", integer) : (Description){0};
}

static void define_splat(Printer *p, MlirOperation op, const char *scalar) {
  Expression splat = {.precedence = scalar[0] == '-' ? UNARY : PRIMARY, .is_constant = true};
  int lanes = printed_lanes(result_type(op));
  if (lanes == 1) {
    snprintf(splat.text, sizeof splat.text, "%.100s", scalar);
  } else {
    snprintf(splat.text, sizeof splat.text, "vec%d(%.100s)", lanes, scalar);
    splat.precedence = PRIMARY;
  }
  set_expression(p, op_result(op, 0), splat);
}

static bool print_constant(Printer *p, MlirOperation op) {
  Description literal = literal_of(op);
  if (!literal.text[0])
    return refuse(op, "a constant must be a scalar or a splat, and an integer must fit in u32");
  define_splat(p, op, literal.text);
  return true;
}

// Any value will do. Canonicalization puts one where a loop's first value is never read.
static bool print_poison(Printer *p, MlirOperation op) {
  Element element = element_of(result_type(op));
  define_splat(p, op, element == ELEMENT_I1 ? "false" : float_in(op_result(op, 0)) ? "0.0f" : "0u");
  return true;
}

// For the current op alone: the value's later uses may be outside this block.
static void make_variable(Printer *p, MlirValue value) {
  p->held = hold(p, value, expression_of(p, value).text);
  p->held_value = value;
}

// WGSL evaluates an op on constants as it compiles, and rejects what would only be infinite or
// undefined at run time. It does the same for a constant divisor or shift.
static void avoid_constant_errors(Printer *p, MlirOperation op) {
  intptr_t count = mlirOperationGetNumOperands(op);
  bool are_all_constant = count > 0;
  for (intptr_t i = 0; i < count; i++)
    are_all_constant &= expression_of(p, op_operand(op, i)).is_constant;
  int64_t right = 0;
  bool is_undefined = count == 2 && as_integer_constant(op_operand(op, 1), &right) &&
                      (op_is(op, "arith.divui") || op_is(op, "arith.remui")
                           ? right == 0
                           : right >= 32 && (op_is(op, "arith.shli") || op_is(op, "arith.shrui")));
  if (are_all_constant || is_undefined)
    make_variable(p, op_operand(op, count - 1));
}

//===--- Arithmetic ---===//

static const struct {
  const char *op;
  const char *symbol;
  Precedence precedence;
} OPERATORS[] = {
    {"arith.addf", "+", ADDITIVE},         {"arith.addi", "+", ADDITIVE},
    {"arith.subf", "-", ADDITIVE},         {"arith.subi", "-", ADDITIVE},
    {"arith.mulf", "*", MULTIPLICATIVE},   {"arith.muli", "*", MULTIPLICATIVE},
    {"arith.divf", "/", MULTIPLICATIVE},   {"arith.divui", "/", MULTIPLICATIVE},
    {"arith.remui", "%", MULTIPLICATIVE},  {"arith.andi", "&", NON_ASSOCIATIVE},
    {"arith.ori", "|", NON_ASSOCIATIVE},   {"arith.xori", "^", NON_ASSOCIATIVE},
    {"arith.shli", "<<", NON_ASSOCIATIVE}, {"arith.shrui", ">>", NON_ASSOCIATIVE},
};

static const struct {
  const char *op;
  const char *name;
} FUNCTIONS[] = {
    {"math.sqrt", "sqrt"},  {"math.rsqrt", "inverseSqrt"}, {"math.exp", "exp"},
    {"math.absf", "abs"},   {"math.fma", "fma"},           {"vector.fma", "fma"},
    {"arith.minui", "min"}, {"arith.maxui", "max"},        {"arith.maximumf", "max"},
};

static bool print_operator(Printer *p, MlirOperation op, const char *symbol, Precedence level) {
  if (element_of(result_type(op)) == ELEMENT_I1) {
    if (!strchr("&|^", symbol[0]))
      return refuse(op, "there is no arithmetic on i1");
    symbol = symbol[0] == '^' ? "!=" : symbol;
  }
  bool associates = level != NON_ASSOCIATIVE;
  define(p, op, level, "%s %s %s", operand_of(p, op, 0, associates ? level : UNARY).text, symbol,
         operand_of(p, op, 1, level == ADDITIVE ? MULTIPLICATIVE : UNARY).text);
  return true;
}

static bool print_call(Printer *p, MlirOperation op, const char *name) {
  if (element_of(result_type(op)) == ELEMENT_I1)
    return refuse(op, "there is no arithmetic on i1");
  Expression first = operand_of(p, op, 0, ADDITIVE);
  intptr_t count = mlirOperationGetNumOperands(op);
  if (count == 1)
    define(p, op, PRIMARY, "%s(%s)", name, first.text);
  else if (count == 2)
    define(p, op, PRIMARY, "%s(%s, %s)", name, first.text, operand_of(p, op, 1, ADDITIVE).text);
  else
    define(p, op, PRIMARY, "%s(%s, %s, %s)", name, first.text, operand_of(p, op, 1, ADDITIVE).text,
           operand_of(p, op, 2, ADDITIVE).text);
  return true;
}

static Description signed_type(MlirOperation op) {
  int lanes = printed_lanes(result_type(op));
  return lanes == 1 ? describe("i32") : describe("vec%d<i32>", lanes);
}

static bool print_signed_call(Printer *p, MlirOperation op, const char *name) {
  Description type = signed_type(op);
  define(p, op, PRIMARY, "%s(%s(%s(%s), %s(%s)))", type_name(result_type(op)).text, name, type.text,
         operand_of(p, op, 0, ADDITIVE).text, type.text, operand_of(p, op, 1, ADDITIVE).text);
  return true;
}

static bool print_arithmetic(Printer *p, MlirOperation op) {
  if (float_of(result_type(op)) == ELEMENT_F16 || float_of(result_type(op)) == ELEMENT_BF16)
    return refuse(op, "f16 and bf16 can only be loaded, stored, selected and converted");
  if (is_i64(result_type(op)) || is_byte(result_type(op)))
    return refuse(op, "there is no arithmetic on i64 or on an 8-bit type");
  if (op_is(op, "arith.negf")) {
    define(p, op, UNARY, "-%s", operand_of(p, op, 0, PRIMARY).text);
    return true;
  }
  if ((op_is(op, "arith.minsi") || op_is(op, "arith.maxsi")) &&
      element_of(result_type(op)) == ELEMENT_I32)
    return print_signed_call(p, op, op_is(op, "arith.minsi") ? "min" : "max");
  for (int i = 0; i < COUNT_OF(OPERATORS); i++)
    if (op_is(op, OPERATORS[i].op))
      return print_operator(p, op, OPERATORS[i].symbol, OPERATORS[i].precedence);
  for (int i = 0; i < COUNT_OF(FUNCTIONS); i++)
    if (op_is(op, FUNCTIONS[i].op))
      return print_call(p, op, FUNCTIONS[i].name);
  return refuse(op, "a kernel can't hold this op");
}

// In the order of the predicates. A '!' stands for the negation of what follows it.
static const char *const INTEGER_PREDICATES[] = {"==", "!=", NULL, NULL, NULL,
                                                 NULL, "<",  "<=", ">",  ">="};
static const char *const FLOAT_PREDICATES[] = {NULL, "==",  ">",  ">=",  "<",  "<=",  NULL, NULL,
                                               NULL, "!<=", "!<", "!>=", "!>", "!==", NULL, NULL};

static bool print_comparison(Printer *p, MlirOperation op) {
  int64_t predicate = op_integer(op, "predicate");
  bool is_float = op_is(op, "arith.cmpf");
  const char *symbol = (is_float ? FLOAT_PREDICATES : INTEGER_PREDICATES)[predicate];
  if (!symbol || (is_float && is_byte(operand_type(op, 0))) ||
      (element_of(operand_type(op, 0)) == ELEMENT_I1 && predicate > 1))
    return refuse(op, is_float ? "its predicate needs a test for NaN, which WGSL lacks"
                               : "an index compares as unsigned, and an i1 only for equality");
  Expression left = operand_of(p, op, 0, ADDITIVE);
  Expression right = operand_of(p, op, 1, ADDITIVE);
  if (is_float && symbol[0] == '!')
    define(p, op, UNARY, "!(%s %s %s)", left.text, symbol + 1, right.text);
  else
    define(p, op, NON_ASSOCIATIVE, "%s %s %s", left.text, symbol, right.text);
  return true;
}

// Brackets keep `a < b, c > d` from being read as a template list.
static bool print_select(Printer *p, MlirOperation op) {
  define(p, op, PRIMARY, "select(%s, %s, %s)", operand_of(p, op, 2, ADDITIVE).text,
         operand_of(p, op, 1, ADDITIVE).text, operand_of(p, op, 0, NON_ASSOCIATIVE).text);
  return true;
}

//===--- Conversions ---===//

// The result is its first operand.
static bool print_same(Printer *p, MlirOperation op) {
  Expression same = operand_of(p, op, 0, NON_ASSOCIATIVE);
  if (same.is_constant || is_name(&same))
    set_expression(p, op_result(op, 0), same);
  else
    define(p, op, same.precedence, "%s", same.text);
  return true;
}

static bool print_index_cast(Printer *p, MlirOperation op) {
  bool keeps_type = is_integer(operand_type(op, 0)) && is_integer(result_type(op));
  return keeps_type ? print_same(p, op) : refuse(op, "it must be between index and i32 or i64");
}

static bool print_bitcast(Printer *p, MlirOperation op) {
  if (is_byte(operand_type(op, 0)) && is_byte(result_type(op)))
    return print_same(p, op);
  if (!op_is(op, "arith.bitcast") || element_bytes(element_of(result_type(op))) != 4)
    return refuse(op, "it must be between f32 and i32, or between 8-bit types");
  avoid_constant_errors(p, op);
  return print_call(p, op, describe("bitcast<%s>", type_name(result_type(op)).text).text);
}

static bool print_to_float(Printer *p, MlirOperation op) {
  MlirType from = operand_type(op, 0);
  bool is_signed = op_is(op, "arith.sitofp");
  if (!(is_integer(from) || is_byte(from)) || (!is_signed && is_i64(from)) ||
      float_of(result_type(op)) != ELEMENT_F32)
    return refuse(op, "it must be from i8, i32 or a signed i64, to f32");
  avoid_constant_errors(p, op);
  Description type = type_name(result_type(op));
  if (!is_signed)
    return print_call(p, op, type.text);
  define(p, op, PRIMARY, is_byte(from) ? "%s(extractBits(%s(%s), 0u, 8u))" : "%s(%s(%s))",
         type.text, signed_type(op).text, operand_of(p, op, 0, ADDITIVE).text);
  return true;
}

// The upper bits of a byte's u32 are always clear.
static bool print_to_byte(Printer *p, MlirOperation op) {
  if (element_of(result_type(op)) != ELEMENT_I8 || !is_integer(operand_type(op, 0)))
    return refuse(op, "it must be from i32 to i8");
  define(p, op, PRIMARY, "extractBits(%s, 0u, 8u)", operand_of(p, op, 0, ADDITIVE).text);
  return true;
}

static bool print_extension(Printer *p, MlirOperation op) {
  bool is_known =
      op_is(op, "arith.extf") ? float_in(op_operand(op, 0)) : is_byte(operand_type(op, 0));
  return is_known ? print_same(p, op) : refuse(op, "it must be from f16, bf16 or i8");
}

static bool print_truncation(Printer *p, MlirOperation op) {
  if (is_byte(result_type(op)))
    return refuse(op, "it must be to f16 or bf16");
  int lanes = printed_lanes(result_type(op));
  if (op_attribute(op, "roundingmode").ptr || (lanes != 1 && lanes != 4))
    return refuse(op, "it must round 1, 4 or 8 elements in the default way");
  // A store rounds as it packs.
  MlirOperation user = only_user(op_result(op, 0));
  if (is_store(user) && !op_is(defining_op(op_operand(user, 1)), "memref.alloca"))
    return print_same(p, op);
  const char *element = element_name(float_of(result_type(op)));
  return print_call(p, op, describe("round_to_%s%s", element, lanes == 4 ? "x4" : "").text);
}

//===--- Vectors ---===//

static bool print_broadcast(Printer *p, MlirOperation op) {
  if (lanes_of(operand_type(op, 0)) == lanes_of(result_type(op)))
    return print_same(p, op);
  Expression scalar = operand_of(p, op, 0, NON_ASSOCIATIVE);
  if (scalar.is_constant)
    define_splat(p, op, scalar.text);
  else
    define(p, op, PRIMARY, "vec%d(%s)", printed_lanes(result_type(op)), scalar.text);
  return true;
}

// The half of a vector that has the lane, as a name.
static Expression source_of(Printer *p, MlirValue vector, int64_t lane) {
  Expression source = half_of(p, vector, (int)lane / 4);
  return is_name(&source) ? source : hold(p, vector, source.text);
}

static bool print_extract(Printer *p, MlirOperation op) {
  MlirAttribute position = op_attribute(op, "static_position");
  int lanes = lanes_of(operand_type(op, 0));
  if (lanes == 1 || mlirDenseArrayGetNumElements(position) == 0)
    return print_same(p, op);
  int64_t lane = mlirDenseI64ArrayGetElement(position, 0);
  if (lane < 0 || lane >= lanes)
    return refuse(op, "its position must be static");
  p->half = (int)lane / 4;
  avoid_constant_errors(p, op);
  Expression source = operand_of(p, op, 0, PRIMARY);
  p->half = 0;
  define(p, op, PRIMARY, "%s.%c", source.text, LANE_LETTERS[lane % 4]);
  return true;
}

static bool define_from_parts(Printer *p, MlirOperation op, Text *parts, int count) {
  if (count == 1)
    define(p, op, PRIMARY, "%s", text_string(parts));
  else
    define(p, op, PRIMARY, "vec%d(%s)", printed_lanes(result_type(op)), text_string(parts));
  p->is_out_of_memory |= parts->failed;
  text_deinit(parts);
  return true;
}

// Each run of lanes from one half of one operand is a swizzle.
static bool print_shuffle(Printer *p, MlirOperation op) {
  MlirAttribute mask = op_attribute(op, "mask");
  int first_lanes = lanes_of(operand_type(op, 0));
  Text parts = {0};
  int count = 0;
  for (int i = 0, previous = -1; i < printed_lanes(result_type(op)); i++) {
    int64_t lane = mlirDenseI64ArrayGetElement(mask, 4 * p->half + i);
    int operand = lane >= first_lanes;
    lane = lane < 0 ? 0 : lane - (operand ? first_lanes : 0);
    bool is_scalar = lanes_of(operand_type(op, operand)) == 1;
    int source = 2 * operand + (int)lane / 4;
    if (source != previous || is_scalar)
      text_printf(&parts, "%s%s%s", count++ ? ", " : "",
                  source_of(p, op_operand(op, operand), lane).text, is_scalar ? "" : ".");
    if (!is_scalar)
      text_append(&parts, &LANE_LETTERS[lane % 4], 1);
    previous = source;
  }
  return define_from_parts(p, op, &parts, count);
}

static bool print_from_elements(Printer *p, MlirOperation op) {
  Text parts = {0};
  int lanes = printed_lanes(result_type(op));
  for (int i = 0; i < lanes; i++) {
    MlirValue element = op_operand(op, 4 * p->half + i);
    Expression scalar = operand_of(p, op, 4 * p->half + i, ADDITIVE);
    text_printf(&parts, "%s%s", i ? ", " : "",
                (scalar.is_constant || lanes == 1 ? hold(p, element, scalar.text) : scalar).text);
  }
  return define_from_parts(p, op, &parts, lanes);
}

//===--- Built-in values ---===//

static bool print_builtin(Printer *p, MlirOperation op) {
  const char *name = op_is(op, "gpu.thread_id")  ? "invocation"
                     : op_is(op, "gpu.block_id") ? "workgroup"
                                                 : "workgroups";
  // The attribute has no C accessor. It prints as #gpu<dim x>.
  Description dimension = describe_attribute(op_attribute(op, "dimension"));
  Expression builtin = {0};
  snprintf(builtin.text, sizeof builtin.text, "%s.%c", name,
           dimension.text[strlen(dimension.text) - 2]);
  set_expression(p, op_result(op, 0), builtin);
  return true;
}

static bool print_subgroup_builtin(Printer *p, MlirOperation op) {
  p->uses_subgroups = true;
  Expression builtin = {0};
  const char *name = op_is(op, "gpu.lane_id")         ? "subgroup_invocation_id"
                     : op_is(op, "gpu.subgroup_id")   ? "subgroup_id"
                     : op_is(op, "gpu.num_subgroups") ? "num_subgroups"
                                                      : "subgroup_size";
  snprintf(builtin.text, sizeof builtin.text, "%s", name);
  set_expression(p, op_result(op, 0), builtin);
  return true;
}

// It stays where it is, since all of a subgroup must reach it together.
static bool print_subgroup_shuffle(Printer *p, MlirOperation op) {
  MlirOperation width = defining_op(op_operand(op, 2));
  if (!op_is(width, "arith.index_cast") ||
      !op_is(defining_op(op_operand(width, 0)), "gpu.subgroup_size") || is_used(op_result(op, 1)) ||
      !strstr(describe_attribute(op_attribute(op, "mode")).text, "xor"))
    return refuse(op, "it must be an xor over gpu.subgroup_size, whose second result has no use");
  Text call = {0};
  text_printf(&call, "subgroupShuffleXor(%s, %s)", operand_of(p, op, 0, ADDITIVE).text,
              operand_of(p, op, 1, ADDITIVE).text);
  set_expression(p, op_result(op, 0), hold(p, op_result(op, 0), text_string(&call)));
  p->is_out_of_memory |= call.failed;
  text_deinit(&call);
  return true;
}

bool print_expression(Printer *p, MlirOperation op) {
  static const struct {
    const char *op;
    bool (*print)(Printer *p, MlirOperation op);
  } SPECIAL[] = {
      {"arith.constant", print_constant},
      {"arith.extf", print_extension},
      {"arith.extui", print_extension},
      {"vector.bitcast", print_bitcast},
      {"arith.truncf", print_truncation},
      {"arith.index_cast", print_index_cast},
      {"arith.sitofp", print_to_float},
      {"arith.uitofp", print_to_float},
      {"vector.broadcast", print_broadcast},
      {"vector.extract", print_extract},
      {"vector.shuffle", print_shuffle},
      {"gpu.thread_id", print_builtin},
      {"gpu.block_id", print_builtin},
      {"gpu.grid_dim", print_builtin},
      {"arith.bitcast", print_bitcast},
      {"arith.trunci", print_to_byte},
      {"ub.poison", print_poison},
      {"vector.from_elements", print_from_elements},
      {"gpu.lane_id", print_subgroup_builtin},
      {"gpu.subgroup_id", print_subgroup_builtin},
      {"gpu.subgroup_size", print_subgroup_builtin},
      {"gpu.num_subgroups", print_subgroup_builtin},
      {"gpu.shuffle", print_subgroup_shuffle},
  };
  for (int i = 0; i < COUNT_OF(SPECIAL); i++)
    if (op_is(op, SPECIAL[i].op))
      return SPECIAL[i].print(p, op);
  avoid_constant_errors(p, op);
  if (op_is(op, "arith.cmpi") || op_is(op, "arith.cmpf"))
    return print_comparison(p, op);
  return op_is(op, "arith.select") ? print_select(p, op) : print_arithmetic(p, op);
}
