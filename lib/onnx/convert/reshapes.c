#include "lib/onnx/convert/reshapes.h"

#include "lib/builder/arith.h"
#include "lib/match/reshape.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/size_lists.h"
#include "lib/support/inspect.h"

// A size that is what the others leave of the elements.
static const SizeOrigin REST = {-1};

static SizeList sizes_of_tensor(Value tensor) {
  SizeList sizes = {1, rank_of(tensor)};
  for (int axis = 0; axis < sizes.count; axis++)
    sizes.items[axis] = origin_of_axis(tensor, axis);
  return sizes;
}

static Shape shape_of_sizes(const SizeList *sizes) {
  Shape shape = {sizes->count};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = sizes->items[axis].number < 0 ? DYNAMIC_SIZE : sizes->items[axis].number;
  return shape;
}

//===--- Any reshape ---===//

// The analyzer can't see that a rank is between 0 and MAX_RANK.
// NOLINTBEGIN(clang-analyzer-security.ArrayBound,clang-analyzer-core.BitwiseShift)

// The axes that the two shapes share at either end stay as they are, which keeps static sizes
// static. Those between are collapsed into one, which is then expanded.
typedef struct {
  SizeList source, target;
  AxisSet from, to;
  int first;
  // The target's axis that is REST and not static, or -1.
  int rest;
  Shape shape;
} ReshapePlan;

static void find_changed_axes(ReshapePlan *plan) {
  const SizeList *source = &plan->source, *target = &plan->target;
  int room = (source->count < target->count ? source->count : target->count) - 1;
  int last = 0;
  while (plan->first < room &&
         origins_are_equal(source->items[plan->first], target->items[plan->first]))
    plan->first++;
  while (plan->first + last < room && origins_are_equal(source->items[source->count - 1 - last],
                                                        target->items[target->count - 1 - last]))
    last++;
  plan->from = ALL_AXES(source->count - last) & ~ALL_AXES(plan->first);
  plan->to = ALL_AXES(target->count - last) & ~ALL_AXES(plan->first);
}

// False if the static sizes show that the reshape is wrong.
static bool plan_reshape(ReshapePlan *plan, Value tensor, const SizeList *target) {
  *plan = (ReshapePlan){sizes_of_tensor(tensor), *target, .rest = -1};
  find_changed_axes(plan);
  Shape source = shape_of_sizes(&plan->source);
  plan->shape = shape_of_sizes(target);
  AxisSet rests = 0;
  FOR_EACH_BIT(axis, plan->to) {
    if (origins_are_equal(target->items[axis], REST))
      rests |= BIT(axis);
    else if (!target->items[axis].value.ptr && target->items[axis].number < 0)
      return false;
  }
  if (count_bits(rests) > 1 || !shape_is_within_limit(&plan->shape) ||
      !shape_is_within_limit(&source))
    return false;
  int64_t count = shape_count(&source, plan->from);
  int64_t given = shape_count(&plan->shape, plan->to & ~rests);
  plan->rest = last_bit(rests);
  if (count == DYNAMIC_SIZE || given == DYNAMIC_SIZE)
    return source.rank > 0 && plan->shape.rank > 0 && !(rests && given == 0);
  if (!rests || given == 0)
    return !rests && count == given;
  plan->target.items[plan->rest].number = plan->shape.sizes[plan->rest] = count / given;
  plan->rest = -1;
  return count % given == 0;
}

static bool has_sizes(Value tensor, const SizeList *sizes) {
  SizeList own = sizes_of_tensor(tensor);
  bool is_equal = own.count == sizes->count;
  for (int axis = 0; is_equal && axis < own.count; axis++)
    is_equal = origins_are_equal(own.items[axis], sizes->items[axis]);
  return is_equal;
}

static Extents emit_extents(Builder *b, const SizeList *sizes, AxisSet axes) {
  Extents extents = {shape_of_sizes(sizes)};
  FOR_EACH_BIT(axis, axes & ALL_AXES(sizes->count))
    if (sizes->items[axis].value.ptr)
      extents.sizes[axis] = ir_size(b, sizes->items[axis]);
  return extents;
}

static Extents emit_target_extents(Builder *b, const ReshapePlan *plan) {
  Extents target = emit_extents(b, &plan->target, ALL_AXES(MAX_RANK));
  Extents source = emit_extents(b, &plan->source, plan->from);
  if (shape_count(&source.shape, plan->from) != DYNAMIC_SIZE &&
      shape_count(&target.shape, plan->to) != DYNAMIC_SIZE)
    return target;
  Value count = ir_count(b, &source, plan->from);
  if (plan->rest >= 0) {
    Value given = ir_count(b, &target, plan->to & ~BIT(plan->rest));
    target.sizes[plan->rest] = ir_div(b, count, ir_with(b, ir_max, given, 1));
  }
  ir_assert(b, ir_equal(b, count, ir_count(b, &target, plan->to)),
            "a reshape must keep the number of elements");
  return target;
}

