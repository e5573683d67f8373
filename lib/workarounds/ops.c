#include "lib/workarounds/ops.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/support/inspect.h"

static void prefetch(Builder *b, const Value *buffer_and_indices, int count, bool is_write) {
  ir_op(b, "memref.prefetch", .operands = buffer_and_indices, .operand_count = count,
        ATTRIBUTES({"isWrite", ir_bool_attribute(b, is_write)},
                   {"localityHint", ir_integer_attribute(b, 32, 3)},
                   {"isDataCache", ir_bool_attribute(b, true)}));
}

void ir_prefetch(Builder *b, Value buffer, Value offset, bool is_write) {
  prefetch(b, (Value[]){buffer, offset}, 2, is_write);
}

void ir_touch_buffer(Builder *b, Value buffer) {
  Value operands[1 + MAX_RANK] = {buffer};
  int rank = rank_of(buffer);
  fill_values(operands + 1, rank, rank ? ir_index(b, 0) : NO_VALUE);
  prefetch(b, operands, 1 + rank, false);
}

// Nothing folds through a view of another shape. An empty slice is one, and a scalar gets an axis.
void ir_pin_read(Builder *b, Value tensor) {
  Extents zeros = {.shape.rank = rank_of(tensor)};
  Value view = zeros.shape.rank ? ir_part(b, tensor, &zeros, &zeros)
                                : ir_expand(b, tensor, &(Extents){.shape = {1, {1}}}, 0);
  ir_touch_buffer(b, ir_to_buffer(b, view, true));
}

static bool is_writable_buffer(MlirOperation op) {
  return op_is(op, "bufferization.to_tensor") && op_attribute(op, "writable").ptr;
}

bool has_writable_buffer_as_tensor(MlirOperation module) {
  FOR_EACH_OP(op, op_body(module, 0))
    if (!is_kernel(op) && find_op(op, is_writable_buffer).ptr)
      return true;
  return false;
}

static void separate(Builder b, MlirOperation loop) {
  intptr_t end = mlirOperationGetNumOperands(loop);
  intptr_t first = end - mlirOperationGetNumResults(loop);
  for (intptr_t i = end - 1; i > first; i--) {
    Value start = op_operand(loop, i);
    bool is_shared = false;
    for (intptr_t other = first; other < i; other++)
      is_shared |= mlirValueEqual(start, op_operand(loop, other));
    if (is_shared)
      mlirOperationSetOperand(
          loop, i,
          ir_value(&b, "llvm.freeze", OPERANDS(start), RESULTS(type_of(start)),
                   ATTRIBUTES({"norm.copy", ir_integer_attribute(&b, 64, i - first)})));
  }
}

void separate_carried_values(Builder *b, MlirOperation function) {
  FOR_EACH_NESTED_OP(op, function)
    if (op_is(op, "affine.for"))
      separate(builder_before(b->rewriter, op), op);
}

void ir_x86_store_fence(Builder *b) {
  ir_op(b, "llvm.inline_asm",
        ATTRIBUTES({"asm_string", ir_string_attribute(b, "sfence")},
                   {"constraints", ir_string_attribute(b, "~{memory}")},
                   {"has_side_effects", ir_unit_attribute(b)}));
}

MlirOperation ir_enter_pinned_region(Builder *b) {
  MlirOperation region = ir_op(b, "scf.execute_region", .region_count = 1,
                               ATTRIBUTES({"no_inline", ir_unit_attribute(b)}));
  ir_enter(b, region, 0, NULL, 0);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, ir_op(b, "scf.yield"));
  return region;
}

Value ir_allocation_as_tensor(Builder *b, Value allocation) {
  return ir_to_tensor(b, allocation, false);
}

Value ir_copy_tensor(Builder *b, Value tensor) {
  return ir_value(b, "bufferization.alloc_tensor", OPERANDS(tensor), RESULTS(type_of(tensor)),
                  ATTRIBUTES(SEGMENTS(b, 0, 1, 0)));
}
