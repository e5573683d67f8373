#include "lib/targets/wgsl/host.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/targets/wgsl/trace.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

enum { MAX_CALL_DEPTH = 64 };
// The operands of a plain gpu.launch_func.
enum { FIRST_GRID_SIZE = 0, FIRST_BLOCK_SIZE = 3, FIRST_KERNEL_OPERAND = 6 };

static bool trace_block(Trace *trace, MlirBlock block);

static bool out_of_memory(MlirOperation op) {
  return error_at(mlirOperationGetLocation(op), "out of memory");
}

//===--- Launches ---===//

static MlirOperation find_kernel(const Trace *trace, MlirOperation launch) {
  MlirAttribute symbol = op_attribute(launch, "kernel");
  MlirOperation module =
      mlirSymbolTableLookup(trace->symbols, mlirSymbolRefAttrGetRootReference(symbol));
  if (!op_is(module, "gpu.module"))
    return (MlirOperation){0};
  FOR_EACH_OP(op, op_body(module, 0))
    if (op_is(op, "gpu.func") &&
        mlirStringRefEqual(symbol_name(op), mlirSymbolRefAttrGetLeafReference(symbol)))
      return op;
  return (MlirOperation){0};
}

static bool is_plain_launch(const Trace *trace, MlirOperation launch, const EntryPoint *entry) {
  if (mlirOperationGetNumResults(launch) != 0 ||
      mlirOperationGetNumOperands(launch) !=
          FIRST_KERNEL_OPERAND + entry->binding_count + entry->uniform_count)
    return false;
  for (int axis = 0; axis < 3; axis++)
    if (!step_is(trace->steps.rules,
                 trace_operand(trace, launch, FIRST_BLOCK_SIZE + axis)->steps[0],
                 axis == 0 ? WGSL_WORKGROUP_SIZE : 1))
      return false;
  return true;
}

static bool check_writes(const Trace *trace, MlirOperation launch, const WgslDispatch *dispatch) {
  for (int i = 0; i < dispatch->binding_count; i++) {
    WgslBinding binding = dispatch->bindings[i];
    if (!binding.is_written)
      continue;
    if (trace->function->buffers[binding.buffer].kind != WGSL_BUFFER_SCRATCH)
      return op_error(launch, "can't be translated to WGSL: it writes to an argument or constant");
    for (int other = 0; other < dispatch->binding_count; other++)
      if (other != i && dispatch->bindings[other].buffer == binding.buffer)
        return op_error(launch, "can't be translated to WGSL: it binds a written buffer twice");
  }
  return true;
}

static bool trace_launch(Trace *trace, MlirOperation launch) {
  MlirOperation kernel = find_kernel(trace, launch);
  if (!kernel.ptr)
    return op_error(launch, "can't be translated to WGSL: its kernel is no gpu.func");
  const EntryPoint *entry = shader_entry_point(trace->shader, kernel);
  if (!entry)
    return false;
  if (!is_plain_launch(trace, launch, entry))
    return op_error(launch,
                    "can't be translated to WGSL: it must be synchronous, with %dx1x1 threads "
                    "and neither clusters nor dynamic shared memory",
                    WGSL_WORKGROUP_SIZE);
  WgslDispatch dispatch = {entry->name, mlirOperationGetLocation(launch), trace->condition,
                           .binding_count = entry->binding_count,
                           .uniform_count = entry->uniform_count};
  for (int axis = 0; axis < 3; axis++)
    dispatch.workgroup_steps[axis] = trace_operand(trace, launch, FIRST_GRID_SIZE + axis)->steps[0];
  intptr_t next = FIRST_KERNEL_OPERAND;
  for (int i = 0; i < entry->binding_count; i++)
    dispatch.bindings[i] =
        (WgslBinding){trace_operand(trace, launch, next++)->buffer, entry->is_written[i]};
  for (int i = 0; i < entry->uniform_count; i++)
    dispatch.uniform_steps[i] = trace_operand(trace, launch, next++)->steps[0];
  if (!check_writes(trace, launch, &dispatch))
    return false;

  WgslFunction *function = trace->function;
  WgslDispatch *grown = with_room(function->dispatches, function->dispatch_count, sizeof dispatch);
  if (!grown)
    return out_of_memory(launch);
  function->dispatches = grown;
  grown[function->dispatch_count++] = dispatch;
  return true;
}

//===--- Control flow ---===//

static bool trace_branch(Trace *trace, MlirBlock block, int is_taken) {
  Steps *steps = &trace->steps;
  int outer = trace->condition;
  trace->condition = step_select(steps, outer, is_taken, step_constant(steps, 0));
  bool ok = !block.ptr || step_is(steps->rules, trace->condition, 0) || trace_block(trace, block);
  trace->condition = outer;
  return ok;
}

static bool trace_if(Trace *trace, MlirOperation op) {
  int holds = trace_operand(trace, op, 0)->steps[0];
  return trace_branch(trace, op_body(op, 0), holds) &&
         trace_branch(trace, op_body(op, 1), step_not(&trace->steps, holds));
}

