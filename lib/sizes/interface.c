#include "lib/sizes/interface.h"

#include "lib/lowering/symbols.h"
#include "lib/sizes/trace.h"
#include "lib/sizes/traced_copy.h"
#include "lib/support/diagnostics.h"
#include "lib/support/grow.h"
#include "lib/support/inspect.h"

#include <stdlib.h>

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

typedef struct {
  MlirModule module;
  MlirSymbolTable symbols;
} Copy;

// Makes the copy when it is first needed.
static bool trace_in_copy(SizeTrace *trace, MlirOperation function, MlirModule module, Copy *copy,
                          MlirModule (*make)(MlirModule)) {
  if (!copy->module.ptr) {
    copy->module = make(module);
    if (!copy->module.ptr)
      return false;
    copy->symbols = mlirSymbolTableCreate(mlirModuleGetOperation(copy->module));
  }
  size_trace_enter(trace, mlirSymbolTableLookup(copy->symbols, symbol_name(function)),
                   copy->symbols);
  return size_trace_run(trace);
}

static void copy_deinit(Copy *copy) {
  if (!copy->module.ptr)
    return;
  mlirSymbolTableDestroy(copy->symbols);
  mlirModuleDestroy(copy->module);
}

static bool find_rules(Interfaces *interfaces, MlirModule module) {
  Copy written = {0};
  Copy simplified = {0};
  Interface *interface = interfaces->functions;
  bool ok = true;
  FOR_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!ok || !is_public_function(op))
      continue;
    SizeTrace trace;
    size_trace_init(&trace, interface);
    ok = trace_in_copy(&trace, op, module, &written, copy_as_written);
    if (ok && trace.values.steps.is_incomplete) {
      trace.is_simplified = true;
      ok = trace_in_copy(&trace, op, module, &simplified, copy_simplified);
    }
    ok = ok && size_trace_finish(&trace) && check_result_sizes(interface++);
    size_trace_deinit(&trace);
  }
  copy_deinit(&written);
  copy_deinit(&simplified);
  return ok;
}

bool interfaces_init(Interfaces *interfaces, MlirModule module) {
  *interfaces = (Interfaces){0};
  return read_signatures(interfaces, module) &&
         (!has_dynamic_port(interfaces) || find_rules(interfaces, module));
}

void interfaces_deinit(Interfaces *interfaces) {
  for (int i = 0; i < interfaces->count; i++)
    interface_deinit(&interfaces->functions[i]);
  free(interfaces->functions);
  *interfaces = (Interfaces){0};
}
