#include "lib/workarounds/ops.h"

#include "lib/support/inspect.h"

void ir_prefetch(Builder *b, Value buffer, Value offset, bool is_write) {
  ir_op(b, "memref.prefetch", OPERANDS(buffer, offset),
        ATTRIBUTES({"isWrite", ir_bool_attribute(b, is_write)},
                   {"localityHint", ir_integer_attribute(b, 32, 3)},
                   {"isDataCache", ir_bool_attribute(b, true)}));
}

void ir_x86_store_fence(Builder *b) {
  ir_op(b, "llvm.inline_asm",
        ATTRIBUTES({"asm_string", ir_string_attribute(b, "sfence")},
                   {"constraints", ir_string_attribute(b, "~{memory}")},
                   {"has_side_effects", ir_unit_attribute(b)}));
}

void ir_pin_reads(Builder *b, MlirOperation call, const Value *reads, int count) {
  MlirOperation region = ir_op(b, "scf.execute_region", .region_count = 1,
                               ATTRIBUTES({"no_inline", ir_unit_attribute(b)}));
  ir_enter(b, region, 0, NULL, 0);
  mlirRewriterBaseMoveOpBefore(b->rewriter, call, ir_op(b, "scf.yield"));
  for (int i = 0; i < count; i++) {
    MlirOperation last = defining_op(reads[i]);
    if (!op_is(last, "bufferization.to_buffer"))
      mlirRewriterBaseMoveOpBefore(b->rewriter, defining_op(mlirOperationGetOperand(last, 0)),
                                   call);
    mlirRewriterBaseMoveOpBefore(b->rewriter, last, call);
  }
  ir_leave(b, region);
}

Value ir_allocation_as_tensor(Builder *b, Value allocation, MlirType type) {
  return ir_value(b, "bufferization.to_tensor", OPERANDS(allocation), RESULTS(type),
                  ATTRIBUTES({"restrict", ir_unit_attribute(b)}));
}
