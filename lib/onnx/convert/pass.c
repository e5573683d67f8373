// --convert-onnx-to-norm: generic "onnx.*" ops to norm ops and upstream ops.
#include "lib/onnx/convert/pass.h"

#include "dialect/dialect.h"
#include "dialect/patterns.h"
#include "lib/onnx/convert/node.h"
#include "lib/onnx/standard.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// A norm that can't be converted is an error, and a neighbour just stays. Both end with null.
static const NodeKind *const NORMS[] = {BATCH_NORM_NODES, GROUP_NORM_NODES, LAYER_NORM_NODES, NULL};
static const NodeKind *const NEIGHBOURS[] = {CONSTANT_NODES, ELEMENTWISE_NODES, REDUCTION_NODES,
                                             NULL};

typedef struct {
  const NodeKind *const *lists;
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

static const NodeKind *find_kind(Node *node, const NodeKind *const *lists) {
  MlirStringRef name = op_name(node->op);
  MlirStringRef domain = string_ref("");
  name = mlirStringRefCreate(name.data + strlen("onnx."), name.length - strlen("onnx."));
  if (string_is(name, "Custom")) {
    name = read_string(node, "function_name");
    domain = read_string(node, "domain_name");
  }
  for (; *lists; lists++)
    for (const NodeKind *kind = *lists; kind->name; kind++)
      if (string_is(name, kind->name) && string_is(domain, domain_of(kind)))
        return kind;
  return NULL;
}

bool onnx_op_has_conversion(MlirOperation op) {
  Node node = {.op = op};
  return find_kind(&node, NORMS) || find_kind(&node, NEIGHBOURS);
}

static bool convert(Builder *b, MlirOperation op, const void *options) {
  const Conversion *conversion = options;
  Node node = {b, op, .reports = conversion->lists == NORMS};
  const NodeKind *kind = find_kind(&node, conversion->lists);
  if (!kind)
    return false;
  node.opset = node_integer(&node, "onnx.opset", 0);
  int newest = onnx_newest_opset(domain_of(kind));
  if (node.opset && (node.opset < kind->since || node.opset > newest))
    node_fail(&node, "is known in opsets %d to %d, not in opset %" PRId64, kind->since, newest,
              node.opset);
  if (mlirOperationGetNumRegions(op) || mlirOperationGetNumSuccessors(op))
    node_fail(&node, "takes no regions or successors");
  bool converted = !node.failed && kind->convert(&node);
  if (!converted && node.reports && conversion->failed)
    *conversion->failed = true;
  return converted;
}

// An op of another domain is an "onnx.Custom", which one pattern serves.
static bool add_list(MlirRewritePatternSet set, MlirContext context, const NodeKind *list,
                     const Conversion *conversion) {
  bool added = true;
  for (const NodeKind *kind = list; added && kind->name; kind++) {
    char root[64];
    snprintf(root, sizeof root, "onnx.%s", kind->name);
    added = kind->domain || patterns_add(set, context, &(Pattern){root, convert}, 1, conversion,
                                         sizeof *conversion);
  }
  return added;
}

static bool add_patterns(MlirRewritePatternSet set, MlirContext context, bool *failed) {
  Conversion conversions[] = {{NORMS, failed}, {NEIGHBOURS, failed}};
  bool added = patterns_add(set, context, &(Pattern){"onnx.Custom", convert}, 1, conversions,
                            sizeof(Conversion));
  for (int i = 0; i < COUNT_OF(conversions); i++)
    for (const NodeKind *const *list = conversions[i].lists; added && *list; list++)
      added = add_list(set, context, *list, &conversions[i]);
  return added;
}

bool add_from_onnx_patterns(MlirRewritePatternSet set, MlirContext context) {
  return add_patterns(set, context, NULL);
}

static MlirWalkResult erase_if_unused(MlirOperation op, void *name) {
  if (op_is(op, *(const char **)name) && mlirOperationGetNumResults(op) == 1 &&
      !is_used(mlirOperationGetResult(op, 0)))
    mlirOperationDestroy(op);
  return MlirWalkResultAdvance;
}

void erase_unused_onnx_ops(MlirOperation root, const char *name) {
  mlirOperationWalk(root, erase_if_unused, (void *)&name, MlirWalkPostOrder);
}

bool onnx_convert(MlirOperation root) {
  MlirContext context = mlirOperationGetContext(root);
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(context);
  bool failed = false;
  bool added = add_patterns(set, context, &failed);
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  mlirWalkAndApplyPatterns(root, frozen);
  mlirFrozenRewritePatternSetDestroy(frozen);
  mlirRewritePatternSetDestroy(set);
  erase_unused_onnx_ops(root, "onnx.NoValue");
  return added && !failed;
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return onnx_convert(root);
}

const BridgePass FROM_ONNX_PASS = {
    .name = "convert-onnx-to-norm",
    .description =
        "Rewrite generic onnx.* normalization ops as norm ops, and their neighbours as linalg",
    .insert_dependent_dialects = insert_norm_and_tensor_dialects,
    .run = run,
};
