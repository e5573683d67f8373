// Cast, CastLike and Identity.
#include "lib/builder/arith.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/size_lists.h"

#include <mlir-c/BuiltinTypes.h>

// `to` is a type in onnx-mlir, a name before opset 6, and else a number.
MlirType node_cast_target(Node *node) {
  Value model = node_operand(node, 1);
  if (model.ptr)
    return mlirTypeIsATensor(type_of(model)) ? scalar_of(type_of(model)) : (MlirType){0};
  MlirAttribute to = node_attribute(node, "to");
  if (to.ptr && mlirAttributeIsAType(to))
    return mlirTypeIsAShaped(mlirTypeAttrGetValue(to)) ? (MlirType){0} : mlirTypeAttrGetValue(to);
  StoredType stored;
  onnx_stored_type(node->b->context,
                   to.ptr && mlirAttributeIsAString(to)
                       ? onnx_code_named(mlirStringAttrGetValue(to))
                       : node_integer(node, "to", 0),
                   &stored);
  return stored.type;
}

static bool is_size_type(MlirType type) {
  return mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type) &&
         (element_of(type) == ELEMENT_I32 || element_of(type) == ELEMENT_I64);
}

// A bool is 0 or 1, and an integer that is too large wraps around.
static Value convert_integer(Builder *b, Value x, MlirType to) {
  unsigned width = mlirIntegerTypeGetWidth(type_of(x));
  Element element = float_of(to);
  if (!element)
    return ir_cast(b,
                   width > mlirIntegerTypeGetWidth(to) ? "arith.trunci"
                   : width == 1                        ? "arith.extui"
                                                       : "arith.extsi",
                   x, to);
  MlirType wide = ir_element_type(b, element == ELEMENT_F32 ? ELEMENT_F32 : ELEMENT_F64);
  return ir_convert(b, ir_cast(b, width == 1 ? "arith.uitofp" : "arith.sitofp", x, wide), element);
}

// Such as an attention mask, or token ids.
static Value convert_integers(Builder *b, Value x, MlirType to) {
  if (mlirTypeEqual(scalar_of(type_of(x)), to))
    return x;
  Extents extents = ir_origin_extents(b, x);
  Generic map = {.rank = extents.shape.rank};
  SizeList size;
  // --norm-raise recognizes the number of a sum's terms only as a scalar.
  bool is_size = float_of(to) && size_list_read(&size, x) && size.count == 1;
  Value scalar =
      is_size ? ir_cast(b, "arith.index_cast", ir_size(b, size.items[0]), scalar_of(type_of(x)))
              : NO_VALUE;
  int handle = generic_input(&map, is_size ? NO_VALUE : x, NULL);
  generic_open_empty(b, &map, &extents, to);
  return generic_yield(b, &map,
                       convert_integer(b, is_size ? scalar : generic_element(&map, handle), to));
}

static bool convert_cast(Node *node) {
  int operands = node->kind->form;
  bool is_integer = has_signless_integers(node_operand(node, 0));
  Value x = is_integer ? node_operand(node, 0) : node_floats(node, 0, "input", false);
  MlirType to = node_cast_target(node);
  // These concern 8-bit floats only.
  node_attribute(node, "saturate");
  node_attribute(node, "round_mode");
  if (!x.ptr || !to.ptr || !(float_of(to) || (is_integer && is_size_type(to))))
    return false;
  SizeList list;
  if (element_of(to) == ELEMENT_I64 && size_list_read(&list, x))
    return node_replace_with_list(node, operands, &list, to);
  return node_finish_with(node, operands, shape_tensor_type((Shape[]){shape_of_value(x)}, to)) &&
         node_replace_with(node, is_integer ? convert_integers(node->b, x, to)
                                            : ir_convert_tensor(node->b, x, float_of(to)));
}

static bool convert_identity(Node *node) {
  Value x = node_operand(node, 0);
  // A declared type may be all that is known.
  if (!x.ptr || mlirTypeIsANone(type_of(x)))
    return false;
  return node_finish_with(node, 1, type_of(x)) && node_replace_with(node, x);
}

const NodeKind CAST_NODES[] = {
    // The form is the number of inputs.
    {NULL, "Cast", convert_cast, .form = 1},
    {NULL, "CastLike", convert_cast, 15, .form = 2},
    {NULL, "Identity", convert_identity},
    {0},
};
