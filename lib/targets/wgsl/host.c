#include "lib/targets/wgsl/host.h"

#include "lib/sizes/trace.h"
#include "lib/support/diagnostics.h"
#include "lib/support/grow.h"
#include "lib/support/inspect.h"
#include "lib/targets/wgsl/buffers.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

// The operands of a plain gpu.launch_func.
enum { FIRST_GRID_SIZE = 0, FIRST_BLOCK_SIZE = 3, FIRST_KERNEL_OPERAND = 6 };

typedef struct {
  // First, so that a visit can find the rest.
  SizeTrace trace;
  WgslFunction *function;
  Shader *shader;
} Host;

//===--- Launches ---===//

static MlirOperation find_kernel(const Host *host, MlirOperation launch) {
  MlirAttribute symbol = op_attribute(launch, "kernel");
  MlirOperation module =
      mlirSymbolTableLookup(host->trace.symbols, mlirSymbolRefAttrGetRootReference(symbol));
  if (!op_is(module, "gpu.module"))
    return (MlirOperation){0};
  FOR_EACH_OP(op, op_body(module, 0))
    if (op_is(op, "gpu.func") &&
        mlirStringRefEqual(symbol_name(op), mlirSymbolRefAttrGetLeafReference(symbol)))
      return op;
  return (MlirOperation){0};
}

static bool is_plain_launch(const Host *host, MlirOperation launch, const EntryPoint *entry) {
  if (mlirOperationGetNumResults(launch) != 0 ||
      mlirOperationGetNumOperands(launch) !=
          FIRST_KERNEL_OPERAND + entry->binding_count + entry->uniform_count)
    return false;
  for (int axis = 0; axis < 3; axis++)
    if (!step_is(&host->trace.values.steps,
                 operand_step(&host->trace.values, launch, FIRST_BLOCK_SIZE + axis),
                 axis == 0 ? WEBGPU_WORKGROUP_SIZE : 1))
      return false;
  return true;
}

static bool check_writes(const Host *host, MlirOperation launch, const WgslDispatch *dispatch) {
  for (int i = 0; i < dispatch->binding_count; i++) {
    WgslBinding binding = dispatch->bindings[i];
    if (!binding.is_written)
      continue;
    if (host->function->buffers[binding.buffer].kind != WGSL_BUFFER_SCRATCH)
      return op_error(launch, "can't be translated to WGSL: it writes to an argument or constant");
    for (int other = 0; other < dispatch->binding_count; other++)
      if (other != i && dispatch->bindings[other].buffer == binding.buffer)
        return op_error(launch, "can't be translated to WGSL: it binds a written buffer twice");
  }
  return true;
}

static bool add_dispatch(Host *host, MlirOperation launch) {
  MlirOperation kernel = find_kernel(host, launch);
  if (!kernel.ptr)
    return op_error(launch, "can't be translated to WGSL: its kernel is no gpu.func");
  const EntryPoint *entry = shader_entry_point(host->shader, kernel);
  if (!entry)
    return false;
  if (!is_plain_launch(host, launch, entry))
    return op_error(launch,
                    "can't be translated to WGSL: it must be synchronous, with %dx1x1 threads "
                    "and neither clusters nor dynamic shared memory",
                    WEBGPU_WORKGROUP_SIZE);
  const TracedValues *values = &host->trace.values;
  WgslDispatch dispatch = {entry->name, mlirOperationGetLocation(launch), values->condition,
                           .binding_count = entry->binding_count,
                           .uniform_count = entry->uniform_count};
  for (int axis = 0; axis < 3; axis++)
    dispatch.workgroup_steps[axis] = operand_step(values, launch, FIRST_GRID_SIZE + axis);
  intptr_t next = FIRST_KERNEL_OPERAND;
  for (int i = 0; i < entry->binding_count; i++)
    dispatch.bindings[i] = (WgslBinding){traced_value(values, op_operand(launch, next++)).buffer,
                                         entry->is_written[i]};
  for (int i = 0; i < entry->uniform_count; i++)
    dispatch.uniform_steps[i] = operand_step(values, launch, next++);
  if (!check_writes(host, launch, &dispatch))
    return false;

  WgslFunction *function = host->function;
  WgslDispatch *grown = with_room(function->dispatches, function->dispatch_count, sizeof dispatch);
  if (!grown)
    return error_out_of_memory(dispatch.location);
  function->dispatches = grown;
  grown[function->dispatch_count++] = dispatch;
  return true;
}

//===--- Any op ---===//

static bool refuse_op(MlirOperation op) {
  return op_error(op, "can't be translated to WGSL: between its norm ops, a function may only "
                      "reshape tensors, make constants and compute sizes");
}

static bool check_call(const SizeTrace *trace, MlirOperation call) {
  MlirOperation callee = trace_callee(trace, call);
  if (!is_defined_function(callee))
    return op_error(call, "can't be translated to WGSL: its callee has no body");
  return trace_can_enter(trace, callee) ||
         op_error(call, "can't be translated to WGSL: it is recursive, or over %d calls deep",
                  MAX_CALL_DEPTH);
}

static bool are_known(const int *steps, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (steps[i] == NO_STEP)
      return false;
  return true;
}

