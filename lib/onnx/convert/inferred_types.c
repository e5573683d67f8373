// The types of the ops that stay, where the file records none. ONNX's shape inference leaves such
// gaps after ONNX Runtime's ops and after a computed shape, and many files never had it run. A norm
// needs only its input's element type and rank, so the rules leave most sizes dynamic.
#include "lib/onnx/convert/broadcast.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/sizes.h"

#include <mlir-c/BuiltinTypes.h>

// What is known of a tensor. The element is null, and the rank -1, where it is not.
typedef struct {
  MlirType element;
  Shape shape;
} PartialType;

static PartialType operand_type(const Node *node, int operand) {
  Value value = node_operand(node, operand);
  if (!value.ptr || !mlirTypeIsATensor(type_of(value)))
    return (PartialType){.shape.rank = -1};
  return (PartialType){scalar_of(type_of(value)),
                       has_shape(type_of(value)) ? shape_of_value(value) : (Shape){-1}};
}

static Shape of_rank(int64_t rank) {
  Shape shape = {rank >= 0 && rank <= MAX_RANK ? (int)rank : -1};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = DYNAMIC_SIZE;
  return shape;
}

static bool record(Node *node, MlirType element, Shape shape) {
  return element.ptr && !node->failed &&
         node_record_type(node, shape.rank >= 0 && shape_is_within_limit(&shape)
                                    ? shape_tensor_type(&shape, element)
                                    : mlirUnrankedTensorTypeGet(element));
}

// For ops whose first two inputs have the result's element type.
static MlirType either_element(const Node *node) {
  return operand_type(node, 0).element.ptr ? operand_type(node, 0).element
                                           : operand_type(node, 1).element;
}

// The form is the number of leading sizes that the result shares with the first input.
enum { ALL_SIZES = MAX_RANK };

static bool infer_same_rank(Node *node) {
  PartialType x = operand_type(node, 0);
  for (int axis = 0; axis < x.shape.rank; axis++)
    if (axis >= node->kind->form)
      x.shape.sizes[axis] = DYNAMIC_SIZE;
  return record(node, x.element, x.shape);
}

static bool infer_cast(Node *node) {
  return record(node, node_cast_target(node), operand_type(node, 0).shape);
}

static bool infer_dequantized(Node *node) {
  return !node_integer(node, "output_dtype", 0) &&
         record(node, operand_type(node, 1).element, operand_type(node, 0).shape);
}

typedef enum { ARITHMETIC, POWER, COMPARISON, SELECTION } BroadcastForm;

static bool infer_broadcast(Node *node) {
  BroadcastForm form = (BroadcastForm)node->kind->form;
  MlirType element = form == COMPARISON ? ir_integer_type(node->b, 1)
                     : form == SELECTION
                         ? operand_type(node, operand_type(node, 1).element.ptr ? 1 : 2).element
                     : form == POWER ? operand_type(node, 0).element
                                     : either_element(node);
  Shape all = {0};
  for (int i = 0; all.rank >= 0 && i < mlirOperationGetNumOperands(node->op); i++) {
    Shape next = operand_type(node, i).shape;
    if (next.rank < 0 || node_attribute(node, "axis").ptr || !broadcast_with(&all, next))
      all = of_rank(-1);
  }
  return record(node, element, all);
}

enum { CONVOLUTION, TRANSPOSED_CONVOLUTION };

static bool infer_convolution(Node *node) {
  Shape weights = operand_type(node, 1).shape;
  Shape shape = of_rank(weights.rank >= 2 ? weights.rank : operand_type(node, 0).shape.rank);
  if (weights.rank >= 2 && (node->kind->form == CONVOLUTION || node_integer(node, "group", 1) == 1))
    shape.sizes[1] = weights.sizes[node->kind->form == TRANSPOSED_CONVOLUTION];
  return record(node, either_element(node), shape);
}

enum { MATMUL, GEMM, INTEGER_MATMUL, DEQUANTIZED_MATMUL };

