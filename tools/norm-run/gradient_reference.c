// The gradients of docs/ops.md in f64, with its names.
#include "tools/norm-run/reference.h"

#include "tools/common/report.h"
#include "tools/norm-run/indexing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The means of one fiber. The last three are of the slack.
typedef struct {
  long double count, u, uh, du, du_h, u_dh;
} Means;

// A number, and how far an implementation's may be from it.
typedef struct {
  double value;
  double slack;
} Rough;

// The sums behind one element of a gradient.
typedef struct {
  long double value, slack, squared_size;
} Sums;

typedef struct {
  const NormOp *op;
  const Array *operands;
  Mapping mappings[OPERAND_COUNT];
  // Its output is h.
  ReferenceOutput forward;
  // Null where the statistics are not computed.
  Means *means;
  Mapping fibers;
  // Relative to 1 + the terms of v.
  double rounding;
  Sums *sums[RESULT_COUNT];
} Differentiation;

static bool has(const Differentiation *d, Operand operand) {
  return d->operands[operand].element != ELEMENT_NONE;
}

static double operand_or(const Differentiation *d, Operand operand, const Cursor *at,
                         double absent) {
  return has(d, operand) ? array_get(&d->operands[operand], place_of(at, &d->mappings[operand]))
                         : absent;
}

static double gate_at(const Differentiation *d, GateAt place, const Cursor *at) {
  if (!has(d, OPERAND_GATE) || d->op->gate_at != place)
    return 1;
  return reference_activate(d->op, d->op->gate_activation, operand_or(d, OPERAND_GATE, at, 0));
}

static double through_activation(const NormOp *op, Activation activation, double v, double grad) {
  double sigmoid = 1 / (1 + exp(-v));
  switch (activation) {
  case ACTIVATION_RELU:
    return v <= 0 ? 0 : grad;
  case ACTIVATION_RELU6:
    return v <= 0 || v >= 6 ? 0 : grad;
  case ACTIVATION_HARDSWISH:
    return v <= -3 ? 0 : v >= 3 ? grad : grad * (v / 3 + 0.5);
  case ACTIVATION_LEAKY_RELU:
    return v > 0 ? grad : grad * op->negative_slope;
  case ACTIVATION_SIGMOID:
    return grad * sigmoid * (1 - sigmoid);
  case ACTIVATION_SILU:
    return grad * sigmoid * (1 + v * (1 - sigmoid));
  case ACTIVATION_GELU:
    return grad * ((1 + erf(v / sqrt(2))) / 2 + v * exp(-v * v / 2) / sqrt(2 * M_PI));
  case ACTIVATION_GELU_TANH: {
    long double squared = (long double)v * v;
    double bend = tanh(sqrt(2 / M_PI) * v * (double)(1 + 0.044715 * squared));
    return grad * (double)((1 + bend) / 2 + v / 2 * (1 - bend * bend) * sqrt(2 / M_PI) *
                                                (1 + 3 * 0.044715 * squared));
  }
  default:
    return grad;
  }
}

static bool has_kink(Activation activation) {
  return activation == ACTIVATION_RELU || activation == ACTIVATION_RELU6 ||
         activation == ACTIVATION_HARDSWISH || activation == ACTIVATION_LEAKY_RELU;
}

typedef struct {
  Rough h, v, t, u;
} Upstream;

static Upstream upstream_at(const Differentiation *d, const Cursor *at) {
  const NormOp *op = d->op;
  const Array *slack = &d->forward.output_slack;
  Rough h = {array_get(&d->forward.results[RESULT_OUTPUT], at->index),
             slack->data ? array_get(slack, at->index) : 0};
  double scale = operand_or(d, OPERAND_SCALE, at, 1);
  double bias = operand_or(d, OPERAND_BIAS, at, 0);
  double residual = operand_or(d, OPERAND_RESIDUAL, at, 0);
  Rough v = {h.value * scale + bias + residual, h.slack * fabs(scale)};
  double reach = v.slack;
  if (has_kink(op->activation))
    reach += d->rounding * (1 + fabs(h.value * scale) + fabs(bias) + fabs(residual));
  double grad = operand_or(d, OPERAND_GRAD, at, 0) * gate_at(d, GATE_AT_OUTPUT, at);
  Rough t = {through_activation(op, op->activation, v.value, grad)};
  for (int side = -1; side <= 1 && reach > 0; side += 2)
    t.slack =
        fmax(t.slack,
             fabs(through_activation(op, op->activation, v.value + side * reach, grad) - t.value));
  return (Upstream){h, v, t, {t.value * scale, t.slack * fabs(scale)}};
}

