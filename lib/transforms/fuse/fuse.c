// --norm-fuse: the adds, multiplies and activations next to a norm op, as its operands.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/builder/arith.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/match.h"

#include <stdlib.h>

//===--- Where the fused op can stand ---===//

// Whether the op, or one that holds it, comes before `place` or is it.
static bool is_no_later(MlirOperation op, MlirOperation place) {
  while (op.ptr && !mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(place)))
    op = mlirOperationGetParentOperation(op);
  return op.ptr && (op.ptr == place.ptr || mlirOperationIsBeforeInBlock(op, place));
}

// For a value that some later op of the block can use.
static bool is_defined_before(Value value, MlirOperation place) {
  MlirOperation op = value.ptr ? defining_op(value) : (MlirOperation){0};
  return !op.ptr || !mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(place)) ||
         mlirOperationIsBeforeInBlock(op, place);
}

// Before the tail's root, unless the op's other results are needed sooner. Null if there is
// nowhere.
static MlirOperation place_for_tail(const NormOp *op, const Tail *tail) {
  bool is_needed_sooner = false;
  for (Result result = RESULT_MEAN; result < RESULT_COUNT; result++) {
    if (op->results[result].ptr) {
      FOR_EACH_USE(use, op->results[result])
        is_needed_sooner |= is_no_later(mlirOpOperandGetOwner(use), tail->root.op);
    }
  }
  if (!is_needed_sooner)
    return tail->root.op;
  bool can_stay = is_defined_before(tail->factor.tensor, op->operation);
  for (int i = 0; i < COUNT_OF(tail->addends); i++)
    can_stay &= is_defined_before(tail->addends[i].tensor, op->operation);
  return can_stay ? op->operation : (MlirOperation){0};
}

//===--- Tails ---===//

// The op's scale, bias and residual, as a tail changes them. With no builder, it is a trial.
typedef struct {
  Builder *b;
  const NormOp *op;
  Frame frame;
  Parameter parameters[OPERAND_COUNT];
  uint64_t changed;
} Operands;

static AxisSet axes_of(const Operands *o, const Parameter *parameter) {
  AxisSet axes = 0;
  region_axes(&parameter->region, &o->frame.sizes, &axes);
  return axes;
}

static Sizes sizes_along(const Operands *o, AxisSet axes) {
  Sizes sizes = {0};
  FOR_EACH_BIT(axis, axes)
    sizes.sizes[sizes.rank++] = o->frame.sizes.sizes[axis];
  return sizes;
}

static Value emit_combination(const Operands *o, Value (*operation)(Builder *, Value, Value),
                              const Parameter *terms[2], AxisSet axes) {
  Builder *b = o->b;
  Element element = element_for_arithmetic(float_of(type_of(o->frame.input)), ELEMENT_F32);
  Sizes sizes = sizes_along(o, axes);
  Generic map = {.rank = sizes.rank};
  int handles[2];
  for (int i = 0; i < 2; i++) {
    AxisSet own = axes_of(o, terms[i]);
    int loops[MAX_RANK];
    FOR_EACH_BIT(axis, own)
      loops[count_bits(own & ALL_AXES(axis))] = count_bits(axes & ALL_AXES(axis));
    Sizes compact = sizes_along(o, own);
    Value tensor = terms[i]->tensor;
    handles[i] = generic_input(
        &map, tensor.ptr ? ir_reshape(b, &o->frame, tensor, terms[i]->sizes, &compact) : tensor,
        loops);
  }
  Extents extents = ir_frame_extents(b, &o->frame, &sizes);
  generic_output(&map, ir_empty(b, &extents, ir_float_type(b, element)), NULL);
  generic_open(b, &map);
  Value values[2];
  for (int i = 0; i < 2; i++)
    values[i] = terms[i]->tensor.ptr
                    ? ir_convert(b, generic_element(&map, handles[i]), element)
                    : ir_constant(b, ir_float_type(b, element), terms[i]->constant);
  Value result = operation(b, values[0], values[1]);
  generic_close(b, &map, &result);
  return result;
}

