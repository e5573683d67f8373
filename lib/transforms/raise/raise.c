// --norm-raise: norms that are spelled out in linalg or TOSA, as norm ops.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/builder/arith.h"
#include "lib/match/gather.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/match.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

// A norm's axes in one shape of its input. Axes of size 1 are in none of these.
typedef struct {
  AxisSet reduced;
  AxisSet kept;
  AxisSet parameters;
  // The first axis of each parameter.
  AxisSet outermost;
} Axes;

static bool find_axes(const SpelledNorm *norm, const Sizes *sizes, Axes *axes) {
  *axes = (Axes){0};
  for (Operand operand = OPERAND_SCALE; operand <= OPERAND_VARIANCE; operand++) {
    AxisSet own = 0;
    if (!region_axes(&norm->parameters[operand].region, sizes, &own))
      return false;
    axes->parameters |= own;
    axes->outermost |= own & -own;
  }
  if (!region_axes(&norm->reduced, sizes, &axes->reduced))
    return false;
  for (int axis = 0; axis < sizes->rank; axis++)
    if (!size_equal(sizes->sizes[axis], UNIT_SIZE) && !HAS_BIT(axes->reduced, axis))
      axes->kept |= BIT(axis);
  return true;
}

// The op that a reader would expect. Any of them could be a layer norm.
static void choose_op(const SpelledNorm *norm, const Axes *axes, int rank, NormOp *op) {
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

static bool choose_group_norm(const SpelledNorm *norm, const Sizes *sizes, NormOp *op) {
  Sizes split = *sizes;
  Axes axes;
  if (!norm->subtract_mean || !region_refine(&norm->reduced, &split) ||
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

// Works in the input's shape or the result's if it can, and else splits the input's axes.
static bool choose_frame(const SpelledNorm *norm, Frame *frame, NormOp *op) {
  bool is_tensor = mlirTypeIsAShaped(type_of(norm->root.value));
  Value shaped[] = {norm->input,
                    is_tensor ? norm->root.value : mlirOperationGetResult(norm->root.op, 0)};
  Axes axes;
  for (int i = 0; i < COUNT_OF(shaped); i++) {
    *frame = (Frame){norm->input, sizes_of(shaped[i], norm->input)};
    if (frame->sizes.rank && find_axes(norm, &frame->sizes, &axes)) {
      choose_op(norm, &axes, frame->sizes.rank, op);
      return true;
    }
    if (choose_group_norm(norm, &frame->sizes, op))
      return true;
  }
  frame->sizes = sizes_of(norm->input, norm->input);
  bool is_split = region_refine(&norm->reduced, &frame->sizes);
  for (Operand operand = OPERAND_SCALE; operand <= OPERAND_VARIANCE; operand++)
    is_split = is_split && region_refine(&norm->parameters[operand].region, &frame->sizes);
  if (!is_split || !find_axes(norm, &frame->sizes, &axes))
    return false;
  choose_op(norm, &axes, frame->sizes.rank, op);
  return true;
}

typedef struct {
  SpelledNorm norm;
  Frame frame;
  NormOp op;
} Match;

static bool match(MlirOperation root_op, Match *found, const char **why_not) {
  *why_not = NULL;
  Lifter *lifter = may_take_root(root_op) ? calloc(1, sizeof *lifter) : NULL;
  bool is_norm = lifter && find_spelled_norm(lifter, root_op, &found->norm, why_not);
  free(lifter);
  if (!is_norm)
    return false;
  found->op = norm_op_defaults(OP_LAYER_NORM, found->norm.input);
  *why_not = "its axes and those of its parameters fit no one shape";
  return choose_frame(&found->norm, &found->frame, &found->op);
}

static bool simplify_gather(Builder *b, MlirOperation op) {
  Value source = mlirOperationGetOperand(op, 0);
  if (is_identity_gather(op)) {
    mlirRewriterBaseReplaceOpWithValues(b->rewriter, op, 1, &source);
    return true;
  }
  AxisSet loops = 0;
  Shape shape;
  if (!is_extract_in_order(op, &loops, &shape))
    return false;
  Stage stage;
  stage_init(&stage, mlirOperationGetParentOperation(op));
  *b = builder_before(b->rewriter, stage.op);
  Sizes sizes = {shape.rank};
  MlirAffineExpr indices[MAX_RANK];
  FOR_EACH_BIT(loop, loops) {
    int axis = count_bits(loops & ALL_AXES(loop));
    sizes.sizes[axis] = (Size){(double)shape.sizes[axis]};
    indices[axis] = mlirAffineDimExprGet(b->context, loop);
  }
  MlirAffineMap map = mlirAffineMapGet(b->context, stage.loop_count, 0, shape.rank, indices);
  Value reshaped = ir_reshape(b, &(Frame){source}, source, sizes_of(source, source), &sizes);
  ir_replace_scalar(b, (Root){stage.op, mlirOperationGetResult(op, 0)}, reshaped,
                    mlirAffineMapAttrGet(map));
  return true;
}

// Rewrites one gather of what follows from a square root, if that is only a reshape.
static bool simplify_gather_after(Builder *b, MlirOperation root_op) {
  Root roots[MAX_ROOTS];
  int count = may_take_root(root_op) ? roots_after(mlirOperationGetResult(root_op, 0), roots) : 0;
  for (int i = 0; i < count; i++) {
    FOR_EACH_USE(use, roots[i].value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (mlirOpOperandGetOperandNumber(use) == 0 && simplify_gather(b, user))
        return true;
    }
  }
  return false;
}

static bool raise_norm(Builder *b, MlirOperation root_op, const void *options) {
  Match m;
  const char *why_not = NULL;
  bool is_changed = false;
  for (; !match(root_op, &m, &why_not); is_changed = true)
    if (!simplify_gather_after(b, root_op))
      return is_changed;
  *b = builder_before(b->rewriter, m.norm.root.op);
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "raised to %s", op_info(m.op.kind)->name);

  Value input = ir_convert_tensor(b, m.norm.input, float_of(type_of(m.norm.root.value)));
  m.op.operands[OPERAND_INPUT] =
      ir_reshape(b, &m.frame, input, sizes_of(m.norm.input, m.norm.input), &m.frame.sizes);
  m.op.epsilon = m.norm.epsilon;
  m.op.subtract_mean = m.norm.subtract_mean;
  for (Operand operand = OPERAND_SCALE; operand <= OPERAND_VARIANCE; operand++)
    m.op.operands[operand] = ir_parameter(b, &m.frame, &m.op, &m.norm.parameters[operand]);
  ir_norm_op(b, &m.op);
  ir_replace_root(b, &m.frame, m.norm.root, m.op.results[RESULT_OUTPUT]);
  return true;
}

static const Pattern PATTERNS[] = {
    {"linalg.generic", raise_norm},     {"linalg.map", raise_norm},
    {"linalg.elementwise", raise_norm}, {"linalg.sqrt", raise_norm},
    {"linalg.rsqrt", raise_norm},       {"linalg.powf", raise_norm},
    {"tosa.rsqrt", raise_norm},         {"tosa.pow", raise_norm},
};

bool add_raise_patterns(MlirRewritePatternSet set, MlirContext context,
                        const OptimizeOptions *options) {
  return patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), options, sizeof *options);
}

static MlirWalkResult report_near_miss(MlirOperation op, void *unused) {
  (void)unused;
  Match m;
  const char *why_not = NULL;
  if (!match(op, &m, &why_not) && why_not)
    remark_at(mlirOperationGetLocation(op), "not raised: %s", why_not);
  return MlirWalkResultAdvance;
}

static bool run(MlirOperation root, const void *options) {
  return rewrite_and_explain(root, PATTERNS, COUNT_OF(PATTERNS), options, report_near_miss);
}

const BridgePass RAISE_PASS = {
    .name = "norm-raise",
    .description = "Rewrite norms that are spelled out in linalg or TOSA as norm ops",
    .options = {(const BridgeOption *const[]){&REMARKS_OPTION, NULL}, &(const OptimizeOptions){0},
                sizeof(OptimizeOptions)},
    .insert_dependent_dialects = insert_norm_and_tensor_dialects,
    .run = run,
};