// The shape with one size in place of `axes`, which start at `first`.
static Shape merged(const Shape *shape, AxisSet axes, int first) {
  Shape result = {0};
  for (int axis = 0; axis < shape->rank; axis++)
    if (axis == first || !HAS_BIT(axes, axis))
      result.sizes[result.rank++] = axis == first ? shape_count(shape, axes) : shape->sizes[axis];
  return result;
}

static Value emit_reshape(Builder *b, Value tensor, const ReshapePlan *plan) {
  enum { MAX_UNDONE = 8 };
  MlirType element = scalar_of(type_of(tensor));
  // A reshape often undoes the ones before it.
  Value earlier = tensor;
  for (int step = 0; step < MAX_UNDONE; step++) {
    if (has_sizes(earlier, &plan->target))
      return ir_cast_tensor(b, earlier, shape_tensor_type(&plan->shape, element));
    if (!is_plain_reshape(defining_op(earlier)))
      break;
    earlier = op_operand(defining_op(earlier), 0);
  }
  Extents target = emit_target_extents(b, plan);
  Shape source = shape_of_value(tensor);
  if (source.rank == 0 || target.shape.rank == 0) {
    source = shape_of_sizes(&plan->source);
    tensor = ir_cast_tensor(b, tensor, shape_tensor_type(&source, element));
    return source.rank ? ir_collapse(b, tensor, &target.shape, 0)
                       : ir_expand(b, tensor, &target, 0);
  }
  Shape collapsed = merged(&source, plan->from, plan->first);
  Shape to_expand = merged(&target.shape, plan->to, plan->first);
  AxisSet first = BIT(plan->first);
  tensor = ir_collapse(b, tensor, &collapsed, (ALL_AXES(source.rank) & ~plan->from) | first);
  tensor = ir_cast_tensor(b, tensor, shape_tensor_type(&to_expand, element));
  return ir_expand(b, tensor, &target, (ALL_AXES(target.shape.rank) & ~plan->to) | first);
}

Value ir_reshape_like(Builder *b, Value tensor, Value model) {
  ReshapePlan plan;
  plan_reshape(&plan, tensor, (SizeList[]){sizes_of_tensor(model)});
  return ir_cast_tensor(
      b, emit_reshape(b, tensor, &plan),
      shape_tensor_type((Shape[]){shape_of_value(model)}, scalar_of(type_of(tensor))));
}

//===--- The nodes ---===//

// Null unless it is a ranked tensor of floats or signless integers.
static Value read_data(Node *node) {
  Value x = node_operand(node, 0);
  return x.ptr && is_plain_tensor(x) && (float_in(x) || has_signless_integers(x)) ? x : NO_VALUE;
}

// Whether the node is sound, and the reshape fits it.
static bool plan_checked_reshape(Node *node, ReshapePlan *plan, Value x, const SizeList *target) {
  if (node->failed || !plan_reshape(plan, x, target))
    return false;
  return node_finish_with(node, 2, shape_tensor_type(&plan->shape, scalar_of(type_of(x))));
}

static bool replace_with_reshape(Node *node, Value x, const SizeList *target) {
  ReshapePlan plan;
  if (!plan_checked_reshape(node, &plan, x, target))
    return false;
  SizeList list;
  if (plan.shape.rank <= 1 && shape_count(&plan.shape, 1) != DYNAMIC_SIZE &&
      size_list_read(&list, x)) {
    list.rank = plan.shape.rank;
    return node_replace_with_list(node, 2, &list, scalar_of(type_of(x)));
  }
  return node_replace_with(node, emit_reshape(node->b, x, &plan));
}

static void assert_is_size(Builder *b, Value item) {
  // The comparison is unsigned.
  ir_assert(b, ir_with(b, ir_at_most, item, 0x1p48), "a computed shape must have no negative size");
}

static bool is_reduced(const Node *node) {
  FOR_EACH_USE(use, op_result(node->op, 0))
    for (const NodeKind *kind = REDUCTION_NODES; kind->name; kind++)
      if (op_is(mlirOpOperandGetOwner(use), describe("onnx.%s", kind->name).text))
        return true;
  return false;
}

static bool is_repeated(const SizeList *sizes, int axis) {
  for (int other = 0; other < sizes->count; other++)
    if (other != axis && origins_are_equal(sizes->items[other], sizes->items[axis]))
      return true;
  return false;
}

