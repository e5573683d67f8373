// --norm-free-buffers: upstream's deallocation compares every buffer of a block with every other.
// In a long block, this frees those whose last use is plain to see, and hides them from upstream.
#include "lib/workarounds/passes.h"

#include "lib/builder/dialects.h"
#include "lib/builder/ir.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/long_blocks.h"

#include <mlir-c/BuiltinTypes.h>

static const char MANUAL[] = "bufferization.manual_deallocation";

static bool is_view(MlirOperation op) {
  static const char *const VIEWS[] = {"memref.cast",           "memref.subview",
                                      "memref.collapse_shape", "memref.expand_shape",
                                      "memref.reshape",        "memref.reinterpret_cast",
                                      "memref.transpose",      "memref.extract_strided_metadata"};
  for (int i = 0; i < COUNT_OF(VIEWS); i++)
    if (op_is(op, VIEWS[i]))
      return true;
  return false;
}

static bool is_number(MlirType type) {
  return mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type) || mlirTypeIsAFloat(type) ||
         mlirTypeIsAVector(type);
}

// Whether a buffer may live on, under another name, after this user.
static bool may_pass_on(MlirOperation user) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
    if (!is_number(type_of(mlirOperationGetResult(user, i))))
      return true;
  return mlirOperationEqual(user, mlirBlockGetTerminator(mlirOperationGetBlock(user))) ||
         op_is(user, "memref.dealloc") || op_is(user, "memref.extract_aligned_pointer_as_index");
}

// Of the buffer and its views, as an op of the allocation's block. Null if it is not plain to see.
static MlirOperation last_user(MlirOperation allocation) {
  MlirOperation last = allocation;
  OpList views = {0};
  bool is_plain = op_list_append(&views, allocation);
  for (size_t i = 0; is_plain && i < views.count; i++) {
    FOR_EACH_USE(use, mlirOperationGetResult(views.ops[i], 0)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      MlirOperation outer = ancestor_in(mlirOperationGetBlock(allocation), user);
      is_plain = is_plain && outer.ptr &&
                 (is_view(user) ? op_list_append(&views, user) : !may_pass_on(user));
      if (is_plain && mlirOperationIsBeforeInBlock(last, outer))
        last = outer;
    }
  }
  op_list_deinit(&views);
  return is_plain ? last : (MlirOperation){0};
}

// Nothing is inserted until all is found, since that would make MLIR number the block again.
static bool free_buffers(MlirBlock block, void *rewriter) {
  OpList pairs = {0};
  bool ok = true;
  FOR_EACH_OP(op, block) {
    bool is_owned = op_is(op, "memref.alloc") && !op_attribute(op, MANUAL).ptr;
    MlirOperation last = is_owned ? last_user(op) : (MlirOperation){0};
    ok = ok && (!last.ptr || (op_list_append(&pairs, op) && op_list_append(&pairs, last)));
  }
  for (size_t i = 0; ok && i < pairs.count; i += 2) {
    Builder b = builder_before(*(MlirRewriterBase *)rewriter, pairs.ops[i]);
    mlirOperationSetAttributeByName(pairs.ops[i], string_ref(MANUAL), ir_unit_attribute(&b));
    ir_leave(&b, pairs.ops[i + 1]);
    ir_op(&b, "memref.dealloc", OPERANDS(mlirOperationGetResult(pairs.ops[i], 0)),
          ATTRIBUTES({MANUAL, ir_unit_attribute(&b)}));
  }
  op_list_deinit(&pairs);
  return ok;
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  MlirRewriterBase rewriter = mlirIRRewriterCreate(mlirOperationGetContext(module));
  bool ok = for_each_long_block(module, free_buffers, &rewriter);
  mlirIRRewriterDestroy(rewriter);
  return ok;
}

const BridgePass FREE_BUFFERS_PASS = {
    .name = "norm-free-buffers",
    .description = "Free a long function's buffers after their last uses (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
