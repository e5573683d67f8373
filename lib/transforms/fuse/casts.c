#include "lib/transforms/fuse/casts.h"

#include "lib/match/basic_op.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"
#include "lib/transforms/transforms.h"

// How many reshapes may lie between the op and the cast after it.
enum { MAX_RESHAPES = 4 };

// The result of the cast that alone reads the tensor, maybe after reshapes. Null if there is none.
static Value only_cast_of(Value tensor) {
  for (int i = 0; i <= MAX_RESHAPES; i++) {
    MlirOpOperand use = only_reading_use(tensor);
    if (!use.ptr || mlirOpOperandGetOperandNumber(use) != 0)
      break;
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (is_cast(user))
      return mlirOperationGetResult(user, 0);
    if (!is_plain_reshape(user))
      break;
    tensor = mlirOperationGetResult(user, 0);
  }
  return NO_VALUE;
}

static bool sizes_are_known(Value tensor, Value input) {
  RelativeSizes sizes = sizes_of(tensor, input);
  return size_is_known(sizes_count(&sizes, UINT64_MAX));
}

// What a tensor was widened from, maybe before reshapes. Null if it was not.
static Value narrow_source(Value tensor) {
  Value source = source_of(tensor);
  return float_of(type_of(source)) != float_of(type_of(tensor)) && sizes_are_known(tensor, source)
             ? source
             : NO_VALUE;
}

// In the tensor's shape.
static Value ir_unwidened(Builder *b, Value tensor) {
  Value source = narrow_source(tensor);
  if (!source.ptr)
    return tensor;
  Frame frame = {source, sizes_of(source, source)};
  RelativeSizes sizes = sizes_of(tensor, source);
  Shape shape = shape_of_value(tensor);
  Value reshaped = ir_reshape(b, &frame, source, frame.sizes, &sizes);
  return ir_cast_tensor(b, reshaped, shape_tensor_type(&shape, scalar_of(type_of(source))));
}

bool fuse_casts(Builder *b, const NormOp *op, const void *options) {
  Value wide = op->operands[OPERAND_INPUT];
  // The sum with a skip would be rounded to the half type.
  if (float_of(type_of(wide)) != ELEMENT_F32 ||
      !is_plain_op(op, NORM_PARAMETERS | BIT(OPERAND_RESIDUAL)))
    return false;
  Value source = narrow_source(wide);
  Value cast = only_cast_of(op->results[RESULT_OUTPUT]);
  if (!source.ptr || !cast.ptr || float_of(type_of(cast)) != float_of(type_of(source)) ||
      !sizes_are_known(cast, op->results[RESULT_OUTPUT]))
    return false;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "fused the casts around %s", op_info(op->kind)->name);

  NormOp fused = *op;
  fused.output_element = float_of(type_of(cast));
  // Running values keep their type, which is that of the results.
  uint64_t kept = op->training ? BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE) : 0;
  FOR_EACH_BIT(operand, op_info(op->kind)->operands & ~kept)
    if (op->operands[operand].ptr)
      fused.operands[operand] = ir_unwidened(b, op->operands[operand]);
  ir_norm_op(b, &fused);
  Value output = fused.results[RESULT_OUTPUT];
  Frame frame = frame_of(op);
  ir_replace_root(b, &(Frame){op->results[RESULT_OUTPUT], frame.sizes},
                  (Root){defining_op(cast), cast}, output);
  ask_sizes_of(b, op->results[RESULT_OUTPUT], output);
  // The old output is now at most the destination of some op, and the old input will do for that.
  fused.results[RESULT_OUTPUT] = wide;
  ir_replace_norm_op(b, op, fused.results);
  return true;
}