// A computed 0 copies the input's size too. A select gives that, but hides how the two shapes
// relate, and with that any norm between two reshapes. So where only an empty input gives the 0, a
// check takes its place. ONNX fails there as well, unless a -1 or another 0 empties the result.
static void resolve_zeros(Node *node, Value x, SizeList *target, AxisSet items, bool has_rest) {
  Builder *b = node->b;
  SizeList given = *target;
  FOR_EACH_BIT(axis, items) {
    Value item = ir_size(b, given.items[axis]);
    Value own = ir_size(b, origin_of_axis(x, axis));
    Value size = ir_select(b, ir_with(b, ir_equal, item, 0), own, item);
    bool is_checked = is_zero_only_with(given.items[axis], x, ALL_AXES(rank_of(x))) &&
                      (is_reduced(node) || !(has_rest || is_repeated(&given, axis)));
    if (is_checked)
      ir_assert(b, ir_equal(b, size, item),
                "a Reshape of an empty tensor can't move a size of 0 to an axis that is not empty");
    else
      target->items[axis] = origin_of_integer(size);
  }
}

// A computed -1 is what the other sizes leave.
static void resolve_negatives(Builder *b, Value x, SizeList *target, AxisSet items) {
  if (!items)
    return;
  Value sizes[MAX_RANK];
  Value is_rest[MAX_RANK];
  Value one = ir_index(b, 1);
  Value given = one;
  for (int axis = 0; axis < target->count; axis++) {
    sizes[axis] = ir_size(b, target->items[axis]);
    is_rest[axis] = ir_with(b, ir_equal, sizes[axis], -1);
    given = ir_mul(b, given, ir_select(b, is_rest[axis], one, sizes[axis]));
  }
  Extents source = ir_origin_extents(b, x);
  Value count = ir_count(b, &source, ALL_AXES(source.shape.rank));
  Value rest = ir_div(b, count, ir_max(b, given, one));
  FOR_EACH_BIT(axis, items) {
    Value size = ir_select(b, is_rest[axis], rest, sizes[axis]);
    assert_is_size(b, size);
    target->items[axis] = origin_of_integer(size);
  }
}

static bool convert_reshape(Node *node) {
  Value x = read_data(node);
  SizeList target;
  if (!x.ptr || !size_list_read(&target, node_operand(node, 1)) || target.rank != 1)
    return false;
  int rank = rank_of(x);
  bool copies_zeros = !node_flag(node, "allowzero", false);
  // The computed items that may stand for another size.
  AxisSet zeros = 0, negatives = 0;
  for (int axis = 0; axis < target.count; axis++) {
    SizeOrigin item = target.items[axis];
    if (item.number == 0 && copies_zeros) {
      if (axis >= rank)
        return false;
      target.items[axis] = origin_of_axis(x, axis);
    } else if (item.value.ptr) {
      zeros |=
          copies_zeros && axis < rank && !is_zero_only_with(item, x, BIT(axis)) ? BIT(axis) : 0;
      negatives |= may_be_negative(item) ? BIT(axis) : 0;
    }
  }
  ReshapePlan plan;
  if (!plan_checked_reshape(node, &plan, x, &target))
    return false;
  resolve_zeros(node, x, &target, zeros, plan.rest >= 0 || negatives);
  resolve_negatives(node->b, x, &target, negatives);
  return replace_with_reshape(node, x, &target);
}

static bool convert_flatten(Node *node) {
  Value x = read_data(node);
  if (!x.ptr)
    return false;
  SizeList sizes = sizes_of_tensor(x);
  int64_t given = node_integer(node, "axis", 1);
  int axis = given == sizes.count ? sizes.count : node_axis(node, "axis", given, sizes.count);
  Shape shape = shape_of_sizes(&sizes);
  SizeList target = {1, 2};
  AxisSet halves[] = {ALL_AXES(axis), ALL_AXES(shape.rank) & ~ALL_AXES(axis)};
  for (int i = 0; i < COUNT_OF(halves); i++) {
    int64_t count = shape_count(&shape, halves[i]);
    target.items[i] = count_bits(halves[i]) == 1 ? sizes.items[last_bit(halves[i])]
                      : count == DYNAMIC_SIZE    ? REST
                                                 : (SizeOrigin){count};
  }
  return replace_with_reshape(node, x, &target);
}

// NOLINTEND(clang-analyzer-security.ArrayBound,clang-analyzer-core.BitwiseShift)

