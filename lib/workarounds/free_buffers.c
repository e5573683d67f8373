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
  return op_is_any(op, "memref.cast", "memref.subview", "memref.collapse_shape",
                   "memref.expand_shape", "memref.reshape", "memref.reinterpret_cast",
                   "memref.transpose", "memref.extract_strided_metadata");
}

static bool is_number(MlirType type) {
  return mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type) || mlirTypeIsAFloat(type) ||
         mlirTypeIsAVector(type);
}

// Whether a buffer may live on, under another name, after this user.
static bool may_pass_on(MlirOperation user) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
    if (!is_number(type_of(op_result(user, i))))
      return true;
  return mlirOperationEqual(user, mlirBlockGetTerminator(mlirOperationGetBlock(user))) ||
         op_is(user, "memref.dealloc") || op_is(user, "memref.extract_aligned_pointer_as_index");
}

static bool is_unclaimed_allocation(MlirOperation op) {
  return op_is(op, "memref.alloc") && !op_attribute(op, MANUAL).ptr;
}

static Value yielded_by(MlirOperation branch, int arm) {
  return op_operand(mlirBlockGetTerminator(op_body(branch, arm)), 0);
}

static bool is_defined_in(MlirBlock block, Value value) {
  return ancestor_in(block, defining_op(value)).ptr;
}

// Of an scf.if that gives either a buffer from outside or a new one, as a dynamic broadcast does,
// the arm that allocates. -1 for any other op.
static int allocating_arm(MlirOperation op) {
  if (!op_is(op, "scf.if") || mlirOperationGetNumResults(op) != 1)
    return -1;
  int arm = is_defined_in(op_body(op, 1), yielded_by(op, 1));
  MlirBlock body = op_body(op, arm);
  Value buffer = yielded_by(op, arm);
  if (is_defined_in(op_body(op, !arm), yielded_by(op, !arm)) || !is_defined_in(body, buffer) ||
      !is_unclaimed_allocation(defining_op(buffer)))
    return -1;
  FOR_EACH_USE(use, buffer) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!mlirOperationEqual(user, mlirBlockGetTerminator(body)) && may_pass_on(user))
      return -1;
  }
  return arm;
}

// The op whose first result may be the buffer that `user` takes, if that is plain to see.
static MlirOperation alias_through(MlirOperation user, MlirOperation outer) {
  if (op_is(user, "scf.yield") &&
      mlirOperationEqual(mlirOperationGetParentOperation(user), outer) &&
      allocating_arm(outer) >= 0)
    return outer;
  return is_view(user) ? user : (MlirOperation){0};
}

// Of the buffer and its views, as an op of the allocation's block. Null if it is not plain to see.
static MlirOperation last_user(MlirOperation allocation) {
  MlirOperation last = allocation;
  OpList views = {0};
  bool is_plain = op_list_append(&views, allocation);
  for (size_t i = 0; is_plain && i < views.count; i++) {
    FOR_EACH_USE(use, op_result(views.ops[i], 0)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      MlirOperation outer = ancestor_in(mlirOperationGetBlock(allocation), user);
      MlirOperation alias = alias_through(user, outer);
      is_plain =
          is_plain && outer.ptr && (alias.ptr ? op_list_append(&views, alias) : !may_pass_on(user));
      if (is_plain && mlirOperationIsBeforeInBlock(last, outer))
        last = outer;
    }
  }
  op_list_deinit(&views);
  return is_plain ? last : (MlirOperation){0};
}

static void free_after(Builder b, MlirOperation owner, MlirOperation last) {
  int arm = allocating_arm(owner);
  op_set_attribute(arm < 0 ? owner : defining_op(yielded_by(owner, arm)), MANUAL,
                   ir_unit_attribute(&b));
  ir_leave(&b, last);
  if (arm >= 0) {
    MlirOperation branch = ir_op(&b, "scf.if", OPERANDS(op_operand(owner, 0)), .region_count = 2);
    ir_enter(&b, branch, !arm, NULL, 0);
    ir_op(&b, "scf.yield");
    ir_enter(&b, branch, arm, NULL, 0);
  }
  ir_op(&b, "memref.dealloc", OPERANDS(op_result(owner, 0)),
        ATTRIBUTES({MANUAL, ir_unit_attribute(&b)}));
  if (arm >= 0)
    ir_op(&b, "scf.yield");
}

// Nothing is inserted until all is found, since that would make MLIR number the block again.
static bool free_buffers(MlirBlock block, void *rewriter) {
  OpList pairs = {0};
  bool ok = true;
  FOR_EACH_OP(op, block) {
    bool is_owned = is_unclaimed_allocation(op) || allocating_arm(op) >= 0;
    MlirOperation last = is_owned ? last_user(op) : (MlirOperation){0};
    ok = ok && (!last.ptr || (op_list_append(&pairs, op) && op_list_append(&pairs, last)));
  }
  for (size_t i = 0; ok && i < pairs.count; i += 2)
    free_after(builder_before(*(MlirRewriterBase *)rewriter, pairs.ops[i]), pairs.ops[i],
               pairs.ops[i + 1]);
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
