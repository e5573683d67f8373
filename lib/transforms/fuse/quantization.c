#include "dialect/build.h"
#include "lib/builder/arith.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/patterns.h"
#include "lib/transforms/fuse/quantizer.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"
#include "lib/transforms/transforms.h"

static Value ir_scale(Builder *b, const InputSpace *space, const NormOp *op, const Quantizer *q) {
  LiftedParameter scale = q->scale;
  if (scale.tensor.ptr && (q->is_inverted || q->factor != 1)) {
    Generic map;
    Value own = ir_convert(b, generic_open_map(b, &map, scale.tensor, arithmetic_of(op)),
                           arithmetic_of(op));
    Value factor = ir_constant_like(b, own, q->factor);
    scale.tensor = generic_yield(b, &map, (q->is_inverted ? ir_div : ir_mul)(b, factor, own));
  }
  return ir_parameter(b, space, op, &scale);
}

static Value ir_zero_point(Builder *b, const InputSpace *space, const NormOp *op,
                           const Quantizer *q) {
  LiftedParameter zero = q->zero_point;
  if (!zero.is_present)
    return NO_VALUE;
  if (!zero.tensor.ptr)
    zero.tensor = ir_constant(b, shape_tensor_type(&(Shape){0}, scalar_of(type_of(q->result))),
                              zero.constant);
  zero.tensor = ir_bitcast_tensor(b, zero.tensor, q->element);
  return ir_parameter(b, space, op, &zero);
}

// A program computes an unsigned result as signless bits, and casts those.
static void replace_bytes(Builder *b, const InputSpace *space, const Quantizer *q, Value output) {
  output = ir_reshape_as(b, space, output, space->sizes, q->result);
  FOR_EACH_USE_FROM(use, mlirValueGetFirstUse(q->result)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (op_is(user, "tensor.bitcast") &&
        mlirTypeEqual(type_of(op_result(user, 0)), type_of(output)))
      ir_replace_op(b, user, output);
  }
  Value old[] = {q->result, ir_bitcast_tensor(b, output, element_in(q->result))};
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, old[0], old[1]);
  erase_unused_producers(b, old, COUNT_OF(old));
}

static void replace_scales(Builder *b, const InputSpace *space, const Quantizer *q,
                           const NormOp *fused) {
  RelativeSizes sizes = space->sizes;
  FOR_EACH_BIT(axis, norm_op_reduced_axes(fused))
    sizes.sizes[axis] = UNIT_SIZE;
  if (fused->kind == OP_GROUP_NORM)
    sizes.sizes[fused->channel_axis] = (RelativeSize){(double)fused->num_groups};
  for (const Value *old = q->found; old < q->found + q->found_count; old++) {
    Value scale = ir_convert_tensor(b, fused->results[RESULT_QUANT_SCALE], float_in(*old));
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, *old,
                                       ir_reshape_as(b, space, scale, sizes, *old));
  }
}

static MlirOperation place_for_quantizer(const NormOp *op, const Quantizer *q) {
  Value operands[] = {q->scale.tensor, q->zero_point.tensor};
  return q->scale.is_present
             ? place_for_fused_op(op, defining_op(q->result), operands, COUNT_OF(operands))
             : op->operation;
}

static bool fuse(Builder *b, const NormOp *op, const void *options, bool may_invert) {
  Quantizer q;
  if (!find_quantizer(op, &q, &(const char *){NULL}) || (q.is_inverted && !may_invert))
    return false;
  MlirOperation place = place_for_quantizer(op, &q);
  if (!place.ptr)
    return false;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(mlirValueGetLocation(q.result), "fused into %s as its quantization to %s",
              op_info(op->kind)->name, element_name(q.element));
  Value stand_in = ir_stand_in_for_output(b, op);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  InputSpace space = space_of(op);
  NormOp fused = *op;
  fused.output_element = q.element;
  fused.operands[OPERAND_QUANT_SCALE] = ir_scale(b, &space, op, &q);
  fused.operands[OPERAND_ZERO_POINT] = ir_zero_point(b, &space, op, &q);
  ir_norm_op(b, &fused);
  Value output = fused.results[RESULT_OUTPUT];
  replace_scales(b, &space, &q, &fused);
  fused.results[RESULT_OUTPUT] = stand_in;
  ir_replace_norm_op(b, op, fused.results);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, defining_op(q.result));
  replace_bytes(b, &space, &q, output);
  return true;
}

bool fuse_quantization(Builder *b, const NormOp *op, const void *options) {
  return fuse(b, op, options, false);
}

bool fuse_inverted_quantization(Builder *b, const NormOp *op, const void *options) {
  return fuse(b, op, options, true);
}
