#include "lib/onnx/read/scope.h"

#include "lib/onnx/read/attributes.h"

void scope_deinit(GraphScope *scope) {
  pointer_map_deinit(&scope->values);
  pointer_map_deinit(&scope->types);
}

bool scope_define(GraphScope *scope, const char *name, MlirValue value, MlirLocation location) {
  MlirContext context = scope->reader->context;
  const void *key = name_key(context, name);
  if (is_empty(name))
    return error_at(location, "an input or initializer has no name");
  if (pointer_map_get(&scope->values, key))
    return error_at(location, "the value %s is defined twice", quote(context, name).text);
  return pointer_map_set(&scope->values, key, value.ptr) || error_out_of_memory(location);
}

MlirValue scope_look_up(const GraphScope *scope, const char *name) {
  const void *key = name_key(scope->reader->context, name);
  MlirValue value = {0};
  for (; scope && !value.ptr; scope = scope->outer)
    value.ptr = pointer_map_get(&scope->values, key);
  return value;
}

Builder scope_builder(const GraphScope *scope, MlirLocation location) {
  return builder_at_end(scope->reader->rewriter, scope->block, location);
}

MlirValue append_source(GraphScope *scope, const char *op, const char *attribute,
                        MlirAttribute value, MlirType type, MlirLocation location) {
  MlirContext context = scope->reader->context;
  const Onnx__OperatorSetIdProto *opset =
      pointer_map_get(&scope->reader->opsets, name_key(context, ""));
  MlirAttribute version = opset ? si64_attribute(context, opset->version) : (MlirAttribute){0};
  Builder b = scope_builder(scope, location);
  return ir_value(&b, op, RESULTS(type), ATTRIBUTES({attribute, value}, {"onnx.opset", version}));
}

static MlirValue no_value(GraphScope *scope) {
  MlirContext context = scope->reader->context;
  if (!scope->no_value.ptr)
    scope->no_value = append_source(scope, "onnx.NoValue", "value", mlirUnitAttrGet(context),
                                    mlirNoneTypeGet(context), mlirLocationUnknownGet(context));
  return scope->no_value;
}

MlirValue scope_input(GraphScope *scope, const char *name, MlirLocation location) {
  MlirValue value = is_empty(name) ? no_value(scope) : scope_look_up(scope, name);
  if (!value.ptr)
    error_at(location, "the input %s is not an input, an initializer or an earlier node's output",
             quote(scope->reader->context, name).text);
  return value;
}

// 0 for no type, 1 for an element type alone, and 2 for more.
static int detail_of(const Onnx__TypeProto *type) {
  if (!type || type->value_case == ONNX__TYPE_PROTO__VALUE__NOT_SET)
    return 0;
  if (type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
    return 2;
  return type->tensor_type->elem_type == 0 ? 0 : 1 + (type->tensor_type->shape != NULL);
}

const Onnx__TypeProto *scope_recorded_type(const GraphScope *scope, const char *name) {
  return pointer_map_get(&scope->types, name_key(scope->reader->context, name));
}

bool scope_record_type(GraphScope *scope, const char *name, const Onnx__TypeProto *type) {
  return is_empty(name) || detail_of(type) <= detail_of(scope_recorded_type(scope, name)) ||
         pointer_map_set(&scope->types, name_key(scope->reader->context, name), type) ||
         error_out_of_memory(scope->reader->location);
}

bool scope_record_types(GraphScope *scope, Onnx__ValueInfoProto *const *records, size_t count) {
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++)
    ok = scope_record_type(scope, records[i]->name, records[i]->type);
  return ok;
}