static bool convert_unsqueeze(Node *node) {
  Value x = read_data(node);
  int64_t list[MAX_RANK];
  int count = node_integer_list(node, "axes", 1, list);
  if (!x.ptr || count < 0 || rank_of(x) + count > MAX_RANK)
    return false;
  SizeList target = {1, rank_of(x) + count};
  AxisSet added = node_axes(node, list, count, target.count);
  for (int axis = 0, own = 0; !node->failed && axis < target.count; axis++)
    target.items[axis] = HAS_BIT(added, axis) ? (SizeOrigin){1} : origin_of_axis(x, own++);
  return replace_with_reshape(node, x, &target);
}

static bool convert_squeeze(Node *node) {
  Value x = read_data(node);
  if (!x.ptr)
    return false;
  SizeList sizes = sizes_of_tensor(x);
  int64_t list[MAX_RANK];
  int count = node_integer_list(node, "axes", 1, list);
  AxisSet dropped = node_axes(node, list, count, sizes.count);
  SizeList target = {1};
  for (int axis = 0; axis < sizes.count; axis++) {
    // Without axes, the rank would depend on a dynamic size.
    node->failed |= count == 0 || (count < 0 && sizes.items[axis].value.ptr);
    if (count < 0 ? sizes.items[axis].number != 1 : !HAS_BIT(dropped, axis))
      target.items[target.count++] = sizes.items[axis];
  }
  return replace_with_reshape(node, x, &target);
}

// `loops` has the result's axis that each axis of `x` follows, or CONSTANT_ZERO.
static bool replace_with_copy(Node *node, int operands, Value x, const SizeList *sizes,
                              const int *loops) {
  MlirType element = scalar_of(type_of(x));
  Shape shape = shape_of_sizes(sizes);
  if (node->failed || !shape_is_within_limit(&shape))
    return false;
  if (!node_finish_with(node, operands, shape_tensor_type(&shape, element)))
    return false;
  Extents extents = emit_extents(node->b, sizes, ALL_AXES(MAX_RANK));
  for (int axis = 0; axis < shape.rank; axis++)
    if (may_be_negative(sizes->items[axis]))
      assert_is_size(node->b, extents.sizes[axis]);
  Generic copy = {.rank = shape.rank};
  generic_input(&copy, x, loops);
  generic_open_empty(node->b, &copy, &extents, element);
  return node_replace_with(node, generic_yield(node->b, &copy, generic_element(&copy, 0)));
}

static bool convert_transpose(Node *node) {
  Value x = read_data(node);
  if (!x.ptr)
    return false;
  SizeList sizes = {1, rank_of(x)};
  int64_t order[MAX_RANK];
  for (int axis = 0; axis < sizes.count; axis++)
    order[axis] = sizes.count - 1 - axis;
  int count = node_integers(node, "perm", order);
  if (node_axes(node, order, count < 0 ? sizes.count : count, sizes.count) != ALL_AXES(sizes.count))
    return false;
  int loops[MAX_RANK] = {0};
  for (int axis = 0; !node->failed && axis < sizes.count; axis++) {
    int own = node_axis(node, "axis", order[axis], sizes.count);
    loops[own] = axis;
    sizes.items[axis] = origin_of_axis(x, own);
  }
  return replace_with_copy(node, 1, x, &sizes, loops);
}

// It stays unless the types or the sizes' origins show which axes repeat.
static bool convert_expand(Node *node) {
  Value x = read_data(node);
  SizeList given;
  if (!x.ptr || !size_list_read(&given, node_operand(node, 1)) || given.rank != 1)
    return false;
  SizeList own = sizes_of_tensor(x);
  SizeList sizes = {1, own.count > given.count ? own.count : given.count};
  int loops[MAX_RANK] = {0};
  for (int back = 1; back <= sizes.count; back++) {
    SizeOrigin one = {1};
    SizeOrigin have = back <= own.count ? own.items[own.count - back] : one;
    SizeOrigin wanted = back <= given.count ? given.items[given.count - back] : one;
    bool repeats = have.number == 1;
    node->failed |= repeats ? !wanted.value.ptr && wanted.number < 0
                            : wanted.number != 1 && !origins_are_equal(have, wanted);
    sizes.items[sizes.count - back] = repeats ? wanted : have;
    if (back <= own.count)
      loops[own.count - back] = repeats ? CONSTANT_ZERO : sizes.count - back;
  }
  return replace_with_copy(node, 2, x, &sizes, loops);
}

const NodeKind RESHAPE_NODES[] = {
    {NULL, "Reshape", convert_reshape, 5},
    {NULL, "Flatten", convert_flatten},
    {NULL, "Unsqueeze", convert_unsqueeze},
    {NULL, "Squeeze", convert_squeeze},
    {NULL, "Transpose", convert_transpose},
    {NULL, "Expand", convert_expand, 8},
    {0},
};
