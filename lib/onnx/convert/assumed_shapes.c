#include "lib/onnx/convert/assumed_shapes.h"

#include "lib/onnx/convert/norm_node.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <string.h>

typedef enum { BY_LAST_AXES, BY_CHANNELS, BY_CHANNELS_OF_LAYOUT } Layout;

typedef struct {
  const char *name;
  Layout layout;
  // The positions of these inputs. 0 marks one that it lacks.
  int scale, skip;
} Signature;

static const Signature SIGNATURES[] = {
    {"LayerNormalization", BY_LAST_AXES, 1},
    {"RMSNormalization", BY_LAST_AXES, 1},
    {"SimplifiedLayerNormalization", BY_LAST_AXES, 1},
    {"SkipLayerNormalization", BY_LAST_AXES, 2, 1},
    {"SkipSimplifiedLayerNormalization", BY_LAST_AXES, 2, 1},
    {"BatchNormalization", BY_CHANNELS, 1},
    {"InstanceNormalization", BY_CHANNELS, 1},
    {"GroupNormalization", BY_CHANNELS, 1},
    {"GroupNorm", BY_CHANNELS_OF_LAYOUT, 1},
    {"SkipGroupNorm", BY_CHANNELS_OF_LAYOUT, 1, 3},
};

static bool is_ranked(Value value) {
  return value.ptr && has_shape(type_of(value));
}

static bool lacks_shape(Value value) {
  return value.ptr &&
         (mlirTypeIsANone(type_of(value)) || mlirTypeIsAUnrankedTensor(type_of(value)));
}

// Batch x sequence x the normalized axes, or an image. Its rank is 0 if there is none.
static Shape usual_shape(Node *node, Layout layout, const Shape *scale) {
  int64_t axis = layout == BY_LAST_AXES ? node_integer(node, "axis", -1) : 0;
  if (axis < -MAX_RANK || axis > MAX_RANK || (layout != BY_LAST_AXES && scale->rank != 1))
    return (Shape){0};
  int64_t rank = layout != BY_LAST_AXES ? 4 : axis < 0 ? 2 - axis : axis + scale->rank;
  Shape shape = {rank >= scale->rank && rank < MAX_RANK ? (int)rank : 0};
  bool is_last = layout == BY_LAST_AXES ||
                 (layout == BY_CHANNELS_OF_LAYOUT && node_flag(node, "channels_last", true));
  int first = is_last ? shape.rank - scale->rank : 1;
  bool is_per_group = op_is(node->op, "onnx.GroupNormalization") && node->opset < 21;
  for (int i = 0; i < shape.rank; i++) {
    int64_t size = i >= first && i < first + scale->rank ? scale->sizes[i - first] : 1;
    shape.sizes[i] = size == 1 || is_per_group ? DYNAMIC_SIZE : size;
  }
  return shape;
}

static Value cast(Builder *b, Value value, MlirType type) {
  return ir_value(b, "builtin.unrealized_conversion_cast", OPERANDS(value), RESULTS(type));
}

static void assume(Node *node, int index, MlirType type) {
  if (lacks_shape(node_operand(node, index)))
    mlirOperationSetOperand(node->op, index, cast(node->b, node_operand(node, index), type));
}

static void hide_results(Node *node) {
  mlirRewriterBaseSetInsertionPointAfter(node->b->rewriter, node->op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(node->op); i++) {
    Value result = op_result(node->op, i);
    if (!is_used(result))
      continue;
    Value hidden = cast(node->b, result, type_of(result));
    mlirRewriterBaseReplaceAllUsesExcept(node->b->rewriter, result, hidden, defining_op(hidden));
  }
  mlirRewriterBaseSetInsertionPointBefore(node->b->rewriter, node->op);
}

static void assume_for(Node *node, const Signature *signature) {
  Value x = node_operand(node, 0);
  Value scale = node_operand(node, signature->scale);
  Value skip = signature->skip ? node_operand(node, signature->skip) : NO_VALUE;
  if (!x.ptr || !is_ranked(scale) || mlirOperationGetNumResults(node->op) == 0 ||
      !(lacks_shape(x) || lacks_shape(skip)))
    return;
  Value y = op_result(node->op, 0);
  Value model = is_ranked(x) ? x : is_ranked(y) ? y : NO_VALUE;
  Shape shape = model.ptr ? shape_of_value(model)
                          : usual_shape(node, signature->layout, (Shape[]){shape_of_value(scale)});
  Value typed = float_in(x) ? x : skip.ptr && float_in(skip) ? skip : float_in(y) ? y : scale;
  if (shape.rank == 0 || !float_in(typed))
    return;
  MlirType type = float_tensor_type(node, shape, float_in(typed));
  if (!model.ptr) {
    remark_at(node->b->location, "no shape is recorded for this norm's input, so it takes a %s",
              describe_type(type).text);
    hide_results(node);
  }
  assume(node, 0, type);
  if (signature->skip)
    assume(node, signature->skip, type);
}

void node_assume_shapes(Node *node) {
  for (int i = 0; i < COUNT_OF(SIGNATURES); i++)
    if (strcmp(node->kind->name, SIGNATURES[i].name) == 0)
      assume_for(node, &SIGNATURES[i]);
}
