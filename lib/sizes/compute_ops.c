// The ops that compute on tensors, whose operands must agree in size: norm, linalg and elementwise.
#include "lib/sizes/values.h"

#include "dialect/sizes.h"
#include "lib/match/linalg.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

static void trace_norm_op(TracedValues *values, const NormOp *op) {
  SizeRequirements all = norm_op_size_requirements(op);
  for (int i = 0; i < all.count; i++) {
    SizeRequirement required = all.items[i];
    Side size = op_axis(op->operation, required.name, required.dimension,
                        size_step(values, required.tensor, required.dimension));
    if (required.operand == OPERAND_INPUT) {
      Side groups = {step_constant(&values->steps, required.groups), {"num_groups"}};
      require_sizes(values, op->operation, CONSTRAINT_MULTIPLE, size, groups, NULL);
    } else if (required.input_axis == NO_AXIS) {
      Side fixed = {step_constant(&values->steps, required.groups), {"its operand's size"}};
      require_sizes(values, op->operation, CONSTRAINT_EQUAL, size, fixed, NULL);
    } else {
      Side full = its_axis(operand_name(OPERAND_INPUT), required.input_axis,
                           size_step(values, op->operands[OPERAND_INPUT], required.input_axis));
      require_sizes(values, op->operation, CONSTRAINT_EQUAL, size, full, NULL);
    }
  }
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    if (!op->results[result].ptr || norm_op_is_on_buffers(op))
      continue;
    // The type of a statistic has the sizes of its reduced axes.
    int sizes[MAX_RANK];
    size_steps(values, op->operands[norm_op_result_source(op, result).operand], sizes);
    define_sizes(values, op->results[result], sizes);
  }
}

// The first axis of an operand that runs along a loop and whose size is known.
typedef struct {
  bool is_set;
  int operand;
  int axis;
  int step;
} LoopSize;

// The axes that run along one loop must agree.
static void add_axis(TracedValues *values, MlirOperation op, int operand, int axis,
                     LoopSize *loop) {
  int step = size_step(values, op_operand(op, operand), axis);
  if (step == NO_STEP)
    return;
  if (!loop->is_set)
    *loop = (LoopSize){true, operand, axis, step};
  if (step != loop->step)
    require_sizes(
        values, op, CONSTRAINT_EQUAL, op_axis(op, describe("operand %d", operand).text, axis, step),
        its_axis(describe("operand %d", loop->operand).text, loop->axis, loop->step), NULL);
}

static bool is_ranked_tensor(MlirValue value) {
  return mlirTypeIsARankedTensor(type_of(value));
}

static void trace_linalg_op(TracedValues *values, const LinalgOp *linalg) {
  LoopSize loops[MAX_RANK] = {0};
  for (int i = 0; i < linalg->operand_count; i++) {
    IndexedOperand operand = linalg_operand(linalg, i);
    for (int axis = 0; is_ranked_tensor(operand.value) && axis < operand.rank; axis++)
      if (operand.loops[axis] >= 0)
        add_axis(values, linalg->op, i, axis, &loops[operand.loops[axis]]);
  }
  for (int i = linalg->input_count; i < linalg->operand_count; i++) {
    IndexedOperand destination = linalg_operand(linalg, i);
    int sizes[MAX_RANK];
    size_steps(values, destination.value, sizes);
    for (int axis = 0; axis < destination.rank; axis++)
      if (destination.loops[axis] >= 0 && loops[destination.loops[axis]].is_set)
        sizes[axis] = loops[destination.loops[axis]].step;
    define_sizes(values, op_result(linalg->op, i - linalg->input_count), sizes);
  }
}

static bool is_tensor_arithmetic(MlirOperation op) {
  return (op_is_of(op, "arith") || op_is_of(op, "math")) && mlirOperationGetNumResults(op) > 0 &&
         is_ranked_tensor(op_result(op, 0));
}

static void trace_elementwise_op(TracedValues *values, MlirOperation op) {
  int sizes[MAX_RANK];
  for (int axis = 0; axis < rank_of(op_result(op, 0)); axis++) {
    LoopSize loop = {.step = NO_STEP};
    for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
      if (is_ranked_tensor(op_operand(op, i)))
        add_axis(values, op, i, axis, &loop);
    sizes[axis] = loop.step;
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    define_sizes(values, op_result(op, i), sizes);
}

bool trace_compute_op(TracedValues *values, MlirOperation op) {
  NormOp norm;
  LinalgOp linalg;
  if (norm_op_match_any(op, &norm))
    trace_norm_op(values, &norm);
  else if (linalg_read(&linalg, op))
    trace_linalg_op(values, &linalg);
  else if (is_tensor_arithmetic(op))
    trace_elementwise_op(values, op);
  else
    return false;
  return true;
}
