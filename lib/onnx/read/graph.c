// A graph as a block: inputs become arguments, and initializers and nodes ops.
#include "lib/onnx/read/reader.h"

#include <stdlib.h>

//===--- Values ---===//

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

static Builder builder_in(const GraphScope *scope, MlirLocation location) {
  return builder_at_end(scope->reader->rewriter, scope->block, location);
}

// For the ops that stand for no node, and so don't need the model to import the default domain.
static MlirValue append_source(GraphScope *scope, const char *op, const char *attribute,
                               MlirAttribute value, MlirType type, MlirLocation location) {
  MlirContext context = scope->reader->context;
  const Onnx__OperatorSetIdProto *opset =
      pointer_map_get(&scope->reader->opsets, name_key(context, ""));
  MlirAttribute version = opset ? si64_attribute(context, opset->version) : (MlirAttribute){0};
  Builder b = builder_in(scope, location);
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

//===--- Graphs ---===//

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
static bool record_size_names(Reader *reader, MlirValue input, const Onnx__TypeProto *type) {
  if (!has_shape(mlirValueGetType(input)) ||
      type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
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

static bool index_types(GraphScope *scope, Onnx__ValueInfoProto *const *records, size_t count) {
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++)
    ok = scope_record_type(scope, records[i]->name, records[i]->type);
  return ok;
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
    Builder b = builder_in(scope, mlirLocationUnknownGet(context));
    ir_op(&b, scope->outer ? "onnx.Yield" : "func.return", .operands = outputs,
          .operand_count = (int)graph->n_output);
  }
  free(outputs);
  return ok;
}

bool read_graph(Reader *reader, Onnx__GraphProto *graph, const GraphScope *outer, MlirRegion region,
                MlirLocation location) {
  GraphScope scope = {.reader = reader,
                      .outer = outer,
                      .call = outer ? outer->call : NULL,
                      .block = mlirBlockCreate(0, NULL, NULL)};
  mlirRegionAppendOwnedBlock(region, scope.block);
  bool ok = read_initializers(&scope, graph, location) && read_inputs(&scope, graph, location) &&
            index_types(&scope, graph->output, graph->n_output) &&
            index_types(&scope, graph->value_info, graph->n_value_info) &&
            read_nodes(&scope, graph->node, graph->n_node) && read_outputs(&scope, graph, location);
  scope_deinit(&scope);
  return ok;
}
