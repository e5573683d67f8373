// An op has a loop for each axis of its input. A tile is the op's DPS form on slices, and holds all
// the elements of each statistic that it takes.
#include "dialect/interfaces.h"

#include "dialect/build.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/AffineMap.h>

typedef struct {
  Builder b;
  NormOp op;
  Value input;
} Tiler;

static Tiler tiler_for(MlirRewriterBase rewriter, MlirOperation operation) {
  Tiler t = {{rewriter, mlirOperationGetContext(operation), mlirOperationGetLocation(operation)}};
  norm_op_decode(operation, &t.op);
  t.input = t.op.operands[OPERAND_INPUT];
  return t;
}

//===--- Which loop a dimension follows ---===//

static Value tensor_of(const NormOp *op, Role role) {
  return role.operand == OPERAND_COUNT ? op->results[role.result] : op->operands[role.operand];
}

// The operand that a tensor is, or is the gradient of. OPERAND_COUNT for any other result.
static Operand operand_of(Role role) {
  const ResultInfo *info = result_info(role.result);
  return role.operand == OPERAND_COUNT && info->is_gradient ? info->of : role.operand;
}

// The dimension that has one value per group, or NO_AXIS.
static int group_dimension(const NormOp *op, Role role) {
  if (role.operand == OPERAND_COUNT)
    return norm_op_group_dimension(op, role.result);
  return norm_op_is_per_group(op, role.operand) ? 0 : NO_AXIS;
}

static bool is_per_group(const NormOp *op, Role role) {
  return group_dimension(op, role) != NO_AXIS;
}

// NO_AXIS where every tile has the dimension's one element. A size of 1 is no broadcast where the
// input has 1 too: it may be a tile of a longer axis, and an idle thread must get none of it.
static int loop_of(const NormOp *op, Role role, int dimension) {
  Operand operand = operand_of(role);
  if (operand == OPERAND_COUNT)
    return norm_op_result_axis(op, role.result, dimension);
  Shape shape = shape_of_value(op->operands[operand]);
  int axis = norm_op_parameter_axis(op, shape.rank, dimension);
  if (operand == OPERAND_INPUT || shape.sizes[dimension] != 1 || is_per_group(op, role) ||
      norm_op_updates_along(op, operand, axis))
    return axis;
  bool follows = shape_of_value(op->operands[OPERAND_INPUT]).sizes[axis] == 1 &&
                 !HAS_BIT(norm_op_reduced_axes(op), axis);
  return follows ? axis : NO_AXIS;
}

//===--- Which loops make a tile ---===//

static int64_t known(BridgeIndex index) {
  return index.value.ptr ? static_value(index.value) : index.number;
}

static BridgeIndex size_of(Tiler *t, Value tensor, int axis) {
  int64_t size = shape_of_value(tensor).sizes[axis];
  return size == DYNAMIC_SIZE ? (BridgeIndex){.value = ir_dim_op(&t->b, tensor, axis)}
                              : (BridgeIndex){size};
}

static bool is_whole(const Tiler *t, const BridgeBox *loops, int axis) {
  BridgeIndex size = loops->sizes[axis];
  if (known(size) != DYNAMIC_SIZE)
    return known(size) == shape_of_value(t->input).sizes[axis];
  MlirOperation dim = defining_op(size.value);
  return (op_is(dim, "tensor.dim") || op_is(dim, "memref.dim")) &&
         mlirValueEqual(op_operand(dim, 0), t->input) && static_value(op_operand(dim, 1)) == axis;
}

static bool divides(int64_t factor, int64_t number) {
  return number != DYNAMIC_SIZE && number % factor == 0;
}

// It knows the offsets that upstream's tiling makes.
static bool is_multiple(BridgeIndex index, int64_t factor) {
  if (factor == 1 || known(index) != DYNAMIC_SIZE)
    return factor == 1 || divides(factor, known(index));
  MlirOperation op = defining_op(index.value);
  if (op_is(op, "affine.apply")) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "map"));
    return mlirAffineExprIsMultipleOf(mlirAffineMapGetResult(map, 0), factor);
  }
  if (op.ptr)
    return false;
  MlirOperation loop = owner_of(index.value);
  intptr_t position = mlirBlockArgumentGetArgNumber(index.value);
  if (op_is(loop, "scf.forall"))
    return divides(factor,
                   mlirDenseI64ArrayGetElement(op_attribute(loop, "staticLowerBound"), position)) &&
           divides(factor, mlirDenseI64ArrayGetElement(op_attribute(loop, "staticStep"), position));
  return op_is(loop, "scf.for") && position == 0 &&
         divides(factor, static_value(op_operand(loop, 0))) &&
         divides(factor, static_value(op_operand(loop, 2)));
}

