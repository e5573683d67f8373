// A graph as a block: inputs become arguments, initializers and nodes ops, and subgraphs regions.
#include "lib/onnx/read/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct GraphScope {
  Reader *reader;
  const GraphScope *outer;
  MlirBlock block;
  // From name keys to the MlirValue, and to the Onnx__TypeProto that the graph records.
  PointerMap values;
  PointerMap types;
  // Made when first needed.
  MlirValue no_value;
};

//===--- Values ---===//

static bool define(GraphScope *scope, const char *name, MlirValue value, MlirLocation location) {
  MlirContext context = scope->reader->context;
  const void *key = name_key(context, name);
  if (is_empty(name))
    return error_at(location, "an input or initializer has no name");
  if (pointer_map_get(&scope->values, key))
    return error_at(location, "the value %s is defined twice", quote(context, name).text);
  return pointer_map_set(&scope->values, key, value.ptr) || error_out_of_memory(location);
}

static MlirValue look_up(const GraphScope *scope, const char *name) {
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

//===--- Nodes ---===//

// The parts of a node's op, gathered before it is created.
typedef struct {
  Onnx__NodeProto *proto;
  MlirLocation location;
  MlirValue *operands;
  MlirType *results;
  Attribute *attributes;
  size_t attribute_count;
  PointerMap attribute_names;
  // For each region, the name of the attribute that holds its graph.
  MlirAttribute *region_names;
  MlirRegion *regions;
  size_t region_count;
} PendingOp;

// onnx.opset, onnx.regions, function_name and domain_name.
enum { MAX_ADDED_ATTRIBUTES = 4 };

static bool node_init(PendingOp *node, Onnx__NodeProto *proto, MlirLocation location) {
  size_t graphs = 0;
  for (size_t i = 0; i < proto->n_attribute; i++)
    graphs += proto->attribute[i]->n_graphs + (proto->attribute[i]->g != NULL);
  *node = (PendingOp){
      .proto = proto,
      .location = location,
      .operands = calloc(proto->n_input + 1, sizeof *node->operands),
      .results = calloc(proto->n_output + 1, sizeof *node->results),
      .attributes = calloc(proto->n_attribute + MAX_ADDED_ATTRIBUTES, sizeof *node->attributes),
      .region_names = calloc(graphs + 1, sizeof *node->region_names),
      .regions = calloc(graphs + 1, sizeof *node->regions)};
  if (node->operands && node->results && node->attributes && node->region_names && node->regions)
    return true;
  error_out_of_memory(location);
  return false;
}

static void node_deinit(PendingOp *node) {
  for (size_t i = 0; i < node->region_count; i++)
    mlirRegionDestroy(node->regions[i]);
  pointer_map_deinit(&node->attribute_names);
  free(node->operands);
  free(node->results);
  free(node->attributes);
  free(node->region_names);
  free(node->regions);
}

static bool set_attribute(PendingOp *node, const char *name, MlirAttribute value) {
  if (!value.ptr)
    return false;
  MlirContext context = mlirAttributeGetContext(value);
  MlirIdentifier identifier = mlirIdentifierGet(context, string_ref(name));
  if (pointer_map_get(&node->attribute_names, identifier.ptr))
    return error_at(node->location, "attribute %s is given twice", quote(context, name).text);
  node->attributes[node->attribute_count++] = (Attribute){name, value};
  return pointer_map_set(&node->attribute_names, identifier.ptr, node) ||
         error_out_of_memory(node->location);
}

static bool read_opset(const Reader *reader, PendingOp *node) {
  const char *domain = canonical_domain(node->proto->domain);
  const char *shown = is_empty(domain) ? "ai.onnx" : domain;
  const Onnx__OperatorSetIdProto *opset =
      pointer_map_get(&reader->opsets, name_key(reader->context, domain));
  if (!opset)
    return error_at(node->location, "the model imports no opset of the domain %s",
                    quote(reader->context, shown).text);
  int newest = onnx_newest_opset(domain);
  if (newest && (opset->version < 1 || opset->version > newest))
    return error_at(node->location, "unknown opset %" PRId64 " of %s; the newest known is %d",
                    opset->version, shown, newest);
  return set_attribute(node, "onnx.opset", si64_attribute(reader->context, opset->version));
}

static bool read_operands(GraphScope *scope, PendingOp *node) {
  for (size_t i = 0; i < node->proto->n_input; i++) {
    const char *name = node->proto->input[i];
    node->operands[i] = is_empty(name) ? no_value(scope) : look_up(scope, name);
    if (!node->operands[i].ptr)
      return error_at(node->location,
                      "the input %s is not an input, an initializer or an earlier node's output",
                      quote(scope->reader->context, name).text);
  }
  return true;
}

static bool read_result_types(const GraphScope *scope, PendingOp *node) {
  for (size_t i = 0; i < node->proto->n_output; i++) {
    const void *key = name_key(scope->reader->context, node->proto->output[i]);
    node->results[i] = read_type(pointer_map_get(&scope->types, key), node->location);
    if (!node->results[i].ptr)
      return false;
  }
  return true;
}

static bool read_subgraph(const GraphScope *scope, PendingOp *node, const char *name,
                          Onnx__GraphProto *graph) {
  MlirRegion region = mlirRegionCreate();
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): node_init has counted the graphs.
  node->region_names[node->region_count] =
      mlirStringAttrGet(scope->reader->context, string_ref(name));
  node->regions[node->region_count++] = region;
  return read_graph(scope->reader, graph, scope, region, node->location);
}

