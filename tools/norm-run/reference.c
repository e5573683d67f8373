#include "tools/norm-run/reference.h"

#include "tools/common/report.h"
#include "tools/norm-run/indexing.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const NormOp *op;
  const Array *operands;
  Mapping mappings[OPERAND_COUNT];
  ReferenceOutput *output;
} Evaluation;

static bool has(const Evaluation *evaluation, Operand operand) {
  return evaluation->operands[operand].element != ELEMENT_NONE;
}

static double operand_at(const Evaluation *evaluation, Operand operand, const Cursor *at) {
  return array_get(&evaluation->operands[operand], place_of(at, &evaluation->mappings[operand]));
}

static double *values_of(const Evaluation *evaluation, Result result) {
  return evaluation->output->results[result].data;
}

static Cursor first_element(const Evaluation *evaluation) {
  return (Cursor){&evaluation->operands[OPERAND_INPUT]};
}

double reference_activate(const NormOp *op, Activation activation, double y) {
  switch (activation) {
  case ACTIVATION_RELU:
    return y < 0 ? 0 : y;
  case ACTIVATION_SILU:
    return y / (1 + exp(-y));
  case ACTIVATION_GELU:
    return y / 2 * (1 + erf(y / sqrt(2)));
  case ACTIVATION_GELU_TANH:
    return y / 2 * (1 + tanh(sqrt(2 / M_PI) * (y + 0.044715 * y * y * y)));
  case ACTIVATION_RELU6:
    return y < 0 ? 0 : y > 6 ? 6 : y;
  case ACTIVATION_HARDSWISH:
    return y * (reference_activate(op, ACTIVATION_RELU6, y + 3) / 6);
  case ACTIVATION_SIGMOID:
    return 1 / (1 + exp(-y));
  case ACTIVATION_LEAKY_RELU:
    return y < 0 ? y * op->negative_slope : y;
  default:
    return y;
  }
}

long double reference_divisor(const NormOp *op, long double variance) {
  if (op->epsilon_at == EPSILON_AT_VARIANCE)
    return sqrtl(variance + op->epsilon);
  if (op->epsilon_at == EPSILON_AT_DEVIATION)
    return sqrtl(variance) + op->epsilon;
  return sqrtl(variance) < op->epsilon ? op->epsilon : sqrtl(variance);
}

static bool gates_at(const Evaluation *evaluation, GateAt place) {
  return has(evaluation, OPERAND_GATE) && evaluation->op->gate_at == place;
}

// The gate's factor, or 1.
static double gate_at(const Evaluation *evaluation, GateAt place, const Cursor *at) {
  const NormOp *op = evaluation->op;
  return gates_at(evaluation, place)
             ? reference_activate(op, op->gate_activation, operand_at(evaluation, OPERAND_GATE, at))
             : 1;
}

static Element source_element(const Evaluation *evaluation) {
  const NormOp *op = evaluation->op;
  return op->return_sum ? op->sum_element : evaluation->operands[OPERAND_INPUT].element;
}

static bool source_is_wide(const Evaluation *evaluation) {
  const Array *operands = evaluation->operands;
  return source_element(evaluation) == ELEMENT_F64 ||
         operands[OPERAND_INPUT].element == ELEMENT_F64 ||
         operands[OPERAND_SKIP].element == ELEMENT_F64 ||
         (gates_at(evaluation, GATE_AT_INPUT) && operands[OPERAND_GATE].element == ELEMENT_F64);
}

static double source_at(const Evaluation *evaluation, const Cursor *at, double gate) {
  const Array *operands = evaluation->operands;
  Element wide = source_is_wide(evaluation) ? ELEMENT_F64 : ELEMENT_F32;
  double s = element_round(wide, array_get(&operands[OPERAND_INPUT], at->index) * gate);
  if (has(evaluation, OPERAND_SKIP))
    s = element_round(wide, s + operand_at(evaluation, OPERAND_SKIP, at));
  return element_round(source_element(evaluation), s);
}

