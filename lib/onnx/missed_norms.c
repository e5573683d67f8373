#include "lib/onnx/missed_norms.h"

#include "dialect/op.h"
#include "lib/onnx/convert/pass.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/transforms/raise/square_root.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Diagnostics.h>

static bool is_node(MlirOperation op) {
  return op.ptr && op_is_of(op, "onnx");
}

static bool lacks_input_shape(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirValue input = op_operand(op, i);
    if (!has_shape(type_of(input)) && !op_is(defining_op(input), "onnx.NoValue"))
      return true;
  }
  return false;
}

static Description describe_node(MlirOperation op) {
  return describe_attribute(mlirStringAttrGet(mlirOperationGetContext(op), onnx_op_type(op)));
}

//===--- Nodes that are norms ---===//

// "RandomNormal" is none.
static bool is_named_as_norm(MlirOperation op) {
  MlirStringRef name = is_node(op) ? onnx_op_type(op) : string_ref("");
  bool is_norm = string_is(name, "LRN");
  for (; name.length > 0; name.data++, name.length--)
    is_norm |=
        starts_with(name, "Normaliz") ||
        ((starts_with(name, "Norm") || starts_with(name, "norm")) && !starts_with(name, "Normal"));
  return is_norm;
}

static void remark_on_node(MlirOperation op) {
  remark_at(mlirOperationGetLocation(op), "%s is left out: %s", describe_node(op).text,
            onnx_op_has_conversion(op) ? "the shape of an input is not recorded. " SHAPE_ADVICE
                                       : "it has no conversion to a norm op");
}

//===--- Norms that are spelled out ---===//

// A norm subtracts its mean and adds to its variance, which a pooling layer does not.
static bool is_shapeless_statistic(MlirOperation op) {
  if (!op_is(op, "onnx.ReduceMean") || mlirOperationGetNumResults(op) == 0 ||
      !lacks_input_shape(op))
    return false;
  FOR_EACH_USE(use, op_result(op, 0))
    if (op_is(mlirOpOperandGetOwner(use), "onnx.Sub") ||
        op_is(mlirOpOperandGetOwner(use), "onnx.Add"))
      return true;
  return false;
}

static void remark_on_shapeless_means(MlirOperation root) {
  size_t count = 0;
  FOR_EACH_NESTED_OP(op, root)
    count += is_shapeless_statistic(op);
  if (count > 0)
    remark_at(mlirOperationGetLocation(find_op(root, is_shapeless_statistic)),
              "norms may be missed: no shape is recorded for the input of %zu ReduceMean node%s, "
              "from this one on. " SHAPE_ADVICE,
              count, count == 1 ? "" : "s");
}

static bool takes_root(MlirOperation op) {
  return op_is(op, "onnx.Sqrt") || op_is(op, "onnx.ReduceL2") ||
         square_root_read(&(SquareRoot){0}, op);
}

static bool reduces(MlirOperation op) {
  if (!is_node(op))
    return mlirOperationGetNumResults(op) > 0 && is_reduced_value(op_result(op, 0));
  return starts_with(onnx_op_type(op), "Reduce") || op_is(op, "onnx.GlobalAveragePool");
}

// Looks a few ops back for a reduction, and gives it or null. `obstacle` becomes a node on the way
// that stayed generic.
static MlirOperation find_reduction(MlirOperation op, int depth_left, MlirOperation *obstacle) {
  enum { MOST_OPERANDS = 3 };
  MlirOperation found = op.ptr && reduces(op) ? op : (MlirOperation){0};
  bool goes_on = op.ptr && depth_left > 0 && !is_norm_op(op) &&
                 !op_is_any(op, "tensor.empty", "tensor.dim", "onnx.Shape");
  for (intptr_t i = 0;
       goes_on && !found.ptr && i < MOST_OPERANDS && i < mlirOperationGetNumOperands(op); i++)
    found = find_reduction(defining_op(op_operand(op, i)), depth_left - 1, obstacle);
  if (found.ptr && !obstacle->ptr && is_node(op))
    *obstacle = op;
  return found;
}

enum { DEPTH = 6 };

static void remark_on_root(MlirOperation root) {
  MlirOperation obstacle = {0};
  MlirOperation reduction = find_reduction(root, DEPTH, &obstacle);
  MlirLocation location = mlirOperationGetLocation(root);
  if (!reduction.ptr || is_shapeless_statistic(reduction))
    return;
  if (!obstacle.ptr)
    remark_at(location, "not raised: it takes the root of a sum, but the ops around it are not "
                        "the formula of a norm, or have no conversion");
  else
    remark_at(location, "not raised: its %s stays generic, %s", describe_node(obstacle).text,
              lacks_input_shape(obstacle)
                  ? "since the shape of an input is not recorded. " SHAPE_ADVICE
                  : "having no conversion for these inputs");
}

// Who remarks on a location. A node that stayed generic is a better reason than any of raising's.
enum { UNEXPLAINED, BY_RAISING, BY_OBSTACLE };

// A failure passes the diagnostic on.
static MlirLogicalResult note_location(MlirDiagnostic diagnostic, void *explained) {
  const void *location = mlirDiagnosticGetLocation(diagnostic).ptr;
  if (mlirDiagnosticGetSeverity(diagnostic) != MlirDiagnosticRemark)
    return mlirLogicalResultFailure();
  if (pointer_map_get_number(explained, location) == BY_OBSTACLE)
    return mlirLogicalResultSuccess();
  pointer_map_set_number(explained, location, BY_RAISING);
  return mlirLogicalResultFailure();
}

// With nothing left to raise, the pass remarks only on its near misses.
static bool explain_near_misses(MlirModule model, PointerMap *explained) {
  MlirContext context = mlirModuleGetContext(model);
  FOR_EACH_NESTED_OP(op, mlirModuleGetOperation(model)) {
    MlirOperation obstacle = {0};
    if (takes_root(op) && find_reduction(op, DEPTH, &obstacle).ptr && obstacle.ptr)
      pointer_map_set_number(explained, mlirOperationGetLocation(op).ptr, BY_OBSTACLE);
  }
  MlirDiagnosticHandlerID handler =
      mlirContextAttachDiagnosticHandler(context, note_location, explained, NULL);
  bool ok = run_passes(model, "norm-raise{remarks=true}");
  mlirContextDetachDiagnosticHandler(context, handler);
  return ok;
}

bool remark_on_missed_norms(MlirModule model) {
  MlirOperation root = mlirModuleGetOperation(model);
  PointerMap explained = {0};
  remark_on_shapeless_means(root);
  bool ok = explain_near_misses(model, &explained);
  FOR_EACH_NESTED_OP(op, root) {
    if (ok && is_named_as_norm(op))
      remark_on_node(op);
    else if (ok && takes_root(op) &&
             pointer_map_get_number(&explained, mlirOperationGetLocation(op).ptr) != BY_RAISING)
      remark_on_root(op);
  }
  pointer_map_deinit(&explained);
  return ok;
}
