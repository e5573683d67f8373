#include "lib/workarounds/long_blocks.h"

#include "lib/support/inspect.h"

bool is_constant_or_global(MlirOperation op) {
  return op_is(op, "arith.constant") || op_is(op, "memref.get_global");
}

static bool is_alloca(MlirOperation op) {
  return op_is(op, "memref.alloca") || op_is(op, "llvm.alloca");
}

bool has_alloca(MlirOperation op) {
  return find_op(op, is_alloca).ptr;
}

static bool is_long(MlirBlock block) {
  size_t count = 0;
  FOR_EACH_OP(op, block)
    count += !is_constant_or_global(op);
  return count > LONG_BLOCK_OPS;
}

static bool is_candidate(MlirOperation op) {
  return is_defined_function(op) && !is_kernel(op);
}

static bool is_sequential(MlirOperation op) {
  return op_is_any(op, "scf.for", "scf.while", "scf.if");
}

// Inner blocks come first, since a visit may move the ops that hold them.
static bool visit_blocks(MlirOperation owner, bool (*visit)(MlirBlock, void *), void *data) {
  bool ok = true;
  for (int region = 0; region < mlirOperationGetNumRegions(owner); region++) {
    for (MlirBlock block = op_body(owner, region); ok && block.ptr;
         block = mlirBlockGetNextInRegion(block)) {
      FOR_EACH_OP(op, block)
        ok = ok && (!is_sequential(op) || visit_blocks(op, visit, data));
      ok = ok && (!is_long(block) || visit(block, data));
    }
  }
  return ok;
}

// The list comes first, since a visit may add functions.
bool for_each_long_block(MlirOperation module, bool (*visit)(MlirBlock, void *), void *data) {
  OpList functions = {0};
  bool ok = true;
  FOR_EACH_OP(op, op_body(module, 0))
    ok = ok && (!is_candidate(op) || op_list_append(&functions, op));
  for (size_t i = 0; ok && i < functions.count; i++)
    ok = visit_blocks(functions.ops[i], visit, data);
  op_list_deinit(&functions);
  return ok;
}
