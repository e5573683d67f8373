#include "lib/api/foreign_ops.h"

#include "lib/onnx/convert/pass.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/support/pointer_map.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static bool is_onnx_op(MlirOperation op) {
  return starts_with(op_name(op), "onnx.");
}

static bool is_unregistered(MlirOperation op) {
  return !mlirOperationGetTypeID(op).ptr;
}

// These two exist only for the sake of another op.
static bool stands_for_a_node(MlirOperation op) {
  return !op_is(op, "onnx.NoValue") && !op_is(op, "onnx.Yield");
}

static MlirAttribute kind_of(MlirOperation op) {
  MlirAttribute function = op_attribute(op, "function_name");
  if (op_is(op, "onnx.Custom") && function.ptr && mlirAttributeIsAString(function))
    return function;
  return mlirStringAttrGet(mlirOperationGetContext(op), op_name(op));
}

// The op's name alone would suggest that it never converts.
static void explain_refusal(MlirOperation op) {
  Text types = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    text_printf(&types, "%s%s", i ? ", " : "", describe_type(type_of(op_operand(op, i))).text);
  text_printf(&types, ") -> (");
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    text_printf(&types, "%s%s", i ? ", " : "", describe_type(type_of(op_result(op, i))).text);
  bool lacks_shape = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    lacks_shape |= mlirTypeIsAUnrankedTensor(type_of(op_operand(op, i)));
  remark_at(mlirOperationGetLocation(op),
            "%s has a conversion, but not for the types (%s) or for this node's attributes. %s",
            describe_attribute(kind_of(op)).text, text_string(&types),
            lacks_shape ? "Record its inputs' shapes. " SHAPE_ADVICE
                        : "See docs/onnx.md#neighbours");
  text_deinit(&types);
}

// Reports each kind of the matching ops once.
static bool check_none_is(MlirModule module, bool (*matches)(MlirOperation)) {
  MlirOperation root = mlirModuleGetOperation(module), first = find_op(root, matches);
  if (!first.ptr)
    return true;
  PointerMap listed = {0};
  Text kinds = {0};
  FOR_EACH_NESTED_OP(op, root) {
    MlirAttribute kind = kind_of(op);
    if (!matches(op) || !stands_for_a_node(op) || pointer_map_get(&listed, kind.ptr))
      continue;
    if (kinds.length == 0)
      first = op;
    text_printf(&kinds, "%s%s", kinds.length ? ", " : "", describe_attribute(kind).text);
    kinds.failed |= !pointer_map_set(&listed, kind.ptr, kind.ptr);
  }
  error_at(mlirOperationGetLocation(first),
           "cannot compile these ONNX ops: %s. To run a whole model, export it through torch-mlir "
           "(docs/onnx.md#run-a-whole-model); for its norms alone, use norm-translate "
           "--import-onnx --extract",
           kinds.length ? text_string(&kinds) : describe_attribute(kind_of(first)).text);
  if (onnx_op_has_conversion(first))
    explain_refusal(first);
  text_deinit(&kinds);
  pointer_map_deinit(&listed);
  return false;
}

static bool is_unknown_onnx_op(MlirOperation op) {
  return is_onnx_op(op) && stands_for_a_node(op) && !onnx_op_has_conversion(op);
}

bool check_onnx_ops_are_known(MlirModule module) {
  return check_none_is(module, is_unknown_onnx_op);
}

bool convert_onnx_ops(MlirModule module) {
  return !find_op(mlirModuleGetOperation(module), is_onnx_op).ptr ||
         (check_onnx_ops_are_known(module) && run_passes(module, "convert-onnx-to-norm"));
}

// One that arith can't hold, such as a uint8 initializer, is no obstacle unless it is used.
static bool is_onnx_constant(MlirOperation op) {
  return op_is(op, "onnx.Constant");
}

bool remove_foreign_ops(MlirModule module) {
  FOR_EACH_NESTED_OP(op, mlirModuleGetOperation(module))
    if (is_unregistered(op) && !is_onnx_op(op))
      return error_at(mlirOperationGetLocation(op), "%s is an op of an unregistered dialect",
                      describe_attribute(kind_of(op)).text);
  return erase_unused_ops(mlirModuleGetOperation(module), is_onnx_constant) &&
         check_none_is(module, is_unregistered);
}
