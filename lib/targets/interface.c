#include "lib/targets/interface.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/targets/size_inference.h"
#include "lib/targets/symbols.h"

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
  *port =
      (Port){.type = type, .scalar = passed_scalar(type), .is_by_value = !mlirTypeIsAShaped(type)};
  for (int axis = 0; axis < MAX_RANK; axis++)
    port->size_steps[axis] = NO_STEP;
  if (port->scalar == SCALAR_NONE)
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

static bool read_signature(MlirOperation function, Interface *interface) {
  MlirType type = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  int argument_count = (int)mlirFunctionTypeGetNumInputs(type);
  int count = argument_count + (int)mlirFunctionTypeGetNumResults(type);
  MlirLocation location = mlirOperationGetLocation(function);
  Port *ports = calloc((size_t)count + 1, sizeof *ports);
  if (!ports)
    return error_at(location, "out of memory");
  *interface = (Interface){.location = location,
                           .name = export_name(function),
                           .arguments = ports,
                           .argument_count = argument_count,
                           .results = ports + argument_count,
                           .result_count = count - argument_count};
  for (int i = 0; i < count; i++) {
    bool is_result = i >= argument_count;
    int position = is_result ? i - argument_count : i;
    MlirType passed = is_result ? mlirFunctionTypeGetResult(type, position)
                                : mlirFunctionTypeGetInput(type, position);
    const char *problem = read_port(passed, is_result, &ports[i]);
    if (problem)
      return error_at(location, "%s %d must %s, but is %s", is_result ? "result" : "argument",
                      position, problem, describe_type(passed).text);
  }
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
  size_t count = 0;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    count += is_public_function(op);
  *interfaces = (Interfaces){.functions = calloc(count + 1, sizeof(Interface))};
  if (!interfaces->functions)
    return error_at(mlirOperationGetLocation(mlirModuleGetOperation(module)), "out of memory");
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_public_function(op) && !read_signature(op, &interfaces->functions[interfaces->count++]))
      return false;
  bool ok = infer_sizes(module, interfaces);
  for (int i = 0; i < interfaces->count; i++)
    ok = ok && check_result_sizes(&interfaces->functions[i]);
  return ok;
}

void interfaces_deinit(Interfaces *interfaces) {
  for (int i = 0; i < interfaces->count; i++) {
    free(interfaces->functions[i].arguments);
    size_rules_deinit(&interfaces->functions[i].rules);
  }
  free(interfaces->functions);
  *interfaces = (Interfaces){0};
}
