#include "lib/transforms/fuse/patterns.h"

#include "lib/builder/arith.h"
#include "lib/match/walk.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"

#include <stdlib.h>

// Whether the root is the weight times a number, plus another.
static bool read_line(Value weight, Value root, double *slope, double *offset) {
  Lifter *lifter = lifter_create(LIFT_USUAL);
  bool is_line = lifter && lift_line(lifter, weight, root, slope, offset);
  free(lifter);
  return is_line && (*slope != 1 || *offset != 0);
}

static bool compute_sum(Builder *b, Value sum) {
  ValueSet sources = sole_sources_of(&sum, 1);
  Value source = sources.count > 1 ? sources.values[sources.count - 1] : NO_VALUE;
  Constant weight;
  if (!source.ptr || !constant_of_value(source, &weight) ||
      element_count(sum) != element_count(source))
    return false;
  double slope = 1, offset = 0;
  ConstantBuffer buffer;
  if (!read_line(source, sum, &slope, &offset) ||
      !constant_buffer_init(&buffer, scalar_of(type_of(sum)), element_count(sum)))
    return false;
  for (int64_t i = 0; i < buffer.count; i++)
    constant_buffer_set(&buffer, i, constant_at(&weight, i) * slope + offset);
  MlirAttribute value = constant_buffer_finish(&buffer, type_of(sum), weight.resource_name);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, defining_op(sum));
  Value constant = ir_attribute_constant(b, value);
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, sum, constant);
  erase_unused_producers(b, &sum, 1);
  return true;
}

bool fuse_constants(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    if (op->operands[operand].ptr && compute_sum(b, source_of(op->operands[operand])))
      return true;
  return false;
}
