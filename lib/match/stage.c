#include "lib/match/stage.h"

#include "lib/builder/ir.h"
#include "lib/support/inspect.h"

#include <float.h>
#include <mlir-c/BuiltinTypes.h>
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

// An axis of size 1 follows no loop, and no two axes follow the same one.
static bool read_operand(IndexedOperand *operand, const LinalgOp *linalg, int index) {
  *operand = linalg_operand(linalg, index);
  MlirType type = type_of(operand->value);
  if (mlirTypeIsAShaped(type) && !is_plain_tensor(operand->value))
    return false;
  AxisSet seen = 0;
  for (int axis = 0; axis < operand->rank; axis++) {
    int loop = (int)operand->loops[axis];
    if (mlirShapedTypeGetDimSize(type, axis) == 1 && loop != COMPOUND_INDEX)
      operand->loops[axis] = CONSTANT_INDEX;
    else if (loop < 0 || HAS_BIT(seen, loop))
      return false;
    else
      seen |= BIT(loop);
  }
  return true;
}

static bool read_linalg(Stage *stage, MlirOperation op) {
  LinalgOp linalg;
  if (!linalg_read(&linalg, op) || linalg.operand_count > MAX_STAGE_OPERANDS ||
      linalg.input_count == linalg.operand_count)
    return false;
  stage->loop_count = linalg.loop_count;
  stage->input_count = linalg.input_count;
  stage->operand_count = linalg.operand_count;
  stage->body = linalg.body;
  for (int i = 0; i < stage->operand_count; i++)
    if (!read_operand(&stage->operands[i], &linalg, i))
      return false;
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
    IndexedOperand *operand = &stage->operands[i];
    operand->value = i < stage->input_count ? mlirOperationGetOperand(op, i) : result;
    if (!is_plain_tensor(operand->value) ||
        shape_of_value(operand->value).rank != stage->loop_count)
      return false;
    Shape shape = shape_of_value(operand->value);
    operand->rank = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
      int loop = order.ptr && i > 0 ? mlirDenseI32ArrayGetElement(order, axis) : axis;
      operand->loops[axis] = (int8_t)(shape.sizes[axis] == 1 ? CONSTANT_INDEX : loop);
    }
  }
  // A dynamic size would hide the reduced axis.
  return !op_is(op, "tosa.reduce_sum") ||
         shape_of_value(result).sizes[mlirIntegerAttrGetValueInt(op_attribute(op, "axis"))] == 1;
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
    all |= operand_loops(&stage->operands[i]);
  stage->reduced = all & ~operand_loops(&stage->operands[stage->input_count]);
  for (int i = stage->input_count; i < stage->operand_count; i++)
    if (operand_loops(&stage->operands[i]) != (all & ~stage->reduced))
      return false;
  return !stage->reduced || !stage->body.ptr || op_is(op, "linalg.generic") ||
         op_is(op, "linalg.reduce");
}

bool element_holds(Element wide, Element narrow) {
  return narrow && (wide == narrow || element_bytes(wide) > element_bytes(narrow));
}

// Whether the stage copies its one input in order, widening it at most.
static bool only_widens(const Stage *stage) {
  const IndexedOperand *input = &stage->operands[0];
  const IndexedOperand *output = &stage->operands[1];
  if (stage->input_count != 1 || stage->operand_count != 2 || input->rank != output->rank ||
      !mlirTypeIsATensor(type_of(input->value)) ||
      memcmp(input->loops, output->loops, (size_t)input->rank) != 0 ||
      !element_holds(float_of(type_of(output->value)), float_of(type_of(input->value))))
    return false;
  return stage->body.ptr ? is_body_argument(yielded_value(stage->body, 0), stage->body, 0)
                         : stage->function == FUNCTION_CAST;
}

MlirValue source_of(MlirValue tensor) {
  // A longer chain is left half followed, so that the time stays linear.
  enum { MAX_STEPS = 16 };
  for (int step = 0; step < MAX_STEPS; step++) {
    MlirOperation op = defining_op(tensor);
    Stage stage;
    if (!is_plain_reshape(op) && !(stage_init(&stage, op) && only_widens(&stage)))
      break;
    tensor = mlirOperationGetOperand(op, 0);
  }
  return tensor;
}
