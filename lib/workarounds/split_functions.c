// --norm-split-functions: cuts each long block into calls of short functions. It follows
// deallocation, after which a buffer can pass between functions without changing its owner.
#include "lib/workarounds/passes.h"

#include "lib/builder/dialects.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/long_blocks.h"
#include "lib/workarounds/outline.h"

// Memory on the stack would not outlive the part that allocates it.
static bool must_stay(MlirOperation op) {
  return has_alloca(op) || !mlirOperationGetNextInBlock(op).ptr;
}

// A loop goes with the allocations before it, so that LLVM still sees that it writes new buffers.
static bool share_loops(MlirBlock block, void *outliner) {
  bool ok = true;
  MlirOperation first = {0};
  for (MlirOperation next = mlirBlockGetFirstOperation(block); ok && next.ptr;) {
    MlirOperation op = next;
    next = mlirOperationGetNextInBlock(op);
    if (must_stay(op)) {
      first.ptr = NULL;
    } else if (op_is_of(op, "linalg") && !op_is(op, "linalg.fill")) {
      ok = outline(outliner, first.ptr ? first : op, next, false);
      first.ptr = NULL;
    } else if (!first.ptr && op_is(op, "memref.alloc")) {
      first = op;
    }
  }
  return ok;
}

static void erase_unused_constants(MlirBlock block) {
  for (MlirOperation next = mlirBlockGetFirstOperation(block); next.ptr;) {
    MlirOperation op = next;
    next = mlirOperationGetNextInBlock(op);
    if (is_constant_or_global(op) && !is_used(op_result(op, 0)))
      mlirOperationDestroy(op);
  }
}

// A part ends before an allocation if it can. LLVM then still sees that the buffer which a loop
// writes is a new one.
static bool is_full(int length, MlirOperation next) {
  return length >= (op_is(next, "memref.alloc") ? LONG_BLOCK_OPS / 4 : LONG_BLOCK_OPS);
}

static bool split(MlirBlock block, void *outliner) {
  MlirOperation first = {0};
  int length = 0, full_parts = 0;
  bool ok = true;
  for (MlirOperation op = mlirBlockGetFirstOperation(block); ok && op.ptr;
       op = mlirOperationGetNextInBlock(op)) {
    bool stays = must_stay(op);
    if (length > 0 && (stays || is_full(length, op))) {
      ok = outline(outliner, first, op, true);
      full_parts += !stays;
      length = 0;
    }
    if (!stays && !is_constant_or_global(op) && length++ == 0)
      first = op;
  }
  erase_unused_constants(block);
  // The calls may make a long block themselves.
  return ok && (full_parts <= LONG_BLOCK_OPS || split(block, outliner));
}

static bool run(MlirOperation module, const void *shares_loops) {
  Outliner outliner = outliner_of(module);
  bool ok = (!*(const bool *)shares_loops || for_each_long_block(module, share_loops, &outliner)) &&
            for_each_long_block(module, split, &outliner);
  outliner_deinit(&outliner);
  return ok;
}

static const BridgeOption SHARE_LOOPS = {"share-loops", "Compile equal linalg ops once",
                                         BRIDGE_BOOL, 0};

const BridgePass SPLIT_FUNCTIONS_PASS = {
    .name = "norm-split-functions",
    .description = "Cut long functions on buffers into short ones (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .options = {(const BridgeOption *const[]){&SHARE_LOOPS, NULL}, &(const bool){false},
                sizeof(bool)},
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
