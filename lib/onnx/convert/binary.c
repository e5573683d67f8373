// The arithmetic that fuses with a norm or spells one out, as linalg. An op that is not on ranked
// tensors of floats stays as it is.
#include "lib/builder/arith.h"
#include "lib/onnx/convert/broadcast.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/ranks.h"
#include "lib/onnx/convert/regroup.h"

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MAXIMUM, MINIMUM } Operation;

static Value apply(Builder *b, Operation operation, Value x, Value y) {
  static const char *const OPS[] = {"arith.addf", "arith.subf",     "arith.mulf",    "arith.divf",
                                    "math.powf",  "arith.maximumf", "arith.minimumf"};
  return ir_value(b, OPS[operation], OPERANDS(x, y), RESULTS(type_of(x)));
}

static Value emit_binary(Node *node, Aligned operands[2], const Shape *shape, Element element) {
  Builder *b = node->b;
  Extents extents = broadcast_together(node, operands, shape);
  Generic map = {.rank = shape->rank};
  for (int i = 0; i < 2; i++) {
    int loops[MAX_RANK] = {0};
    for (int axis = 0; axis < operands[i].shape.rank; axis++)
      loops[axis] = operands[i].shape.sizes[axis] == 1 ? CONSTANT_ZERO : operands[i].first + axis;
    generic_input(&map, operands[i].tensor, loops);
  }
  generic_open_empty(b, &map, &extents, ir_element_type(b, element));
  Element wide = element_for_arithmetic(element, float_in(operands[1].tensor));
  Value x = ir_convert(b, generic_element(&map, 0), wide);
  Value y = ir_convert(b, generic_element(&map, 1), wide);
  return generic_yield(b, &map,
                       ir_convert(b, apply(b, (Operation)node->kind->form, x, y), element));
}

static Shape broadcast_pair(Node *node, Aligned operands[2], Value x, Value y) {
  int ranks[] = {rank_of(x), rank_of(y)};
  Shape shape = {.rank = ranks[ranks[0] < ranks[1]]};
  operands[0] = align(x, shape.rank);
  operands[1] = align(y, shape.rank);
  // Before opset 7, the second operand could be placed along any axis.
  int64_t axis = node->opset < 7 ? node_integer(node, "axis", operands[1].first) : 0;
  if (node->opset < 7 && node_flag(node, "broadcast", false)) {
    if (axis < 0 || axis > operands[1].first)
      node_fail(node, "has an axis out of range");
    else
      operands[1].first = (int)axis;
  }
  if (!broadcast_shapes(&operands[0], &operands[1], &shape))
    node_fail(node, "has operands that don't broadcast");
  return shape;
}

static bool convert_binary(Node *node) {
  Value x = node_floats(node, 0, "A", false);
  Value y = node_floats(node, 1, "B", false);
  if (node->failed)
    return !x.ptr != !y.ptr && node_infer_rank(node, x.ptr ? x : y);
  Aligned operands[2];
  Shape shape = broadcast_pair(node, operands, x, y);
  if (!node_finish_with(node, 2, shape_tensor_type(&shape, scalar_of(type_of(x)))))
    return false;
  Operation operation = (Operation)node->kind->form;
  bool is_at_end = operands[1].first + operands[1].shape.rank == shape.rank;
  return (is_at_end && (operation == ADD || operation == MULTIPLY) &&
          mlirTypeEqual(scalar_of(type_of(x)), scalar_of(type_of(y))) &&
          absorb_into_group_norm(node, operation == ADD ? OPERAND_BIAS : OPERAND_SCALE)) ||
         node_replace_with(node, emit_binary(node, operands, &shape, float_in(x)));
}

static bool convert_variadic(Node *node) {
  int count = (int)mlirOperationGetNumOperands(node->op);
  Value total = node_floats(node, 0, "data_0", false);
  if (!total.ptr)
    return false;
  Shape whole = shape_of_value(total);
  for (int i = 1; i < count && node_floats(node, i, "data", false).ptr; i++)
    if (!broadcast_with(&whole, shape_of_value(node_operand(node, i))))
      return false;
  if (!node_finish_with(node, count, shape_tensor_type(&whole, scalar_of(type_of(total)))))
    return false;
  Element element = float_in(total);
  // Only the whole sum is rounded to a half type.
  Element partial =
      node->kind->form == ADD ? element_for_arithmetic(element, ELEMENT_F32) : element;
  for (int i = 1; i < count; i++) {
    Aligned operands[2];
    Shape shape = broadcast_pair(node, operands, total, node_operand(node, i));
    total = emit_binary(node, operands, &shape, i + 1 < count ? partial : element);
  }
  return node_replace_with(node, total);
}

// An integer exponent must be one constant.
static bool convert_pow(Node *node) {
  Value exponent = node_operand(node, 1);
  if (!exponent.ptr || float_in(exponent))
    return convert_binary(node);
  int64_t values[MAX_RANK];
  Value x = node_floats(node, 0, "X", false);
  if (node_constant_integers(node, 1, values) != 1 || node->failed ||
      rank_of(exponent) > rank_of(x))
    return false;
  if (!node_finish_with(node, 2, type_of(x)))
    return false;
  // In f32, a large exponent would be even.
  double power = (double)values[0];
  Element element = float_in(x);
  Element wide = element_for_arithmetic(element, (float)power == power ? ELEMENT_F32 : ELEMENT_F64);
  Value scalar =
      ir_constant(node->b, shape_tensor_type(&(Shape){0}, ir_element_type(node->b, wide)), power);
  Aligned operands[2];
  Shape shape = broadcast_pair(node, operands, x, scalar);
  return node_replace_with(node, emit_binary(node, operands, &shape, element));
}

const NodeKind BINARY_NODES[] = {
    {NULL, "Add", convert_binary, .form = ADD},
    {NULL, "Sub", convert_binary, .form = SUBTRACT},
    {NULL, "Mul", convert_binary, .form = MULTIPLY},
    {NULL, "Div", convert_binary, .form = DIVIDE},
    {NULL, "Pow", convert_pow, .form = POWER},
    {NULL, "Sum", convert_variadic, .form = ADD},
    {NULL, "Max", convert_variadic, .form = MAXIMUM},
    {NULL, "Min", convert_variadic, .form = MINIMUM},
    {0},
};