// The channels of one group, or 0 if that is not a static, positive number.
static int64_t group_size(const Tiler *t) {
  int64_t channels = shape_of_value(t->input).sizes[t->op.channel_axis];
  return channels == DYNAMIC_SIZE ? 0 : channels / t->op.num_groups;
}

static bool is_grouped(const NormOp *op, int axis) {
  return op->kind == OP_GROUP_NORM && axis == op->channel_axis;
}

// The number of groups is an attribute, so a tile has a static number of them.
static bool has_whole_groups(const Tiler *t, const BridgeBox *loops) {
  int axis = t->op.channel_axis;
  int64_t members = group_size(t);
  return members && known(loops->sizes[axis]) > 0 && divides(members, known(loops->sizes[axis])) &&
         is_multiple(loops->offsets[axis], members);
}

// The axes that a result has no dimension along, so that every tile would write the same elements.
static AxisSet shared_axes(const NormOp *op, Result result) {
  AxisSet axes = ALL_AXES(rank_of(op->operands[OPERAND_INPUT]));
  for (int dimension = 0; dimension < rank_of(op->results[result]); dimension++) {
    int axis = loop_of(op, (Role){OPERAND_COUNT, result}, dimension);
    axes &= axis == NO_AXIS ? axes : ~BIT(axis);
  }
  return axes;
}

static AxisSet reduction_axes(const NormOp *op) {
  AxisSet axes = norm_op_reduced_axes(op);
  FOR_EACH_BIT(result, result_set(norm_op_results(op)))
    axes |= shared_axes(op, result);
  return axes;
}

// An axis of size 1 is all in one tile, but an idle thread gets an empty tile beside that one.
static bool is_only_tile(const Tiler *t, const BridgeBox *loops, int axis) {
  return shape_of_value(t->input).sizes[axis] == 1 && loops->sizes[axis].value.ptr &&
         bridge_is_positive(loops->sizes[axis].value);
}

// The axes along which the loops take only some of the elements of a statistic or a sum.
static AxisSet cut_axes(const Tiler *t, const BridgeBox *loops) {
  AxisSet reductions = reduction_axes(&t->op);
  AxisSet cut = 0;
  for (int axis = 0; axis < loops->rank; axis++)
    if (!is_whole(t, loops, axis) &&
        ((HAS_BIT(reductions, axis) && !is_only_tile(t, loops, axis)) ||
         (is_grouped(&t->op, axis) && !has_whole_groups(t, loops))))
      cut |= BIT(axis);
  return cut;
}

//===--- Loops and parts ---===//

// Consumer fusion passes the tile itself with the loops of the whole op, so this must not compare
// the loops with the op's own sizes.
static BridgeBox part_for(Tiler *t, Role role, const BridgeBox *loops) {
  BridgeBox part = {rank_of(tensor_of(&t->op, role))};
  for (int dimension = 0; dimension < part.rank; dimension++) {
    int axis = loop_of(&t->op, role, dimension);
    part.sizes[dimension] = axis == NO_AXIS ? (BridgeIndex){1} : loops->sizes[axis];
    part.offsets[dimension] = axis == NO_AXIS ? (BridgeIndex){0} : loops->offsets[axis];
  }
  int dimension = group_dimension(&t->op, role);
  if (dimension == NO_AXIS)
    return part;
  int64_t members = group_size(t);
  BridgeIndex *offset = &part.offsets[dimension], *size = &part.sizes[dimension];
  *size = (BridgeIndex){members ? known(*size) / members : t->op.num_groups};
  *offset = members ? (BridgeIndex){offset->number / members, offset->value} : (BridgeIndex){0};
  if (offset->value.ptr)
    offset->value = ir_with(&t->b, ir_div, offset->value, (double)members);
  return part;
}

static void make_whole(Tiler *t, BridgeBox *loops, AxisSet axes) {
  FOR_EACH_BIT(axis, axes) {
    loops->offsets[axis] = (BridgeIndex){0};
    loops->sizes[axis] = size_of(t, t->input, axis);
  }
}

