#include "lib/transforms/fuse/epilogue.h"

#include "lib/match/uses.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/magnitude.h"
#include "lib/transforms/plain_op.h"

#include <stdlib.h>

static bool has_addend(const Epilogue *epilogue) {
  return epilogue->addends[0].is_present || epilogue->addends[1].is_present;
}

// Only a multiply can follow an activation or a gate.
static bool can_follow(const NormOp *op, const Epilogue *epilogue) {
  bool is_closed = op->activation || has_gate_at(op, GATE_AT_OUTPUT);
  return is_closed ? !epilogue->activation.kind && !has_addend(epilogue) &&
                         (epilogue->factor.tensor.ptr || !op->activation)
                   : can_take_slope(op, epilogue->activation);
}

// A clamp makes an overflow finite, and the op's activation does not.
static bool may_pass_ceiling(const Lifter *l, const NormOp *op, const Epilogue *epilogue) {
  return !epilogue->factor_activation.kind &&
         needs_ceiling(l, epilogue->activation.kind, op->output_element) &&
         (epilogue->factor.is_present || has_addend(epilogue) ||
          !(bound_on_output(op) < element_largest(op->output_element) / 2));
}

static bool find_scale_shift(const NormOp *op, Epilogue *epilogue) {
  Value y = op->results[RESULT_OUTPUT];
  NormOp next;
  if (!norm_op_match(only_user(y), &next) || next.kind != OP_SCALE_SHIFT ||
      !is_plain_op(&next, EPILOGUE_OPERANDS) || next.operands[OPERAND_INPUT].ptr != y.ptr ||
      next.output_element != op->output_element ||
      !mlirBlockEqual(mlirOperationGetBlock(next.operation), mlirOperationGetBlock(op->operation)))
    return false;
  *epilogue = (Epilogue){
      next.results[RESULT_OUTPUT],
      parameter_of_operand(&next, OPERAND_SCALE),
      {parameter_of_operand(&next, OPERAND_BIAS), parameter_of_operand(&next, OPERAND_RESIDUAL)},
      {next.activation, next.negative_slope}};
  return can_follow(op, epilogue);
}

// y + y * a is y * (a + 1). Takes that number out of the value.
static double strip_factor_offset(const Lifter *l, Polynomial *value) {
  Polynomial slope, intercept;
  if (!polynomial_split(value, INPUT_SYMBOL, 1, &slope, &intercept))
    return 0;
  double offset = polynomial_constant_term(&slope);
  slope = polynomial_without_constant(slope);
  LiftedParameter factor;
  if (!parameter_of(l, &slope, 1, &factor) || !factor.tensor.ptr ||
      parts_fill(&factor.parts, &l->sizes))
    return 0;
  *value = polynomial_add(*value, polynomial_scale(polynomial_symbol(INPUT_SYMBOL, 1), -offset));
  return offset;
}

// Leaves the lifter with the lifting that matched.
static bool read_epilogue(Lifter *l, const NormOp *op, Value root, Epilogue *epilogue) {
  Polynomial value = lift(l, root);
  Product product;
  *epilogue = (Epilogue){root, .activation = strip_activation(l, INPUT_SYMBOL, &value)};
  if (!value.is_valid || !is_used(root))
    return false;
  bool is_gated = !epilogue->activation.kind && match_gated_product(l, op, root, &value, &product);
  if (!is_gated || product.addend.is_present) {
    // The search for a gate may have numbered the symbols anew.
    if (!epilogue->activation.kind)
      value = is_gated ? lift_anew(l, l->basis.input, root) : lift(l, root);
    epilogue->factor_offset = strip_factor_offset(l, &value);
    if (!match_product(l, &value, &product))
      return false;
  }
  epilogue->factor = product.factor;
  epilogue->factor_activation = product.factor_activation;
  epilogue->addends[0] = product.addend;
  return (epilogue->activation.kind || epilogue->factor.is_present || has_addend(epilogue)) &&
         can_follow(op, epilogue);
}