static void find_source(const Evaluation *evaluation, double gate_error) {
  ReferenceOutput *output = evaluation->output;
  for (Cursor at = first_element(evaluation); is_inside(&at); advance(&at)) {
    double gate = gate_at(evaluation, GATE_AT_INPUT, &at);
    double s = source_at(evaluation, &at, gate);
    values_of(evaluation, RESULT_SUM)[at.index] = s;
    values_of(evaluation, RESULT_OUTPUT)[at.index] = s;
    if (!output->sum_slack.data)
      continue;
    double error = (source_is_wide(evaluation) ? 1e-13 : gate_error) * (1 + fabs(gate));
    double slack = fmax(fabs(source_at(evaluation, &at, gate + error) - s),
                        fabs(source_at(evaluation, &at, gate - error) - s));
    array_set(&output->sum_slack, at.index, slack);
    array_set(&output->output_slack, at.index, slack);
  }
}

static void scale_slack(const Evaluation *evaluation, const Cursor *at, double factor) {
  Array *slack = &evaluation->output->output_slack;
  if (slack->data)
    array_set(slack, at->index, array_get(slack, at->index) * fabs(factor));
}

// Neumaier's compensated sum. Statistics are long doubles, which hold the square of any double.
typedef struct {
  long double sum;
  long double lost;
  long double count;
} Average;

static void include(Average *average, long double value) {
  long double sum = average->sum + value;
  if (isfinite(sum))
    average->lost += fabsl(average->sum) >= fabsl(value) ? (average->sum - sum) + value
                                                         : (value - sum) + average->sum;
  average->sum = sum;
  average->count++;
}

// NaN for no values.
static long double value_of(const Average *average) {
  return (average->sum + average->lost) / average->count;
}

// The correction removes the estimate's rounding error from the mean.
typedef enum { MOMENT_ESTIMATE, MOMENT_CORRECTION, MOMENT_VARIANCE, MOMENT_COUNT } Moment;

typedef struct {
  long double moments[MOMENT_COUNT];
  Average average;
  // Of the squares of the slack in s.
  Average slack;
} Statistics;

static long double deviation_of(double s, const Statistics *statistics) {
  return (s - statistics->moments[MOMENT_ESTIMATE]) - statistics->moments[MOMENT_CORRECTION];
}

// Averages the deviations from the mean so far, or for the variance their squares.
static void find_moment(const Evaluation *evaluation, const Mapping *mapping, Moment moment,
                        Statistics *all) {
  for (int64_t i = 0; i < mapping->count; i++)
    all[i].average = (Average){0};
  for (Cursor at = first_element(evaluation); is_inside(&at); advance(&at)) {
    Statistics *own = &all[place_of(&at, mapping)];
    long double deviation = deviation_of(values_of(evaluation, RESULT_SUM)[at.index], own);
    include(&own->average, moment == MOMENT_VARIANCE ? deviation * deviation : deviation);
  }
  for (int64_t i = 0; i < mapping->count; i++)
    all[i].moments[moment] = value_of(&all[i].average);
}

static double running_value(const NormOp *op, double old, long double batch, long double count) {
  return count > 0 ? (double)(op->momentum * old + (1 - op->momentum) * batch) : old;
}

static void report_statistics(const Evaluation *evaluation, int64_t i, const Statistics *own) {
  const NormOp *op = evaluation->op;
  long double count = own->average.count;
  long double mean = own->moments[MOMENT_ESTIMATE] + own->moments[MOMENT_CORRECTION];
  long double variance = own->moments[MOMENT_VARIANCE];
  array_set(&evaluation->output->deviation, i, count > 0 ? (double)sqrtl(variance) : 0);
  array_set(&evaluation->output->mean_slack, i,
            own->slack.count > 0 ? (double)sqrtl(value_of(&own->slack)) : 0);
  if (op->kind == OP_BATCH_NORM && op->return_statistics) {
    if (op->unbiased && count > 1)
      variance *= count / (count - 1);
    mean = running_value(op, array_get(&evaluation->operands[OPERAND_MEAN], i), mean, count);
    variance =
        running_value(op, array_get(&evaluation->operands[OPERAND_VARIANCE], i), variance, count);
  }
  values_of(evaluation, RESULT_MEAN)[i] = (double)mean;
  values_of(evaluation, RESULT_VARIANCE)[i] = (double)variance;
}

