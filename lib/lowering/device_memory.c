// --norm-use-device-memory: frees a bufferized module's buffers, and moves those that can hold
// activations or weights into a GPU's memory. Buffers of sizes stay on the host.
#include "lib/lowering/lowering.h"

#include "lib/builder/buffer.h"
#include "lib/builder/dialects.h"
#include "lib/lowering/kernel_call.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"

#include <mlir-c/BuiltinTypes.h>

static bool is_on_device(Value value) {
  MlirType type = type_of(value);
  return (mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type)) &&
         (float_in(value) || is_quantized(element_in(value)));
}

static bool is_constant_global(MlirOperation get, MlirSymbolTable symbols) {
  MlirOperation global =
      mlirSymbolTableLookup(symbols, mlirFlatSymbolRefAttrGetValue(op_attribute(get, "name")));
  return global.ptr && op_attribute(global, "constant").ptr;
}

// Whether it leaves the elements to the GPU, or can be made to.
static bool check_op(MlirOperation op, MlirSymbolTable symbols) {
  if (op_is(op, "memref.copy"))
    return (has_identity_layout(op_operand(op, 0)) && has_identity_layout(op_operand(op, 1))) ||
           op_error(op, "can't copy a strided buffer in a GPU's memory");
  if (op_is(op, "memref.get_global"))
    return is_constant_global(op, symbols) ||
           op_error(op, "can't be moved to a GPU's memory, since it is no constant");
  bool only_refers =
      op_is_of(op, "memref") && !op_is_any(op, "memref.load", "memref.store", "memref.alloca",
                                           "memref.atomic_rmw", "memref.generic_atomic_rmw");
  return only_refers || op_is_of(op, "func") || op_is_of(op, "scf") || op_is_of(op, "cf") ||
         op_is_of(op, "gpu") || op_is(op, "arith.select") ||
         op_error(op, "would run on the host, but its buffers are in a GPU's memory; lower it to "
                      "a GPU kernel first");
}

static Value allocate_like(Builder *b, Value buffer) {
  Extents extents = {.shape = shape_of_value(buffer)};
  MlirOperation op = defining_op(buffer);
  for (int axis = 0, next = 0; axis < extents.shape.rank; axis++)
    if (extents.shape.sizes[axis] == DYNAMIC_SIZE)
      extents.sizes[axis] = op_operand(op, next++);
  return ir_alloc_on_device(b, &extents, scalar_of(type_of(buffer)));
}

// The copy lives as long as the call. Deallocation has seen to it that none is returned.
static void upload(Builder *b, MlirOperation get) {
  MlirOperation function = get;
  while (!op_is(function, "func.func"))
    function = mlirOperationGetParentOperation(function);
  MlirBlock entry = op_body(function, 0);
  if (mlirBlockGetFirstOperation(entry).ptr != get.ptr)
    mlirOperationMoveBefore(get, mlirBlockGetFirstOperation(entry));
  ir_leave(b, get);
  MlirOpOperand first_use = mlirValueGetFirstUse(op_result(get, 0));
  Value copy = ir_copy_to_device(b, op_result(get, 0));
  FOR_EACH_USE_FROM(use, first_use)
    set_use(use, copy);
  for (MlirBlock block = entry; block.ptr; block = mlirBlockGetNextInRegion(block)) {
    mlirRewriterBaseSetInsertionPointBefore(b->rewriter, mlirBlockGetTerminator(block));
    if (op_is(mlirBlockGetTerminator(block), "func.return"))
      ir_free_on_device(b, copy);
  }
}

static void move_to_device(MlirRewriterBase rewriter, MlirOperation op) {
  Builder b = builder_before(rewriter, op);
  if (op_is(op, "memref.get_global")) {
    upload(&b, op);
  } else if (op_is(op, "memref.alloc")) {
    ir_replace_op(&b, op, allocate_like(&b, op_result(op, 0)));
  } else if (op_is(op, "memref.dealloc")) {
    ir_free_on_device(&b, op_operand(op, 0));
    mlirRewriterBaseEraseOp(rewriter, op);
  } else if (op_is(op, "memref.copy")) {
    ir_op(&b, "gpu.memcpy", OPERANDS(op_operand(op, 1), op_operand(op, 0)));
    mlirRewriterBaseEraseOp(rewriter, op);
  }
}

static bool is_gpu_op(MlirOperation op) {
  return op_is_of(op, "gpu");
}

// Upstream refuses a gpu.launch_func, whose effects it doesn't know. So the functions that launch
// our kernels, which free their own scratch, are mere declarations meanwhile.
static bool deallocate(MlirOperation module) {
  OpList launchers = {0};
  MlirRegion aside = mlirRegionCreate();
  bool ok = true;
  FOR_EACH_OP(op, op_body(module, 0)) {
    if (!is_kernel(op) || !find_op(op, is_gpu_op).ptr)
      continue;
    ok = op_list_append(&launchers, op);
    if (!ok)
      break;
    MlirBlock body = op_body(op, 0);
    mlirBlockDetach(body);
    mlirRegionAppendOwnedBlock(aside, body);
  }
  ok = ok && run_passes(mlirModuleFromOperation(module), DEALLOCATE);
  for (size_t i = 0; i < launchers.count; i++) {
    MlirBlock body = mlirRegionGetFirstBlock(aside);
    mlirBlockDetach(body);
    mlirRegionAppendOwnedBlock(mlirOperationGetRegion(launchers.ops[i], 0), body);
  }
  mlirRegionDestroy(aside);
  op_list_deinit(&launchers);
  return ok;
}

static bool is_host_op_on_device_buffer(MlirOperation op) {
  MlirOperation parent = op;
  while (parent.ptr && !op_is(parent, "func.func") && !op_is(parent, "gpu.launch"))
    parent = mlirOperationGetParentOperation(parent);
  return op_is(parent, "func.func") && op_is(enclosing_module(op), "builtin.module") &&
         op_has_value(op, is_on_device);
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  OpList ops = {0};
  bool ok = deallocate(module) && op_list_collect(&ops, module, is_host_op_on_device_buffer);
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  for (size_t i = 0; ok && i < ops.count; i++)
    ok = check_op(ops.ops[i], symbols);
  mlirSymbolTableDestroy(symbols);
  MlirRewriterBase rewriter = mlirIRRewriterCreate(mlirOperationGetContext(module));
  for (size_t i = 0; ok && i < ops.count; i++)
    move_to_device(rewriter, ops.ops[i]);
  mlirIRRewriterDestroy(rewriter);
  op_list_deinit(&ops);
  return ok;
}

const BridgePass USE_DEVICE_MEMORY_PASS = {
    .name = "norm-use-device-memory",
    .description = "A step of norm-to-nvidia: free buffers, and move them to a GPU's memory",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_gpu_dialects,
    .run = run,
};
