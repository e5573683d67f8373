#include "lib/transforms/fuse/constants.h"

#include "lib/match/ancestry.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"

#include <stdlib.h>

// The number that the root adds to the weight, or 0 if that is not all that it does.
static double offset_from(Value weight, Root root) {
  Lifter *lifter = calloc(1, sizeof *lifter);
  Polynomial value = lifter ? lift(lifter, weight, root) : INVALID_POLYNOMIAL;
  free(lifter);
  double offset = polynomial_constant_term(&value);
  value = polynomial_add(value, polynomial_constant(-offset));
  return polynomial_as_symbol(&value) == INPUT_SYMBOL ? offset : 0;
}

static bool compute_sum(Builder *b, Value sum) {
  Value sources[MAX_SOURCES];
  int count = sole_sources_of(&sum, 1, sources);
  Constant weight;
  if (count < 2 || !constant_of_value(sources[count - 1], &weight) ||
      element_count(sum) != element_count(sources[count - 1]))
    return false;
  Root root = {defining_op(sum), sum};
  double offset = offset_from(sources[count - 1], root);
  ConstantBuffer buffer;
  if (offset == 0 || !constant_buffer_init(&buffer, scalar_of(type_of(sum)), element_count(sum)))
    return false;
  for (int64_t i = 0; i < buffer.count; i++)
    constant_buffer_set(&buffer, i, constant_at(&weight, i) + offset);
  MlirAttribute value = constant_buffer_finish(&buffer, type_of(sum), weight.resource_name);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, root.op);
  Value constant =
      ir_value(b, "arith.constant", RESULTS(type_of(sum)), ATTRIBUTES({"value", value}));
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, sum, constant);
  erase_if_unused(b, root.op);
  return true;
}

bool fuse_constants(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    if (op->operands[operand].ptr && compute_sum(b, source_of(op->operands[operand])))
      return true;
  return false;
}
