// --convert-onnx-to-norm: generic "onnx.*" ops to norm ops and upstream ops. onnx/ has their
// meanings.
#include "lib/onnx/convert/pass.h"

#include "dialect/patterns.h"
#include "lib/onnx/convert/kinds.h"
#include "lib/onnx/convert/node.h"
#include "lib/support/inspect.h"
#include "lib/transforms/transforms.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// A later one may have changed an op's meaning.
enum { NEWEST_OPSET = 26 };

typedef struct {
  const NodeKind *kinds;
  // Set where a norm op is in error. May be null.
  bool *failed;
} Conversion;

static MlirStringRef read_string(Node *node, const char *name) {
  MlirAttribute attribute = node_attribute(node, name);
  return attribute.ptr && mlirAttributeIsAString(attribute) ? mlirStringAttrGetValue(attribute)
                                                            : string_ref("");
}

static const NodeKind *find_kind(Node *node, const NodeKind *kinds) {
  MlirStringRef name = op_name(node->op);
  MlirStringRef domain = string_ref("");
  name = mlirStringRefCreate(name.data + strlen("onnx."), name.length - strlen("onnx."));
  if (string_is(name, "Custom")) {
    name = read_string(node, "function_name");
    domain = read_string(node, "domain_name");
  }
  while (kinds->name &&
         !(string_is(name, kinds->name) && string_is(domain, kinds->domain ? kinds->domain : "")))
    kinds++;
  return kinds->name ? kinds : NULL;
}

bool onnx_op_has_conversion(MlirOperation op) {
  Node node = {.op = op};
  return find_kind(&node, NORM_NODES) || find_kind(&node, NEIGHBOUR_NODES);
}

static bool convert(Builder *b, MlirOperation op, const void *options) {
  const Conversion *conversion = options;
  Node node = {b, op, .reports = conversion->kinds == NORM_NODES};
  const NodeKind *kind = find_kind(&node, conversion->kinds);
  if (!kind)
    return false;
  node.opset = node_integer(&node, "onnx.opset", 0);
  int newest = kind->domain ? 1 : NEWEST_OPSET;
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

static bool add_patterns(MlirRewritePatternSet set, MlirContext context, bool *failed) {
  Conversion conversions[] = {{NORM_NODES, failed}, {NEIGHBOUR_NODES, failed}};
  bool added = patterns_add(set, context, &(Pattern){"onnx.Custom", convert}, 1, conversions,
                            sizeof(Conversion));
  for (int i = 0; i < COUNT_OF(conversions); i++) {
    for (const NodeKind *kind = conversions[i].kinds; added && kind->name; kind++) {
      char root[64];
      snprintf(root, sizeof root, "onnx.%s", kind->name);
      added = kind->domain || patterns_add(set, context, &(Pattern){root, convert}, 1,
                                           &conversions[i], sizeof(Conversion));
    }
  }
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
