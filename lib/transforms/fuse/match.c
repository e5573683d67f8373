#include "lib/transforms/fuse/match.h"

#include "lib/kernel/activation.h"
#include "lib/support/inspect.h"

#include <math.h>

Frame frame_of(const NormOp *op) {
  Value input = op->operands[OPERAND_INPUT];
  return (Frame){input, sizes_of(input, input)};
}

Parameter parameter_of_operand(const NormOp *op, Operand operand) {
  Parameter parameter = {op->operands[operand].ptr, op->operands[operand]};
  Shape shape = parameter.is_present ? shape_of_value(parameter.tensor) : (Shape){0};
  Frame frame = frame_of(op);
  AxisSet axes = 0;
  parameter.sizes.rank = shape.rank;
  for (int dimension = 0; dimension < shape.rank; dimension++) {
    int axis = norm_op_parameter_axis(op, shape.rank, dimension);
    bool is_full = shape.sizes[dimension] != 1;
    parameter.sizes.sizes[dimension] = is_full ? frame.sizes.sizes[axis] : UNIT_SIZE;
    axes |= is_full ? BIT(axis) : 0;
  }
  parameter.region = region_of_axes(&frame.sizes, axes);
  return parameter;
}

// a * x + b * x^3
static bool is_odd_cubic(const Polynomial *value, double a, double b, double tolerance) {
  Polynomial expected = polynomial_add(polynomial_scale(polynomial_symbol(INPUT_SYMBOL, 1), a),
                                       polynomial_scale(polynomial_symbol(INPUT_SYMBOL, 3), b));
  return polynomial_equal(value, &expected, tolerance);
}

static bool is_sigmoid(const Symbols *table, const Symbol *function) {
  Polynomial less_one = polynomial_add(function->argument, polynomial_constant(-1));
  int power = polynomial_as_symbol(&less_one);
  return function->kind == SYMBOL_INVERSE && power >= 0 &&
         table->symbols[power].kind == SYMBOL_EXP &&
         is_odd_cubic(&table->symbols[power].argument, -1, 0, 0);
}

// Replaces `value` with the activation's argument.
static Activation strip_activation(const Lifter *l, Polynomial *value) {
  int index = last_bit(polynomial_symbols(value));
  Polynomial gated, rest;
  if (index < 0 || !polynomial_split(value, index, 1, &gated, &rest))
    return ACTIVATION_NONE;
  const Symbol *function = &l->table.symbols[index];
  if (function->kind == SYMBOL_RELU && polynomial_as_symbol(value) == index) {
    *value = function->argument;
    return ACTIVATION_RELU;
  }

  // The program's constants are rounded to its type, and two of them may be multiplied.
  static const double TOLERANCES[] = {[ELEMENT_F16] = 0x1p-10,
                                      [ELEMENT_BF16] = 0x1p-7,
                                      [ELEMENT_F32] = 0x1p-22,
                                      [ELEMENT_F64] = 0x1p-48};
  double tolerance = TOLERANCES[float_of(type_of(l->input))];
  Activation activation = ACTIVATION_NONE;
  bool is_half_and_half = is_odd_cubic(&gated, 0.5, 0, 0) && is_odd_cubic(&rest, 0.5, 0, 0);
  if (is_odd_cubic(&gated, 1, 0, 0) && !rest.count && is_sigmoid(&l->table, function))
    activation = ACTIVATION_SILU;
  else if (is_half_and_half && function->kind == SYMBOL_ERF &&
           is_odd_cubic(&function->argument, M_SQRT1_2, 0, tolerance))
    activation = ACTIVATION_GELU;
  else if (is_half_and_half && function->kind == SYMBOL_TANH &&
           is_odd_cubic(&function->argument, GELU_TANH_SCALE, GELU_TANH_SCALE * GELU_TANH_CUBIC,
                        tolerance))
    activation = ACTIVATION_GELU_TANH;
  if (activation)
    *value = polynomial_symbol(INPUT_SYMBOL, 1);
  return activation;
}

