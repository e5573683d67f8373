#include "lib/onnx/read/functions.h"

// Calls within calls multiply, so a small file could ask for any number of nodes.
enum { MAX_CALL_DEPTH = 100, MAX_INLINED_NODES = 250000 };

static const void *function_key(MlirContext context, const char *domain, const char *name,
                                const char *overload) {
  const char *parts[] = {canonical_domain(domain), name, overload};
  MlirAttribute strings[COUNT_OF(parts)];
  for (int i = 0; i < COUNT_OF(parts); i++)
    strings[i] = mlirStringAttrGet(context, string_ref(parts[i] ? parts[i] : ""));
  return mlirArrayAttrGet(context, COUNT_OF(strings), strings).ptr;
}

bool index_functions(ModelReader *reader, const Onnx__ModelProto *model) {
  for (size_t i = 0; i < model->n_functions; i++) {
    const Onnx__FunctionProto *function = model->functions[i];
    const void *key =
        function_key(reader->context, function->domain, function->name, function->overload);
    if (pointer_map_get(&reader->functions, key))
      return error_at(reader->location, "the function %s is defined twice",
                      quote(reader->context, function->name).text);
    if (!pointer_map_set(&reader->functions, key, function))
      return error_out_of_memory(reader->location);
  }
  return true;
}

const Onnx__FunctionProto *function_called_by(const ModelReader *reader,
                                              const Onnx__NodeProto *node) {
  if (reader->functions.count == 0)
    return NULL;
  return pointer_map_get(&reader->functions, function_key(reader->context, node->domain,
                                                          node->op_type, node->overload));
}

static Onnx__AttributeProto *attribute_named(Onnx__AttributeProto *const *list, size_t count,
                                             const char *name) {
  for (size_t i = 0; i < count; i++)
    if (list[i]->name && strcmp(list[i]->name, name) == 0)
      return list[i];
  return NULL;
}

ScopedAttribute resolve_attribute(const GraphScope *scope, Onnx__AttributeProto *attribute) {
  const FunctionCall *call = scope->call;
  if (!attribute || !call || is_empty(attribute->ref_attr_name))
    return (ScopedAttribute){attribute, scope};
  const char *name = attribute->ref_attr_name;
  ScopedAttribute given = resolve_attribute(
      call->caller, attribute_named(call->node->attribute, call->node->n_attribute, name));
  if (given.proto)
    return given;
  return (ScopedAttribute){
      attribute_named(call->function->attribute_proto, call->function->n_attribute_proto, name),
      scope};
}

bool count_inlined_node(ModelReader *reader, MlirLocation location) {
  return ++reader->inlined_nodes <= MAX_INLINED_NODES ||
         error_at(location, "the calls of the model's functions come to more than %d nodes",
                  MAX_INLINED_NODES);
}

// What the caller records of the call's outputs holds for the function's.
static bool pass_output_types(const GraphScope *caller, GraphScope *body) {
  const FunctionCall *call = body->call;
  bool ok = true;
  for (size_t i = 0; ok && i < call->node->n_output; i++)
    ok = scope_record_type(body, call->function->output[i],
                           scope_recorded_type(caller, call->node->output[i]));
  return ok && scope_record_types(body, call->function->value_info, call->function->n_value_info);
}

bool bind_call_inputs(GraphScope *caller, GraphScope *body) {
  const Onnx__FunctionProto *function = body->call->function;
  const Onnx__NodeProto *node = body->call->node;
  MlirLocation location = body->call->location;
  if (node->n_input > function->n_input || node->n_output > function->n_output)
    return error_at(location, "the call has more inputs or outputs than the function %s",
                    quote(body->reader->context, function->name).text);
  if (body->reader->depth >= MAX_CALL_DEPTH)
    return error_at(location, "the function %s is recursive, or is called more than %d deep",
                    quote(body->reader->context, function->name).text, MAX_CALL_DEPTH);
  for (size_t i = 0; i < function->n_input; i++) {
    MlirValue value = scope_input(caller, i < node->n_input ? node->input[i] : "", location);
    if (!value.ptr || !scope_define(body, function->input[i], value, location))
      return false;
  }
  return pass_output_types(caller, body);
}

bool bind_call_outputs(GraphScope *caller, const GraphScope *body) {
  const FunctionCall *call = body->call;
  MlirLocation location = call->location;
  for (size_t i = 0; i < call->node->n_output; i++) {
    if (is_empty(call->node->output[i]))
      continue;
    MlirValue value = scope_look_up(body, call->function->output[i]);
    if (!value.ptr)
      return error_at(location, "nothing defines the function's output %s",
                      quote(body->reader->context, call->function->output[i]).text);
    if (!scope_define(caller, call->node->output[i], value, location))
      return false;
  }
  return true;
}
