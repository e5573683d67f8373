// The functions of one tensor that follow a norm or spell one out, as linalg.
#include "lib/builder/arith.h"
#include "lib/kernel/norm/activation.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/norm_node.h"
#include "lib/onnx/convert/sizes.h"

#include <math.h>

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
  TANH_GELU,
  HARD_SWISH,
  HARD_SIGMOID,
  LEAKY_RELU,
  CLIP
} Function;

typedef struct {
  double alpha;
  double beta;
  // Clip's least and greatest value, as tensors of one element.
  Value bounds[2];
} Coefficients;

// --norm-fuse knows it in this form, and not as a sigmoid.
static Value tanh_gelu(Builder *b, Value x) {
  Value cubic = ir_with(b, ir_mul, ir_mul(b, ir_mul(b, x, x), x), GELU_TANH_CUBIC);
  Value gate = ir_unary(b, "math.tanh", ir_with(b, ir_mul, ir_add(b, x, cubic), GELU_TANH_SCALE));
  return ir_mul(b, x, ir_with(b, ir_mul, ir_with(b, ir_add, gate, 1), 0.5));
}

static Value evaluate(Builder *b, Function function, Value x, const Coefficients *c) {
  static const char *const OPS[] = {[NEGATIVE] = "arith.negf",
                                    [SQUARE_ROOT] = "math.sqrt",
                                    [ERF] = "math.erf",
                                    [TANH] = "math.tanh"};
  switch (function) {
  case RECIPROCAL:
    return ir_div(b, ir_constant_like(b, x, 1), x);
  case RELU:
    return ir_activation(b, (ActivationFunction){ACTIVATION_RELU}, x);
  case SIGMOID: {
    Value power = ir_unary(b, "math.exp", ir_unary(b, "arith.negf", x));
    return evaluate(b, RECIPROCAL, ir_with(b, ir_add, power, 1), c);
  }
  case SWISH:
    return ir_div(b, x, ir_with(b, ir_add, ir_scaled_exp(b, x, -c->alpha), 1));
  case GELU:
    return ir_mul(b, x, ir_normal_cdf(b, x));
  case TANH_GELU:
    return tanh_gelu(b, x);
  case HARD_SWISH:
    return ir_activation(b, (ActivationFunction){ACTIVATION_HARDSWISH}, x);
  case HARD_SIGMOID: {
    Value line = ir_with(b, ir_add, ir_with(b, ir_mul, x, c->alpha), c->beta);
    return ir_with(b, ir_min, ir_with(b, ir_max, line, 0), 1);
  }
  case LEAKY_RELU:
    return ir_activation(b, (ActivationFunction){ACTIVATION_LEAKY_RELU, c->alpha}, x);
  case CLIP:
    return x;
  default:
    return ir_unary(b, OPS[function], x);
  }
}

static bool replace_with_function(Node *node, Function function, Value x, Value bias,
                                  const Coefficients *c) {
  Builder *b = node->b;
  Element element = float_in(x), wide = element_for_arithmetic(element, ELEMENT_F32);
  x = add_unrounded(node, x, bias);
  Extents extents = ir_origin_extents(b, x);
  Generic map = {.rank = extents.shape.rank};
  generic_input(&map, x, NULL);
  int bounds[2];
  for (int i = 0; i < 2; i++)
    bounds[i] = generic_input(&map, c->bounds[i], (const int[]){CONSTANT_ZERO});
  generic_open_empty(b, &map, &extents, ir_element_type(b, element));
  Value value = evaluate(b, function, ir_convert(b, generic_element(&map, 0), wide), c);
  for (int i = 0; i < 2; i++)
    if (c->bounds[i].ptr)
      value =
          (i ? ir_min : ir_max)(b, value, ir_convert(b, generic_element(&map, bounds[i]), wide));
  return node_replace_with(node, generic_yield(b, &map, ir_convert(b, value, element)));
}

// ONNX Runtime's activations may add a bias first, which is their second input.
static bool convert_function(Node *node, Function function, bool takes_bias, Coefficients c) {
  Value x = node_floats(node, 0, "X", false);
  if (!x.ptr)
    return false;
  Value bias = takes_bias ? read_broadcast(node, 1, "bias", true, x) : NO_VALUE;
  return node_finish_with(node, 1 + takes_bias, type_of(x)) &&
         replace_with_function(node, function, x, bias, &c);
}

