// --convert-norm-to-gpu: gpu dialect kernels within WebGPU's default limits. gpu/ emits them.
#include "lib/lowering/lowering.h"

#include "dialect/patterns.h"
#include "lib/kernel/gpu/launches.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/Dialect/GPU.h>

static bool has_f64(MlirOperation op) {
  bool found = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    found |= float_of(type_of(mlirOperationGetOperand(op, i))) == ELEMENT_F64;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    found |= float_of(type_of(mlirOperationGetResult(op, i))) == ELEMENT_F64;
  return found;
}

static bool check_op(MlirOperation op) {
  if (has_f64(op))
    return op_error(
        op, "can't be lowered to a GPU: it has an f64 operand or result, and WebGPU has no f64");
  return op_is(enclosing_module(op), "builtin.module") ||
         op_error(op, "can't launch a kernel from inside a gpu.module");
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  OpList ops = {0};
  bool is_legal = op_list_collect(&ops, module, is_norm_op) && check_ranked(module);
  for (size_t i = 0; i < ops.count; i++)
    is_legal &= check_op(ops.ops[i]);
  for (size_t i = 0; is_legal && i < ops.count; i++)
    mlirOperationSetAttributeByName(enclosing_module(ops.ops[i]),
                                    string_ref("gpu.container_module"),
                                    mlirUnitAttrGet(mlirOperationGetContext(module)));
  op_list_deinit(&ops);
  return is_legal && lower_to_kernels(module, emit_gpu_launches, NULL);
}

static void insert_dialects(MlirDialectRegistry registry) {
  insert_buffer_dialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__gpu__(), registry);
}

const BridgePass TO_GPU_PASS = {
    .name = "convert-norm-to-gpu",
    .description = "Lower norm ops to gpu dialect kernels and their launches",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_dialects,
    .run = run,
};