static BridgeBox loops_for(Tiler *t, Role role, const BridgeBox *part) {
  BridgeBox loops = {rank_of(t->input)};
  AxisSet unset = ALL_AXES(loops.rank);
  for (int dimension = 0; dimension < part->rank; dimension++) {
    int axis = loop_of(&t->op, role, dimension);
    if (axis == NO_AXIS || dimension == group_dimension(&t->op, role))
      continue;
    loops.offsets[axis] = part->offsets[dimension];
    loops.sizes[axis] = part->sizes[dimension];
    unset &= ~BIT(axis);
  }
  make_whole(t, &loops, unset);
  return loops;
}

// Whether the part has a static size of 1 along each dimension that follows no loop, as a tile
// does.
static bool has_shared_elements(const Tiler *t, Role role, const BridgeBox *part) {
  for (int dimension = 0; dimension < part->rank; dimension++)
    if (loop_of(&t->op, role, dimension) == NO_AXIS &&
        (part->sizes[dimension].value.ptr || part->sizes[dimension].number != 1))
      return false;
  return true;
}

//===--- Tiles ---===//

static Extents extents_of(int rank, const BridgeIndex *indices) {
  Extents extents = {{rank}};
  for (int i = 0; i < rank; i++) {
    extents.shape.sizes[i] = indices[i].value.ptr ? DYNAMIC_SIZE : indices[i].number;
    extents.sizes[i] = indices[i].value;
  }
  return extents;
}

// The first axis with a static size of 0, or NO_AXIS. MLIR's verifier takes no slice along it.
static int empty_axis(Value tensor) {
  Shape shape = shape_of_value(tensor);
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] == 0)
      return axis;
  return NO_AXIS;
}

static Value slice(Tiler *t, Value tensor, const BridgeBox *part) {
  Extents offsets = extents_of(part->rank, part->offsets);
  Extents sizes = extents_of(part->rank, part->sizes);
  if (empty_axis(tensor) != NO_AXIS)
    return ir_empty(&t->b, &sizes, scalar_of(type_of(tensor)));
  return ir_part(&t->b, tensor, &offsets, &sizes);
}

// An operand that every tile needs all of stays as it is.
static Value take_part(Tiler *t, Role role, Value tensor, const BridgeBox *loops,
                       BridgeTile *tile) {
  bool is_cut = role.operand == OPERAND_INPUT || role.operand == OPERAND_COUNT;
  for (int dimension = 0; dimension < rank_of(tensor); dimension++) {
    int axis = loop_of(&t->op, role, dimension);
    is_cut |= axis != NO_AXIS && !is_whole(t, loops, axis);
  }
  if (!is_cut)
    return tensor;
  BridgeBox part = part_for(t, role, loops);
  Value taken = slice(t, tensor, &part);
  if (empty_axis(tensor) == NO_AXIS)
    tile->slices[tile->slice_count++] = defining_op(taken);
  return taken;
}

// Without the op's own destinations, the tile gets empty ones. --eliminate-empty-tensors turns
// those into the slices that the tile's results are inserted in.
static NormOp emit_tile(Tiler *t, const BridgeBox *loops, bool uses_destinations,
                        BridgeTile *tile) {
  NormOp small = t->op;
  *tile = (BridgeTile){0};
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (small.operands[operand].ptr)
      small.operands[operand] = take_part(t, (Role){operand}, small.operands[operand], loops, tile);
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Role role = {OPERAND_COUNT, result};
    if (small.destinations[result].ptr && uses_destinations) {
      small.destinations[result] = take_part(t, role, small.destinations[result], loops, tile);
    } else if (small.results[result].ptr) {
      BridgeBox part = part_for(t, role, loops);
      Extents sizes = extents_of(part.rank, part.sizes);
      small.destinations[result] =
          ir_empty(&t->b, &sizes, scalar_of(type_of(small.results[result])));
    }
    // A buffer that is written in place must stay one value.
    for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
      if (norm_op_is_on_buffers(&t->op) && small.results[result].ptr &&
          t->op.operands[operand].ptr == t->op.destinations[result].ptr)
        small.operands[operand] = small.destinations[result];
  }
  if (small.kind == OP_GROUP_NORM && !is_whole(t, loops, small.channel_axis))
    small.num_groups = known(loops->sizes[small.channel_axis]) / group_size(t);
  ir_norm_op(&t->b, &small);
  tile->op = small.operation;
  return small;
}

