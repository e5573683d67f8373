// --norm-raise: norms that are spelled out in linalg or TOSA, as norm ops.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/match/gather.h"
#include "lib/match/roots.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/choose_op.h"
#include "lib/transforms/splice.h"

#include <mlir-c/AffineMap.h>
#include <stdlib.h>

typedef struct {
  SpelledNorm norm;
  Frame frame;
  NormOp op;
} RaisedNorm;

static bool match(MlirOperation sqrt_op, RaisedNorm *found, const char **why_not) {
  *why_not = NULL;
  Lifter *lifter = may_take_sqrt(sqrt_op) ? calloc(1, sizeof *lifter) : NULL;
  bool is_norm = lifter && find_spelled_norm(lifter, sqrt_op, &found->norm, why_not);
  free(lifter);
  if (!is_norm)
    return false;
  found->op = norm_op_defaults(OP_LAYER_NORM, found->norm.input);
  *why_not = "its axes and those of its parameters fit no one shape";
  return choose_op(&found->norm, &found->frame, &found->op);
}

// A gather that reads its tensor in order becomes a reshape.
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
  StructuredOp structured;
  structured_op_read(&structured, mlirOperationGetParentOperation(op));
  *b = builder_before(b->rewriter, structured.op);
  RelativeSizes sizes = {shape.rank};
  MlirAffineExpr indices[MAX_RANK];
  FOR_EACH_BIT(loop, loops) {
    int axis = count_bits(loops & ALL_AXES(loop));
    sizes.sizes[axis] = (RelativeSize){(double)shape.sizes[axis]};
    indices[axis] = mlirAffineDimExprGet(b->context, loop);
  }
  MlirAffineMap map = mlirAffineMapGet(b->context, structured.loop_count, 0, shape.rank, indices);
  Value reshaped = ir_reshape(b, &(Frame){source}, source, sizes_of(source, source), &sizes);
  ir_replace_scalar(b, (Root){structured.op, mlirOperationGetResult(op, 0)}, reshaped,
                    mlirAffineMapAttrGet(map));
  return true;
}

// Rewrites one gather of what follows from a square root, if that is only a reshape.
static bool simplify_gather_after(Builder *b, MlirOperation sqrt_op) {
  Root roots[MAX_ROOTS];
  int count = may_take_sqrt(sqrt_op) ? roots_after(mlirOperationGetResult(sqrt_op, 0), roots) : 0;
  for (int i = 0; i < count; i++) {
    FOR_EACH_USE(use, roots[i].value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (mlirOpOperandGetOperandNumber(use) == 0 && simplify_gather(b, user))
        return true;
    }
  }
  return false;
}

// The norm that is spelled out around a square root becomes one op.
static bool raise_norm(Builder *b, MlirOperation sqrt_op, const void *options) {
  RaisedNorm m;
  const char *why_not = NULL;
  bool is_changed = false;
  for (; !match(sqrt_op, &m, &why_not); is_changed = true)
    if (!simplify_gather_after(b, sqrt_op))
      return is_changed;
  *b = builder_before(b->rewriter, m.norm.root.op);
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "raised to %s", op_info(m.op.kind)->name);

  Value input = ir_convert_tensor(b, m.norm.input, float_of(type_of(m.norm.root.value)));
  m.op.operands[OPERAND_INPUT] =
      ir_reshape(b, &m.frame, input, sizes_of(m.norm.input, m.norm.input), &m.frame.sizes);
  m.op.epsilon = m.norm.epsilon;
  m.op.subtract_mean = m.norm.subtract_mean;
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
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
  RaisedNorm m;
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