static void find_means(const Differentiation *d) {
  for (Cursor at = {&d->operands[OPERAND_INPUT]}; is_inside(&at); advance(&at)) {
    Upstream e = upstream_at(d, &at);
    Means *means = &d->means[place_of(&at, &d->fibers)];
    means->count++;
    means->u += d->op->subtract_mean ? e.u.value : 0;
    means->uh += (long double)e.u.value * e.h.value;
    means->du += e.u.slack;
    means->du_h += e.u.slack * fabs(e.h.value);
    means->u_dh += fabs(e.u.value) * e.h.slack;
  }
  for (Means *m = d->means; m < d->means + d->fibers.count; m++)
    *m = (Means){1,
                 m->u / m->count,
                 m->uh / m->count,
                 m->du / m->count,
                 m->du_h / m->count,
                 m->u_dh / m->count};
}

static double r_at(const Differentiation *d, const Cursor *at) {
  long double variance = d->means
                             ? powl(array_get(&d->forward.deviation, place_of(at, &d->fibers)), 2)
                             : operand_or(d, OPERAND_VARIANCE, at, 0);
  return d->op->kind == OP_SCALE_SHIFT ? 1 : (double)(1 / reference_divisor(d->op, variance));
}

static Rough k_at(const Differentiation *d, int64_t fiber) {
  double deviation = array_get(&d->forward.deviation, fiber);
  double moved = array_get(&d->forward.mean_slack, fiber);
  double epsilon = d->op->epsilon;
  if (d->op->epsilon_at == EPSILON_AT_VARIANCE)
    return (Rough){1};
  if (d->op->epsilon_at == EPSILON_AT_FLOOR)
    return (Rough){deviation >= epsilon,
                   fabs(deviation - epsilon) <= moved + 10 * d->rounding * epsilon};
  return deviation > 0 ? (Rough){1 + epsilon / deviation, epsilon / deviation * moved / deviation}
                       : (Rough){0};
}

static Rough ds_at(const Differentiation *d, const Cursor *at, Upstream e, double r) {
  Rough ds = {r * e.u.value, r * e.u.slack};
  if (d->means) {
    int64_t fiber = place_of(at, &d->fibers);
    const Means *m = &d->means[fiber];
    Rough k = k_at(d, fiber);
    ds.value = r * (double)(e.u.value - m->u - k.value * e.h.value * m->uh);
    long double of_product = fabs(e.h.value) * (m->du_h + m->u_dh) + e.h.slack * fabsl(m->uh);
    ds.slack += r * (double)(m->du + k.value * of_product + k.slack * fabsl(e.h.value * m->uh));
    ds.slack += fabs(ds.value) * r * array_get(&d->forward.mean_slack, fiber);
  }
  ds.value += operand_or(d, OPERAND_SUM_GRAD, at, 0);
  return ds;
}

static void add(const Differentiation *d, Result result, const Cursor *at, Rough term,
                double size) {
  if (!d->sums[result])
    return;
  Sums *sums = &d->sums[result][place_of(at, &d->mappings[result_info(result)->of])];
  sums->value += term.value;
  sums->slack += fabs(term.slack);
  sums->squared_size += (long double)size * size;
}

static Rough times(Rough x, double factor) {
  return (Rough){x.value * factor, x.slack * factor};
}

