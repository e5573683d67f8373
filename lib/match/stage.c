#include "lib/match/stage.h"

#include "lib/builder/tensor.h"
#include "lib/support/inspect.h"

#include <float.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Linalg.h>
#include <string.h>

static const struct {
  const char *names[3];
  Function function;
  int arity;
} FUNCTIONS[] = {
    {{"arith.extf", "arith.truncf", "tosa.cast"}, FUNCTION_CAST, 1},
    {{"tosa.identity", "tosa.transpose", "tosa.reduce_sum"}, FUNCTION_CAST, 1},
    {{"arith.addf", "tosa.add"}, FUNCTION_ADD, 2},
    {{"arith.subf", "tosa.sub"}, FUNCTION_SUBTRACT, 2},
    {{"arith.mulf", "tosa.mul"}, FUNCTION_MULTIPLY, 2},
    {{"arith.divf"}, FUNCTION_DIVIDE, 2},
    {{"math.powf", "math.fpowi", "tosa.pow"}, FUNCTION_POWER, 2},
    {{"arith.maximumf", "tosa.maximum"}, FUNCTION_MAXIMUM, 2},
    {{"arith.maxnumf"}, FUNCTION_MAXIMUM_NUMBER, 2},
    {{"math.fma"}, FUNCTION_FMA, 3},
    {{"arith.negf", "tosa.negate"}, FUNCTION_NEGATE, 1},
    {{"tosa.reciprocal"}, FUNCTION_RECIPROCAL, 1},
    {{"math.sqrt"}, FUNCTION_SQRT, 1},
    {{"math.rsqrt", "tosa.rsqrt"}, FUNCTION_RSQRT, 1},
    {{"math.exp", "tosa.exp"}, FUNCTION_EXP, 1},
    {{"math.erf", "tosa.erf"}, FUNCTION_ERF, 1},
    {{"math.tanh", "tosa.tanh"}, FUNCTION_TANH, 1},
    {{"tosa.sigmoid"}, FUNCTION_SIGMOID, 1},
    {{"tosa.clamp"}, FUNCTION_RELU, 1},
};

static bool ignores_nan(MlirOperation op) {
  MlirAttribute mode = op_attribute(op, "nan_mode");
  return mode.ptr && !strstr(describe_attribute(mode).text, "PROPAGATE");
}

// Front ends write the upper bound of a ReLU as the type's largest number, or f32's.
static bool are_bounds_of_relu(MlirAttribute least, MlirAttribute most) {
  if (!least.ptr || !most.ptr || !mlirAttributeIsAFloat(least) || !mlirAttributeIsAFloat(most))
    return false;
  static const double LARGEST[] = {[ELEMENT_NONE] = DBL_MAX,
                                   [ELEMENT_F16] = 65504,
                                   [ELEMENT_BF16] = 0x1.fep127,
                                   [ELEMENT_F32] = FLT_MAX,
                                   [ELEMENT_F64] = DBL_MAX};
  return mlirFloatAttrGetValueDouble(least) == 0 &&
         mlirFloatAttrGetValueDouble(most) >= LARGEST[float_of(mlirAttributeGetType(most))];
}

static bool is_relu(MlirOperation clamp) {
  return !ignores_nan(clamp) &&
         are_bounds_of_relu(op_attribute(clamp, "min_val"), op_attribute(clamp, "max_val"));
}

static MlirAttribute constant_second_operand(MlirOperation op) {
  MlirOperation constant = defining_op(mlirOperationGetOperand(op, 1));
  return op_is(constant, "arith.constant") ? op_attribute(constant, "value") : (MlirAttribute){0};
}

MlirOperation upper_bound_of_relu(MlirOperation op) {
  MlirOperation bound = op_is(op, "arith.maximumf") ? defining_op(mlirOperationGetOperand(op, 0))
                                                    : (MlirOperation){0};
  return op_is(bound, "arith.minimumf") &&
                 are_bounds_of_relu(constant_second_operand(op), constant_second_operand(bound))
             ? bound
             : (MlirOperation){0};
}

