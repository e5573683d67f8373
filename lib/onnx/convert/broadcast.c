#include "lib/onnx/convert/broadcast.h"

#include "lib/builder/arith.h"
#include "lib/builder/control.h"
#include "lib/onnx/convert/sizes.h"
#include "lib/support/inspect.h"

Aligned align(Value tensor, int rank) {
  Shape shape = shape_of_value(tensor);
  return (Aligned){tensor, shape, rank - shape.rank};
}

static int64_t size_along(const Aligned *operand, int axis) {
  int own = axis - operand->first;
  return own >= 0 && own < operand->shape.rank ? operand->shape.sizes[own] : 1;
}

static SizeOrigin origin_along(const Aligned *operand, int axis) {
  return origin_of_axis(operand->tensor, axis - operand->first);
}

bool broadcast_shapes(const Aligned *x, const Aligned *y, Shape *shape) {
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t a = size_along(x, axis);
    int64_t b = size_along(y, axis);
    if (a != b && a != 1 && b != 1 && a != DYNAMIC_SIZE && b != DYNAMIC_SIZE)
      return false;
    shape->sizes[axis] = a == 1 || (a == DYNAMIC_SIZE && b != 1) ? b : a;
  }
  return shape_is_within_limit(shape);
}

bool broadcast_with(Shape *shape, Shape other) {
  int rank = shape->rank > other.rank ? shape->rank : other.rank;
  Aligned x = {NO_VALUE, *shape, rank - shape->rank}, y = {NO_VALUE, other, rank - other.rank};
  shape->rank = rank;
  return broadcast_shapes(&x, &y, shape);
}

// Null unless it is a size of one of the graph's inputs, and has a name there.
static const void *name_of(const Node *node, SizeOrigin size) {
  const PointerMap *names = node->options->size_names;
  MlirAttribute list = {names && size.value.ptr ? pointer_map_get(names, size.value.ptr) : NULL};
  MlirAttribute name = list.ptr ? mlirArrayAttrGetElement(list, size.axis) : list;
  return name.ptr && mlirStringAttrGetValue(name).length ? name.ptr : NULL;
}

// Emits an assertion where only the model's names for the sizes say that they are equal.
static bool are_equal(Node *node, SizeOrigin a, SizeOrigin b) {
  if (origins_are_equal(a, b))
    return true;
  bool has_one_name = name_of(node, a) && name_of(node, a) == name_of(node, b);
  if (!has_one_name && !node->options->is_for_extraction)
    return false;
  Value left = ir_size(node->b, a);
  ir_assert(node->b, ir_equal(node->b, left, ir_size(node->b, b)),
            has_one_name ? "sizes that have the same name in the ONNX model must be equal"
                         : "ONNX operands must agree in a dynamic size");
  return true;
}

static Value repeated_copy(Builder *b, Value tensor, const Extents *own, const Extents *full,
                           AxisSet axes) {
  Generic copy = {.rank = own->shape.rank};
  generic_open_empty(b, &copy, full, scalar_of(type_of(tensor)));
  Value operands[1 + MAX_RANK] = {tensor};
  for (int axis = 0; axis < copy.rank; axis++) {
    Value index = ir_loop_index(b, axis);
    operands[1 + axis] =
        HAS_BIT(axes, axis) ? ir_min(b, index, ir_with(b, ir_sub, own->sizes[axis], 1)) : index;
  }
  return generic_yield(b, &copy,
                       ir_value(b, "tensor.extract", .operands = operands,
                                .operand_count = 1 + copy.rank,
                                RESULTS(scalar_of(type_of(tensor)))));
}

