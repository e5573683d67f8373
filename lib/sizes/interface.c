#include "lib/sizes/interface.h"

#include "lib/lowering/symbols.h"
#include "lib/sizes/inference.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

bool port_is_dynamic(const Port *port) {
  for (int axis = 0; axis < port->shape.rank; axis++)
    if (port->shape.sizes[axis] == DYNAMIC_SIZE)
      return true;
  return false;
}

// What keeps a type from being passed, or null.
static const char *read_port(MlirType type, bool is_result, Port *port) {
  *port = (Port){.type = type, .scalar = element_of(type), .is_by_value = !mlirTypeIsAShaped(type)};
  for (int axis = 0; axis < MAX_RANK; axis++)
    port->size_steps[axis] = NO_STEP;
  if (port->scalar == ELEMENT_NONE)
    return "hold f16, bf16, f32, f64, index, or integers of 1, 8, 16, 32 or 64 bits";
  if (port->is_by_value && is_result)
    return "be a tensor (rank 0 will do)";
  if (port->is_by_value)
    return NULL;
  if (!mlirTypeIsATensor(type) || !has_shape(type) || mlirRankedTensorTypeGetEncoding(type).ptr)
    return "be a ranked tensor without an encoding, of rank 32 at most";
  port->shape = shape_of(type);
  return shape_is_within_limit(&port->shape) ? NULL : "have 2^48 elements at most";
}

static bool read_ports(MlirOperation function, bool are_results, Port **ports, int *count) {
  MlirType signature = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  MlirLocation location = mlirOperationGetLocation(function);
  *count = (int)(are_results ? mlirFunctionTypeGetNumResults(signature)
                             : mlirFunctionTypeGetNumInputs(signature));
  *ports = calloc((size_t)*count + 1, sizeof(Port));
  if (!*ports)
    return error_at(location, "out of memory");
  for (int i = 0; i < *count; i++) {
    MlirType type = are_results ? mlirFunctionTypeGetResult(signature, i)
                                : mlirFunctionTypeGetInput(signature, i);
    const char *problem = read_port(type, are_results, &(*ports)[i]);
    if (problem)
      return error_at(location, "%s %d must %s, but is %s", are_results ? "result" : "argument", i,
                      problem, describe_type(type).text);
  }
  return true;
}

static bool read_signature(MlirOperation function, Interface *interface) {
  interface->location = mlirOperationGetLocation(function);
  interface->name = export_name(function);
  return read_ports(function, false, &interface->arguments, &interface->argument_count) &&
         read_ports(function, true, &interface->results, &interface->result_count);
}

static bool read_signatures(const OpList *functions, Interfaces *interfaces) {
  if (functions->count == 0)
    return true;
  interfaces->functions = calloc(functions->count, sizeof(Interface));
  if (!interfaces->functions)
    return error_at(mlirOperationGetLocation(functions->ops[0]), "out of memory");
  interfaces->count = (int)functions->count;
  for (size_t i = 0; i < functions->count; i++)
    if (!read_signature(functions->ops[i], &interfaces->functions[i]))
      return false;
  return true;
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

bool interfaces_init(Interfaces *interfaces, MlirModule module) {
  *interfaces = (Interfaces){0};
  OpList functions = {0};
  bool ok = true;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    ok = ok && (!is_public_function(op) || op_list_append(&functions, op));
  ok = ok && read_signatures(&functions, interfaces) && infer_sizes(module, interfaces);
  op_list_deinit(&functions);
  for (int i = 0; i < interfaces->count; i++)
    ok = ok && check_result_sizes(&interfaces->functions[i]);
  return ok;
}

void interfaces_deinit(Interfaces *interfaces) {
  for (int i = 0; i < interfaces->count; i++) {
    free(interfaces->functions[i].arguments);
    free(interfaces->functions[i].results);
    size_rules_deinit(&interfaces->functions[i].rules);
  }
  free(interfaces->functions);
  *interfaces = (Interfaces){0};
}