Function function_of(MlirOperation op, int *arity) {
  for (int i = 0; i < COUNT_OF(FUNCTIONS); i++) {
    for (int j = 0; j < COUNT_OF(FUNCTIONS[i].names) && FUNCTIONS[i].names[j]; j++) {
      if (!op_is(op, FUNCTIONS[i].names[j]))
        continue;
      Function function = FUNCTIONS[i].function;
      *arity = FUNCTIONS[i].arity;
      // A rounding mode makes a cast more than a change of type.
      if ((function == FUNCTION_RELU && !is_relu(op)) || op_attribute(op, "roundingmode").ptr)
        return FUNCTION_UNKNOWN;
      return function == FUNCTION_MAXIMUM && ignores_nan(op) ? FUNCTION_MAXIMUM_NUMBER : function;
    }
  }
  return FUNCTION_UNKNOWN;
}

static bool is_plain_tensor(MlirValue value) {
  MlirType type = type_of(value);
  return mlirTypeIsARankedTensor(type) && has_shape(type) &&
         !mlirRankedTensorTypeGetEncoding(type).ptr &&
         shape_is_within_limit((Shape[]){shape_of(type)});
}

static bool read_map(StageOperand *operand, MlirAffineMap map) {
  bool is_tensor = mlirTypeIsAShaped(type_of(operand->value));
  if (is_tensor && !is_plain_tensor(operand->value))
    return false;
  operand->rank = (int)mlirAffineMapGetNumResults(map);
  AxisSet seen = 0;
  for (int axis = 0; axis < operand->rank; axis++) {
    MlirAffineExpr index = mlirAffineMapGetResult(map, axis);
    operand->loops[axis] = CONSTANT_ZERO;
    if (mlirShapedTypeGetDimSize(type_of(operand->value), axis) == 1 &&
        (mlirAffineExprIsADim(index) || mlirAffineExprIsAConstant(index)))
      continue;
    if (!mlirAffineExprIsADim(index) || HAS_BIT(seen, mlirAffineDimExprGetPosition(index)))
      return false;
    operand->loops[axis] = (int8_t)mlirAffineDimExprGetPosition(index);
    seen |= BIT(mlirAffineDimExprGetPosition(index));
  }
  return true;
}

static bool read_linalg(Stage *stage, MlirOperation op) {
  stage->operand_count = (int)mlirOperationGetNumOperands(op);
  stage->input_count = stage->operand_count - (int)mlirOperationGetNumResults(op);
  if (mlirOperationGetNumRegions(op) != 1 || stage->operand_count > MAX_STAGE_OPERANDS ||
      stage->input_count == stage->operand_count)
    return false;
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(op);
  if (!maps.ptr || mlirArrayAttrGetNumElements(maps) != stage->operand_count)
    return false;
  stage->body = op_body(op, 0);
  for (int i = 0; i < stage->operand_count; i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    stage->loop_count = (int)mlirAffineMapGetNumDims(map);
    stage->operands[i].value = mlirOperationGetOperand(op, i);
    if (stage->loop_count > MAX_RANK || !read_map(&stage->operands[i], map))
      return false;
  }
  return true;
}

