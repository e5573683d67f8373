// --norm-raise: norms that are spelled out in linalg or TOSA, as norm ops.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/match/gather.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/choose_op.h"
#include "lib/transforms/raise/frozen_norm.h"
#include "lib/transforms/raise/gradient/gradient.h"
#include "lib/transforms/raise/spelled_norm.h"
#include "lib/transforms/splice.h"

#include <mlir-c/AffineMap.h>

typedef struct {
  SpelledNorm norm;
  InputSpace space;
  NormOp op;
} RaisedNorm;

static bool choose(RaisedNorm *m) {
  m->op = norm_op_defaults(OP_LAYER_NORM, m->norm.input);
  return choose_op(&m->norm, &m->space, &m->op);
}

static bool match(const SquareRoot *square_root, RaisedNorm *m, Description *why_not) {
  if (!find_spelled_norm(square_root, &m->norm, why_not))
    return false;
  *why_not = describe("its axes and those of its parameters fit no one shape");
  return choose(m);
}

static void replace_with_op(Builder *b, RaisedNorm *m, const OptimizeOptions *options) {
  if (options->remarks)
    remark_at(b->location, "raised to %s", op_info(m->op.kind)->name);
  if (!m->norm.subtract_mean && m->norm.epsilon == 0)
    warning_at(b->location, "this RMS norm has an epsilon of 0, so a row of zeros gives NaN; "
                            "torch-mlir exports nn.RMSNorm like this unless it is given an eps");
  Element element = float_in(m->norm.root);
  Value input = ir_convert_tensor(b, m->norm.input, m->norm.needs_f64 ? ELEMENT_F64 : element);
  m->op.operands[OPERAND_INPUT] =
      ir_reshape(b, &m->space, input, sizes_of(m->norm.input, m->norm.input), &m->space.sizes);
  m->op.epsilon = m->norm.epsilon;
  m->op.epsilon_at = m->norm.epsilon_at;
  Value *scale = &m->norm.parameters[OPERAND_SCALE].tensor;
  if (m->norm.is_rescaled && m->norm.gain != 1)
    *scale = ir_multiply_tensor(b, *scale, m->norm.gain,
                                element_for_arithmetic(float_in(input), float_in(*scale)));
  m->op.subtract_mean = m->norm.subtract_mean;
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    m->op.operands[operand] = ir_parameter(b, &m->space, &m->op, &m->norm.parameters[operand]);
  ir_norm_op(b, &m->op);
  Value output = ir_convert_tensor(b, m->op.results[RESULT_OUTPUT], element);
  ir_replace_root(b, &m->space, m->norm.root, output);
}

// A gather that reads its tensor in order becomes a reshape.
static bool simplify_gather(Builder *b, MlirOperation op) {
  Value source = op_operand(op, 0);
  if (is_identity_gather(op))
    return ir_replace_op(b, op, source);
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
  Value reshaped = ir_reshape(b, &(InputSpace){source}, source, sizes_of(source, source), &sizes);
  ir_replace_scalar(b, op_result(op, 0), reshaped, mlirAffineMapAttrGet(map));
  return true;
}

// Rewrites one gather of what follows from a square root, if that is only a reshape.
static bool simplify_gather_after(Builder *b, const SquareRoot *square_root) {
  for (int i = 0; i < square_root->roots.count; i++) {
    FOR_EACH_USE(use, square_root->roots.values[i]) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (mlirOpOperandGetOperandNumber(use) == 0 && simplify_gather(b, user))
        return true;
    }
  }
  return false;
}

// The norm that is spelled out around a square root becomes one op.
static bool raise_norm(Builder *b, MlirOperation sqrt_op, const void *options) {
  SquareRoot square_root;
  RaisedNorm m;
  const char *why_not = NULL;
  bool is_changed = false;
  for (; square_root_read(&square_root, sqrt_op); is_changed = true) {
    bool is_norm = match(&square_root, &m, &(Description){0});
    // The backward pass goes first, since its ops can be why the norm has to stay. That leaves a
    // plain forward pass for the driver's next visit.
    bool remarks = ((const OptimizeOptions *)options)->remarks;
    if (m.norm.input.ptr && raise_backward_pass(b, &m.norm, remarks, &why_not))
      return true;
    if (is_norm) {
      *b = builder_before(b->rewriter, root_op(m.norm.root));
      if (remarks && why_not)
        remark_at(b->location, "backward pass not raised: %s", why_not);
      replace_with_op(b, &m, options);
      return true;
    }
    if (!simplify_gather_after(b, &square_root))
      break;
  }
  return is_changed;
}

// An inference batch norm whose deviation is a constant already becomes one op.
static bool raise_frozen_norm(Builder *b, MlirOperation first, const void *options) {
  FrozenNorm frozen = {0};
  bool found = find_frozen_norm(first, &frozen);
  RaisedNorm m = {frozen.norm};
  found = found && choose(&m);
  if (found) {
    *b = builder_before(b->rewriter, root_op(m.norm.root));
    ir_frozen_parameters(b, &frozen);
    m.norm = frozen.norm;
    replace_with_op(b, &m, options);
  }
  frozen_norm_deinit(&frozen);
  return found;
}

static bool raise_either(Builder *b, MlirOperation op, const void *options) {
  return raise_norm(b, op, options) || raise_frozen_norm(b, op, options);
}

static const Pattern PATTERNS[] = {
    {"linalg.generic", raise_either},
    {"linalg.map", raise_either},
    {"linalg.elementwise", raise_either},
    {"linalg.sqrt", raise_norm},
    {"linalg.rsqrt", raise_norm},
    {"linalg.powf", raise_norm},
    {"math.sqrt", raise_norm},
    {"math.rsqrt", raise_norm},
    {"math.powf", raise_norm},
    {"tosa.rsqrt", raise_norm},
    {"tosa.pow", raise_norm},
    {"linalg.sub", raise_frozen_norm},
    {"linalg.mul", raise_frozen_norm},
    {"tosa.sub", raise_frozen_norm},
    {"tosa.mul", raise_frozen_norm},
};

bool add_raise_patterns(MlirRewritePatternSet set, MlirContext context,
                        const OptimizeOptions *options) {
  return patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), options, sizeof *options);
}

static void report_near_miss(MlirOperation op, const OptimizeOptions *unused) {
  (void)unused;
  SquareRoot square_root;
  RaisedNorm m;
  Description why_not;
  if (takes_sqrt_on_buffers(op))
    remark_at(mlirOperationGetLocation(op),
              "not raised: this square root works on memrefs, and only norms on tensors are "
              "raised; run --norm-raise before bufferization");
  else if (square_root_read(&square_root, op) && !match(&square_root, &m, &why_not) &&
           why_not.text[0])
    remark_at(mlirOperationGetLocation(op), "not raised: %s", why_not.text);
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
