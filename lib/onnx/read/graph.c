#include "lib/onnx/read/graph.h"

#include "lib/onnx/read/functions.h"
#include "lib/onnx/read/nodes.h"
#include "lib/onnx/read/tensors.h"
#include "lib/onnx/read/types.h"

#include <stdlib.h>

static MlirLocation location_or(const char *name, MlirLocation fallback) {
  return is_empty(name) ? fallback : name_location(mlirLocationGetContext(fallback), name);
}

static bool define_constant(GraphScope *scope, const char *name, const char *attribute,
                            MlirAttribute elements, MlirLocation location) {
  if (!elements.ptr)
    return false;
  MlirType type = mlirAttributeIsAType(elements) ? mlirTypeAttrGetValue(elements)
                                                 : mlirAttributeGetType(elements);
  MlirValue value = append_source(scope, "onnx.Constant", attribute, elements, type, location);
  return scope_define(scope, name, value, location);
}

static bool read_initializers(GraphScope *scope, Onnx__GraphProto *graph, MlirLocation fallback) {
  for (size_t i = 0; i < graph->n_initializer; i++) {
    Onnx__TensorProto *tensor = graph->initializer[i];
    MlirLocation location = location_or(tensor->name, fallback);
    if (!define_constant(scope, tensor->name, "value", read_tensor(scope->reader, tensor, location),
                         location))
      return false;
  }
  for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
    Onnx__SparseTensorProto *tensor = graph->sparse_initializer[i];
    const char *name = tensor->values ? tensor->values->name : NULL;
    MlirLocation location = location_or(name, fallback);
    if (!define_constant(scope, name, "sparse_value",
                         read_sparse_tensor(scope->reader, tensor, location), location))
      return false;
  }
  return true;
}

// Some exporters write "?" or "None" for every size that they don't know.
static bool record_size_names(ModelReader *reader, MlirValue input, const Onnx__TypeProto *type) {
  if (!has_shape(type_of(input)) || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
    return true;
  const Onnx__TensorShapeProto *shape = type->tensor_type->shape;
  MlirAttribute names[MAX_RANK];
  for (size_t i = 0; i < shape->n_dim; i++) {
    const Onnx__TensorShapeProto__Dimension *size = shape->dim[i];
    bool has_name = size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
                    strcmp(size->dim_param, "?") != 0 && strcmp(size->dim_param, "None") != 0;
    names[i] = mlirStringAttrGet(reader->context, string_ref(has_name ? size->dim_param : ""));
  }
  return pointer_map_set(&reader->size_names, input.ptr,
                         mlirArrayAttrGet(reader->context, (intptr_t)shape->n_dim, names).ptr) ||
         error_out_of_memory(reader->location);
}

static bool read_inputs(GraphScope *scope, const Onnx__GraphProto *graph, MlirLocation fallback) {
  for (size_t i = 0; i < graph->n_input; i++) {
    const Onnx__ValueInfoProto *input = graph->input[i];
    MlirValue earlier = {
        pointer_map_get(&scope->values, name_key(scope->reader->context, input->name))};
    bool is_initializer = earlier.ptr && mlirValueIsAOpResult(earlier);
    if (is_initializer)
      continue;
    MlirLocation location = location_or(input->name, fallback);
    MlirType type = read_type(input->type, location);
    if (!type.ptr)
      return false;
    MlirValue value = mlirBlockAddArgument(scope->block, type, location);
    if (!scope_define(scope, input->name, value, location) ||
        (!scope->outer && !record_size_names(scope->reader, value, input->type)))
      return false;
  }
  return true;
}

static bool read_outputs(GraphScope *scope, const Onnx__GraphProto *graph, MlirLocation location) {
  MlirContext context = scope->reader->context;
  MlirValue *outputs = calloc(graph->n_output + 1, sizeof *outputs);
  if (!outputs)
    return error_out_of_memory(location);
  bool ok = true;
  for (size_t i = 0; ok && i < graph->n_output; i++) {
    const char *name = graph->output[i]->name;
    outputs[i] = scope_look_up(scope, name);
    ok = outputs[i].ptr ||
         error_at(location, "nothing defines the graph's output %s", quote(context, name).text);
  }
  if (ok) {
    Builder b = scope_builder(scope, mlirLocationUnknownGet(context));
    ir_op(&b, scope->outer ? "onnx.Yield" : "func.return", .operands = outputs,
          .operand_count = (int)graph->n_output);
  }
  free(outputs);
  return ok;
}

// A node without a name goes by its type and its position in the graph. In a function, the name of
// the call comes first.
static MlirLocation node_location(const GraphScope *scope, const Onnx__NodeProto *node,
                                  size_t position) {
  Text name = {0};
  if (scope->call && mlirLocationIsAName(scope->call->location))
    text_printf(&name, "%.200s/",
                mlirIdentifierStr(mlirLocationNameGetName(scope->call->location)).data);
  if (is_empty(node->name))
    text_printf(&name, "%.100s_%zu", is_empty(node->op_type) ? "node" : node->op_type, position);
  else
    text_printf(&name, "%s", node->name);
  MlirLocation location = name_location(scope->reader->context, text_string(&name));
  text_deinit(&name);
  return location;
}

static bool read_nodes(GraphScope *scope, Onnx__NodeProto *const *nodes, size_t count);

static bool inline_call(GraphScope *caller, const FunctionCall *call) {
  GraphScope body = {.reader = caller->reader, .call = call, .block = caller->block};
  bool ok = bind_call_inputs(caller, &body) &&
            read_nodes(&body, call->function->node, call->function->n_node) &&
            bind_call_outputs(caller, &body);
  scope_deinit(&body);
  return ok;
}

static bool read_nodes(GraphScope *scope, Onnx__NodeProto *const *nodes, size_t count) {
  ModelReader *reader = scope->reader;
  bool ok = true;
  reader->depth++;
  for (size_t i = 0; ok && i < count; i++) {
    MlirLocation location = node_location(scope, nodes[i], i);
    const Onnx__FunctionProto *function = function_called_by(reader, nodes[i]);
    ok = (!scope->call || count_inlined_node(reader, location)) &&
         (function ? inline_call(scope, &(FunctionCall){function, nodes[i], scope, location})
                   : read_node(scope, nodes[i], location, read_graph));
  }
  reader->depth--;
  return ok;
}

bool read_graph(ModelReader *reader, Onnx__GraphProto *graph, const GraphScope *outer,
                MlirRegion region, MlirLocation location) {
  GraphScope scope = {.reader = reader,
                      .outer = outer,
                      .call = outer ? outer->call : NULL,
                      .block = mlirBlockCreate(0, NULL, NULL)};
  mlirRegionAppendOwnedBlock(region, scope.block);
  bool ok = read_initializers(&scope, graph, location) && read_inputs(&scope, graph, location) &&
            scope_record_types(&scope, graph->output, graph->n_output) &&
            scope_record_types(&scope, graph->value_info, graph->n_value_info) &&
            read_nodes(&scope, graph->node, graph->n_node) && read_outputs(&scope, graph, location);
  scope_deinit(&scope);
  return ok;
}
