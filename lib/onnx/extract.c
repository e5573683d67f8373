#include "lib/onnx/extract.h"

#include "dialect/op.h"
#include "lib/builder/function.h"
#include "lib/onnx/missed_norms.h"
#include "lib/onnx/names.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"

#include <stdlib.h>

typedef struct {
  // In program order, the ops that depend on constants alone, and each one's position from 1.
  OpList constants;
  PointerMap positions;
  PointerMap function_names;
  MlirRewriterBase rewriter;
} Survey;

// An op's inputs are its operands and the values that its regions capture. Stops at the first visit
// that gives false.
static bool for_each_input(MlirOperation op, bool (*visit)(void *, MlirOperation, intptr_t),
                           void *state) {
  FOR_EACH_NESTED_OP(user, op)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(user); i++)
      if (ancestor_in(mlirOperationGetBlock(op), owner_of(op_operand(user, i))).ptr != op.ptr &&
          !visit(state, user, i))
        return false;
  return true;
}

//===--- Finding the constants and the norms ---===//

// 0 for a value that is not constant.
static uint64_t constant_position(const Survey *survey, MlirValue value) {
  MlirOperation op = defining_op(value);
  return op.ptr ? pointer_map_get_number(&survey->positions, op.ptr) : 0;
}

static bool is_constant_input(void *survey, MlirOperation user, intptr_t operand) {
  return constant_position(survey, op_operand(user, operand)) != 0;
}

static bool note_if_constant(Survey *survey, MlirOperation op) {
  if (is_norm_op(op) || !mlirOperationGetTypeID(op).ptr || mlirOperationGetNumResults(op) == 0 ||
      !for_each_input(op, is_constant_input, survey))
    return true;
  return op_list_append(&survey->constants, op) &&
         (pointer_map_set_number(&survey->positions, op.ptr, survey->constants.count) ||
          error_out_of_memory(mlirOperationGetLocation(op)));
}

//===--- One function ---===//

typedef struct {
  const Survey *survey;
  MlirBlock body;
  // The constant ops that the norm needs: as a list, and as a set.
  OpList needed;
  PointerMap is_needed;
  // From the model's values to the function's.
  PointerMap copies;
} Layer;

static bool provide_input(void *data, MlirOperation user, intptr_t operand) {
  Layer *layer = data;
  MlirValue value = op_operand(user, operand);
  MlirLocation location = mlirOperationGetLocation(user);
  if (!constant_position(layer->survey, value))
    return pointer_map_get(&layer->copies, value.ptr) ||
           pointer_map_set(
               &layer->copies, value.ptr,
               mlirBlockAddArgument(layer->body, type_of(value), mlirValueGetLocation(value))
                   .ptr) ||
           error_out_of_memory(location);
  MlirOperation op = defining_op(value);
  if (pointer_map_get(&layer->is_needed, op.ptr))
    return true;
  return (pointer_map_set(&layer->is_needed, op.ptr, op.ptr) || error_out_of_memory(location)) &&
         op_list_append(&layer->needed, op);
}

static bool use_copy(void *layer, MlirOperation user, intptr_t operand) {
  MlirValue original = op_operand(user, operand);
  MlirValue copy = {pointer_map_get(&((Layer *)layer)->copies, original.ptr)};
  mlirOperationSetOperand(user, operand, copy);
  return true;
}

static bool append_copy(Layer *layer, MlirOperation op) {
  MlirOperation copy = mlirOperationClone(op);
  mlirBlockAppendOwnedOperation(layer->body, copy);
  for_each_input(copy, use_copy, layer);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!pointer_map_set(&layer->copies, op_result(op, i).ptr, op_result(copy, i).ptr))
      return error_out_of_memory(mlirOperationGetLocation(op));
  return true;
}

