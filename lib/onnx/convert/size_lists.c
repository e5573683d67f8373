#include "lib/onnx/convert/size_lists.h"

#include "lib/match/integer_step.h"
#include "lib/onnx/convert/node_kinds.h"

bool node_replace_with_list(Node *node, int operands, const SizeList *list, MlirType element) {
  return node_finish_with(node, operands, size_list_type(list, element)) &&
         node_replace_with(node, ir_size_list(node->b, list, element));
}

static MlirType first_element(const Node *node) {
  return scalar_of(type_of(node_operand(node, 0)));
}

// The end of a range, which counts from the back if it is negative, and is clamped.
static int clamp_position(int64_t position, int count) {
  position += position < 0 ? count : 0;
  return (int)(position < 0 ? 0 : position > count ? count : position);
}

static bool convert_shape(Node *node) {
  Value x = node_operand(node, 0);
  if (!x.ptr || !has_shape(type_of(x)))
    return false;
  int rank = rank_of(x);
  int end = clamp_position(node_integer(node, "end", rank), rank);
  SizeList list = {.rank = 1};
  for (int axis = clamp_position(node_integer(node, "start", 0), rank); axis < end; axis++)
    list.items[list.count++] = origin_of_axis(x, axis);
  return node_replace_with_list(node, 1, &list, ir_integer_type(node->b, 64));
}

static bool convert_gather(Node *node) {
  SizeList data, list;
  if (!size_list_read(&data, node_operand(node, 0)) ||
      !size_list_read(&list, node_operand(node, 1)))
    return false;
  node_axis(node, "axis", node_integer(node, "axis", 0), data.rank);
  for (int i = 0; i < list.count; i++)
    list.items[i] = data.items[node_axis(node, "index", list.items[i].number, data.count)];
  return node_replace_with_list(node, 2, &list, first_element(node));
}

// Each is an attribute before opset 10, and then an input.
static int64_t read_slice_bound(Node *node, const char *name, int input, int64_t otherwise) {
  int64_t values[MAX_RANK] = {otherwise};
  int count = node_integer_list(node, name, input, values);
  node->failed |= count != 1 && !(count < 0 && input > 2);
  return values[0];
}

static bool convert_slice(Node *node) {
  SizeList data;
  if (!size_list_read(&data, node_operand(node, 0)))
    return false;
  int start = clamp_position(read_slice_bound(node, "starts", 1, 0), data.count);
  int end = clamp_position(read_slice_bound(node, "ends", 2, 0), data.count);
  node_axis(node, "axis", read_slice_bound(node, "axes", 3, 0), data.rank);
  node->failed |= read_slice_bound(node, "steps", 4, 1) != 1;
  SizeList list = {.rank = 1};
  for (int i = 0; i < end; i++)
    if (i >= start)
      list.items[list.count++] = data.items[i];
  return node_replace_with_list(node, 5, &list, first_element(node));
}

static bool convert_concat(Node *node) {
  int count = (int)mlirOperationGetNumOperands(node->op);
  SizeList list = {.rank = 1};
  for (int i = 0; i < count; i++) {
    SizeList part;
    if (!size_list_read(&part, node_operand(node, i)) || part.rank != 1 ||
        list.count + part.count > MAX_RANK ||
        !mlirTypeEqual(scalar_of(type_of(node_operand(node, i))), first_element(node)))
      return false;
    for (int k = 0; k < part.count; k++)
      list.items[list.count++] = part.items[k];
  }
  node_axis(node, "axis", node_integer(node, "axis", 0), 1);
  return count > 0 && node_replace_with_list(node, count, &list, first_element(node));
}

//===--- Arithmetic ---===//

// Small enough that a product does not overflow.
static bool is_small(SizeOrigin item) {
  return item.value.ptr || (item.number >= -INT32_MAX && item.number <= INT32_MAX);
}

static SizeOrigin combine(Builder *b, StepKind operation, SizeOrigin x, SizeOrigin y) {
  if (!x.value.ptr && !y.value.ptr)
    return (SizeOrigin){evaluate_binary_step(operation, x.number, y.number)};
  Value left = ir_size(b, x);
  Value right = ir_size(b, y);
  return origin_of_integer(
      ir_value(b, binary_step_op(operation), OPERANDS(left, right), RESULTS(ir_index_type(b))));
}

static bool convert_arithmetic(Node *node) {
  StepKind operation = (StepKind)node->kind->form;
  SizeList x, y;
  if (!size_list_read(&x, node_operand(node, 0)) || !size_list_read(&y, node_operand(node, 1)) ||
      element_of(first_element(node)) != ELEMENT_I64 ||
      (x.count != y.count && x.count != 1 && y.count != 1))
    return false;
  SizeList list = {x.rank | y.rank, x.count == 1 ? y.count : x.count};
  for (int i = 0; i < list.count; i++)
    node->failed |= !is_small(x.items[i % x.count]) || !is_small(y.items[i % y.count]) ||
                    (operation == STEP_DIVIDE && y.items[i % y.count].number <= 0);
  if (!node_finish_with(node, 2, size_list_type(&list, first_element(node))))
    return false;
  for (int i = 0; i < list.count; i++)
    list.items[i] = combine(node->b, operation, x.items[i % x.count], y.items[i % y.count]);
  return node_replace_with_list(node, 2, &list, first_element(node));
}

const NodeKind SIZE_LIST_NODES[] = {
    {NULL, "Shape", convert_shape},
    {NULL, "Gather", convert_gather},
    {NULL, "Slice", convert_slice},
    {NULL, "Concat", convert_concat},
    {NULL, "Add", convert_arithmetic, .form = STEP_ADD},
    {NULL, "Sub", convert_arithmetic, .form = STEP_SUBTRACT},
    {NULL, "Mul", convert_arithmetic, .form = STEP_MULTIPLY},
    {NULL, "Div", convert_arithmetic, .form = STEP_DIVIDE},
    {0},
};
