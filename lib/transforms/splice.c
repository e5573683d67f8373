#include "lib/transforms/splice.h"

#include "lib/support/constants.h"
#include "lib/support/inspect.h"

// torch-mlir guards a reciprocal with this. A norm op divides by zero as IEEE 754 does.
static bool is_check_for_zero(MlirOperation op) {
  enum { ORDERED_NOT_EQUAL = 6 };
  MlirOperation compare =
      op_is(op, "cf.assert") ? defining_op(op_operand(op, 0)) : (MlirOperation){0};
  Constant other;
  return op_is(compare, "arith.cmpf") && op_integer(compare, "predicate") == ORDERED_NOT_EQUAL &&
         constant_of_value(op_operand(compare, 1), &other) && other.splat == 0;
}

static bool is_pure_scalar_op(MlirOperation op) {
  return op_is_of(op, "arith") || op_is_of(op, "math") || op_is(op, "tensor.extract") ||
         op_is(op, "linalg.index");
}

static bool is_erasable(MlirOperation op) {
  StructuredOp structured = {0};
  bool is_pure =
      is_plain_reshape(op) ||
      op_is_any(op, "tensor.empty", "arith.constant", "tosa.const", "tosa.const_shape") ||
      structured_op_read(&structured, op);
  if (is_pure && structured.body.ptr) {
    FOR_EACH_OP(inner, structured.body)
      is_pure &=
          is_pure_scalar_op(inner) || is_check_for_zero(inner) || op_is(inner, "linalg.yield");
  }
  for (intptr_t i = 0; is_pure && i < mlirOperationGetNumResults(op); i++)
    is_pure = !is_used(op_result(op, i));
  return is_pure;
}

static void add_pending(OpList *pending, MlirOperation op) {
  for (size_t i = 0; i < pending->count; i++)
    if (pending->ops[i].ptr == op.ptr)
      return;
  if (op.ptr && pending->count < MAX_WALK)
    op_list_append(pending, op);
}

static void add_producers(OpList *pending, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    add_pending(pending, defining_op(op_operand(op, i)));
  BroadcastExtract extract;
  if (op_is(op, "linalg.generic")) {
    FOR_EACH_OP(inner, op_body(op, 0))
      if (broadcast_extract_read(&extract, inner))
        add_pending(pending, defining_op(extract.source.value));
  }
}

// The pattern driver erases the rest, but this much must go before the next match counts users.
static void erase_pending(Builder *b, OpList *pending) {
  while (pending->count > 0) {
    MlirOperation op = pending->ops[--pending->count];
    if (is_erasable(op)) {
      add_producers(pending, op);
      mlirRewriterBaseEraseOp(b->rewriter, op);
    }
  }
  op_list_deinit(pending);
}

void erase_unused_producers(Builder *b, const Value *values, int count) {
  OpList pending = {0};
  for (int i = 0; i < count; i++)
    add_pending(&pending, defining_op(values[i]));
  erase_pending(b, &pending);
}

// A check for zero goes with the division that it guarded.
static bool is_unused_scalar_op(MlirOperation op) {
  if (is_check_for_zero(op)) {
    MlirOperation compare = defining_op(op_operand(op, 0));
    return only_user(op_operand(compare, 0)).ptr == compare.ptr;
  }
  return is_pure_scalar_op(op) && !is_used(op_result(op, 0));
}

static void erase_unused_scalars(Builder *b, MlirBlock body) {
  for (bool erased = true; erased;) {
    erased = false;
    for (MlirOperation op = mlirBlockGetFirstOperation(body), next; op.ptr; op = next) {
      next = mlirOperationGetNextInBlock(op);
      if (is_unused_scalar_op(op)) {
        mlirRewriterBaseEraseOp(b->rewriter, op);
        erased = true;
      }
    }
  }
}

static AxisSet loops_named_by(const LinalgOp *linalg, int index) {
  IndexedOperand operand = linalg_operand(linalg, index);
  return operand_loops(&operand);
}

void ir_replace_scalar(Builder *b, Value root, Value tensor, MlirAttribute map) {
  MlirOperation op = root_op(root);
  StructuredOp structured;
  structured_op_read(&structured, op);
  LinalgOp old;
  linalg_read(&old, op);
  OpList dropped = {0};
  add_producers(&dropped, op);
  mlirRewriterBaseStartOpModification(b->rewriter, op);
  Value element = mlirBlockInsertArgument(structured.body, 0, type_of(root), b->location);
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, root, element);
  erase_unused_scalars(b, structured.body);

  Value operands[MAX_STRUCTURED_OPERANDS + 1] = {tensor};
  MlirAttribute maps[MAX_STRUCTURED_OPERANDS + 1] = {
      map.ptr ? map : mlirArrayAttrGetElement(old.maps, structured.input_count)};
  int count = 1;
  // The output may leave out a loop of length 1, which then needs an input to give its length.
  AxisSet named = loops_named_by(&old, structured.input_count);
  for (int i = 0; i < structured.operand_count; i++) {
    if (i < structured.input_count && !is_used(mlirBlockGetArgument(structured.body, count)) &&
        !(loops_named_by(&old, i) & ~named)) {
      mlirBlockEraseArgument(structured.body, (unsigned)count);
      continue;
    }
    named |= loops_named_by(&old, i);
    operands[count] = structured.operands[i].value;
    maps[count++] = mlirArrayAttrGetElement(old.maps, i);
  }
  int outputs = structured.operand_count - structured.input_count;
  Attribute segments = SEGMENTS(b, count - outputs, outputs);
  mlirOperationSetOperands(op, count, operands);
  op_set_attribute(op, segments.name, segments.value);
  op_set_attribute(op, "indexing_maps", mlirArrayAttrGet(b->context, count, maps));
  mlirRewriterBaseFinalizeOpModification(b->rewriter, op);
  erase_pending(b, &dropped);
}

void ir_replace_root(Builder *b, const InputSpace *space, Value root, Value result) {
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, root_op(root));
  result = ir_reshape_as(b, space, result, space->sizes, root_tensor(root));
  if (root_tensor(root).ptr == root.ptr) {
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, root, result);
    erase_unused_producers(b, &root, 1);
  } else {
    ir_replace_scalar(b, root, result, (MlirAttribute){0});
  }
}

MlirOperation place_for_fused_op(const NormOp *op, MlirOperation last, const Value *operands,
                                 int count) {
  bool is_needed_sooner = false;
  FOR_EACH_BIT(result, result_set(norm_op_results(op)) & ~BIT(RESULT_OUTPUT))
    FOR_EACH_USE(use, op->results[result])
      is_needed_sooner |= is_no_later(mlirOpOperandGetOwner(use), last);
  bool can_stay = true;
  for (int i = 0; i < count; i++)
    can_stay &= is_defined_before(operands[i], op->operation);
  return !is_needed_sooner ? last : can_stay ? op->operation : (MlirOperation){0};
}

Value ir_stand_in_for_output(Builder *b, const NormOp *op) {
  Value input = op->operands[OPERAND_INPUT];
  MlirType type = type_of(op->results[RESULT_OUTPUT]);
  if (mlirTypeEqual(type_of(input), type))
    return input;
  Extents extents = ir_extents(b, input);
  return ir_empty(b, &extents, scalar_of(type));
}

void ask_sizes_of(Builder *b, Value from, Value to) {
  FOR_EACH_USE_FROM(use, mlirValueGetFirstUse(from))
    if (op_is(mlirOpOperandGetOwner(use), "tensor.dim"))
      ir_set_operand(b, mlirOpOperandGetOwner(use), 0, to);
}
