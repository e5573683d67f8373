#include "lib/match/structured_op.h"

#include "lib/match/integer_step.h"
#include "lib/match/walk.h"
#include "lib/support/inspect.h"

#include "lib/support/constants.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

// An axis of size 1 follows no loop, and no two axes follow the same one.
static bool read_operand(IndexedOperand *operand, const LinalgOp *linalg, int index) {
  *operand = linalg_operand(linalg, index);
  MlirType type = type_of(operand->value);
  if (mlirTypeIsAShaped(type) && !is_plain_tensor(operand->value))
    return false;
  AxisSet seen = 0;
  for (int axis = 0; axis < operand->rank; axis++) {
    int loop = (int)operand->loops[axis];
    if (mlirShapedTypeGetDimSize(type, axis) == 1 && loop != COMPOUND_INDEX)
      operand->loops[axis] = CONSTANT_INDEX;
    else if (loop < 0 || HAS_BIT(seen, loop))
      return false;
    else
      seen |= BIT(loop);
  }
  return true;
}

static bool read_linalg(StructuredOp *structured, MlirOperation op) {
  LinalgOp linalg;
  if (!linalg_read(&linalg, op) || linalg.operand_count > MAX_STRUCTURED_OPERANDS ||
      linalg.input_count == linalg.operand_count)
    return false;
  structured->loop_count = linalg.loop_count;
  structured->input_count = linalg.input_count;
  structured->operand_count = linalg.operand_count;
  structured->body = linalg.body;
  for (int i = 0; i < structured->operand_count; i++)
    if (!read_operand(&structured->operands[i], &linalg, i))
      return false;
  return true;
}

// Whether a tile repeats only axes of size 1.
static bool is_broadcast(MlirValue source, MlirValue result) {
  Shape from = shape_of_value(source), to = shape_of_value(result);
  for (int axis = 0; axis < to.rank; axis++)
    if (to.sizes[axis] == DYNAMIC_SIZE ||
        (from.sizes[axis] != 1 && from.sizes[axis] != to.sizes[axis]))
      return false;
  return true;
}

static bool read_function(StructuredOp *structured, MlirOperation op) {
  structured->function = function_of(op, &structured->input_count);
  if (!structured->function)
    return false;
  structured->operand_count = structured->input_count + 1;
  MlirValue result = op_result(op, 0);
  if (!is_plain_tensor(result))
    return false;
  structured->loop_count = rank_of(result);
  MlirAttribute order =
      op_is(op, "tosa.transpose") ? op_attribute(op, "perms") : (MlirAttribute){0};
  for (int i = 0; i < structured->operand_count; i++) {
    IndexedOperand *operand = &structured->operands[i];
    operand->value = i < structured->input_count ? op_operand(op, i) : result;
    Shape shape = is_plain_tensor(operand->value) ? shape_of_value(operand->value) : (Shape){-1};
    if (shape.rank != structured->loop_count)
      return false;
    operand->rank = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
      int loop = order.ptr && i > 0 ? mlirDenseI32ArrayGetElement(order, axis) : axis;
      operand->loops[axis] = (int8_t)(shape.sizes[axis] == 1 ? CONSTANT_INDEX : loop);
    }
  }
  if (op_is(op, "tosa.tile"))
    return is_broadcast(structured->operands[0].value, result);
  // A dynamic size would hide the reduced axis.
  return !starts_with(op_name(op), "tosa.reduce_") ||
         shape_of_value(result).sizes[op_integer(op, "axis")] == 1;
}

static bool is_arithmetic(MlirOperation op) {
  return (op_is_of(op, "arith") || op_is_of(op, "math")) && mlirOperationGetNumResults(op) == 1;
}

static bool gives_shaped_value(MlirOperation op) {
  return mlirTypeIsAShaped(type_of(op_result(op, 0)));
}

bool is_scalar_step(MlirOperation op) {
  if (op_is(op, "tensor.extract")) {
    MlirValue tensor = op_operand(op, 0);
    return is_plain_tensor(tensor) && element_count(tensor) == 1;
  }
  return op_is(op, "tensor.splat") ||
         (op_is(op, "tensor.from_elements") && mlirOperationGetNumOperands(op) == 1) ||
         (op.ptr && is_arithmetic(op) && !gives_shaped_value(op));
}

bool structured_op_read(StructuredOp *structured, MlirOperation op) {
  if (!op.ptr)
    return false;
  *structured = (StructuredOp){.op = op};
  bool is_function = op_is_of(op, "tosa") || (is_arithmetic(op) && gives_shaped_value(op));
  if (!(op_is_of(op, "linalg") ? read_linalg(structured, op)
                               : is_function && read_function(structured, op)))
    return false;
  AxisSet all = 0;
  for (int i = 0; i < structured->operand_count; i++)
    all |= operand_loops(&structured->operands[i]);
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): both readers give at least one output.
  structured->reduced = all & ~operand_loops(&structured->operands[structured->input_count]);
  for (int i = structured->input_count; i < structured->operand_count; i++)
    if (operand_loops(&structured->operands[i]) != (all & ~structured->reduced))
      return false;
  return !structured->reduced || !structured->body.ptr || op_is(op, "linalg.generic") ||
         op_is(op, "linalg.reduce");
}

