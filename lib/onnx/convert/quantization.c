// QuantizeLinear and DequantizeLinear for the 8-bit types, as linalg.
#include "lib/builder/arith.h"
#include "lib/onnx/convert/node.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/sizes.h"
#include "lib/onnx/standard.h"

// The scale and the zero point: one number each, or one for each index along an axis.
typedef struct {
  Value scale;
  Value zero_point;
  int loop;
} Parameters;

static bool has_bytes(Value tensor) {
  return tensor.ptr && has_shape(type_of(tensor)) && is_quantized(element_in(tensor));
}

static bool is_one_number(Value tensor) {
  Shape shape = shape_of_value(tensor);
  return shape.rank == 0 || (shape.rank == 1 && shape.sizes[0] == 1);
}

static Parameters read_parameters(Node *node, Value x) {
  Parameters p = {node_floats(node, 1, "scale", false), node_operand(node, 2), CONSTANT_ZERO};
  int64_t axis = node_integer(node, "axis", 1);
  if (node_integer(node, "block_size", 0) != 0 || (p.zero_point.ptr && !has_bytes(p.zero_point)))
    node_fail(node, "has blocks, or a type of other than 8 bits");
  if (node->failed)
    return p;
  Shape shape = shape_of_value(p.scale);
  bool fits = !p.zero_point.ptr || is_one_number(p.zero_point);
  if (!is_one_number(p.scale)) {
    p.loop = node_axis(node, "axis", axis, rank_of(x));
    int64_t size = node->failed ? 0 : shape_of_value(x).sizes[p.loop];
    fits = shape.rank == 1 && shape.sizes[0] != DYNAMIC_SIZE &&
           (size == shape.sizes[0] || size == DYNAMIC_SIZE) &&
           (!p.zero_point.ptr || shape_equal(&shape, (Shape[]){shape_of_value(p.zero_point)}));
  }
  if (!fits)
    node_fail(node, "has a scale or a zero point that does not fit its axis");
  return p;
}

// ELEMENT_NONE if it has no element of ours.
static Element read_type(Node *node, const char *name, Element otherwise) {
  int64_t code = node_integer(node, name, 0);
  StoredType stored;
  if (code == 0)
    return otherwise;
  return onnx_stored_type(node->b->context, code, &stored) ? element_of(stored.type) : ELEMENT_NONE;
}

// Arith has no unsigned types, so a ui8 is computed on as an i8.
static Element signless(Element element) {
  return element == ELEMENT_UI8 ? ELEMENT_I8 : element;
}

static Value widen(Builder *b, Value byte, Element element, Element to) {
  const char *cast = element == ELEMENT_I8    ? "arith.sitofp"
                     : element == ELEMENT_UI8 ? "arith.uitofp"
                                              : "arith.extf";
  return ir_cast(b, cast, byte, ir_element_type(b, to));
}

// Its body's arguments are x, the scale and any zero point.
static Generic open_map(Builder *b, Value x, const Parameters *p, Element element) {
  Extents extents = ir_origin_extents(b, x);
  Generic map = {.rank = extents.shape.rank};
  generic_input(&map, ir_bitcast_tensor(b, x, signless(element_in(x))), NULL);
  generic_input(&map, p->scale, &p->loop);
  if (p->zero_point.ptr)
    generic_input(&map, ir_bitcast_tensor(b, p->zero_point, signless(element_in(p->zero_point))),
                  &p->loop);
  generic_open_empty(b, &map, &extents, ir_element_type(b, signless(element)));
  return map;
}

static bool expects(Node *node, Value x, Element element) {
  return node_finish_with(
      node, 3, shape_tensor_type((Shape[]){shape_of_value(x)}, ir_element_type(node->b, element)));
}

static bool convert_quantize(Node *node) {
  Builder *b = node->b;
  Value x = node_floats(node, 0, "x", false);
  Parameters p = x.ptr ? read_parameters(node, x) : (Parameters){0};
  Element element =
      read_type(node, "output_dtype", p.zero_point.ptr ? element_in(p.zero_point) : ELEMENT_UI8);
  bool is_float = element_info(element)->kind == KIND_FLOAT;
  bool saturates = node_flag(node, "saturate", true) || !is_float;
  // The division is in f32 at least, as in ONNX Runtime.
  Element precision = read_type(node, "precision", ELEMENT_F32);
  if (node->failed || !is_quantized(element) ||
      (p.zero_point.ptr && element_in(p.zero_point) != element) || !expects(node, x, element))
    return false;
  Element wide =
      element_for_arithmetic(element_for_arithmetic(float_in(x), float_in(p.scale)), precision);
  Generic map = open_map(b, x, &p, element);
  Value steps = ir_convert(b, generic_element(&map, 0), wide);
  steps = ir_div(b, steps, ir_convert(b, generic_element(&map, 1), wide));
  if (!is_float) {
    steps = ir_select(b, ir_equal(b, steps, steps), steps, ir_constant_like(b, steps, 0));
    steps = ir_unary(b, "math.roundeven", steps);
  }
  if (p.zero_point.ptr)
    steps = ir_add(b, steps, widen(b, generic_element(&map, 2), element, wide));
  if (saturates)
    steps = ir_with(b, ir_min, ir_with(b, ir_max, steps, element_lowest(element)),
                    element_largest(element));
  const char *cast = is_float                ? "arith.truncf"
                     : element == ELEMENT_I8 ? "arith.fptosi"
                                             : "arith.fptoui";
  Value y = generic_yield(b, &map, ir_cast(b, cast, steps, ir_element_type(b, signless(element))));
  return node_replace_with(node, ir_bitcast_tensor(b, y, element));
}

static bool convert_dequantize(Node *node) {
  Builder *b = node->b;
  Value x = node_operand(node, 0);
  if (!has_bytes(x))
    return false;
  Parameters p = read_parameters(node, x);
  Element element =
      node->failed ? ELEMENT_NONE : read_type(node, "output_dtype", float_in(p.scale));
  if (element_info(element)->kind != KIND_FLOAT || is_quantized(element) ||
      (p.zero_point.ptr && element_in(p.zero_point) != element_in(x)) || !expects(node, x, element))
    return false;
  Element wide = element_for_arithmetic(element, float_in(p.scale));
  Generic map = open_map(b, x, &p, element);
  Value steps = widen(b, generic_element(&map, 0), element_in(x), wide);
  if (p.zero_point.ptr)
    steps = ir_sub(b, steps, widen(b, generic_element(&map, 2), element_in(x), wide));
  Value y = ir_mul(b, steps, ir_convert(b, generic_element(&map, 1), wide));
  return node_replace_with(node, generic_yield(b, &map, ir_convert(b, y, element)));
}

const NodeKind QUANTIZATION_NODES[] = {
    {NULL, "QuantizeLinear", convert_quantize, 10},
    {NULL, "DequantizeLinear", convert_dequantize, 10},
    {RUNTIME_DOMAIN, "QuantizeLinear", convert_quantize},
    {RUNTIME_DOMAIN, "DequantizeLinear", convert_dequantize},
    {0},
};