static void add_element(const Differentiation *d, const Cursor *at) {
  const NormOp *op = d->op;
  Upstream e = upstream_at(d, at);
  double r = r_at(d, at);
  double size = fmax(1, r);
  Rough ds = ds_at(d, at, e, r);
  add(d, RESULT_INPUT_GRAD, at, times(ds, gate_at(d, GATE_AT_INPUT, at)), size);
  add(d, RESULT_SKIP_GRAD, at, ds, size);
  add(d, RESULT_BIAS_GRAD, at, e.t, 1);
  add(d, RESULT_RESIDUAL_GRAD, at, e.t, 1);
  double slack = e.t.slack * fabs(e.h.value) + fabs(e.t.value) * e.h.slack;
  add(d, RESULT_SCALE_GRAD, at, (Rough){e.t.value * e.h.value, slack}, 1);

  double x = operand_or(d, OPERAND_INPUT, at, 0);
  // No activation is steeper.
  double steepest = fmax(1.5, fabs(op->negative_slope));
  Rough activated = {reference_activate(op, op->activation, e.v.value), steepest * e.v.slack};
  bool is_at_input = op->gate_at == GATE_AT_INPUT;
  Rough dg = is_at_input ? times(ds, x) : times(activated, operand_or(d, OPERAND_GRAD, at, 0));
  double gate = operand_or(d, OPERAND_GATE, at, 0);
  add(d, RESULT_GATE_GRAD, at,
      (Rough){through_activation(op, op->gate_activation, gate, dg.value),
              through_activation(op, op->gate_activation, gate, dg.slack)},
      is_at_input ? size * fmax(1, fabs(x)) : 1);
}

// The forward op up to h.
static bool normalize(Differentiation *d, double gate_error) {
  NormOp op = *d->op;
  Array operands[OPERAND_COUNT];
  memcpy(operands, d->operands, sizeof operands);
  operands[OPERAND_SCALE] = operands[OPERAND_BIAS] = operands[OPERAND_RESIDUAL] = (Array){0};
  if (op.gate_at == GATE_AT_OUTPUT)
    operands[OPERAND_GATE] = (Array){0};
  op.activation = ACTIVATION_NONE;
  op.sum_element = operands[OPERAND_SUM_GRAD].element;
  op.return_sum = has(d, OPERAND_SUM_GRAD);
  return reference_evaluate(&op, operands, gate_error, &d->forward);
}

static bool report(const Differentiation *d, Result result, ReferenceOutput *output) {
  const Shape *shape = &d->operands[result_info(result)->of].shape;
  if (!array_init(&output->results[result], ELEMENT_F64, shape) ||
      !array_init(&output->gradient_size[result], ELEMENT_F64, shape) ||
      !array_init(&output->gradient_slack[result], ELEMENT_F64, shape))
    return false;
  for (int64_t i = 0; i < output->results[result].count; i++) {
    const Sums *sums = &d->sums[result][i];
    array_set(&output->results[result], i, (double)sums->value);
    array_set(&output->gradient_size[result], i, (double)sqrtl(sums->squared_size));
    array_set(&output->gradient_slack[result], i, (double)sums->slack);
  }
  return true;
}

bool reference_differentiate(const NormOp *op, const Array *operands, double gate_error,
                             ReferenceOutput *output) {
  *output = (ReferenceOutput){0};
  const Shape *input = &operands[OPERAND_INPUT].shape;
  Differentiation d = {op, operands, .rounding = gate_error};
  if (operands[OPERAND_INPUT].element == ELEMENT_F64 ||
      operands[OPERAND_GRAD].element == ELEMENT_F64)
    d.rounding = 1e-13;
  d.mappings[OPERAND_INPUT] = map_onto(input, input);
  for (Operand operand = OPERAND_SCALE; operand < OPERAND_COUNT; operand++)
    d.mappings[operand] = map_parameter(op, input, &operands[operand].shape);
  bool ok = normalize(&d, gate_error);
  if (ok && d.forward.deviation.element) {
    d.fibers = map_onto(input, &d.forward.deviation.shape);
    d.means = allocate((size_t)d.fibers.count, sizeof *d.means);
    ok = d.means != NULL;
  }
  for (int i = 0; ok && i < op->wrt.count; i++) {
    Result result = op->wrt.items[i];
    d.sums[result] = allocate((size_t)operands[result_info(result)->of].count, sizeof(Sums));
    ok = d.sums[result] != NULL;
  }
  if (ok && d.means)
    find_means(&d);
  for (Cursor at = {&operands[OPERAND_INPUT]}; ok && is_inside(&at); advance(&at))
    add_element(&d, &at);
  for (int i = 0; i < op->wrt.count; i++) {
    ok = ok && report(&d, op->wrt.items[i], output);
    free(d.sums[op->wrt.items[i]]);
  }
  free(d.means);
  reference_output_deinit(&d.forward);
  return ok;
}