static bool normalize_by_own_statistics(const Evaluation *evaluation) {
  const NormOp *op = evaluation->op;
  const Shape *input = &evaluation->operands[OPERAND_INPUT].shape;
  ReferenceOutput *output = evaluation->output;
  Shape shape = statistics_shape(op, input);
  if (!array_init(&output->results[RESULT_MEAN], ELEMENT_F64, &shape) ||
      !array_init(&output->results[RESULT_VARIANCE], ELEMENT_F64, &shape) ||
      !array_init(&output->mean_slack, ELEMENT_F64, &shape) ||
      !array_init(&output->deviation, ELEMENT_F64, &shape))
    return false;
  Mapping mapping = map_onto(input, &shape);
  Statistics *all = allocate((size_t)mapping.count, sizeof *all);
  if (!all)
    return false;
  for (Moment moment = op->subtract_mean ? MOMENT_ESTIMATE : MOMENT_VARIANCE; moment < MOMENT_COUNT;
       moment++)
    find_moment(evaluation, &mapping, moment, all);
  for (Cursor at = first_element(evaluation); output->sum_slack.data && is_inside(&at);
       advance(&at))
    include(&all[place_of(&at, &mapping)].slack, powl(array_get(&output->sum_slack, at.index), 2));
  for (Cursor at = first_element(evaluation); is_inside(&at); advance(&at)) {
    const Statistics *own = &all[place_of(&at, &mapping)];
    double *y = &values_of(evaluation, RESULT_OUTPUT)[at.index];
    long double deviation = reference_divisor(op, own->moments[MOMENT_VARIANCE]);
    *y = (double)(deviation_of(*y, own) / deviation);
    // The mean and the deviation each move by no more than the root mean square of the slack.
    if (output->sum_slack.data)
      array_set(&output->output_slack, at.index,
                (double)((array_get(&output->sum_slack, at.index) +
                          (1 + fabs(*y)) * sqrtl(value_of(&own->slack))) /
                         deviation));
  }
  for (int64_t i = 0; i < mapping.count; i++)
    report_statistics(evaluation, i, &all[i]);
  free(all);
  return true;
}

static void finish_output(const Evaluation *evaluation, bool has_given_statistics) {
  const NormOp *op = evaluation->op;
  // No activation is steeper.
  double steepest = fmax(op->activation ? 1.5 : 1, fabs(op->negative_slope));
  for (Cursor at = first_element(evaluation); is_inside(&at); advance(&at)) {
    long double y = values_of(evaluation, RESULT_OUTPUT)[at.index];
    if (has_given_statistics) {
      long double deviation = reference_divisor(op, operand_at(evaluation, OPERAND_VARIANCE, &at));
      y = (y - operand_at(evaluation, OPERAND_MEAN, &at)) / deviation;
      scale_slack(evaluation, &at, (double)(1 / deviation));
    }
    if (has(evaluation, OPERAND_SCALE)) {
      y *= operand_at(evaluation, OPERAND_SCALE, &at);
      scale_slack(evaluation, &at, operand_at(evaluation, OPERAND_SCALE, &at));
    }
    if (has(evaluation, OPERAND_BIAS))
      y += operand_at(evaluation, OPERAND_BIAS, &at);
    if (has(evaluation, OPERAND_RESIDUAL))
      y += operand_at(evaluation, OPERAND_RESIDUAL, &at);
    values_of(evaluation, RESULT_OUTPUT)[at.index] =
        reference_activate(op, op->activation, (double)y) *
        gate_at(evaluation, GATE_AT_OUTPUT, &at);
    scale_slack(evaluation, &at, steepest);
  }
}