static bool infer_matmul(Node *node) {
  int form = node->kind->form;
  int left = form == GEMM ? 2 : operand_type(node, 0).shape.rank;
  Shape right = operand_type(node, 1).shape;
  Shape shape = of_rank(form == GEMM                 ? 2
                        : left < 2 || right.rank < 2 ? -1
                        : left > right.rank          ? left
                                                     : right.rank);
  if (shape.rank >= 2 && right.rank >= 2 && !node_integer(node, "transBatchB", 0))
    shape.sizes[shape.rank - 1] = right.sizes[right.rank - 1 - !!node_integer(node, "transB", 0)];
  return record(node,
                form == INTEGER_MATMUL       ? ir_integer_type(node->b, 32)
                : form == DEQUANTIZED_MATMUL ? operand_type(node, 2).element
                                             : either_element(node),
                shape);
}

static bool infer_gather(Node *node) {
  PartialType data = operand_type(node, 0);
  Shape indices = operand_type(node, 1).shape;
  if (data.shape.rank < 1 || indices.rank < 0)
    return record(node, data.element, of_rank(-1));
  int gathered = node_axis(node, "axis", node_integer(node, "axis", 0), data.shape.rank);
  Shape shape = of_rank(data.shape.rank - 1 + indices.rank);
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = axis < gathered ? data.shape.sizes[axis]
                        : axis < gathered + indices.rank
                            ? indices.sizes[axis - gathered]
                            : data.shape.sizes[axis - indices.rank + 1];
  return record(node, data.element, shape);
}

// The length of a joined list is the rank of the Reshape that it goes to.
static bool infer_concat(Node *node) {
  PartialType all = {.shape.rank = -1};
  int64_t length = 0;
  for (int i = 0; i < mlirOperationGetNumOperands(node->op); i++) {
    PartialType part = operand_type(node, i);
    all = part.shape.rank >= 0 || !all.element.ptr ? part : all;
    bool is_short = part.shape.rank == 1 && (uint64_t)part.shape.sizes[0] <= MAX_RANK;
    length = is_short && length != DYNAMIC_SIZE ? length + part.shape.sizes[0] : DYNAMIC_SIZE;
  }
  if (all.shape.rank > 0)
    all.shape.sizes[node_axis(node, "axis", node_integer(node, "axis", 1), all.shape.rank)] =
        length;
  return record(node, all.element, all.shape);
}

enum { RESHAPE, EXPAND };

static bool infer_from_shape_input(Node *node) {
  PartialType x = operand_type(node, 0);
  Shape list = operand_type(node, 1).shape;
  int64_t rank = list.rank == 1 ? list.sizes[0] : -1;
  if (node->kind->form == EXPAND)
    return record(node, x.element,
                  of_rank(x.shape.rank < 0 || rank < 0 ? -1
                          : rank > x.shape.rank        ? rank
                                                       : x.shape.rank));
  Shape shape = of_rank(rank);
  SizeList sizes;
  for (int axis = 0; axis < shape.rank && size_list_read(&sizes, node_operand(node, 1)); axis++)
    shape.sizes[axis] = sizes.items[axis].number > 0 ? sizes.items[axis].number : DYNAMIC_SIZE;
  return record(node, x.element, shape);
}

static bool infer_shape(Node *node) {
  return record(node, ir_integer_type(node->b, 64), of_rank(1));
}

static bool infer_element(Node *node) {
  return record(node, operand_type(node, 0).element, of_rank(-1));
}

// ONNX Runtime's give batch x sequence x hidden.
static bool infer_attention(Node *node) {
  return record(node, operand_type(node, 0).element, of_rank(3));
}

#define SAME(domain, name) {domain, name, infer_same_rank, .form = ALL_SIZES}
#define POOL(name) {NULL, name, infer_same_rank, .form = 2}
#define SAME_RANK(domain, name) {domain, name, infer_same_rank}
#define BROADCAST(name, how) {NULL, name, infer_broadcast, .form = (how)}

