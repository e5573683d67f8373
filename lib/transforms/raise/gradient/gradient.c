#include "lib/transforms/raise/gradient/gradient.h"

#include "dialect/build.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/choose_op.h"
#include "lib/transforms/raise/gradient/backward_pass.h"
#include "lib/transforms/splice.h"

static const Result GRADIENT_OF[] = {[OPERAND_INPUT] = RESULT_INPUT_GRAD,
                                     [OPERAND_SCALE] = RESULT_SCALE_GRAD,
                                     [OPERAND_BIAS] = RESULT_BIAS_GRAD};

static bool has_gradient(const BackwardPass *pass, Operand of) {
  for (int i = 0; i < pass->gradient_count; i++)
    if (pass->gradients[i].of == of)
      return true;
  return false;
}

// A gradient has its operand's type, so the operand must be as wide as what the program gives.
static Value ir_widened(Builder *b, const BackwardPass *pass, Operand of, Value operand) {
  Element element = float_in(operand);
  for (const SpelledGradient *gradient = pass->gradients;
       gradient < pass->gradients + pass->gradient_count; gradient++) {
    Element wanted = float_in(gradient->tensor);
    if ((gradient->of == of || (of == OPERAND_INPUT && wanted == ELEMENT_F64)) &&
        !element_holds(element, wanted))
      element = element_for_arithmetic(element, wanted);
  }
  return ir_convert_tensor(b, operand, pass->norm.needs_f64 ? ELEMENT_F64 : element);
}

static Value ir_in_space(Builder *b, const InputSpace *space, const LiftedParameter *full) {
  return ir_reshape(b, space, full->tensor, full->sizes, &space->sizes);
}

// The op's result, in the shape and type of the tensor that it replaces.
static Value ir_replacement(Builder *b, const InputSpace *space, const NormOp *op,
                            const SpelledGradient *gradient) {
  Value result = op->results[GRADIENT_OF[gradient->of]];
  for (int i = 0; i < gradient->addend_count; i++) {
    Value addend = ir_in_space(b, space, &gradient->addends[i]);
    Extents extents = ir_extents(b, result);
    result = ir_add_tensors(b, result, addend, &extents, float_in(result));
  }
  RelativeSizes own = space->sizes;
  if (gradient->of != OPERAND_INPUT) {
    own = sizes_of(op->operands[gradient->of], space->input);
    // An operand has either one axis, or some last axes of the space.
    for (int axis = 0; axis < own.rank; axis++)
      if (!size_is_known(own.sizes[axis]))
        own.sizes[axis] = space->sizes.sizes[norm_op_parameter_axis(op, own.rank, axis)];
  }
  result = ir_convert_tensor(b, result, float_in(gradient->tensor));
  return ir_cast_tensor(b, ir_reshape(b, space, result, own, &gradient->sizes),
                        type_of(gradient->tensor));
}

static void ir_gradient_op(Builder *b, const BackwardPass *pass, const InputSpace *space,
                           NormOp *op) {
  const SpelledNorm *norm = &pass->norm;
  op->is_gradient = true;
  op->epsilon = norm->epsilon;
  op->subtract_mean = norm->subtract_mean;
  Value input = ir_widened(b, pass, OPERAND_INPUT, norm->input);
  op->operands[OPERAND_INPUT] =
      ir_reshape(b, space, input, sizes_of(norm->input, norm->input), &space->sizes);
  op->operands[OPERAND_GRAD] = ir_in_space(b, space, &pass->grad);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS) {
    Value parameter = ir_parameter(b, space, op, &norm->parameters[operand]);
    op->operands[operand] = parameter.ptr ? ir_widened(b, pass, operand, parameter) : parameter;
  }
  op->wrt = (ResultList){0};
  for (int of = 0; of < COUNT_OF(GRADIENT_OF); of++)
    if (has_gradient(pass, of))
      op->wrt.items[op->wrt.count++] = GRADIENT_OF[of];
  ir_norm_op(b, op);
}

bool raise_backward_pass(Builder *b, const SpelledNorm *norm, bool remarks, const char **why_not) {
  BackwardPass pass;
  InputSpace space;
  NormOp op = norm_op_defaults(OP_LAYER_NORM, norm->input);
  if (!find_backward_pass(norm, &pass, why_not) || !choose_op(&pass.norm, &space, &op))
    return false;
  *b = builder_before(b->rewriter, pass.place);
  b->location = mlirOperationGetLocation(defining_op(pass.gradients[0].tensor));
  if (remarks)
    remark_at(b->location, "raised to %s", gradient_info(op.kind)->name);
  ir_gradient_op(b, &pass, &space, &op);
  Value replaced[MAX_GRADIENTS];
  for (int i = 0; i < pass.gradient_count; i++) {
    Value old = replaced[i] = pass.gradients[i].tensor;
    mlirRewriterBaseSetInsertionPointBefore(
        b->rewriter, is_defined_before(old, pass.place) ? pass.place : defining_op(old));
    Value result = ir_replacement(b, &space, &op, &pass.gradients[i]);
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, old, result);
  }
  erase_unused_producers(b, replaced, pass.gradient_count);
  return true;
}
