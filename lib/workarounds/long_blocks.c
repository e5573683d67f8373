#include "lib/workarounds/long_blocks.h"

#include "lib/support/inspect.h"

bool is_constant_or_global(MlirOperation op) {
  return op_is(op, "arith.constant") || op_is(op, "memref.get_global");
}

MlirOperation ancestor_in(MlirBlock block, MlirOperation op) {
  while (op.ptr && !mlirBlockEqual(mlirOperationGetBlock(op), block))
    op = mlirOperationGetParentOperation(op);
  return op;
}

static bool is_long(MlirBlock block) {
  size_t count = 0;
  FOR_EACH_OP(op, block)
    count += !is_constant_or_global(op);
  return count > LONG_BLOCK_OPS;
}

static bool is_candidate(MlirOperation op) {
  return is_defined_function(op) && !op_attribute(op, "norm.kernel").ptr;
}

// The list comes first, since a visit may add functions.
bool for_each_long_block(MlirOperation module, bool (*visit)(MlirBlock, void *), void *data) {
  OpList functions = {0};
  bool ok = true;
  FOR_EACH_OP(op, op_body(module, 0))
    ok = ok && (!is_candidate(op) || op_list_append(&functions, op));
  for (size_t i = 0; i < functions.count; i++)
    for (MlirBlock block = op_body(functions.ops[i], 0); ok && block.ptr;
         block = mlirBlockGetNextInRegion(block))
      ok = !is_long(block) || visit(block, data);
  op_list_deinit(&functions);
  return ok;
}