static int compare_positions(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left;
  uint64_t b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

// The list is its own queue, so that a long chain of constants needs no deep recursion.
static bool copy_constants(Layer *layer, MlirOperation norm) {
  bool ok = for_each_input(norm, provide_input, layer);
  for (size_t i = 0; ok && i < layer->needed.count; i++)
    ok = for_each_input(layer->needed.ops[i], provide_input, layer);
  size_t count = layer->needed.count;
  uint64_t *positions = calloc(count + 1, sizeof *positions);
  if (!positions)
    return error_out_of_memory(mlirOperationGetLocation(norm));
  for (size_t i = 0; i < count; i++)
    positions[i] = pointer_map_get_number(&layer->survey->positions, layer->needed.ops[i].ptr);
  qsort(positions, count, sizeof *positions, compare_positions);
  for (size_t i = 0; ok && i < count; i++)
    ok = append_copy(layer, layer->survey->constants.ops[positions[i] - 1]);
  free(positions);
  return ok;
}

static MlirStringRef node_name(MlirLocation location) {
  return mlirLocationIsAName(location) ? mlirIdentifierStr(mlirLocationNameGetName(location))
                                       : string_ref("");
}

static bool append_layer(Survey *survey, MlirOperation norm, MlirModule layers) {
  MlirLocation location = mlirOperationGetLocation(norm);
  MlirStringRef name = unique_identifier(&survey->function_names, mlirModuleGetContext(layers),
                                         node_name(location), "norm");
  if (!name.data)
    return error_out_of_memory(location);
  Builder b = builder_at_end(survey->rewriter, mlirModuleGetBody(layers), location);
  MlirOperation function = ir_function(&b, name.data, (MlirType){0}, false);
  Layer layer = {survey, ir_enter(&b, function, 0, NULL, 0)};
  bool ok = copy_constants(&layer, norm) && append_copy(&layer, norm);
  Value results[RESULT_COUNT];
  int count = ok ? (int)mlirOperationGetNumResults(norm) : 0;
  for (int i = 0; i < count; i++)
    results[i].ptr = pointer_map_get(&layer.copies, op_result(norm, i).ptr);
  ir_op(&b, "func.return", results, count);
  op_list_deinit(&layer.needed);
  pointer_map_deinit(&layer.is_needed);
  pointer_map_deinit(&layer.copies);
  return ok && set_function_type(function);
}

//===--- The model ---===//

// The Keep of a norm that has another reader, where a second user would stop their fusion.
static bool is_needless_keep(MlirOperation op) {
  return op_is(op, "onnx.Keep") && mlirOperationGetNumOperands(op) == 1 &&
         mlirOperationGetNumResults(op) == 0 && !only_user(op_operand(op, 0)).ptr;
}

MlirModule extract_norms(MlirModule model, bool fuses) {
  MlirOperation root = mlirModuleGetOperation(model);
  MlirModule layers = mlirModuleCreateEmpty(mlirOperationGetLocation(root));
  Survey survey = {.rewriter = mlirIRRewriterCreate(mlirModuleGetContext(model))};
  // The raising would erase a norm op whose result is unused, but not an op that it doesn't know.
  FOR_EACH_NESTED_OP(op, root) {
    if (is_norm_op(op) && mlirOperationGetNextInBlock(op).ptr) {
      Builder b = builder_before(survey.rewriter, mlirOperationGetNextInBlock(op));
      ir_op(&b, "onnx.Keep", OPERANDS(op_result(op, 0)));
    }
  }
  bool ok =
      run_passes(model, "norm-raise") && remark_on_missed_norms(model) &&
      (!fuses || (erase_unused_ops(root, is_needless_keep) && run_passes(model, "norm-fuse")));
  FOR_EACH_NESTED_OP(op, root)
    ok = ok && note_if_constant(&survey, op);
  FOR_EACH_NESTED_OP(op, root)
    ok = ok && (!is_norm_op(op) || append_layer(&survey, op, layers));
  mlirIRRewriterDestroy(survey.rewriter);
  op_list_deinit(&survey.constants);
  pointer_map_deinit(&survey.positions);
  pointer_map_deinit(&survey.function_names);
  return module_if(ok && mlirOperationVerify(mlirModuleGetOperation(layers)), layers);
}