static bool trace_call(Trace *trace, MlirOperation call) {
  MlirOperation callee = mlirSymbolTableLookup(
      trace->symbols, mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee")));
  if (!is_defined_function(callee))
    return op_error(call, "can't be translated to WGSL: its callee has no body");
  if (trace->call_depth == MAX_CALL_DEPTH)
    return op_error(call, "can't be translated to WGSL: it is recursive, or over %d calls deep",
                    MAX_CALL_DEPTH);
  MlirBlock body = op_body(callee, 0);
  bool ok = true;
  for (intptr_t i = 0; ok && i < mlirOperationGetNumOperands(call); i++)
    ok = trace_define(trace, mlirBlockGetArgument(body, i), trace_operand(trace, call, i));
  trace->call_depth++;
  ok = ok && trace_block(trace, body);
  trace->call_depth--;
  for (intptr_t i = 0; ok && i < mlirOperationGetNumResults(call); i++)
    ok = trace_define(trace, mlirOperationGetResult(call, i),
                      trace_operand(trace, mlirBlockGetTerminator(body), i));
  return ok;
}

static bool trace_op(Trace *trace, MlirOperation op) {
  intptr_t results = mlirOperationGetNumResults(op);
  if (op_is(op, "func.return") || op_is(op, "scf.yield") || op_is(op, "memref.dealloc"))
    return true;
  // A model may keep an initializer of any type that no node reads.
  if (op_is(op, "arith.constant") && !is_used(mlirOperationGetResult(op, 0)))
    return true;
  if (op_is(op, "func.call"))
    return trace_call(trace, op);
  if (op_is(op, "gpu.launch_func"))
    return trace_launch(trace, op);
  if (op_is(op, "scf.if") && results == 0)
    return trace_if(trace, op);
  if (op_is(op, "scf.execute_region") && results == 0)
    return trace_block(trace, op_body(op, 0));
  if (op_is(op, "cf.assert")) {
    trace_require(trace, op, trace_operand(trace, op, 0)->steps[0],
                  mlirStringAttrGetValue(op_attribute(op, "msg")));
    return true;
  }
  return results == 1 ? trace_value_op(trace, op) : refuse_host_op(op);
}

static bool trace_block(Trace *trace, MlirBlock block) {
  FOR_EACH_OP(op, block) {
    if (!trace_op(trace, op))
      return false;
    if (trace->steps.failed)
      return out_of_memory(op);
  }
  return true;
}

//===--- The signature ---===//

static bool read_port(const Interface *interface, const char *role, int index, MlirType type,
                      Port *port) {
  if (!mlirTypeIsATensor(type) || !is_buffer_type(type))
    return error_at(interface->location,
                    "for WebGPU, %s %d must be a ranked tensor of f32, f16 or bf16, but is %s",
                    role, index, describe_type(type).text);
  *port = (Port){.type = type, .scalar = element_of(type), .shape = shape_of(type)};
  for (int axis = 0; axis < MAX_RANK; axis++)
    port->size_steps[axis] = NO_STEP;
  return true;
}

static bool read_signature(MlirOperation op, WgslFunction *function) {
  MlirType type = mlirTypeAttrGetValue(op_attribute(op, "function_type"));
  Interface *interface = &function->interface;
  interface->location = mlirOperationGetLocation(op);
  interface->name = symbol_name(op);
  interface->argument_count = (int)mlirFunctionTypeGetNumInputs(type);
  interface->result_count = (int)mlirFunctionTypeGetNumResults(type);
  interface->arguments = calloc((size_t)interface->argument_count + 1, sizeof(Port));
  interface->results = calloc((size_t)interface->result_count + 1, sizeof(Port));
  function->result_buffers = calloc((size_t)interface->result_count + 1, sizeof(int));
  if (!interface->arguments || !interface->results || !function->result_buffers)
    return out_of_memory(op);
  bool ok = true;
  for (int i = 0; ok && i < interface->argument_count; i++)
    ok = read_port(interface, "argument", i, mlirFunctionTypeGetInput(type, i),
                   &interface->arguments[i]);
  for (int i = 0; ok && i < interface->result_count; i++)
    ok = read_port(interface, "result", i, mlirFunctionTypeGetResult(type, i),
                   &interface->results[i]);
  return ok;
}

static bool trace_arguments(Trace *trace, MlirBlock body) {
  const Interface *interface = &trace->function->interface;
  for (int i = 0; i < interface->argument_count; i++) {
    const Shape *shape = &interface->arguments[i].shape;
    HostValue value = {NO_BUFFER, shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
      value.steps[axis] = shape->sizes[axis] == DYNAMIC_SIZE
                              ? step_argument_size(&trace->steps, i, axis)
                              : step_constant(&trace->steps, shape->sizes[axis]);
    if (!trace_new_buffer(trace, mlirBlockGetArgument(body, i), WGSL_BUFFER_ARGUMENT, value))
      return false;
  }
  return true;
}

static void record_results(const Trace *trace, MlirOperation terminator) {
  WgslFunction *function = trace->function;
  for (int i = 0; i < function->interface.result_count; i++) {
    const HostValue *value = trace_operand(trace, terminator, i);
    function->result_buffers[i] = value->buffer;
    if (function->buffers[value->buffer].kind == WGSL_BUFFER_SCRATCH)
      function->buffers[value->buffer].kind = WGSL_BUFFER_RESULT;
    for (int axis = 0; axis < value->count; axis++)
      function->interface.results[i].size_steps[axis] = value->steps[axis];
  }
}

bool trace_host_function(MlirOperation op, MlirSymbolTable symbols, Shader *shader,
                         WgslFunction *function) {
  Trace trace = {function, shader, symbols, {&function->interface.rules}, {sizeof(HostValue)}};
  trace.condition = step_constant(&trace.steps, 1);
  MlirBlock body = op_body(op, 0);
  bool ok =
      read_signature(op, function) && trace_arguments(&trace, body) && trace_block(&trace, body);
  if (ok)
    record_results(&trace, mlirBlockGetTerminator(body));
  map_deinit(&trace.values);
  return ok && (drop_unused_steps(function) || out_of_memory(op));
}
