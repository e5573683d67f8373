#include "lib/onnx/convert/node.h"

#include "dialect/op.h"
#include "lib/bridge/bridge.h"
#include "lib/support/constants.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/BuiltinTypes.h>

bool node_fail(Node *node, const char *format, ...) {
  if (node->reports && !node->failed) {
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    op_error(node->op, "%s", text_string(&message));
    text_deinit(&message);
  }
  node->failed = true;
  return false;
}

// What stands in <{...}>.
static MlirAttribute properties_of(MlirOperation op) {
  MlirAttribute properties = bridge_properties(op);
  return properties.ptr && mlirAttributeIsADictionary(properties) ? properties : (MlirAttribute){0};
}

MlirAttribute node_attribute(Node *node, const char *name) {
  if (node->read_count < MAX_READ_ATTRIBUTES)
    node->read[node->read_count++] = name;
  MlirAttribute attribute = op_attribute(node->op, name);
  MlirAttribute properties = properties_of(node->op);
  return attribute.ptr || !properties.ptr
             ? attribute
             : mlirDictionaryAttrGetElementByName(properties, string_ref(name));
}

static bool read_integer(MlirAttribute attribute, int64_t *value) {
  MlirType type =
      mlirAttributeIsAInteger(attribute) ? mlirAttributeGetType(attribute) : (MlirType){0};
  if (!type.ptr || !mlirTypeIsAInteger(type) || mlirIntegerTypeGetWidth(type) > 64 ||
      mlirIntegerTypeIsUnsigned(type))
    return false;
  *value = mlirIntegerTypeIsSigned(type) ? mlirIntegerAttrGetValueSInt(attribute)
                                         : mlirIntegerAttrGetValueInt(attribute);
  return true;
}

static void fail_attribute(Node *node, const char *name, const char *what,
                           MlirAttribute attribute) {
  node_fail(node, "attribute '%s' must be %s, but is %s", name, what,
            describe_attribute(attribute).text);
}

int64_t node_integer(Node *node, const char *name, int64_t otherwise) {
  MlirAttribute attribute = node_attribute(node, name);
  if (attribute.ptr && !read_integer(attribute, &otherwise))
    fail_attribute(node, name, "an integer", attribute);
  return otherwise;
}

bool node_flag(Node *node, const char *name, bool otherwise) {
  int64_t value = node_integer(node, name, otherwise);
  if (value != 0 && value != 1)
    node_fail(node, "attribute '%s' must be 0 or 1, but is %" PRId64, name, value);
  return value == 1;
}

double node_real(Node *node, const char *name, double otherwise) {
  MlirAttribute attribute = node_attribute(node, name);
  if (attribute.ptr && !mlirAttributeIsAFloat(attribute))
    fail_attribute(node, name, "a float", attribute);
  // ONNX's attributes are f32, their defaults too.
  return attribute.ptr && mlirAttributeIsAFloat(attribute) ? mlirFloatAttrGetValueDouble(attribute)
                                                           : (double)(float)otherwise;
}

int node_integers(Node *node, const char *name, int64_t values[MAX_RANK]) {
  MlirAttribute attribute = node_attribute(node, name);
  if (!attribute.ptr)
    return -1;
  bool is_list =
      mlirAttributeIsAArray(attribute) && mlirArrayAttrGetNumElements(attribute) <= MAX_RANK;
  int count = is_list ? (int)mlirArrayAttrGetNumElements(attribute) : 0;
  for (int i = 0; is_list && i < count; i++)
    is_list = read_integer(mlirArrayAttrGetElement(attribute, i), &values[i]);
  if (!is_list)
    fail_attribute(node, name, "a list of 32 integers at most", attribute);
  return is_list ? count : 0;
}

int node_axis(Node *node, const char *what, int64_t axis, int rank) {
  if (axis >= -rank && axis < rank)
    return (int)(axis < 0 ? axis + rank : axis);
  node_fail(node, "%s %" PRId64 " is out of range for an input of rank %d", what, axis, rank);
  return 0;
}

AxisSet node_axes(Node *node, const int64_t *axes, int count, int rank) {
  AxisSet set = 0;
  for (int i = 0; i < count; i++) {
    int axis = node_axis(node, "axis", axes[i], rank);
    if (HAS_BIT(set, axis))
      node_fail(node, "repeats axis %d", axis);
    set |= BIT(axis);
  }
  return set;
}

