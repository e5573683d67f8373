#include "lib/sizes/signature.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

bool port_is_dynamic(const Port *port) {
  return shape_count(&port->shape, ALL_AXES(port->shape.rank)) == DYNAMIC_SIZE;
}

// What keeps a type from being passed, or null.
static const char *read_port(MlirType type, bool is_result, Port *port) {
  *port = (Port){.type = type, .scalar = element_of(type), .is_by_value = !mlirTypeIsAShaped(type)};
  for (int axis = 0; axis < MAX_RANK; axis++)
    port->size_steps[axis] = NO_STEP;
  if (port->scalar == ELEMENT_NONE)
    return "hold f16, bf16, f32, f64, f8E4M3FN, f8E5M2, index, or integers of 1, 8, 16, 32 or 64 "
           "bits";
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
    return error_out_of_memory(location);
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

bool interface_init(Interface *interface, MlirOperation function) {
  *interface = (Interface){mlirOperationGetLocation(function), symbol_name(function)};
  return read_ports(function, false, &interface->arguments, &interface->argument_count) &&
         read_ports(function, true, &interface->results, &interface->result_count);
}

void interface_deinit(Interface *interface) {
  free(interface->arguments);
  free(interface->results);
  size_rules_deinit(&interface->rules);
  *interface = (Interface){0};
}