static bool find_scales(const Evaluation *evaluation) {
  ReferenceOutput *output = evaluation->output;
  Array *scales = &output->results[RESULT_QUANT_SCALE];
  const Shape *shape = &output->deviation.shape;
  if (!array_init(scales, ELEMENT_F64, shape) ||
      !array_init(&output->found_scale_slack, ELEMENT_F64, shape))
    return false;
  Mapping mapping = map_onto(&evaluation->operands[OPERAND_INPUT].shape, shape);
  double largest = element_largest(evaluation->op->output_element);
  for (Cursor at = first_element(evaluation); is_inside(&at); advance(&at)) {
    int64_t i = place_of(&at, &mapping);
    double scale = fabs(values_of(evaluation, RESULT_OUTPUT)[at.index]) / largest;
    if (isnan(scale) || scale > array_get(scales, i))
      array_set(scales, i, scale);
    double slack = output->output_slack.data ? array_get(&output->output_slack, at.index) : 0;
    array_set(&output->found_scale_slack, i,
              fmax(array_get(&output->found_scale_slack, i), slack / largest));
  }
  for (int64_t i = 0; i < scales->count; i++)
    array_set(scales, i, array_get(scales, i) == 0 ? 1 : array_get(scales, i));
  return true;
}

Quantization quantization_at(const NormOp *op, const Array *operands, const Array *found,
                             int64_t i) {
  const Array *input = &operands[OPERAND_INPUT], *scale = &operands[OPERAND_QUANT_SCALE],
              *zero_point = &operands[OPERAND_ZERO_POINT];
  Cursor at = cursor_at(input, i);
  Mapping scales = found->element ? map_onto(&input->shape, &found->shape)
                                  : map_parameter(op, &input->shape, &scale->shape);
  Mapping zero_points = map_parameter(op, &input->shape, &zero_point->shape);
  return (Quantization){
      op->output_element, array_get(found->element ? found : scale, place_of(&at, &scales)),
      zero_point->element ? array_get(zero_point, place_of(&at, &zero_points)) : 0};
}

double reference_quantize(Quantization how, double v) {
  bool is_float = element_info(how.element)->kind == KIND_FLOAT;
  double steps = v / how.scale;
  if (isnan(steps + how.zero_point))
    return is_float ? NAN : how.zero_point;
  steps = (is_float ? steps : nearbyint(steps)) + how.zero_point;
  steps = fmin(fmax(steps, element_lowest(how.element)), element_largest(how.element));
  return is_float ? element_round(how.element, steps) : steps;
}

bool reference_evaluate(const NormOp *op, const Array *operands, double gate_error,
                        ReferenceOutput *output) {
  *output = (ReferenceOutput){0};
  const Shape *input = &operands[OPERAND_INPUT].shape;
  if (!array_init(&output->results[RESULT_OUTPUT], ELEMENT_F64, input) ||
      !array_init(&output->results[RESULT_SUM], ELEMENT_F64, input))
    return false;
  Evaluation evaluation = {.op = op, .operands = operands, .output = output};
  for (Operand operand = OPERAND_SCALE; operand < OPERAND_COUNT; operand++)
    evaluation.mappings[operand] = map_parameter(op, input, &operands[operand].shape);
  if (op->gate_at == GATE_AT_INPUT && op->gate_activation &&
      (!array_init(&output->sum_slack, ELEMENT_F64, input) ||
       !array_init(&output->output_slack, ELEMENT_F64, input)))
    return false;
  find_source(&evaluation, gate_error);
  bool has_given_statistics = has(&evaluation, OPERAND_MEAN) && !op->training;
  if (!has_given_statistics && op->kind != OP_SCALE_SHIFT &&
      !normalize_by_own_statistics(&evaluation))
    return false;
  finish_output(&evaluation, has_given_statistics);
  return !norm_op_finds_scale(op) || find_scales(&evaluation);
}

void reference_output_deinit(ReferenceOutput *output) {
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    array_deinit(&output->results[result]);
    array_deinit(&output->gradient_size[result]);
    array_deinit(&output->gradient_slack[result]);
  }
  array_deinit(&output->deviation);
  array_deinit(&output->sum_slack);
  array_deinit(&output->output_slack);
  array_deinit(&output->mean_slack);
  array_deinit(&output->found_scale_slack);
}
