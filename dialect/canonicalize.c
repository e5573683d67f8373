// The dialect's patterns for --canonicalize.
#include "dialect/dialect.h"

#include "dialect/attributes.h"
#include "dialect/build.h"
#include "dialect/patterns.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/support/inspect.h"

static bool have_same_foreign_attributes(MlirOperation a, MlirOperation b) {
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(a); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(a, i);
    MlirStringRef name = mlirIdentifierStr(named.name);
    if (has_dialect_prefix(name) &&
        mlirOperationGetAttributeByName(b, name).ptr != named.attribute.ptr)
      return false;
  }
  return true;
}

// By meaning, so that an attribute at its default equals one left out.
static bool are_duplicates(const NormOp *a, const NormOp *b) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (a->operands[operand].ptr != b->operands[operand].ptr)
      return false;
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value x = a->results[result];
    Value y = b->results[result];
    if (!x.ptr != !y.ptr || (x.ptr && !mlirTypeEqual(type_of(x), type_of(y))))
      return false;
  }
  return a->kind == b->kind && !differing_attributes(a, b) &&
         have_same_foreign_attributes(a->operation, b->operation) &&
         have_same_foreign_attributes(b->operation, a->operation);
}

// --cse can't do this: the properties of ops defined in IRDL never compare equal.
static bool merge_duplicate(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  FOR_EACH_USE(use, op->operands[OPERAND_INPUT]) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    NormOp other;
    if (mlirStringRefEqual(op_name(user), op_name(op->operation)) &&
        op_precedes(user, op->operation) && norm_op_match_any(user, &other) &&
        are_duplicates(op, &other)) {
      ir_replace_norm_op(b, op, other.results);
      return true;
    }
  }
  return false;
}

// A size of a result is that of an operand, so asking for it keeps no norm alive.
static bool resolve_dim(Builder *b, MlirOperation dim, const void *options) {
  (void)options;
  Value tensor = op_operand(dim, 0);
  int64_t axis = static_value(op_operand(dim, 1));
  NormOp op;
  if (!norm_op_match_any(defining_op(tensor), &op) || norm_op_is_dps(&op) ||
      !has_shape(type_of(tensor)) || axis < 0 || axis >= rank_of(tensor) ||
      shape_of_value(tensor).sizes[axis] != DYNAMIC_SIZE)
    return false;
  Result result = RESULT_OUTPUT;
  while (op.results[result].ptr != tensor.ptr)
    result++;
  Value source = op.operands[norm_op_result_source(&op, result).operand];
  // In a graph region, such as a module's body, ops may form a cycle, and this would never end.
  MlirOperation producer = defining_op(source);
  if (producer.ptr && (producer.ptr == op.operation.ptr || op_precedes(op.operation, producer)))
    return false;
  return ir_replace_op(b, dim, ir_dim(b, source, (int)axis));
}

static bool drop_unused_gradients(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  NormOp fewer = *op;
  fewer.wrt = (ResultList){0};
  for (int i = 0; op->is_gradient && i < op->wrt.count; i++)
    if (is_used(op->results[op->wrt.items[i]]))
      fewer.wrt.items[fewer.wrt.count++] = op->wrt.items[i];
  if (fewer.wrt.count == 0 || fewer.wrt.count == op->wrt.count)
    return false;
  ir_norm_op(b, &fewer);
  for (int i = 0; i < fewer.wrt.count; i++)
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, op->results[fewer.wrt.items[i]],
                                       fewer.results[fewer.wrt.items[i]]);
  mlirRewriterBaseEraseOp(b->rewriter, op->operation);
  return true;
}

// What upstream's folding of casts would put in the tensor's place: a source that knows more sizes.
static Value before_cast(Value tensor) {
  if (!tensor.ptr || !op_is(defining_op(tensor), "tensor.cast"))
    return tensor;
  Value source = op_operand(defining_op(tensor), 0);
  if (!has_shape(type_of(source)))
    return tensor;
  Shape known = shape_of_value(source);
  for (int axis = 0; axis < known.rank; axis++)
    if (known.sizes[axis] == DYNAMIC_SIZE && shape_of_value(tensor).sizes[axis] != DYNAMIC_SIZE)
      return tensor;
  return source;
}

// Upstream folds casts into every op with destinations. A size that must fail its check would then
// fail to verify, and one that may fail it could turn into a broadcast or a count of groups. So the
// checks are emitted first, and a DPS op that can't pass them becomes the plain op, which keeps
// casts.
static bool keep_checks_of_casts(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  if (!norm_op_is_dps(op) || norm_op_is_on_buffers(op))
    return false;
  NormOp folded = *op;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    folded.operands[operand] = before_cast(op->operands[operand]);
  Shape input = shape_of_value(folded.operands[OPERAND_INPUT]);
  SizeRequirements all = norm_op_size_requirements(op);
  bool must_fail = false;
  bool loses_check = false;
  for (const SizeRequirement *required = all.items; required < all.items + all.count; required++) {
    int64_t size = shape_of_value(before_cast(required->tensor)).sizes[required->dimension];
    int64_t full =
        required->input_axis == NO_AXIS ? required->groups : input.sizes[required->input_axis];
    if (size == DYNAMIC_SIZE)
      continue;
    must_fail |= size % required->groups != 0 || (full != DYNAMIC_SIZE && size != full);
    loses_check |= full == DYNAMIC_SIZE && required->operand != OPERAND_COUNT &&
                   shape_of_value(required->tensor).sizes[required->dimension] == DYNAMIC_SIZE &&
                   (size == 1 || norm_op_is_per_group(&folded, required->operand));
  }
  if (!must_fail && !loses_check)
    return false;
  ir_check_sizes(b, op);
  NormOp replacement = must_fail ? *op : folded;
  if (must_fail)
    fill_values(replacement.destinations, RESULT_COUNT, NO_VALUE);
  ir_norm_op(b, &replacement);
  ir_replace_norm_op(b, op, replacement.results);
  return true;
}

static const Pattern PATTERNS[] = {
    {.kinds = ALL_KINDS, .rewrite_norm = merge_duplicate, .takes_gradients = true},
    {.kinds = ALL_KINDS, .rewrite_norm = drop_unused_gradients, .takes_gradients = true},
    {.kinds = ALL_KINDS,
     .rewrite_norm = keep_checks_of_casts,
     .takes_dps = true,
     .takes_gradients = true,
     .goes_first = true},
    {.root = "tensor.dim", .rewrite = resolve_dim},
};

void add_canonicalization_patterns(MlirRewritePatternSet set, MlirContext context) {
  patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), NULL, 0);
}
