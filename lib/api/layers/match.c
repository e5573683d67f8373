// Runs the optimizer on a function, and reads back the one op that is left.
#include "lib/api/foreign_ops.h"
#include "lib/api/layers/cache.h"
#include "lib/api/ops.h"
#include "lib/match/lift.h"
#include "lib/support/constants.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/support/source.h"
#include "lib/transforms/transforms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Keeps the last remark that tells of a near miss.
static MlirLogicalResult keep_reason(MlirDiagnostic diagnostic, void *reason) {
  if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError)
    return mlirLogicalResultFailure();
  Text message = {0};
  mlirDiagnosticPrint(diagnostic, text_callback, &message);
  const char *colon = strchr(text_string(&message), ':');
  if (starts_with(text_ref(&message), "not ") && colon)
    *(Description *)reason = describe("%s", colon + 2);
  text_deinit(&message);
  return mlirLogicalResultSuccess();
}

// Whether `value` is a multiple of `source` plus a constant, element by element.
static bool is_affine_in(Lifter *l, MlirValue source, MlirValue value, NormOrigin *origin) {
  if (!lift_line(l, source, value, &origin->factor, &origin->offset) || origin->factor == 0)
    return false;
  // A gain and its inverse, as those of an L2 norm, cancel only to within their roundings.
  if (fabs(origin->factor - 1) <= element_info(float_in(value))->constant_tolerance)
    origin->factor = 1;
  return true;
}

static bool find_origin(Lifter *l, MlirBlock body, MlirValue value, NormOrigin *origin) {
  Constant constant;
  if (constant_of_value(value, &constant) && !constant.bytes) {
    *origin = (NormOrigin){-1, 0, constant.splat};
    return true;
  }
  for (origin->argument = 0; origin->argument < mlirBlockGetNumArguments(body);
       origin->argument++) {
    MlirValue argument = mlirBlockGetArgument(body, origin->argument);
    if (has_shape(type_of(argument)) && float_in(argument) &&
        is_affine_in(l, argument, value, origin))
      return true;
  }
  return false;
}

// Gives the reason why the function is no layer, or an empty one.
static Description read_layer(NormLayerCache *cache, Lifter *l, MlirBlock body, NormLayer *layer,
                              NormOrigin *origins) {
  NormOp op = {0};
  FOR_EACH_OP(each, body)
    if (is_norm_op(each) && (op.operation.ptr || !norm_op_match(each, &op)))
      return describe("it is more than one norm");
  if (!op.operation.ptr)
    return describe("it does not normalize by a mean and a deviation");
  MlirOperation end = mlirBlockGetTerminator(body);
  NormOrigin result = {0};
  if (mlirOperationGetNumOperands(end) != 1 ||
      !is_affine_in(l, op.results[RESULT_OUTPUT], op_operand(end, 0), &result) ||
      result.factor != 1 || result.offset != 0)
    return describe("what follows its norm can't be fused");
  *layer = (NormLayer){spec_of(&op)};
  layer->op.input = (MlirValue){0};
  layer->op.returnSum = false;
  layer->op.outputType = (NormElementType)op.output_element;
  if (!norm_op_has_channels(&op) && norm_op_computes_statistics(&op)) {
    layer->op.axes = cache->axes;
    FOR_EACH_BIT(axis, op.axes)
      cache->axes[layer->op.numAxes++] = axis;
  }
  for (int i = 0; i < NormNumOperands; i++) {
    MlirValue value = op.operands[dialect_operand(i)];
    if (!value.ptr)
      continue;
    if (!find_origin(l, body, value, &origins[i]))
      return describe("it computes its %s in a way that can't be fused",
                      operand_name(dialect_operand(i)));
    const Shape *shape = &cache->shapes[i];
    cache->shapes[i] = shape_of_value(value);
    layer->operands[i] =
        (NormTensor){(NormElementType)element_in(value), shape->rank, shape->sizes};
  }
  return (Description){0};
}

static bool match(NormLayerCache *cache, MlirModule module, NormLayer *layer, NormOrigin *origins) {
  MlirLocation nowhere = mlirLocationUnknownGet(cache->context);
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  if (!is_defined_function(function) || mlirOperationGetNextInBlock(function).ptr)
    return error_at(nowhere, "a layer must be one function");
  Description remark = {0};
  MlirDiagnosticHandlerID handler =
      mlirContextAttachDiagnosticHandler(cache->context, keep_reason, &remark, NULL);
  bool ok = convert_onnx_ops(module) && remove_foreign_ops(module) &&
            run_pipeline(module, &OPTIMIZE_PIPELINE, &(OptimizeOptions){.remarks = true});
  mlirContextDetachDiagnosticHandler(cache->context, handler);
  Lifter *l = ok ? lifter_create(LIFT_NEIGHBOURS) : NULL;
  if (!l)
    return ok && error_out_of_memory(nowhere);
  Description reason = read_layer(cache, l, op_body(function, 0), layer, origins);
  free(l);
  return !reason.text[0] ||
         error_at(nowhere, remark.text[0] ? "%s (%s)" : "%s", reason.text, remark.text);
}

NormError *normLayerMatch(NormLayerCache *cache, const char *source, NormLayer *layer,
                          NormOrigin *origins) {
  if (!cache || !source || !layer || !origins)
    return error_create("the NormLayerCache, the source or a place for the match is null");
  if (nests_too_deep(string_ref(source)))
    return error_create(NESTS_TOO_DEEP, "<source>");
  MlirContext context = cache_context(cache);
  Capture capture;
  capture_open(&capture, context, "<source>");
  MlirModule module = mlirModuleCreateParse(context, string_ref(source));
  bool ok = module.ptr && match(cache, module, layer, origins);
  if (module.ptr)
    mlirModuleDestroy(module);
  return capture_close(&capture, ok);
}
