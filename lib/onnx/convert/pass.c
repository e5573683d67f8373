// --convert-onnx-to-norm: generic "onnx.*" ops to norm ops and upstream ops.
#include "lib/onnx/convert/pass.h"

#include "dialect/dialect.h"
#include "dialect/patterns.h"
#include "lib/match/reshape.h"
#include "lib/onnx/convert/assumed_shapes.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/regroup.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/Dialect/SCF.h>
#include <stdio.h>
#include <string.h>

// A node goes to each list in turn, until one converts it. A norm that can't be converted is an
// error, and any other node just stays.
static const NodeKind *const LISTS[] = {
    BATCH_NORM_NODES, GROUP_NORM_NODES,   LAYER_NORM_NODES, EMBEDDING_NORM_NODES, CONSTANT_NODES,
    CAST_NODES,       UNARY_NODES,        SIZE_LIST_NODES,  BINARY_NODES,         REDUCTION_NODES,
    RESHAPE_NODES,    QUANTIZATION_NODES, INFERRED_NODES};
enum { NORM_LIST_COUNT = 4 };

typedef struct {
  ConversionOptions options;
  // Set where a norm op is in error. May be null.
  bool *failed;
} Conversion;

static const char *domain_of(const NodeKind *kind) {
  return kind->domain ? kind->domain : "";
}

static MlirStringRef read_string(Node *node, const char *name) {
  MlirAttribute attribute = node_attribute(node, name);
  return attribute.ptr && mlirAttributeIsAString(attribute) ? mlirStringAttrGetValue(attribute)
                                                            : string_ref("");
}

static MlirStringRef read_op_type(Node *node, MlirStringRef *domain) {
  MlirStringRef name = op_name(node->op);
  bool is_custom = string_is(name, "onnx.Custom");
  *domain = is_custom ? read_string(node, "domain_name") : string_ref("");
  return is_custom
             ? read_string(node, "function_name")
             : mlirStringRefCreate(name.data + strlen("onnx."), name.length - strlen("onnx."));
}

MlirStringRef onnx_op_type(MlirOperation op) {
  return read_op_type(&(Node){.op = op}, &(MlirStringRef){0});
}

static const NodeKind *find_kind(Node *node, const NodeKind *list) {
  MlirStringRef domain;
  MlirStringRef name = read_op_type(node, &domain);
  for (const NodeKind *kind = list; kind->name; kind++)
    if (string_is(name, kind->name) && string_is(domain, domain_of(kind)))
      return kind;
  return NULL;
}

bool onnx_op_has_conversion(MlirOperation op) {
  for (int i = 0; LISTS[i] != INFERRED_NODES; i++)
    if (find_kind(&(Node){.op = op}, LISTS[i]))
      return true;
  return false;
}

static bool convert_as(Node *node) {
  node->opset = node_integer(node, "onnx.opset", 0);
  if (node->opset && node->opset < node->kind->since)
    node_fail(node, "is known from opset %d, not in opset %" PRId64, node->kind->since,
              node->opset);
  if (mlirOperationGetNumRegions(node->op) || mlirOperationGetNumSuccessors(node->op))
    node_fail(node, "takes no regions or successors");
  if (!node->failed && node->reports && node->options->is_for_extraction)
    node_assume_shapes(node);
  return !node->failed && node->kind->convert(node);
}

static bool convert(Builder *b, MlirOperation op, const void *data) {
  const Conversion *conversion = data;
  for (int i = 0; i < COUNT_OF(LISTS); i++) {
    Node node = {b, op, .options = &conversion->options, .reports = i < NORM_LIST_COUNT};
    node.kind = find_kind(&node, LISTS[i]);
    if (node.kind && convert_as(&node))
      return true;
    if (node.kind && node.reports && conversion->failed)
      *conversion->failed = true;
  }
  return false;
}

// Whether a list before this one has an op of the default domain by that name.
static bool is_listed_before(int list, const char *name) {
  for (int i = 0; i < list; i++)
    for (const NodeKind *kind = LISTS[i]; kind->name; kind++)
      if (!kind->domain && strcmp(kind->name, name) == 0)
        return true;
  return false;
}

// An op of another domain is an "onnx.Custom", which one pattern serves.
static bool add_patterns(MlirRewritePatternSet set, MlirContext context, Conversion conversion) {
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__scf__(), context);
  bool added = patterns_add(set, context, &(Pattern){"onnx.Custom", convert}, 1, &conversion,
                            sizeof conversion);
  for (int i = 0; i < COUNT_OF(LISTS); i++) {
    for (const NodeKind *kind = LISTS[i]; added && kind->name; kind++) {
      char root[64];
      snprintf(root, sizeof root, "onnx.%s", kind->name);
      added =
          kind->domain || is_listed_before(i, kind->name) ||
          patterns_add(set, context, &(Pattern){root, convert}, 1, &conversion, sizeof conversion);
    }
  }
  return added;
}

bool add_from_onnx_patterns(MlirRewritePatternSet set, MlirContext context) {
  return add_patterns(set, context, (Conversion){0});
}

// A node looks through the reshapes and the lists of sizes that the nodes before it became.
static bool may_be_bypassed(MlirOperation op) {
  return reshape_kind(op) || is_superseded(op) ||
         op_is_any(op, "onnx.NoValue", "tensor.from_elements", "tensor.bitcast", "arith.index_cast",
                   "tensor.dim");
}

bool onnx_convert(MlirOperation root, ConversionOptions options) {
  MlirContext context = mlirOperationGetContext(root);
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(context);
  bool failed = false;
  bool added = add_patterns(set, context, (Conversion){options, &failed});
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  mlirWalkAndApplyPatterns(root, frozen);
  mlirFrozenRewritePatternSetDestroy(frozen);
  mlirRewritePatternSetDestroy(set);
  return added && !failed && erase_unused_ops(root, may_be_bypassed);
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return onnx_convert(root, (ConversionOptions){0});
}

static void insert_dialects(MlirDialectRegistry registry) {
  insert_norm_and_tensor_dialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__scf__(), registry);
}

const BridgePass FROM_ONNX_PASS = {
    .name = "convert-onnx-to-norm",
    .description =
        "Rewrite generic onnx.* normalization ops as norm ops, and their neighbours as linalg",
    .insert_dependent_dialects = insert_dialects,
    .run = run,
};