Value node_operand(const Node *node, int index) {
  if (index >= mlirOperationGetNumOperands(node->op))
    return NO_VALUE;
  Value value = op_operand(node->op, index);
  if (op_is(defining_op(value), "tensor.cast") && !has_shape(type_of(value)))
    value = op_operand(defining_op(value), 0);
  return op_is(defining_op(value), "onnx.NoValue") ? NO_VALUE : value;
}

bool node_knows_shape(Node *node, Value operand, const char *name) {
  if (!mlirTypeIsANone(type_of(operand)) && !mlirTypeIsAUnrankedTensor(type_of(operand)))
    return true;
  // The extraction goes on without this norm, and says so.
  node->reports &= node->failed || !node->options->is_for_extraction;
  return node_fail(node, "needs the shape of its input %s, which is not recorded. " SHAPE_ADVICE,
                   name);
}

bool has_signless_integers(Value value) {
  MlirType type = value.ptr ? type_of(value) : (MlirType){0};
  return type.ptr && mlirTypeIsARankedTensor(type) && has_shape(type) &&
         mlirTypeIsAInteger(scalar_of(type)) && mlirIntegerTypeIsSignless(scalar_of(type));
}

Value node_floats(Node *node, int index, const char *name, bool is_optional) {
  Value value = node_operand(node, index);
  MlirType type = value.ptr ? type_of(value) : (MlirType){0};
  // In onnx-mlir's output, any operand of type none is absent.
  if (!value.ptr || (mlirTypeIsANone(type) && !node->opset && is_optional)) {
    if (!is_optional)
      node_fail(node, "needs its input %s", name);
    return NO_VALUE;
  }
  if (!node_knows_shape(node, value, name))
    return NO_VALUE;
  if (!mlirTypeIsARankedTensor(type) || !float_of(type) ||
      mlirRankedTensorTypeGetEncoding(type).ptr)
    node_fail(node, "input %s must be a tensor of f16, bf16, f32 or f64, but is %s", name,
              describe_type(type).text);
  else if (!has_shape(type) || !shape_is_within_limit((Shape[]){shape_of(type)}))
    node_fail(node, "input %s must have rank 32 and 2^48 elements at most, but is %s", name,
              describe_type(type).text);
  else
    return value;
  return NO_VALUE;
}

int node_constant_integers(Node *node, int index, int64_t values[MAX_RANK]) {
  Value list = node_operand(node, index);
  if (!list.ptr)
    return -1;
  MlirOperation op = defining_op(list);
  Shape shape = op_is(op, "arith.constant") && has_shape(type_of(list)) ? shape_of_value(list)
                                                                        : (Shape){.rank = 2};
  int64_t count = shape.rank <= 1 ? shape_count(&shape, ALL_AXES(shape.rank)) : -1;
  bool is_read = count >= 0 && count <= MAX_RANK;
  for (int i = 0; is_read && i < count; i++)
    is_read = constant_integer_at(op_attribute(op, "value"), i, &values[i]);
  if (!is_read)
    node_fail(node, "input %d must be a constant list of integers", index);
  return is_read ? (int)count : 0;
}

int node_integer_list(Node *node, const char *name, int index, int64_t values[MAX_RANK]) {
  int count = node_integers(node, name, values);
  return count < 0 ? node_constant_integers(node, index, values) : count;
}

bool node_wants(const Node *node, int result) {
  if (result >= mlirOperationGetNumResults(node->op))
    return false;
  Value value = op_result(node->op, result);
  return is_used(value) || !mlirTypeIsANone(type_of(value));
}

static void check_is_read(Node *node, MlirIdentifier identifier) {
  MlirStringRef name = mlirIdentifierStr(identifier);
  // consumed_inputs was a hint for memory in opset 1.
  bool is_read = has_dialect_prefix(name) || string_is(name, "onnx_node_name") ||
                 string_is(name, "consumed_inputs");
  for (int i = 0; i < node->read_count; i++)
    is_read = is_read || string_is(name, node->read[i]);
  if (!is_read)
    node_fail(node, "has unknown attribute %s",
              describe_attribute(mlirStringAttrGet(node->b->context, name)).text);
}

