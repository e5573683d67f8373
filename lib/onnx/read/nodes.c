#include "lib/onnx/read/nodes.h"

#include "lib/onnx/read/attributes.h"
#include "lib/onnx/read/functions.h"
#include "lib/onnx/read/types.h"

#include <inttypes.h>
#include <stdlib.h>

// The parts of a node's op, gathered before it is created.
typedef struct {
  Onnx__NodeProto *proto;
  MlirLocation location;
  GraphReader *read_graph;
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

static bool node_init(PendingOp *node, const GraphScope *scope, Onnx__NodeProto *proto,
                      MlirLocation location, GraphReader *read_graph) {
  size_t graphs = 0;
  for (size_t i = 0; i < proto->n_attribute; i++) {
    const Onnx__AttributeProto *attribute = resolve_attribute(scope, proto->attribute[i]).proto;
    graphs += attribute ? attribute->n_graphs + (attribute->g != NULL) : 0;
  }
  *node = (PendingOp){
      .proto = proto,
      .location = location,
      .read_graph = read_graph,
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

// A function imports its own.
static const Onnx__OperatorSetIdProto *find_opset(const GraphScope *scope, const char *domain) {
  const Onnx__FunctionProto *function = scope->call ? scope->call->function : NULL;
  for (size_t i = 0; function && i < function->n_opset_import; i++)
    if (strcmp(canonical_domain(function->opset_import[i]->domain), domain) == 0)
      return function->opset_import[i];
  const Onnx__OperatorSetIdProto *opset =
      pointer_map_get(&scope->reader->opsets, name_key(scope->reader->context, domain));
  // ONNX Runtime takes its own domain for granted, and its optimizer may leave the import out.
  static const Onnx__OperatorSetIdProto IMPLIED = {.version = 1};
  return !opset && strcmp(domain, RUNTIME_DOMAIN) == 0 ? &IMPLIED : opset;
}

static bool warn_once(ModelReader *reader, const char *domain, int64_t version, int newest) {
  const void *key = name_key(reader->context, domain);
  if (!pointer_map_get(&reader->warned_domains, key))
    warning_at(reader->location,
               "opset %" PRId64
               " of %s is newer than the newest known, so its ops are read as those of opset %d",
               version, domain, newest);
  return pointer_map_set(&reader->warned_domains, key, key) ||
         error_out_of_memory(reader->location);
}

static bool read_opset(const GraphScope *scope, PendingOp *node) {
  ModelReader *reader = scope->reader;
  const char *domain = canonical_domain(node->proto->domain);
  const char *shown = is_empty(domain) ? "ai.onnx" : domain;
  const Onnx__OperatorSetIdProto *opset = find_opset(scope, domain);
  if (!opset)
    return error_at(node->location, "the model imports no opset of the domain %s",
                    quote(reader->context, shown).text);
  int newest = onnx_newest_opset(domain);
  if (newest && opset->version < 1)
    return error_at(node->location, "unknown opset %" PRId64 " of %s", opset->version, shown);
  if (newest && opset->version > newest && !warn_once(reader, shown, opset->version, newest))
    return false;
  return set_attribute(node, "onnx.opset", si64_attribute(reader->context, opset->version));
}

static bool read_operands(GraphScope *scope, PendingOp *node) {
  for (size_t i = 0; i < node->proto->n_input; i++) {
    node->operands[i] = scope_input(scope, node->proto->input[i], node->location);
    if (!node->operands[i].ptr)
      return false;
  }
  return true;
}

static bool read_result_types(const GraphScope *scope, PendingOp *node) {
  for (size_t i = 0; i < node->proto->n_output; i++) {
    node->results[i] =
        read_type(scope_recorded_type(scope, node->proto->output[i]), node->location);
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
  return node->read_graph(scope->reader, graph, scope, region, node->location);
}

static bool read_attributes(const GraphScope *scope, PendingOp *node) {
  ModelReader *reader = scope->reader;
  for (size_t i = 0; i < node->proto->n_attribute; i++) {
    const char *name = node->proto->attribute[i]->name;
    if (is_empty(name))
      return error_at(node->location, "an attribute has no name");
    ScopedAttribute resolved = resolve_attribute(scope, node->proto->attribute[i]);
    Onnx__AttributeProto *attribute = resolved.proto;
    if (!attribute)
      continue;
    bool ok = check_attribute(attribute, node->location);
    if (attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH)
      ok = ok && read_subgraph(resolved.scope, node, name, attribute->g);
    else if (attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPHS)
      for (size_t k = 0; ok && k < attribute->n_graphs; k++)
        ok = read_subgraph(resolved.scope, node, name, attribute->graphs[k]);
    else
      ok = ok && set_attribute(node, name, read_attribute(reader, attribute, node->location));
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
  Builder b = scope_builder(scope, node->location);
  MlirOperation op = ir_op(
      &b, name, .operands = node->operands, .operand_count = (int)proto->n_input,
      .results = node->results, .result_count = (int)result_count, .attributes = node->attributes,
      .attribute_count = (int)node->attribute_count, .region_count = (int)node->region_count);
  for (size_t i = 0; i < node->region_count; i++)
    mlirRegionTakeBody(mlirOperationGetRegion(op, (intptr_t)i), node->regions[i]);
  for (size_t i = 0; i < proto->n_output; i++)
    if (!is_empty(proto->output[i]) &&
        !scope_define(scope, proto->output[i], op_result(op, (intptr_t)i), node->location))
      return false;
  return true;
}

bool read_node(GraphScope *scope, Onnx__NodeProto *proto, MlirLocation location,
               GraphReader *read_graph) {
  PendingOp node;
  Text name = {0};
  bool ok = node_init(&node, scope, proto, location, read_graph) &&
            read_op_name(scope->reader->context, &node, &name) && read_opset(scope, &node) &&
            read_operands(scope, &node) && read_result_types(scope, &node) &&
            read_attributes(scope, &node) && append_node(scope, &node, text_string(&name));
  text_deinit(&name);
  node_deinit(&node);
  return ok;
}
