// The functions of one tensor that follow a norm or spell one out, as linalg.
#include "lib/onnx/convert/norm_node.h"

#include "lib/builder/arith.h"
#include "lib/kernel/norm/activation.h"
#include "lib/onnx/convert/sizes.h"

typedef enum {
  NEGATIVE,
  SQUARE_ROOT,
  RECIPROCAL,
  ERF,
  TANH,
  RELU,
  SIGMOID,
  SWISH,
  GELU,
  TANH_GELU
} Function;

// --norm-fuse knows it in this form, and not as a sigmoid.
static Value tanh_gelu(Builder *b, Value x) {
  Value cubic = ir_with(b, ir_mul, ir_mul(b, ir_mul(b, x, x), x), GELU_TANH_CUBIC);
  Value gate = ir_unary(b, "math.tanh", ir_with(b, ir_mul, ir_add(b, x, cubic), GELU_TANH_SCALE));
  return ir_mul(b, x, ir_with(b, ir_mul, ir_with(b, ir_add, gate, 1), 0.5));
}

static Value evaluate(Builder *b, Function function, Value x, double alpha) {
  static const char *const OPS[] = {[NEGATIVE] = "arith.negf",
                                    [SQUARE_ROOT] = "math.sqrt",
                                    [ERF] = "math.erf",
                                    [TANH] = "math.tanh"};
  switch (function) {
  case RECIPROCAL:
    return ir_div(b, ir_constant_like(b, x, 1), x);
  case RELU:
    return ir_activation(b, (ActivationFunction){ACTIVATION_RELU}, x, (MathStyle){0});
  case SIGMOID: {
    Value power = ir_unary(b, "math.exp", ir_unary(b, "arith.negf", x));
    return evaluate(b, RECIPROCAL, ir_with(b, ir_add, power, 1), 0);
  }
  case SWISH:
    return ir_div(b, x, ir_with(b, ir_add, ir_scaled_exp(b, x, -alpha, (MathStyle){0}), 1));
  case GELU:
    return ir_mul(b, x, ir_normal_cdf(b, x, (MathStyle){0}));
  case TANH_GELU:
    return tanh_gelu(b, x);
  default:
    return ir_unary(b, OPS[function], x);
  }
}

// ONNX Runtime's activations may add a bias first, which is their second input.
static bool convert_function(Node *node, Function function, bool takes_bias, double alpha) {
  Value x = node_floats(node, 0, "X", false);
  if (!x.ptr)
    return false;
  Value bias = takes_bias ? read_broadcast(node, 1, "bias", true, x) : NO_VALUE;
  node_expect(node, 0, type_of(x));
  if (!node_finish(node, 1 + takes_bias, 1))
    return false;
  Builder *b = node->b;
  Element element = element_in(x);
  x = add_skip_bias(node, x, bias);
  Extents extents = ir_origin_extents(b, x);
  Generic map = {.rank = extents.shape.rank};
  generic_input(&map, x, NULL);
  generic_output(&map, ir_empty(b, &extents, ir_float_type(b, element)), NULL);
  generic_open(b, &map);
  Value value =
      ir_convert(b, generic_element(&map, 0), element_for_arithmetic(element, ELEMENT_F32));
  value = ir_convert(b, evaluate(b, function, value, alpha), element);
  generic_close(b, &map, &value);
  return node_replace_with(node, value);
}

static bool convert_plain(Node *node) {
  return convert_function(node, (Function)node->kind->form, false, 0);
}

static bool convert_biased(Node *node) {
  return convert_function(node, (Function)node->kind->form, true, 0);
}

static bool convert_gelu(Node *node) {
  MlirAttribute form = node_attribute(node, "approximate");
  MlirStringRef name = string_ref(form.ptr ? "" : "none");
  if (form.ptr && mlirAttributeIsAString(form))
    name = mlirStringAttrGetValue(form);
  return (string_is(name, "none") || string_is(name, "tanh")) &&
         convert_function(node, string_is(name, "tanh") ? TANH_GELU : GELU, false, 0);
}

static bool convert_swish(Node *node) {
  return convert_function(node, SWISH, false,
                          node_real(node, "alpha", node->kind->domain ? 1.702 : 1));
}

const NodeKind UNARY_NODES[] = {
    {NULL, "Neg", convert_plain, .form = NEGATIVE},
    {NULL, "Sqrt", convert_plain, .form = SQUARE_ROOT},
    {NULL, "Reciprocal", convert_plain, .form = RECIPROCAL},
    {NULL, "Erf", convert_plain, 9, .form = ERF},
    {NULL, "Tanh", convert_plain, .form = TANH},
    {NULL, "Relu", convert_plain, .form = RELU},
    {NULL, "Sigmoid", convert_plain, .form = SIGMOID},
    {NULL, "Gelu", convert_gelu, 20},
    {NULL, "Swish", convert_swish, 24},
    {RUNTIME_DOMAIN, "Gelu", convert_plain, .form = GELU},
    {RUNTIME_DOMAIN, "BiasGelu", convert_biased, .form = GELU},
    {RUNTIME_DOMAIN, "FastGelu", convert_biased, .form = TANH_GELU},
    {RUNTIME_DOMAIN, "QuickGelu", convert_swish},
    {0},
};