bool node_finish(Node *node, int operands, int results) {
  for (int i = operands; i < mlirOperationGetNumOperands(node->op); i++)
    if (node_operand(node, i).ptr)
      node_fail(node, "takes %d inputs at most, but has %d", operands, i + 1);
  for (int i = results; i < mlirOperationGetNumResults(node->op); i++)
    if (node_wants(node, i) || i >= MAX_NODE_RESULTS)
      node_fail(node, "has %d output%s at most here, but %d are asked for", results,
                results == 1 ? "" : "s", i + 1);
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(node->op); i++)
    check_is_read(node, mlirOperationGetAttribute(node->op, i).name);
  MlirAttribute properties = properties_of(node->op);
  for (intptr_t i = 0; properties.ptr && i < mlirDictionaryAttrGetNumElements(properties); i++)
    check_is_read(node, mlirDictionaryAttrGetElement(properties, i).name);
  return !node->failed;
}

static bool is_compatible(MlirType declared, MlirType computed) {
  if (mlirTypeIsANone(declared) || mlirTypeEqual(declared, computed))
    return true;
  if (!mlirTypeIsATensor(declared) || !mlirTypeIsATensor(computed) ||
      !mlirTypeEqual(scalar_of(declared), scalar_of(computed)))
    return false;
  if (!mlirShapedTypeHasRank(declared) || !mlirShapedTypeHasRank(computed))
    return true;
  bool agrees = mlirShapedTypeGetRank(declared) == mlirShapedTypeGetRank(computed);
  for (intptr_t axis = 0; agrees && axis < mlirShapedTypeGetRank(declared); axis++) {
    int64_t a = mlirShapedTypeGetDimSize(declared, axis);
    int64_t b = mlirShapedTypeGetDimSize(computed, axis);
    agrees = a == b || a == DYNAMIC_SIZE || b == DYNAMIC_SIZE;
  }
  return agrees;
}

void node_expect(Node *node, int result, MlirType type) {
  MlirType declared = node_wants(node, result) ? type_of(op_result(node->op, result)) : type;
  if (!is_compatible(declared, type))
    node_fail(node, "output %d is %s, but is declared as %s", result, describe_type(type).text,
              describe_type(declared).text);
}

bool node_finish_with(Node *node, int operands, MlirType type) {
  node_expect(node, 0, type);
  return node_finish(node, operands, 1);
}

// Other onnx.* ops take any type, and are better off with the one that is known.
static bool needs_declared_type(Value result, Value replacement) {
  MlirType declared = type_of(result);
  bool tells_more = has_shape(declared) && !has_shape(type_of(replacement));
  for (int axis = 0; has_shape(declared) && !tells_more && axis < shape_of(declared).rank; axis++)
    tells_more = shape_of(declared).sizes[axis] != DYNAMIC_SIZE &&
                 shape_of_value(replacement).sizes[axis] == DYNAMIC_SIZE;
  FOR_EACH_USE(use, result)
    if (!mlirTypeIsANone(declared) && (tells_more || !op_is_of(mlirOpOperandGetOwner(use), "onnx")))
      return true;
  return false;
}

void node_replace(Node *node, const Value *values) {
  Builder *b = node->b;
  for (int i = 0; i < MAX_NODE_RESULTS && i < mlirOperationGetNumResults(node->op); i++) {
    Value result = op_result(node->op, i);
    if (!is_used(result))
      continue;
    Value value = needs_declared_type(result, values[i])
                      ? ir_cast_tensor(b, values[i], type_of(result))
                      : values[i];
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, result, value);
  }
  mlirRewriterBaseEraseOp(b->rewriter, node->op);
}

bool node_replace_with(Node *node, Value value) {
  node_replace(node, (Value[MAX_NODE_RESULTS]){value});
  return true;
}

bool node_record_type(Node *node, MlirType type) {
  if (!node_wants(node, 0))
    return false;
  Value result = op_result(node->op, 0);
  MlirType declared = type_of(result);
  if (!mlirTypeIsANone(declared) && !(mlirTypeIsAUnrankedTensor(declared) && has_shape(type) &&
                                      mlirTypeEqual(scalar_of(declared), scalar_of(type))))
    return false;
  FOR_EACH_USE(use, result)
    if (!op_is_of(mlirOpOperandGetOwner(use), "onnx"))
      return false;
  mlirRewriterBaseStartOpModification(node->b->rewriter, node->op);
  mlirValueSetType(result, type);
  mlirRewriterBaseFinalizeOpModification(node->b->rewriter, node->op);
  return true;
}