// `wanted` has a size for each of the result's axes along which the operand may have to repeat.
static Value stretch(Builder *b, const Aligned *operand, const Value *wanted) {
  AxisSet axes = 0;
  for (int axis = 0; axis < operand->shape.rank; axis++)
    axes |= wanted[operand->first + axis].ptr ? BIT(axis) : 0;
  if (!axes)
    return operand->tensor;
  Extents own = ir_origin_extents(b, operand->tensor);
  Extents full = own;
  Value is_full = NO_VALUE;
  FOR_EACH_BIT(axis, axes) {
    full.sizes[axis] = wanted[operand->first + axis];
    Value is_equal = ir_equal(b, own.sizes[axis], full.sizes[axis]);
    ir_assert(b, ir_or(b, is_equal, ir_with(b, ir_equal, own.sizes[axis], 1)),
              "to broadcast, the sizes of ONNX operands must be equal or 1");
    is_full = is_full.ptr ? ir_and(b, is_full, is_equal) : is_equal;
  }
  Value tensor = operand->tensor;
  IR_IF_ELSE(b, branch, is_full, CARRY(tensor)) {
    if (branch.op.ptr)
      op_set_attribute(branch.op, DYNAMIC_BROADCAST_MARK, ir_unit_attribute(b));
    if (!branch.holds)
      tensor = repeated_copy(b, tensor, &own, &full, axes);
  }
  return tensor;
}

Extents broadcast_together(Node *node, Aligned operands[2], const Shape *shape) {
  Builder *b = node->b;
  Extents extents = {.shape = *shape};
  Value wanted[2][MAX_RANK] = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t sizes[] = {size_along(&operands[0], axis), size_along(&operands[1], axis)};
    if (sizes[0] != DYNAMIC_SIZE && sizes[1] != DYNAMIC_SIZE)
      continue;
    // The operand whose size the result takes, unless that size is 1 at run time.
    int leader = sizes[0] == 1 || (sizes[1] != 1 && sizes[1] != DYNAMIC_SIZE);
    SizeOrigin size = origin_along(&operands[leader], axis);
    extents.sizes[axis] = ir_size(b, size);
    if (sizes[!leader] == 1 || are_equal(node, size, origin_along(&operands[!leader], axis)))
      continue;
    if (sizes[leader] == DYNAMIC_SIZE) {
      Value other = ir_size(b, origin_along(&operands[!leader], axis));
      Value repeats = ir_with(b, ir_equal, extents.sizes[axis], 1);
      wanted[leader][axis] = extents.sizes[axis] =
          ir_select(b, repeats, other, extents.sizes[axis]);
    }
    wanted[!leader][axis] = extents.sizes[axis];
  }
  for (int i = 0; i < 2; i++)
    operands[i].tensor = stretch(b, &operands[i], wanted[i]);
  return extents;
}

bool broadcasts_onto(Value operand, Value x) {
  Shape full = shape_of_value(x);
  Aligned aligned = align(operand, full.rank);
  bool agrees = aligned.first >= 0;
  for (int axis = 0; agrees && axis < full.rank; axis++) {
    int64_t size = size_along(&aligned, axis);
    int64_t wanted = full.sizes[axis];
    agrees = size == 1 || size == wanted || size == DYNAMIC_SIZE || wanted == DYNAMIC_SIZE;
  }
  return agrees;
}

Value broadcast_onto(Node *node, Value operand, Value x) {
  if (!operand.ptr)
    return operand;
  int rank = rank_of(x);
  Aligned aligned = align(operand, rank);
  Value wanted[MAX_RANK] = {0};
  for (int axis = aligned.first; axis < rank; axis++)
    if (size_along(&aligned, axis) == DYNAMIC_SIZE &&
        !are_equal(node, origin_along(&aligned, axis), origin_of_axis(x, axis)))
      wanted[axis] = ir_size(node->b, origin_of_axis(x, axis));
  return stretch(node->b, &aligned, wanted);
}

bool forbid_dynamic_broadcasts(MlirModule module) {
  OpList branches = {0};
  bool ok = op_list_collect(&branches, mlirModuleGetOperation(module), is_dynamic_broadcast);
  MlirRewriterBase rewriter = mlirIRRewriterCreate(mlirModuleGetContext(module));
  // Backwards, so that one inside another goes first.
  for (size_t i = branches.count; ok && i-- > 0;) {
    MlirOperation branch = branches.ops[i];
    Builder b = builder_before(rewriter, branch);
    mlirContextGetOrLoadDialect(b.context, string_ref("cf"));
    ir_assert(&b, op_operand(branch, 0), "on this device, a dynamic size of 1 is not broadcast");
    Value operand = op_operand(mlirBlockGetTerminator(op_body(branch, 0)), 0);
    mlirRewriterBaseReplaceOpWithValues(rewriter, branch, 1, &operand);
  }
  mlirIRRewriterDestroy(rewriter);
  op_list_deinit(&branches);
  return ok;
}
