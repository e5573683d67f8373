#include "lib/kernel/problem.h"

#include <string.h>

// A parameter's static size settles a dynamic axis of the input: the two are checked to agree.
static Shape refined_shape(const NormOp *op, const LayerView *view) {
  Shape shape = view->shape;
  for (Operand operand = OPERAND_SCALE; operand < OPERAND_COUNT; operand++) {
    if (!layer_view_uses(op, operand))
      continue;
    Shape own = layer_view_operand_shape(view, op, operand);
    FOR_EACH_BIT(axis, view->varies[operand])
      if (shape.sizes[axis] == DYNAMIC_SIZE)
        shape.sizes[axis] = own.sizes[axis - shape.rank + own.rank];
  }
  return shape_is_within_limit(&shape) ? shape : view->shape;
}

static AxisSet kept_axes(const LayerView *view, StatisticsSource source) {
  if (source == STATISTICS_COMPUTED)
    return ALL_AXES(view->shape.rank) & ~view->reduced;
  if (source == STATISTICS_GIVEN)
    return view->varies[OPERAND_MEAN] | view->varies[OPERAND_VARIANCE];
  return view->varies[OPERAND_SCALE] | view->varies[OPERAND_BIAS];
}

static bool are_alike(const LayerView *view, AxisSet kept, int a, int b) {
  bool alike = HAS_BIT(kept, a) == HAS_BIT(kept, b);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    alike = alike && HAS_BIT(view->varies[operand], a) == HAS_BIT(view->varies[operand], b);
  return alike;
}

static void collapse(Problem *problem, const NormOp *op, const LayerView *view, AxisSet *axes) {
  Shape shape = refined_shape(op, view);
  AxisSet kept = kept_axes(view, problem->source);
  AxisSet present = view->varies[OPERAND_INPUT];
  if (!(kept & present)) {
    axes[problem->rank++] = 0;
    problem->kept = problem->varies[OPERAND_INPUT] = BIT(0);
  }
  int previous = NO_AXIS;
  FOR_EACH_BIT(axis, present) {
    if (previous == NO_AXIS || !are_alike(view, kept, previous, axis))
      axes[problem->rank++] = 0;
    previous = axis;
    int dim = problem->rank - 1;
    axes[dim] |= BIT(axis);
    problem->kept |= HAS_BIT(kept, axis) ? BIT(dim) : 0;
    for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
      problem->varies[operand] |= HAS_BIT(view->varies[operand], axis) ? BIT(dim) : 0;
  }
  for (int dim = 0; dim < problem->rank; dim++)
    problem->sizes[dim] = shape_count(&shape, axes[dim]);
}

void problem_init(Problem *problem, const NormOp *op, const LayerView *view,
                  AxisSet axes[MAX_DIMS]) {
  memset(problem, 0, sizeof *problem);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (layer_view_uses(op, operand))
      problem->operands[operand] = float_of(mlirValueGetType(op->operands[operand]));
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (op->results[result].ptr)
      problem->results[result] = float_of(mlirValueGetType(op->results[result]));
  problem->element = element_for_arithmetic(problem->operands[OPERAND_INPUT], ELEMENT_F32);
  problem->activation = op->activation;

  if (op->kind != OP_SCALE_SHIFT) {
    problem->source = norm_op_computes_statistics(op) ? STATISTICS_COMPUTED : STATISTICS_GIVEN;
    problem->epsilon = op->epsilon;
    problem->subtract_mean = op->subtract_mean;
  }
  if (op->training && op->return_statistics) {
    problem->updates_running = true;
    problem->unbiased = op->unbiased;
    problem->momentum = op->momentum;
  }
  collapse(problem, op, view, axes);
}

AxisSet problem_reduced(const Problem *problem) {
  return ALL_AXES(problem->rank) & ~problem->kept;
}

int64_t problem_count(const Problem *problem, AxisSet dims) {
  int64_t count = 1;
  FOR_EACH_BIT(dim, dims) {
    if (problem->sizes[dim] == DYNAMIC_SIZE)
      return DYNAMIC_SIZE;
    count *= problem->sizes[dim];
  }
  return count;
}

bool problem_is_uniform(const Problem *problem, Operand operand, AxisSet dims) {
  AxisSet varies = problem->varies[operand] & dims;
  return !varies || varies == dims;
}

int problem_traffic(const Problem *problem) {
  int bytes =
      element_bytes(problem->results[RESULT_OUTPUT]) + element_bytes(problem->results[RESULT_SUM]);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (problem->operands[operand] &&
        problem_count(problem, problem->varies[OPERAND_INPUT] & ~problem->varies[operand]) == 1)
      bytes += element_bytes(problem->operands[operand]);
  return bytes;
}