const IndexedOperand *structured_result(const StructuredOp *structured, MlirValue result) {
  return &structured->operands[structured->input_count + mlirOpResultGetResultNumber(result)];
}

MlirValue maximized_value(const StructuredOp *structured, int result) {
  if (!structured->body.ptr)
    return op_is(structured->op, "tosa.reduce_max") && !ignores_nan(structured->op)
               ? op_operand(structured->op, 0)
               : (MlirValue){0};
  MlirOperation maximum = defining_op(yielded_value(structured->body, result));
  int index = structured->input_count + result;
  MlirValue start = structured->operands[index].value;
  Constant first;
  if (op_is(defining_op(start), "linalg.fill"))
    start = op_operand(defining_op(start), 0);
  if (!op_is(maximum, "arith.maximumf") || !constant_of_value(start, &first) || first.bytes ||
      !(first.splat <= 0))
    return (MlirValue){0};
  for (int side = 0; side < 2; side++)
    if (is_body_argument(op_operand(maximum, side), structured->body, index))
      return op_operand(maximum, !side);
  return (MlirValue){0};
}

static bool is_integer(MlirOperation op, int operand, int64_t number) {
  int64_t constant = 0;
  return as_integer_constant(op_operand(op, operand), &constant) && constant == number;
}

// Takes `size == 1 ? 0 : index` apart.
static MlirValue unguarded_index(MlirValue index, MlirValue *size) {
  MlirOperation select = defining_op(index);
  if (!op_is(select, "arith.select") || !is_integer(select, 1, 0))
    return index;
  MlirOperation compare = defining_op(op_operand(select, 0));
  StepKind kind;
  if (!binary_step_read(compare, &kind, &(int){0}) || kind != STEP_EQUAL ||
      !is_integer(compare, 1, 1))
    return index;
  *size = op_operand(compare, 0);
  return op_operand(select, 2);
}

bool broadcast_extract_read(BroadcastExtract *extract, MlirOperation op) {
  if (!op_is(op, "tensor.extract") || !is_in_linalg_body(op))
    return false;
  *extract = (BroadcastExtract){{op_operand(op, 0)}};
  IndexedOperand *source = &extract->source;
  if (!is_plain_tensor(source->value) || is_in_linalg_body(defining_op(source->value)))
    return false;
  Shape shape = shape_of_value(source->value);
  for (int axis = 0; axis < shape.rank; axis++) {
    int loop = CONSTANT_INDEX;
    if (shape.sizes[axis] != 1) {
      MlirValue index = unguarded_index(op_operand(op, 1 + axis), &extract->guards[axis]);
      loop = loop_of_index(index, mlirOperationGetBlock(op));
    }
    if (loop == COMPOUND_INDEX || loop >= MAX_RANK || operand_axis(source, loop) >= 0)
      return false;
    source->loops[source->rank++] = (int8_t)loop;
  }
  return true;
}

bool structured_op_applies(const StructuredOp *structured, ScalarFunction function) {
  bool found = structured->function == function;
  if (structured->body.ptr) {
    FOR_EACH_OP(inner, structured->body)
      found = found || function_of(inner, &(int){0}) == function;
  }
  return found;
}

static bool yields_its_input(MlirBlock body) {
  MlirValue yielded = yielded_value(body, 0);
  MlirOperation last = defining_op(yielded);
  bool is_converted = function_of(last, &(int){0}) == FUNCTION_CAST;
  return is_body_argument(is_converted ? op_operand(last, 0) : yielded, body, 0);
}

// Whether the op gives the elements of its one float tensor, in any order and of any float type.
static bool read_copy(StructuredOp *copy, MlirOperation op) {
  if (!structured_op_read(copy, op) || copy->input_count != 1 || copy->operand_count != 2)
    return false;
  const IndexedOperand *input = &copy->operands[0], *output = &copy->operands[1];
  return input->rank == output->rank && operand_loops(input) == operand_loops(output) &&
         mlirTypeIsATensor(type_of(input->value)) && float_in(input->value) &&
         float_in(output->value) &&
         (copy->body.ptr ? yields_its_input(copy->body) : copy->function == FUNCTION_CAST);
}

static bool keeps_order(const StructuredOp *copy) {
  return !memcmp(copy->operands[0].loops, copy->operands[1].loops, (size_t)copy->operands[0].rank);
}

bool is_cast(MlirOperation op) {
  StructuredOp copy;
  return read_copy(&copy, op) && keeps_order(&copy);
}

bool transpose_read(MlirOperation op, int source_axes[MAX_RANK]) {
  StructuredOp copy;
  if (!read_copy(&copy, op) || keeps_order(&copy))
    return false;
  const IndexedOperand *input = &copy.operands[0], *output = &copy.operands[1];
  for (int axis = 0; axis < output->rank; axis++)
    source_axes[axis] = operand_axis(input, output->loops[axis]);
  return float_in(input->value) == float_in(output->value);
}

static bool only_widens(MlirOperation op) {
  return is_cast(op) && element_holds(float_in(op_result(op, 0)), float_in(op_operand(op, 0)));
}

MlirValue source_of(MlirValue tensor) {
  for (int step = 0; step < MAX_WALK; step++) {
    MlirOperation op = defining_op(tensor);
    if (!is_plain_reshape(op) && !only_widens(op))
      break;
    tensor = op_operand(op, 0);
  }
  return tensor;
}