static bool read_attributes(const GraphScope *scope, PendingOp *node) {
  Reader *reader = scope->reader;
  for (size_t i = 0; i < node->proto->n_attribute; i++) {
    Onnx__AttributeProto *attribute = node->proto->attribute[i];
    bool ok = check_attribute(attribute, node->location);
    if (attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH)
      ok = ok && read_subgraph(scope, node, attribute->name, attribute->g);
    else if (attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPHS)
      for (size_t k = 0; ok && k < attribute->n_graphs; k++)
        ok = read_subgraph(scope, node, attribute->name, attribute->graphs[k]);
    else
      ok = ok &&
           set_attribute(node, attribute->name, read_attribute(reader, attribute, node->location));
    if (!ok)
      return false;
  }
  return node->region_count == 0 ||
         set_attribute(
             node, "onnx.regions",
             mlirArrayAttrGet(reader->context, (intptr_t)node->region_count, node->region_names));
}

// A node must not pass for one of the ops that the reader itself makes.
static bool has_own_op_name(const Onnx__NodeProto *node) {
  const char *type = node->op_type;
  return is_empty(canonical_domain(node->domain)) && is_plain_word(type) &&
         strcmp(type, "Custom") != 0 && strcmp(type, "NoValue") != 0 && strcmp(type, "Yield") != 0;
}

static bool read_op_name(MlirContext context, PendingOp *node, Text *name) {
  const Onnx__NodeProto *proto = node->proto;
  if (is_empty(proto->op_type))
    return error_at(node->location, "the node has no op type");
  bool is_custom = !has_own_op_name(proto);
  text_printf(name, "onnx.%s", is_custom ? "Custom" : proto->op_type);
  if (name->failed)
    return error_out_of_memory(node->location);
  MlirStringRef domain = string_ref(canonical_domain(proto->domain));
  return !is_custom || (set_attribute(node, "function_name",
                                      mlirStringAttrGet(context, string_ref(proto->op_type))) &&
                        set_attribute(node, "domain_name", mlirStringAttrGet(context, domain)));
}

static bool append_node(GraphScope *scope, PendingOp *node, const char *name) {
  const Onnx__NodeProto *proto = node->proto;
  // Unnamed outputs at the end are absent, which matters where their number sets a mode.
  size_t result_count = proto->n_output;
  while (result_count > 1 && is_empty(proto->output[result_count - 1]))
    result_count--;
  Builder b = builder_in(scope, node->location);
  MlirOperation op = ir_op(
      &b, name, .operands = node->operands, .operand_count = (int)proto->n_input,
      .results = node->results, .result_count = (int)result_count, .attributes = node->attributes,
      .attribute_count = (int)node->attribute_count, .region_count = (int)node->region_count);
  for (size_t i = 0; i < node->region_count; i++)
    mlirRegionTakeBody(mlirOperationGetRegion(op, (intptr_t)i), node->regions[i]);
  for (size_t i = 0; i < proto->n_output; i++)
    if (!is_empty(proto->output[i]) &&
        !define(scope, proto->output[i], mlirOperationGetResult(op, (intptr_t)i), node->location))
      return false;
  return true;
}

// A node without a name goes by its type and its position in the graph.
static MlirLocation node_location(MlirContext context, const Onnx__NodeProto *node,
                                  size_t position) {
  if (!is_empty(node->name))
    return name_location(context, node->name);
  char name[128];
  snprintf(name, sizeof name, "%.100s_%zu", is_empty(node->op_type) ? "node" : node->op_type,
           position);
  return name_location(context, name);
}

static bool read_node(GraphScope *scope, Onnx__NodeProto *proto, size_t position) {
  MlirContext context = scope->reader->context;
  PendingOp node;
  Text name = {0};
  bool ok = node_init(&node, proto, node_location(context, proto, position)) &&
            read_op_name(context, &node, &name) && read_opset(scope->reader, &node) &&
            read_operands(scope, &node) && read_result_types(scope, &node) &&
            read_attributes(scope, &node) && append_node(scope, &node, text_string(&name));
  text_deinit(&name);
  node_deinit(&node);
  return ok;
}

//===--- Graphs ---===//

static MlirLocation location_or(const char *name, MlirLocation fallback) {
  return is_empty(name) ? fallback : name_location(mlirLocationGetContext(fallback), name);
}

static bool define_constant(GraphScope *scope, const char *name, const char *attribute,
                            MlirAttribute elements, MlirLocation location) {
  return elements.ptr && define(scope, name,
                                append_source(scope, "onnx.Constant", attribute, elements,
                                              mlirAttributeGetType(elements), location),
                                location);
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
    if (!type.ptr ||
        !define(scope, input->name, mlirBlockAddArgument(scope->block, type, location), location))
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

// Of two records of a value, the first holds unless the second says more.
static bool index_types(GraphScope *scope, Onnx__ValueInfoProto *const *records, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const void *key = name_key(scope->reader->context, records[i]->name);
    if (!is_empty(records[i]->name) &&
        detail_of(records[i]->type) > detail_of(pointer_map_get(&scope->types, key)) &&
        !pointer_map_set(&scope->types, key, records[i]->type))
      return error_out_of_memory(scope->reader->location);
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
    outputs[i] = look_up(scope, name);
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
  GraphScope scope = {.reader = reader, .outer = outer, .block = mlirBlockCreate(0, NULL, NULL)};
  mlirRegionAppendOwnedBlock(region, scope.block);
  bool ok = read_initializers(&scope, graph, location) && read_inputs(&scope, graph, location) &&
            index_types(&scope, graph->output, graph->n_output) &&
            index_types(&scope, graph->value_info, graph->n_value_info);
  for (size_t i = 0; ok && i < graph->n_node; i++)
    ok = read_node(&scope, graph->node[i], i);
  ok = ok && read_outputs(&scope, graph, location);
  pointer_map_deinit(&scope.values);
  pointer_map_deinit(&scope.types);
  return ok;
}