static const char *obstacle_to(const Lifter *l, const NormOp *op, const Epilogue *epilogue) {
  InputSpace space = space_of(op);
  if (float_in(epilogue->root) != op->output_element)
    return "the op after it gives another type";
  if (!space_has_whole_axes(&space, &epilogue->factor) ||
      !space_has_whole_axes(&space, &epilogue->addends[0]))
    return "an operand of the op after it runs along part of an axis";
  if (may_pass_ceiling(l, op, epilogue))
    return "the clamp after it has a finite upper bound, which its output could exceed";
  return root_consumes(l, epilogue->root, op->results[RESULT_OUTPUT])
             ? NULL
             : "its output has other users";
}

// Whether it may be the first step of a longer one: a ReLU of a ReLU6, a negation of a sigmoid, or
// y * z of y * z * sigmoid(z).
static bool may_begin_activation(const NormOp *op, const Epilogue *epilogue) {
  InputSpace space = space_of(op);
  if (has_addend(epilogue) || epilogue->factor_activation.kind)
    return false;
  return epilogue->factor.is_present
             ? !epilogue->factor.tensor.ptr || parts_fill(&epilogue->factor.parts, &space.sizes)
             : epilogue->activation.kind == ACTIVATION_RELU;
}

// Taking the ReLU out of another clamp would save no op.
static bool is_part_of_clamp(const Epilogue *epilogue) {
  if (epilogue->activation.kind != ACTIVATION_RELU ||
      root_tensor(epilogue->root).ptr == epilogue->root.ptr)
    return false;
  FOR_EACH_USE(use, epilogue->root)
    if (function_of(mlirOpOperandGetOwner(use), &(int){0}) >= FUNCTION_MINIMUM)
      return true;
  return false;
}

static void complete_activation(Lifter *l, const NormOp *op, const Value *roots, int count,
                                Epilogue *epilogue) {
  for (int i = 0; i < count; i++) {
    Epilogue longer;
    if (read_epilogue(l, op, roots[i], &longer) && !has_addend(&longer) &&
        (longer.factor_activation.kind ||
         (!longer.factor.is_present && longer.activation.kind != epilogue->activation.kind)) &&
        !obstacle_to(l, op, &longer)) {
      *epilogue = longer;
      return;
    }
  }
}

static bool find_lifted(Lifter *l, const NormOp *op, Epilogue *epilogue, const char **why_not) {
  // No activation has more steps.
  enum { LOOK_AHEAD = 20 };
  Value y = op->results[RESULT_OUTPUT];
  ValueSet roots = descendants_of(y, mlirOperationGetBlock(op->operation), THROUGH_ELEMENTWISE_OPS);
  lifter_start(l, y);
  for (int i = 0; i < roots.count; i++) {
    if (!read_epilogue(l, op, roots.values[i], epilogue)) {
      if (i == 0 && l->is_misaligned && !op->activation)
        *why_not = "the op after it changes the number or the order of its elements";
      continue;
    }
    *why_not = obstacle_to(l, op, epilogue);
    if (*why_not)
      continue;
    int later = roots.count - i - 1;
    if (may_begin_activation(op, epilogue))
      complete_activation(l, op, &roots.values[i + 1], later < LOOK_AHEAD ? later : LOOK_AHEAD,
                          epilogue);
    return !is_part_of_clamp(epilogue);
  }
  return false;
}

bool find_epilogue(const NormOp *op, Epilogue *epilogue, const char **why_not) {
  InputSpace space = space_of(op);
  *why_not = NULL;
  if ((op->activation && op->operands[OPERAND_GATE].ptr) || !is_plain_op(op, KNOWN_OPERANDS) ||
      !sizes_are_known(&space.sizes))
    return false;
  if (find_scale_shift(op, epilogue))
    return true;
  Lifter *lifter = lifter_create(LIFT_NEIGHBOURS);
  bool is_found = lifter && find_lifted(lifter, op, epilogue, why_not);
  free(lifter);
  return is_found;
}