// A host has buffers, and numbers that follow from the arguments' sizes.
static bool visit_value_op(Host *host, MlirOperation op) {
  TracedValues *values = &host->trace.values;
  MlirValue result = op_result(op, 0);
  MlirType type = type_of(result);
  if (is_buffer_type(type))
    return is_buffer_op(op)
               ? trace_op(&host->trace, op) && assign_buffer(host->function, values, op)
               : refuse_op(op);
  bool is_list = mlirTypeIsAShaped(type);
  if (is_list && (!has_shape(type) || float_of(type) != ELEMENT_NONE))
    return op_error(
        op,
        "can't be translated to WGSL: %s is no ranked tensor of f32, f16, bf16 or an 8-bit type",
        describe_type(type).text);
  if (mlirOperationGetNumRegions(op) > 0 || (is_list && !is_integer_list(result)))
    return refuse_op(op);
  return trace_op(&host->trace, op) &&
         (are_known(traced_value(values, result).steps, is_list ? shape_of(type).sizes[0] : 1) ||
          refuse_op(op));
}

static bool visit_op(SizeTrace *trace, MlirOperation op) {
  Host *host = (Host *)trace;
  intptr_t results = mlirOperationGetNumResults(op);
  if (op_is_any(op, "func.return", "scf.yield", "memref.dealloc", "memref.prefetch"))
    return true;
  // A model may keep an initializer of any type that no node reads.
  if (op_is(op, "arith.constant") && !is_used(op_result(op, 0)))
    return true;
  if (op_is(op, "gpu.launch_func"))
    return add_dispatch(host, op);
  if (op_is(op, "func.call"))
    return check_call(trace, op) && trace_op(trace, op);
  if (results == 0 && (op_is_any(op, "scf.if", "scf.execute_region", "cf.assert")))
    return trace_op(trace, op);
  return results == 1 ? visit_value_op(host, op) : refuse_op(op);
}

//===--- The function ---===//

static bool check_port(MlirOperation op, const char *role, intptr_t index, MlirType type) {
  return (mlirTypeIsATensor(type) && is_buffer_type(type)) ||
         error_at(mlirOperationGetLocation(op),
                  "for WebGPU, %s %d must be a ranked tensor of f32, f16, bf16 or an 8-bit type, "
                  "but is %s",
                  role, (int)index, describe_type(type).text);
}

static bool check_signature(MlirOperation op) {
  MlirType type = mlirTypeAttrGetValue(op_attribute(op, "function_type"));
  bool ok = true;
  for (intptr_t i = 0; ok && i < mlirFunctionTypeGetNumInputs(type); i++)
    ok = check_port(op, "argument", i, mlirFunctionTypeGetInput(type, i));
  for (intptr_t i = 0; ok && i < mlirFunctionTypeGetNumResults(type); i++)
    ok = check_port(op, "result", i, mlirFunctionTypeGetResult(type, i));
  return ok;
}

static bool record_results(const Host *host, MlirOperation terminator) {
  WgslFunction *function = host->function;
  function->result_buffers = calloc((size_t)function->interface.result_count + 1, sizeof(int));
  if (!function->result_buffers)
    return error_out_of_memory(function->interface.location);
  for (int i = 0; i < function->interface.result_count; i++) {
    int buffer = traced_value(&host->trace.values, op_operand(terminator, i)).buffer;
    function->result_buffers[i] = buffer;
    if (function->buffers[buffer].kind == WGSL_BUFFER_SCRATCH)
      function->buffers[buffer].kind = WGSL_BUFFER_RESULT;
  }
  return true;
}

static void keep_steps(Steps *steps, WgslFunction *function) {
  for (int i = 0; i < function->buffer_count; i++)
    steps_keep(steps, &function->buffers[i].bytes_step, 1);
  for (int i = 0; i < function->dispatch_count; i++) {
    WgslDispatch *dispatch = &function->dispatches[i];
    steps_keep(steps, &dispatch->condition_step, 1);
    steps_keep(steps, dispatch->workgroup_steps, COUNT_OF(dispatch->workgroup_steps));
    steps_keep(steps, dispatch->uniform_steps, dispatch->uniform_count);
  }
}

bool trace_host_function(MlirOperation op, MlirSymbolTable symbols, Shader *shader,
                         WgslFunction *function) {
  if (!check_signature(op) || !interface_init(&function->interface, op))
    return false;
  Host host = {.function = function, .shader = shader};
  TracedValues *values = &host.trace.values;
  size_trace_init(&host.trace, &function->interface);
  size_trace_enter(&host.trace, op, symbols);
  host.trace.visit = visit_op;
  // The manifest has no other kind of check.
  values->only_asserts = true;
  MlirBlock body = op_body(op, 0);
  bool ok = true;
  for (int i = 0; ok && i < function->interface.argument_count; i++)
    ok = add_buffer(function, values, mlirBlockGetArgument(body, i), WGSL_BUFFER_ARGUMENT);
  ok = ok && size_trace_run(&host.trace);
  keep_steps(&values->steps, function);
  ok = ok && size_trace_finish(&host.trace) && record_results(&host, mlirBlockGetTerminator(body));
  size_trace_deinit(&host.trace);
  return ok;
}
