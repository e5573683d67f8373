#include "lib/transforms/fuse/patterns.h"

#include "lib/match/uses.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"

// The result of the cast that alone reads the tensor, maybe after reshapes. Null if there is none.
static Value only_cast_of(Value tensor) {
  for (int i = 0; i < MAX_WALK; i++) {
    MlirOpOperand use = only_reading_use(tensor);
    if (!use.ptr || mlirOpOperandGetOperandNumber(use) != 0)
      break;
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (is_cast(user))
      return op_result(user, 0);
    if (!is_plain_reshape(user))
      break;
    tensor = op_result(user, 0);
  }
  return NO_VALUE;
}

static bool sizes_follow_from(Value tensor, Value input) {
  return sizes_are_known((RelativeSizes[]){sizes_of(tensor, input)});
}

// The operands that were widened to f32, maybe before reshapes. Those in f64 stay, since they
// decide what the op computes in.
static uint64_t widened_operands(const NormOp *op) {
  // Running values keep their type, which is that of the results.
  uint64_t kept = op->training ? BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE) : 0;
  uint64_t widened = 0;
  FOR_EACH_BIT(operand, op_info(op->kind)->operands & ~kept) {
    Value tensor = op->operands[operand];
    if (!tensor.ptr || float_in(tensor) != ELEMENT_F32)
      continue;
    Value source = source_of(tensor);
    if (float_in(source) != ELEMENT_F32 && sizes_follow_from(tensor, source))
      widened |= BIT(operand);
  }
  return widened;
}

// The result of a cast to a half type that alone reads the op's f32 output, or null.
static Value narrowed_output(const NormOp *op) {
  Value output = op->results[RESULT_OUTPUT];
  Value cast = op->output_element == ELEMENT_F32 && arithmetic_of(op) == ELEMENT_F32
                   ? only_cast_of(output)
                   : NO_VALUE;
  return cast.ptr && !element_holds(float_in(cast), ELEMENT_F32) && sizes_follow_from(cast, output)
             ? cast
             : NO_VALUE;
}

bool fuse_casts(Builder *b, const NormOp *op, const void *options) {
  uint64_t widened = widened_operands(op);
  Value cast = narrowed_output(op);
  if ((!widened && !cast.ptr) || !is_plain_op(op, WITH_QUANTIZATION))
    return false;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "fused the casts around %s", op_info(op->kind)->name);

  NormOp fused = *op;
  FOR_EACH_BIT(operand, widened) {
    Value wide = op->operands[operand];
    fused.operands[operand] = ir_in_shape_of(b, source_of(wide), wide);
    if (is_cast(defining_op(wide)))
      ask_sizes_of(b, wide, op_operand(defining_op(wide), 0));
  }
  if (norm_op_has_source_operands(op))
    keep_source_element(&fused, norm_op_source_element(op));
  if (cast.ptr)
    fused.output_element = float_in(cast);
  Value stand_in = cast.ptr ? ir_stand_in_for_output(b, op) : NO_VALUE;
  ir_norm_op(b, &fused);
  if (cast.ptr) {
    Value output = fused.results[RESULT_OUTPUT];
    ir_replace_root(b, &(InputSpace){op->results[RESULT_OUTPUT], space_of(op).sizes}, cast, output);
    ask_sizes_of(b, op->results[RESULT_OUTPUT], output);
    fused.results[RESULT_OUTPUT] = stand_in;
  }
  ir_replace_norm_op(b, op, fused.results);
  return true;
}