static bool read_tosa(Stage *stage, MlirOperation op) {
  stage->function = function_of(op, &stage->input_count);
  if (!stage->function)
    return false;
  stage->operand_count = stage->input_count + 1;
  MlirValue result = mlirOperationGetResult(op, 0);
  if (!is_plain_tensor(result))
    return false;
  stage->loop_count = shape_of_value(result).rank;
  MlirAttribute order =
      op_is(op, "tosa.transpose") ? op_attribute(op, "perms") : (MlirAttribute){0};
  for (int i = 0; i < stage->operand_count; i++) {
    StageOperand *operand = &stage->operands[i];
    operand->value = i < stage->input_count ? mlirOperationGetOperand(op, i) : result;
    if (!is_plain_tensor(operand->value) ||
        shape_of_value(operand->value).rank != stage->loop_count)
      return false;
    Shape shape = shape_of_value(operand->value);
    operand->rank = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
      int loop = order.ptr && i > 0 ? mlirDenseI32ArrayGetElement(order, axis) : axis;
      operand->loops[axis] = (int8_t)(shape.sizes[axis] == 1 ? CONSTANT_ZERO : loop);
    }
  }
  // A dynamic size would hide the reduced axis.
  return !op_is(op, "tosa.reduce_sum") ||
         shape_of_value(result).sizes[mlirIntegerAttrGetValueInt(op_attribute(op, "axis"))] == 1;
}

static AxisSet loops_of(const StageOperand *operand) {
  AxisSet loops = 0;
  for (int axis = 0; axis < operand->rank; axis++)
    loops |= operand->loops[axis] == CONSTANT_ZERO ? 0 : BIT((unsigned)operand->loops[axis]);
  return loops;
}

bool stage_init(Stage *stage, MlirOperation op) {
  if (!op.ptr)
    return false;
  *stage = (Stage){.op = op};
  if (!(op_is_of(op, "linalg") ? read_linalg(stage, op)
                               : op_is_of(op, "tosa") && read_tosa(stage, op)))
    return false;
  AxisSet all = 0;
  for (int i = 0; i < stage->operand_count; i++)
    all |= loops_of(&stage->operands[i]);
  stage->reduced = all & ~loops_of(&stage->operands[stage->input_count]);
  for (int i = stage->input_count; i < stage->operand_count; i++)
    if (loops_of(&stage->operands[i]) != (all & ~stage->reduced))
      return false;
  return !stage->reduced || !stage->body.ptr || op_is(op, "linalg.generic") ||
         op_is(op, "linalg.reduce");
}

bool is_reshape(MlirOperation op) {
  return (op_is(op, "tensor.collapse_shape") || op_is(op, "tensor.expand_shape") ||
          op_is(op, "tensor.cast") || op_is(op, "tensor.reshape") || op_is(op, "tosa.reshape")) &&
         is_plain_tensor(mlirOperationGetOperand(op, 0)) &&
         is_plain_tensor(mlirOperationGetResult(op, 0));
}

bool element_holds(Element wide, Element narrow) {
  return narrow && (wide == narrow || element_bytes(wide) > element_bytes(narrow));
}

// Whether the stage copies its one input in order, widening it at most.
static bool only_widens(const Stage *stage) {
  const StageOperand *input = &stage->operands[0];
  const StageOperand *output = &stage->operands[1];
  if (stage->input_count != 1 || stage->operand_count != 2 || input->rank != output->rank ||
      !mlirTypeIsATensor(type_of(input->value)) ||
      memcmp(input->loops, output->loops, (size_t)input->rank) != 0 ||
      !element_holds(float_of(type_of(output->value)), float_of(type_of(input->value))))
    return false;
  if (!stage->body.ptr)
    return stage->function == FUNCTION_CAST;
  MlirValue yielded = mlirOperationGetOperand(mlirBlockGetTerminator(stage->body), 0);
  if (op_is(defining_op(yielded), "arith.extf"))
    yielded = mlirOperationGetOperand(defining_op(yielded), 0);
  return yielded.ptr == mlirBlockGetArgument(stage->body, 0).ptr;
}

MlirValue source_of(MlirValue tensor) {
  // A longer chain is left half followed, so that the time stays linear.
  enum { MAX_STEPS = 16 };
  for (int step = 0; step < MAX_STEPS; step++) {
    MlirOperation op = defining_op(tensor);
    Stage stage;
    if (!is_reshape(op) && !(stage_init(&stage, op) && only_widens(&stage)))
      break;
    tensor = mlirOperationGetOperand(op, 0);
  }
  return tensor;
}
