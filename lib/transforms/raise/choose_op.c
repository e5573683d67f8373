#include "lib/transforms/raise/choose_op.h"

// A norm's axes in one shape of its input. Axes of size 1 are in none of these.
typedef struct {
  AxisSet reduced;
  AxisSet kept;
  AxisSet parameters;
  // The first axis of each parameter.
  AxisSet outermost;
} NormAxes;

static bool find_axes(const SpelledNorm *norm, const RelativeSizes *sizes, NormAxes *axes) {
  *axes = (NormAxes){0};
  FOR_EACH_BIT(operand, NORM_PARAMETERS) {
    AxisSet own = 0;
    if (!parts_axes(&norm->parameters[operand].parts, sizes, &own))
      return false;
    axes->parameters |= own;
    axes->outermost |= own & -own;
  }
  if (!parts_axes(&norm->reduced, sizes, &axes->reduced))
    return false;
  for (int axis = 0; axis < sizes->rank; axis++)
    if (!size_is_unit(sizes->sizes[axis]) && !HAS_BIT(axes->reduced, axis))
      axes->kept |= BIT(axis);
  return true;
}

// A layer norm could express each of these, but the other ops are what a reader expects.
static void choose_kind(const SpelledNorm *norm, const NormAxes *axes, int rank, NormOp *op) {
  op->kind = norm->subtract_mean ? OP_LAYER_NORM : OP_RMS_NORM;
  op->axes = axes->reduced;
  if (!axes->reduced && count_bits(axes->parameters) == 1) {
    op->kind = OP_BATCH_NORM;
    op->channel_axis = last_bit(axes->parameters);
  }
  int channel = last_bit(axes->kept);
  bool is_by_channel = channel > 0 && (axes->parameters ? axes->parameters == BIT(channel)
                                                        : count_bits(axes->reduced) > 1);
  if (!axes->reduced || !norm->subtract_mean || !is_by_channel)
    return;
  op->channel_axis = channel;
  op->training = HAS_BIT(axes->reduced, 0) && axes->kept == BIT(channel);
  bool is_usual = channel == 1 || channel == rank - 1;
  if (op->training)
    op->kind = OP_BATCH_NORM;
  else if (!HAS_BIT(axes->reduced, 0) && (axes->kept & ~BIT(0)) == BIT(channel) && is_usual)
    op->kind = OP_INSTANCE_NORM;
}

static bool choose_group_norm(const SpelledNorm *norm, const RelativeSizes *sizes, NormOp *op) {
  RelativeSizes split = *sizes;
  NormAxes axes;
  if (!norm->subtract_mean || !parts_refine(&norm->reduced, &split) ||
      split.rank != sizes->rank + 1 || !find_axes(norm, &split, &axes))
    return false;
  int channel = last_bit(axes.kept);
  if (channel < 1 || channel >= sizes->rank || HAS_BIT(axes.reduced, 0) ||
      (axes.kept & ~BIT(0)) != BIT(channel) ||
      (axes.parameters & ~(BIT(channel) | BIT(channel + 1))) || (axes.outermost & ~BIT(channel)) ||
      split.sizes[channel].dynamic || size_equal(split.sizes[channel], sizes->sizes[channel]) ||
      !size_equal(size_times(split.sizes[channel], split.sizes[channel + 1]),
                  sizes->sizes[channel]))
    return false;
  op->kind = OP_GROUP_NORM;
  op->channel_axis = channel;
  op->num_groups = (int64_t)split.sizes[channel].factor;
  return true;
}

bool choose_op(const SpelledNorm *norm, InputSpace *space, NormOp *op) {
  Value shaped[] = {norm->input, root_tensor(norm->root)};
  NormAxes axes;
  for (int i = 0; i < COUNT_OF(shaped); i++) {
    *space = (InputSpace){norm->input, sizes_of(shaped[i], norm->input)};
    if (space->sizes.rank && find_axes(norm, &space->sizes, &axes)) {
      choose_kind(norm, &axes, space->sizes.rank, op);
      return true;
    }
    if (choose_group_norm(norm, &space->sizes, op))
      return true;
  }
  space->sizes = sizes_of(norm->input, norm->input);
  bool is_split = parts_refine(&norm->reduced, &space->sizes);
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    is_split = is_split && parts_refine(&norm->parameters[operand].parts, &space->sizes);
  if (!is_split || !find_axes(norm, &space->sizes, &axes))
    return false;
  choose_kind(norm, &axes, space->sizes.rank, op);
  return true;
}