// Fails where the combination would be as large as the input, and so cost what fusing saves.
static bool combine(Operands *o, Operand operand, Value (*operation)(Builder *, Value, Value),
                    const Parameter *other) {
  Parameter *own = &o->parameters[operand];
  o->changed |= BIT(operand);
  if (!own->is_present) {
    *own = *other;
    return true;
  }
  AxisSet axes = axes_of(o, own) | axes_of(o, other);
  Region region = region_of_axes(&o->frame.sizes, axes);
  if (frame_is_filled_by(&o->frame, &region) ||
      (o->op->operands[operand].ptr && norm_op_is_per_group(o->op, operand)))
    return false;
  Value tensor =
      o->b ? emit_combination(o, operation, (const Parameter *[]){own, other}, axes) : NO_VALUE;
  *own = (Parameter){true, tensor, .region = region, .sizes = sizes_along(o, axes)};
  return true;
}

static bool multiply_by(Operands *o, const Parameter *factor) {
  bool done = combine(o, OPERAND_SCALE, ir_mul, factor);
  FOR_EACH_BIT(operand, BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL))
    done = done && (!o->parameters[operand].is_present || combine(o, operand, ir_mul, factor));
  return done;
}

// An addend joins the bias where that does not grow, which leaves the residual free.
static bool add(Operands *o, const Parameter *addend) {
  const Parameter *bias = &o->parameters[OPERAND_BIAS];
  bool is_full = frame_is_filled_by(&o->frame, &addend->region);
  bool is_per_group =
      o->op->operands[OPERAND_BIAS].ptr && norm_op_is_per_group(o->op, OPERAND_BIAS);
  bool suits_bias = !is_full && !is_per_group &&
                    (!bias->is_present || (!(axes_of(o, addend) & ~axes_of(o, bias)) &&
                                           !frame_is_filled_by(&o->frame, &bias->region)));
  bool is_residual = !suits_bias && !o->parameters[OPERAND_RESIDUAL].is_present;
  return combine(o, is_residual ? OPERAND_RESIDUAL : OPERAND_BIAS, ir_add, addend);
}

static bool absorb(Operands *o, Builder *b, const NormOp *op, const Tail *tail) {
  *o = (Operands){b, op, frame_of(op)};
  FOR_EACH_BIT(operand, BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL))
    o->parameters[operand] = parameter_of_operand(op, operand);
  bool done = !tail->factor.is_present || multiply_by(o, &tail->factor);
  for (int i = 0; i < COUNT_OF(tail->addends); i++)
    done = done && (!tail->addends[i].is_present || add(o, &tail->addends[i]));
  return done;
}

// Returns the place for the fused op, or null.
static MlirOperation match_tail(const NormOp *op, Tail *tail, const char **why_not) {
  Lifter *lifter = calloc(1, sizeof *lifter);
  *why_not = NULL;
  bool is_found = lifter && find_tail(lifter, op, tail, why_not);
  free(lifter);
  Operands trial;
  if (!is_found)
    return (MlirOperation){0};
  *why_not = "its scale, bias or residual is taken, and too large to combine with another";
  if (!absorb(&trial, NULL, op, tail))
    return (MlirOperation){0};
  *why_not = "its other results are needed before the operands of the op after it";
  return place_for_tail(op, tail);
}

static void report_tail(const NormOp *op, const Tail *tail, uint64_t changed) {
  Text what = {0};
  FOR_EACH_BIT(operand, changed)
    text_printf(&what, "%s%s", what.length ? ", " : "", operand_name(operand));
  if (tail->activation)
    text_printf(&what, "%s%s", what.length ? ", " : "", activation_name(tail->activation));
  remark_at(mlirOperationGetLocation(tail->root.op), "fused into %s as %s", op_info(op->kind)->name,
            what.length ? text_string(&what) : "nothing");
  text_deinit(&what);
}

static bool fuse_tail(Builder *b, const NormOp *op, const void *options) {
  Tail tail;
  const char *why_not = NULL;
  MlirOperation place = match_tail(op, &tail, &why_not);
  if (!place.ptr)
    return false;
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  Operands o;
  absorb(&o, b, op, &tail);
  if (((const OptimizeOptions *)options)->remarks)
    report_tail(op, &tail, o.changed);

  NormOp fused = *op;
  fused.activation = tail.activation;
  FOR_EACH_BIT(operand, o.changed)
    fused.operands[operand] = ir_parameter(b, &o.frame, op, &o.parameters[operand]);
  ir_norm_op(b, &fused);
  // Only questions about its sizes are left to the old output, and the input answers those.
  Value output = fused.results[RESULT_OUTPUT];
  fused.results[RESULT_OUTPUT] = op->operands[OPERAND_INPUT];
  ir_replace_norm_op(b, op, fused.results);
  if (is_norm_op(tail.root.op))
    mlirRewriterBaseReplaceOpWithValues(b->rewriter, tail.root.op, 1, &output);
  else
    ir_replace_root(b, &o.frame, tail.root, output);
  return true;
}