// clang-format off
const NodeKind INFERRED_NODES[] = {
    SAME(NULL, "Abs"), SAME(NULL, "Clip"), SAME(NULL, "Cos"), SAME(NULL, "CumSum"),
    SAME(NULL, "Dropout"), SAME(NULL, "Elu"), SAME(NULL, "Erf"), SAME(NULL, "Exp"),
    SAME(NULL, "Gelu"), SAME(NULL, "HardSigmoid"), SAME(NULL, "HardSwish"),
    SAME(NULL, "LeakyRelu"), SAME(NULL, "Log"), SAME(NULL, "LogSoftmax"),
    SAME(NULL, "LpNormalization"), SAME(NULL, "LRN"), SAME(NULL, "Mish"), SAME(NULL, "Neg"),
    SAME(NULL, "PRelu"), SAME(NULL, "Relu"), SAME(NULL, "RotaryEmbedding"), SAME(NULL, "Selu"),
    SAME(NULL, "Sigmoid"), SAME(NULL, "Sin"), SAME(NULL, "Softmax"), SAME(NULL, "Softplus"),
    SAME(NULL, "Sqrt"), SAME(NULL, "Tanh"), SAME(NULL, "Trilu"),
    SAME(RUNTIME_DOMAIN, "BiasAdd"), SAME(RUNTIME_DOMAIN, "BiasSoftmax"),
    SAME(RUNTIME_DOMAIN, "RotaryEmbedding"),

    POOL("AveragePool"), POOL("GlobalMaxPool"), POOL("MaxPool"),
    SAME_RANK(NULL, "Attention"), SAME_RANK(NULL, "DepthToSpace"), SAME_RANK(NULL, "Pad"),
    SAME_RANK(NULL, "Resize"), SAME_RANK(NULL, "Slice"), SAME_RANK(NULL, "SpaceToDepth"),
    SAME_RANK(NULL, "Split"), SAME_RANK(NULL, "Tile"), SAME_RANK(NULL, "Transpose"),
    SAME_RANK(NULL, "Upsample"), SAME_RANK(RUNTIME_DOMAIN, "BiasSplitGelu"),
    SAME_RANK(RUNTIME_DOMAIN, "DynamicQuantizeMatMul"), SAME_RANK(RUNTIME_DOMAIN, "MatMulNBits"),

    BROADCAST("Add", ARITHMETIC), BROADCAST("Div", ARITHMETIC), BROADCAST("Max", ARITHMETIC),
    BROADCAST("Min", ARITHMETIC), BROADCAST("Mul", ARITHMETIC), BROADCAST("Sub", ARITHMETIC),
    BROADCAST("Pow", POWER), BROADCAST("Where", SELECTION), BROADCAST("Equal", COMPARISON),
    BROADCAST("Greater", COMPARISON), BROADCAST("Less", COMPARISON),

    {NULL, "Cast", infer_cast},
    {NULL, "DequantizeLinear", infer_dequantized},
    {NULL, "Conv", infer_convolution, .form = CONVOLUTION},
    {NULL, "ConvTranspose", infer_convolution, .form = TRANSPOSED_CONVOLUTION},
    {RUNTIME_DOMAIN, "FusedConv", infer_convolution, .form = CONVOLUTION},
    {NULL, "MatMul", infer_matmul, .form = MATMUL},
    {NULL, "Gemm", infer_matmul, .form = GEMM},
    {NULL, "MatMulInteger", infer_matmul, .form = INTEGER_MATMUL},
    {RUNTIME_DOMAIN, "FusedMatMul", infer_matmul, .form = MATMUL},
    {RUNTIME_DOMAIN, "FusedGemm", infer_matmul, .form = GEMM},
    {RUNTIME_DOMAIN, "MatMulIntegerToFloat", infer_matmul, .form = DEQUANTIZED_MATMUL},
    {RUNTIME_DOMAIN, "Attention", infer_attention},
    {RUNTIME_DOMAIN, "GroupQueryAttention", infer_attention},
    {RUNTIME_DOMAIN, "MultiHeadAttention", infer_attention},
    {NULL, "Gather", infer_gather},
    {NULL, "Concat", infer_concat},
    {NULL, "Reshape", infer_from_shape_input, .form = RESHAPE},
    {NULL, "Expand", infer_from_shape_input, .form = EXPAND},
    {NULL, "Shape", infer_shape},
    {NULL, "Squeeze", infer_element},
    {NULL, "Unsqueeze", infer_element},
    {0},
};
// clang-format on