static bool match_line(const Lifter *l, const Polynomial *value, Parameter *factor,
                       Parameter *addend) {
  Polynomial slope, intercept;
  return polynomial_split(value, INPUT_SYMBOL, 1, &slope, &intercept) && slope.count &&
         parameter_of(l, &slope, 1, factor) && parameter_of(l, &intercept, 0, addend);
}

static bool has_whole_axes(const Lifter *l, const Parameter *parameter) {
  return region_axes(&parameter->region, &l->sizes, &(AxisSet){0});
}

static bool find_scale_shift(Value y, Tail *tail) {
  NormOp next;
  if (!norm_op_match(only_user(y), &next) || next.kind != OP_SCALE_SHIFT ||
      next.operands[OPERAND_SKIP].ptr || next.operands[OPERAND_INPUT].ptr != y.ptr ||
      !mlirBlockEqual(mlirOperationGetBlock(next.operation), mlirOperationGetBlock(defining_op(y))))
    return false;
  *tail = (Tail){
      {next.operation, next.results[RESULT_OUTPUT]},
      parameter_of_operand(&next, OPERAND_SCALE),
      {parameter_of_operand(&next, OPERAND_BIAS), parameter_of_operand(&next, OPERAND_RESIDUAL)},
      next.activation};
  return true;
}

bool find_tail(Lifter *l, const NormOp *op, Tail *tail, const char **why_not) {
  Value y = op->results[RESULT_OUTPUT];
  Frame frame = frame_of(op);
  *why_not = NULL;
  if (op->activation || !size_is_known(sizes_count(&frame.sizes, ALL_AXES(frame.sizes.rank))))
    return false;
  if (find_scale_shift(y, tail))
    return true;

  Root roots[MAX_ROOTS];
  int count = roots_after(y, roots);
  for (int i = 0; i < count; i++) {
    Polynomial value = lift(l, y, roots[i]);
    if (!value.is_valid && i == 0 && l->is_misaligned)
      *why_not = "the op after it changes the number or the order of its elements";
    *tail = (Tail){roots[i]};
    tail->activation = strip_activation(l, &value);
    if (!match_line(l, &value, &tail->factor, &tail->addends[0]) || !is_used(roots[i].value) ||
        !(tail->activation || tail->factor.is_present || tail->addends[0].is_present))
      continue;
    if (float_of(type_of(roots[i].value)) != float_of(type_of(y)))
      *why_not = "the op after it gives another type";
    else if (!has_whole_axes(l, &tail->factor) || !has_whole_axes(l, &tail->addends[0]))
      *why_not = "an operand of the op after it runs along part of an axis";
    else if (!lift_consumes(l, roots[i], y))
      *why_not = "its output has other users";
    else
      return true;
  }
  return false;
}

bool find_skip(Lifter *l, const NormOp *op, Value *input, Parameter *skip) {
  Value sum = op->operands[OPERAND_INPUT];
  Stage stage;
  if (op->operands[OPERAND_SKIP].ptr || !stage_init(&stage, defining_op(sum)) || stage.reduced ||
      stage.operand_count != stage.input_count + 1 ||
      !mlirBlockEqual(mlirOperationGetBlock(stage.op), mlirOperationGetBlock(op->operation)))
    return false;
  for (int i = 0; i < stage.input_count; i++) {
    *input = stage.operands[i].value;
    if (!mlirTypeEqual(type_of(*input), type_of(sum)))
      continue;
    Polynomial value = lift(l, *input, (Root){stage.op, sum});
    Parameter factor;
    // Digits past the input's type would change how the sum rounds.
    if (match_line(l, &value, &factor, skip) && !factor.is_present && skip->tensor.ptr &&
        element_holds(float_of(type_of(sum)), float_of(type_of(skip->tensor))) &&
        has_whole_axes(l, skip))
      return true;
  }
  return false;
}