int tiling_loops(MlirOperation operation, uint64_t *reductions) {
  Tiler t = tiler_for((MlirRewriterBase){0}, operation);
  *reductions = reduction_axes(&t.op);
  if (t.op.kind == OP_GROUP_NORM && t.op.num_groups == 1)
    *reductions |= BIT(t.op.channel_axis);
  Shape shape = shape_of_value(t.input);
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] == 1 && !HAS_BIT(norm_op_reduced_axes(&t.op), axis))
      *reductions &= ~BIT(axis);
  return shape.rank;
}

void tiling_all_loops(MlirRewriterBase rewriter, MlirOperation operation, BridgeBox *loops) {
  Tiler t = tiler_for(rewriter, operation);
  // Upstream asks this once before it builds the loops. A tile's slices always agree, so the tile
  // would not see that the whole operands don't.
  ir_check_sizes(&t.b, &t.op);
  loops->rank = rank_of(t.input);
  make_whole(&t, loops, ALL_AXES(loops->rank));
}

void tiling_part_for_loops(MlirRewriterBase rewriter, MlirOperation operation, int number,
                           const BridgeBox *loops, BridgeBox *part) {
  Tiler t = tiler_for(rewriter, operation);
  *part = part_for(&t, role_of(&t.op, number), loops);
}

bool tiling_loops_for_part(MlirRewriterBase rewriter, MlirOperation operation, int number,
                           const BridgeBox *part, BridgeBox *loops) {
  Tiler t = tiler_for(rewriter, operation);
  Role role = role_of(&t.op, number);
  if (is_per_group(&t.op, role) || !has_shared_elements(&t, role, part))
    return false;
  *loops = loops_for(&t, role, part);
  return !cut_axes(&t, loops);
}

bool tiling_tile(MlirRewriterBase rewriter, MlirOperation operation, const BridgeBox *loops,
                 BridgeTile *tile) {
  Tiler t = tiler_for(rewriter, operation);
  if (empty_axis(t.input) != NO_AXIS)
    return op_error(operation, "can't be tiled, because axis %d has size 0", empty_axis(t.input));
  int axis = next_bit(cut_axes(&t, loops), 0);
  FOR_EACH_BIT(result, axis < 0 || HAS_BIT(norm_op_reduced_axes(&t.op), axis)
                           ? 0
                           : result_set(norm_op_results(&t.op)))
    if (HAS_BIT(shared_axes(&t.op, result), axis))
      return op_error(operation,
                      "can't be tiled along axis %d, which the gradient of %s is summed over; ask "
                      "another op for that gradient",
                      axis, operand_name(result_info(result)->of));
  if (axis >= 0 && is_grouped(&t.op, axis))
    return op_error(operation,
                    "can't be tiled along its channels, axis %d, unless every tile has the same "
                    "static number of whole groups; after --norm-decompose, the groups are an axis",
                    axis);
  if (axis >= 0)
    return op_error(operation, "can't be tiled along axis %d, which its statistics are taken over",
                    axis);
  emit_tile(&t, loops, true, tile);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(tile->op); i++)
    tile->results[i] = op_result(tile->op, i);
  return true;
}

void tiling_tile_result(MlirRewriterBase rewriter, MlirOperation operation, int result,
                        const BridgeBox *part, BridgeTile *tile) {
  Tiler t = tiler_for(rewriter, operation);
  Role role = role_of(&t.op, (int)mlirOperationGetNumOperands(operation) + result);
  // The op itself may go once it is fused.
  ir_check_sizes(&t.b, &t.op);
  BridgeBox loops = loops_for(&t, role, part);
  AxisSet cut = cut_axes(&t, &loops);
  make_whole(&t, &loops, cut);
  cut |= is_per_group(&t.op, role) ? BIT(t.op.channel_axis) : 0;
  bool is_exact = !cut && has_shared_elements(&t, role, part);
  // The rest of a larger tile's destination may be another thread's.
  NormOp small = emit_tile(&t, &loops, is_exact, tile);
  tile->results[0] = small.results[role.result];
  if (is_exact)
    return;
  BridgeBox within = *part;
  for (int dimension = 0; dimension < within.rank; dimension++) {
    int axis = loop_of(&t.op, role, dimension);
    if (axis == NO_AXIS || !HAS_BIT(cut, axis))
      within.offsets[dimension] = (BridgeIndex){0};
  }
  tile->results[0] = slice(&t, tile->results[0], &within);
}