//===--- Skips ---===//

// Whether the op has a place from which it can give the sum to its other users, if it has any.
static bool find_place_for_skip(const NormOp *op, MlirOperation *place, bool *returns_sum) {
  Value sum = op->operands[OPERAND_INPUT];
  *place = op->operation;
  *returns_sum = false;
  FOR_EACH_USE(use, sum) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (op_is(user, "tensor.dim") ||
        (user.ptr == op->operation.ptr && mlirOpOperandGetOperandNumber(use) == 0))
      continue;
    *returns_sum = true;
    if (is_no_later(user, op->operation))
      *place = defining_op(sum);
  }
  for (Operand operand = OPERAND_SCALE; operand < OPERAND_COUNT; operand++)
    if (place->ptr != op->operation.ptr && !is_defined_before(op->operands[operand], *place))
      return false;
  return true;
}

static void ask_sizes_of(Builder *b, Value from, Value to) {
  for (MlirOpOperand use = mlirValueGetFirstUse(from), next; use.ptr; use = next) {
    next = mlirOpOperandGetNextUse(use);
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!op_is(user, "tensor.dim"))
      continue;
    mlirRewriterBaseStartOpModification(b->rewriter, user);
    mlirOperationSetOperand(user, 0, to);
    mlirRewriterBaseFinalizeOpModification(b->rewriter, user);
  }
}

static bool match_skip(const NormOp *op, Value *input, Parameter *skip) {
  Lifter *lifter = calloc(1, sizeof *lifter);
  bool is_found = lifter && find_skip(lifter, op, input, skip);
  free(lifter);
  return is_found;
}

static bool fuse_skip(Builder *b, const NormOp *op, const void *options) {
  NormOp fused = *op;
  Parameter skip;
  MlirOperation place;
  if (!match_skip(op, &fused.operands[OPERAND_INPUT], &skip) ||
      !find_place_for_skip(op, &place, &fused.return_sum))
    return false;
  Value sum = op->operands[OPERAND_INPUT];
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(mlirValueGetLocation(sum), "fused into %s as skip", op_info(op->kind)->name);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  Frame frame = frame_of(&fused);
  fused.operands[OPERAND_SKIP] = ir_parameter(b, &frame, op, &skip);
  ir_norm_op(b, &fused);
  ir_replace_norm_op(b, op, fused.results);
  ask_sizes_of(b, sum, frame.input);
  if (fused.return_sum)
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, sum, fused.results[RESULT_SUM]);
  erase_if_unused(b, defining_op(sum));
  return true;
}

//===--- The pass ---===//

static const Pattern PATTERNS[] = {
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_tail},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_skip},
};

bool add_fuse_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options) {
  return patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), options, sizeof *options);
}

static MlirWalkResult report_near_misses(MlirOperation operation, void *unused) {
  (void)unused;
  NormOp op;
  Tail tail;
  Value input;
  Parameter skip;
  const char *why_not = NULL;
  if (!norm_op_match(operation, &op))
    return MlirWalkResultAdvance;
  if (!match_tail(&op, &tail, &why_not).ptr && why_not)
    remark_at(mlirOperationGetLocation(operation), "not fused: %s", why_not);
  if (match_skip(&op, &input, &skip))
    remark_at(mlirOperationGetLocation(operation),
              "not fused: the sum before it is needed before its other operands");
  return MlirWalkResultAdvance;
}

static bool run(MlirOperation root, const void *options) {
  return rewrite_and_explain(root, PATTERNS, COUNT_OF(PATTERNS), options, report_near_misses);
}

const BridgePass FUSE_PASS = {
    .name = "norm-fuse",
    .description = "Fuse neighbouring adds, multiplies and activations into norm ops",
    .options = {(const BridgeOption *const[]){&REMARKS_OPTION, NULL}, &(const OptimizeOptions){0},
                sizeof(OptimizeOptions)},
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