// The bounds are attributes before opset 11, and optional inputs from then on. An absent one is the
// type's limit, which clips infinity. From opset 6 to 10, it is that of f32 at most.
static bool convert_clip(Node *node) {
  static const char *const NAMES[] = {"min", "max"};
  Value x = node_floats(node, 0, "input", false);
  if (!x.ptr)
    return false;
  Coefficients c = {0};
  double limit = element_largest(float_in(x));
  if (node->opset >= 6 && node->opset < 11)
    limit = fmin(limit, element_largest(ELEMENT_F32));
  double numbers[2] = {-limit, limit};
  for (int i = 0; i < 2; i++) {
    if (node_attribute(node, NAMES[i]).ptr)
      numbers[i] = node_real(node, NAMES[i], 0);
    c.bounds[i] = node_floats(node, 1 + i, NAMES[i], true);
    Shape shape = c.bounds[i].ptr ? shape_of_value(c.bounds[i]) : (Shape){0};
    if (shape.rank > 1 || (shape.rank == 1 && shape.sizes[0] != 1))
      node_fail(node, "input %s is not one number", NAMES[i]);
  }
  if (!node_finish_with(node, 3, type_of(x)))
    return false;
  MlirType scalar = ir_element_type(node->b, element_for_arithmetic(float_in(x), ELEMENT_F32));
  for (int i = 0; i < 2; i++)
    if (!c.bounds[i].ptr)
      c.bounds[i] = ir_constant(node->b, shape_tensor_type(&(Shape){0}, scalar), numbers[i]);
  return replace_with_function(node, CLIP, x, NO_VALUE, &c);
}

static bool convert_hard_sigmoid(Node *node) {
  Coefficients c = {node_real(node, "alpha", 0.2F)};
  c.beta = node_real(node, "beta", 0.5);
  return convert_function(node, HARD_SIGMOID, false, c);
}

static bool convert_leaky_relu(Node *node) {
  return convert_function(node, LEAKY_RELU, false, (Coefficients){node_real(node, "alpha", 0.01F)});
}

static bool convert_plain(Node *node) {
  return convert_function(node, (Function)node->kind->form, false, (Coefficients){0});
}

static bool convert_biased(Node *node) {
  return convert_function(node, (Function)node->kind->form, true, (Coefficients){0});
}

static bool convert_gelu(Node *node) {
  MlirAttribute form = node_attribute(node, "approximate");
  MlirStringRef name = string_ref(form.ptr ? "" : "none");
  if (form.ptr && mlirAttributeIsAString(form))
    name = mlirStringAttrGetValue(form);
  return (string_is(name, "none") || string_is(name, "tanh")) &&
         convert_function(node, string_is(name, "tanh") ? TANH_GELU : GELU, false,
                          (Coefficients){0});
}

static bool convert_swish(Node *node) {
  return convert_function(node, SWISH, false,
                          (Coefficients){node_real(node, "alpha", node->kind->domain ? 1.702 : 1)});
}

const NodeKind UNARY_NODES[] = {
    {NULL, "Neg", convert_plain, .form = NEGATIVE},
    {NULL, "Sqrt", convert_plain, .form = SQUARE_ROOT},
    {NULL, "Reciprocal", convert_plain, .form = RECIPROCAL},
    {NULL, "Erf", convert_plain, 9, .form = ERF},
    {NULL, "Tanh", convert_plain, .form = TANH},
    {NULL, "Relu", convert_plain, .form = RELU},
    {NULL, "Sigmoid", convert_plain, .form = SIGMOID},
    {NULL, "Clip", convert_clip},
    {NULL, "HardSigmoid", convert_hard_sigmoid},
    {NULL, "HardSwish", convert_plain, 14, .form = HARD_SWISH},
    {NULL, "LeakyRelu", convert_leaky_relu},
    {NULL, "Gelu", convert_gelu, 20},
    {NULL, "Swish", convert_swish, 24},
    {RUNTIME_DOMAIN, "Gelu", convert_plain, .form = GELU},
    {RUNTIME_DOMAIN, "BiasGelu", convert_biased, .form = GELU},
    {RUNTIME_DOMAIN, "FastGelu", convert_biased, .form = TANH_GELU},
    {RUNTIME_DOMAIN, "QuickGelu", convert_swish},
    {0},
};
