#include "lib/sizes/interface.h"

#include "lib/lowering/symbols.h"
#include "lib/sizes/trace.h"
#include "lib/support/diagnostics.h"
#include "lib/support/grow.h"
#include "lib/support/passes.h"

#include <stdlib.h>

// Leaves the ops that a trace knows. Canonicalization would erase ops together with what they
// require, so only constants are folded.
static const char TO_TRACED_OPS[] =
    "symbol-dce,func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),"
    "lower-affine,sccp";

static bool read_signatures(Interfaces *interfaces, MlirModule module) {
  FOR_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!is_public_function(op))
      continue;
    Interface *grown = with_room(interfaces->functions, interfaces->count, sizeof *grown);
    if (!grown)
      return error_out_of_memory(mlirOperationGetLocation(op));
    interfaces->functions = grown;
    Interface *interface = &grown[interfaces->count++];
    if (!interface_init(interface, op))
      return false;
    interface->name = export_name(op);
  }
  return true;
}

static bool has_dynamic_port(const Interfaces *interfaces) {
  bool found = false;
  for (int i = 0; i < interfaces->count; i++) {
    const Interface *interface = &interfaces->functions[i];
    for (int argument = 0; argument < interface->argument_count; argument++)
      found |= port_is_dynamic(&interface->arguments[argument]);
    for (int result = 0; result < interface->result_count; result++)
      found |= port_is_dynamic(&interface->results[result]);
  }
  return found;
}

static bool check_result_sizes(const Interface *interface) {
  for (int i = 0; i < interface->result_count; i++) {
    const Port *result = &interface->results[i];
    for (int axis = 0; axis < result->shape.rank; axis++)
      if (result->shape.sizes[axis] == DYNAMIC_SIZE && result->size_steps[axis] == NO_STEP)
        return error_at(interface->location,
                        "cannot tell from the arguments' sizes how large axis %d of result %d is, "
                        "so no caller can allocate it; give %s a static size there",
                        axis, i, describe_type(result->type).text);
  }
  return true;
}

static bool find_rules(Interface *interface, MlirOperation function, MlirSymbolTable symbols) {
  SizeTrace trace;
  size_trace_init(&trace, interface, function, symbols);
  bool ok = size_trace_run(&trace) && size_trace_finish(&trace) && check_result_sizes(interface);
  size_trace_deinit(&trace);
  return ok;
}

static bool find_all_rules(Interfaces *interfaces, MlirModule module) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirModuleGetOperation(module));
  Interface *next = interfaces->functions;
  bool ok = true;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (ok && is_public_function(op))
      ok = find_rules(next++, op, symbols);
  mlirSymbolTableDestroy(symbols);
  return ok;
}

bool interfaces_init(Interfaces *interfaces, MlirModule module) {
  *interfaces = (Interfaces){0};
  if (!read_signatures(interfaces, module))
    return false;
  if (!has_dynamic_port(interfaces))
    return true;
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  bool ok = run_passes(copy, TO_TRACED_OPS) && find_all_rules(interfaces, copy);
  mlirModuleDestroy(copy);
  return ok;
}

void interfaces_deinit(Interfaces *interfaces) {
  for (int i = 0; i < interfaces->count; i++)
    interface_deinit(&interfaces->functions[i]);
  free(interfaces->functions);
  *interfaces = (Interfaces){0};
}
