// The ops that compute sizes: arithmetic on index, i64 and i1, and lists of such numbers.
#include "lib/sizes/values.h"

#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static Element element_of_value(MlirValue value) {
  return element_in(value);
}

//===--- Arithmetic ---===//

typedef int Operator(Steps *steps, StepKind kind, int left, int right);

static int minimum(Steps *steps, StepKind less, int left, int right) {
  return step_select(steps, step_binary(steps, less, left, right), left, right);
}

static int maximum(Steps *steps, StepKind less, int left, int right) {
  return step_select(steps, step_binary(steps, less, left, right), right, left);
}

// The quotient, plus 1 or -1 if it is inexact and has that sign.
static int round_quotient(Steps *steps, StepKind divide, int left, int right, int sign) {
  int quotient = step_binary(steps, divide, left, right);
  int moves =
      step_binary(steps, STEP_NOT_EQUAL, step_binary(steps, STEP_MULTIPLY, quotient, right), left);
  if (divide == STEP_DIVIDE) {
    int is_negative = step_with(steps, STEP_LESS, step_binary(steps, STEP_XOR, left, right), 0);
    moves = step_both(steps, moves, step_with(steps, STEP_EQUAL, is_negative, sign < 0));
  }
  return step_binary(steps, sign < 0 ? STEP_SUBTRACT : STEP_ADD, quotient, moves);
}

static int divide_up(Steps *steps, StepKind divide, int left, int right) {
  return round_quotient(steps, divide, left, right, 1);
}

static int divide_down(Steps *steps, StepKind divide, int left, int right) {
  return round_quotient(steps, divide, left, right, -1);
}

// The ops that take several steps.
static const struct {
  const char *name;
  Operator *apply;
  StepKind kind;
} OPERATORS[] = {
    {"arith.minsi", minimum, STEP_LESS},
    {"arith.minui", minimum, STEP_UNSIGNED_LESS},
    {"arith.maxsi", maximum, STEP_LESS},
    {"arith.maxui", maximum, STEP_UNSIGNED_LESS},
    {"arith.ceildivsi", divide_up, STEP_DIVIDE},
    {"arith.ceildivui", divide_up, STEP_UNSIGNED_DIVIDE},
    {"arith.floordivsi", divide_down, STEP_DIVIDE},
};

// Steps have 64 bits, so a size may pass through i32 but nothing is computed at that width.
static int read_arithmetic(TracedValues *values, MlirOperation op) {
  Element element = element_of_value(op_operand(op, 0));
  int sides[] = {operand_step(values, op, 0), operand_step(values, op, 1)};
  StepKind kind;
  int left = 0;
  if (binary_step_read(op, &kind, &left) &&
      (element == ELEMENT_I64 ||
       (element == ELEMENT_I1 && kind >= STEP_AND && kind <= STEP_NOT_EQUAL)))
    return step_binary(&values->steps, kind, sides[left], sides[!left]);
  for (int i = 0; element == ELEMENT_I64 && i < COUNT_OF(OPERATORS); i++)
    if (op_is(op, OPERATORS[i].name))
      return OPERATORS[i].apply(&values->steps, OPERATORS[i].kind, sides[0], sides[1]);
  return NO_STEP;
}

//===--- Scalars and lists ---===//

// The second operand, if it is a constant below MAX_RANK.
static bool read_position(const TracedValues *values, MlirOperation op, int64_t *position) {
  return step_is_known(&values->steps, operand_step(values, op, 1), position) && *position >= 0 &&
         *position < MAX_RANK;
}

static int read_scalar(TracedValues *values, MlirOperation op) {
  MlirValue result = op_result(op, 0);
  int64_t number = 0;
  if (as_integer_constant(result, &number))
    return step_constant(&values->steps,
                         element_of_value(result) == ELEMENT_I1 ? number != 0 : number);
  if (mlirOperationGetNumOperands(op) != 2)
    return NO_STEP;
  MlirValue first = op_operand(op, 0);
  if (op_is(op, "tensor.dim") || op_is(op, "memref.dim"))
    return read_position(values, op, &number) ? size_step(values, first, (int)number) : NO_STEP;
  if (op_is(op, "tensor.extract"))
    return is_integer_list(first) && read_position(values, op, &number)
               ? traced_value(values, first).steps[number]
               : NO_STEP;
  return read_arithmetic(values, op);
}

static int read_element(TracedValues *values, MlirOperation op, int index) {
  if (op_is(op, "tensor.from_elements"))
    return operand_step(values, op, index);
  MlirType element = mlirShapedTypeGetElementType(type_of(op_result(op, 0)));
  if (element_of(element) == ELEMENT_I1)
    return NO_STEP;
  MlirAttribute list = op_attribute(op, "value");
  int64_t number = 0;
  if (mlirTypeIsAIndex(element) && mlirAttributeIsADenseElements(list))
    number = (int64_t)mlirDenseElementsAttrGetIndexValue(list, index);
  else if (!constant_integer_at(list, index, &number))
    return NO_STEP;
  return step_constant(&values->steps, number);
}

bool trace_integer_op(TracedValues *values, MlirOperation op) {
  if (mlirOperationGetNumResults(op) != 1)
    return false;
  MlirValue result = op_result(op, 0);
  bool is_scalar = !mlirTypeIsAShaped(type_of(result));
  if (!is_scalar && !is_integer_list(result))
    return false;
  TracedValue traced = unknown_value();
  if (keeps_integer(op))
    traced = traced_value(values, op_operand(op, 0));
  else if (is_scalar)
    traced.steps[0] = read_scalar(values, op);
  else if (op_is(op, "tensor.from_elements") || op_is(op, "arith.constant"))
    for (int i = 0; i < mlirShapedTypeGetDimSize(type_of(result), 0); i++)
      traced.steps[i] = read_element(values, op, i);
  else
    return false;
  define_value(values, result, traced);
  return true;
}
