#include "lib/transforms/fuse/neighbours.h"

#include "lib/match/roots.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/activation.h"
#include "lib/transforms/fuse/magnitude.h"
#include "lib/transforms/plain_op.h"

#include <math.h>

static bool match_linear(const Lifter *l, const Polynomial *value, LiftedParameter *factor,
                         LiftedParameter *addend) {
  Polynomial slope, intercept;
  return polynomial_split(value, INPUT_SYMBOL, 1, &slope, &intercept) && slope.count &&
         parameter_of(l, &slope, 1, factor) && parameter_of(l, &intercept, 0, addend);
}

static bool has_whole_axes(const Lifter *l, const LiftedParameter *parameter) {
  return parts_axes(&parameter->parts, &l->sizes, &(AxisSet){0});
}

// A clamp makes an overflow finite, and the op's ReLU does not.
static bool needs_ceiling(const Lifter *l, const NormOp *op, const Tail *tail) {
  Element element = float_of(type_of(op->results[RESULT_OUTPUT]));
  return isfinite(element_round(element, l->ceiling)) &&
         (tail->factor.is_present || tail->addends[0].is_present ||
          !(bound_on_output(op) < element_largest(element) / 2));
}

static bool find_scale_shift(Value y, Tail *tail) {
  NormOp next;
  if (!norm_op_match(only_user(y), &next) || next.kind != OP_SCALE_SHIFT ||
      !is_plain_op(&next, TAIL_OPERANDS) || next.operands[OPERAND_INPUT].ptr != y.ptr ||
      !mlirBlockEqual(mlirOperationGetBlock(next.operation), mlirOperationGetBlock(defining_op(y))))
    return false;
  *tail = (Tail){
      {next.operation, next.results[RESULT_OUTPUT]},
      parameter_of_operand(&next, OPERAND_SCALE),
      {parameter_of_operand(&next, OPERAND_BIAS), parameter_of_operand(&next, OPERAND_RESIDUAL)},
      next.activation};
  return true;
}

bool find_tail(Lifter *l, const NormOp *op, Tail *tail, const char **why_not) {
  Value y = op->results[RESULT_OUTPUT];
  Frame frame = frame_of(op);
  *why_not = NULL;
  if (op->activation ||
      !is_plain_op(op, NORM_PARAMETERS | BIT(OPERAND_RESIDUAL) | BIT(OPERAND_SKIP)) ||
      !size_is_known(sizes_count(&frame.sizes, ALL_AXES(frame.sizes.rank))))
    return false;
  if (find_scale_shift(y, tail))
    return true;

  // Far more than any activation takes, and far less than following a residual stream would.
  enum { MAX_TOTAL_STEPS = 3000 };
  Root roots[MAX_ROOTS];
  int count = roots_after(y, roots);
  for (int i = 0; i < count && l->total_steps < MAX_TOTAL_STEPS; i++) {
    Polynomial value = lift(l, y, roots[i]);
    if (!value.is_valid && i == 0 && l->is_misaligned)
      *why_not = "the op after it changes the number or the order of its elements";
    *tail = (Tail){roots[i]};
    tail->activation = strip_activation(l, &value);
    if (!match_linear(l, &value, &tail->factor, &tail->addends[0]) || !is_used(roots[i].value) ||
        !(tail->activation || tail->factor.is_present || tail->addends[0].is_present))
      continue;
    if (float_of(type_of(roots[i].value)) != float_of(type_of(y)))
      *why_not = "the op after it gives another type";
    else if (!has_whole_axes(l, &tail->factor) || !has_whole_axes(l, &tail->addends[0]))
      *why_not = "an operand of the op after it runs along part of an axis";
    else if (needs_ceiling(l, op, tail))
      *why_not = "the clamp after it has a finite upper bound, which its output could exceed";
    else if (!root_consumes(l, roots[i], y))
      *why_not = "its output has other users";
    else
      return true;
  }
  return false;
}

bool find_skip(Lifter *l, const NormOp *op, Value *input, LiftedParameter *skip) {
  Value sum = op->operands[OPERAND_INPUT];
  StructuredOp structured;
  if (!is_plain_op(op, NORM_PARAMETERS | BIT(OPERAND_RESIDUAL)) ||
      !structured_op_read(&structured, defining_op(sum)) || structured.reduced ||
      structured.operand_count != structured.input_count + 1 ||
      !mlirBlockEqual(mlirOperationGetBlock(structured.op), mlirOperationGetBlock(op->operation)))
    return false;
  for (int i = 0; i < structured.input_count; i++) {
    *input = structured.operands[i].value;
    if (!mlirTypeEqual(type_of(*input), type_of(sum)))
      continue;
    Polynomial value = lift(l, *input, (Root){structured.op, sum});
    LiftedParameter factor;
    // Digits past the input's type would change how the sum rounds.
    if (match_linear(l, &value, &factor, skip) && !factor.is_present && skip->tensor.ptr &&
        element_holds(float_of(type_of(sum)), float_of(type_of(skip->tensor))) &&
        has_whole_axes(l, skip))
      return true;
  }
  return false;
}
