#include "lib/transforms/raise/spelled_norm.h"

#include "lib/match/roots.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

//===--- The formula ---===//

// How far a match came. The miss that came furthest is the one to report.
typedef enum { MISS_NO_SQRT, MISS_OBSTACLE, MISS_VARIANCE, MISS_NUMERATOR, MISS_OPERAND } MissDepth;

typedef struct {
  MissDepth depth;
  const char *why;
} Miss;

static bool miss(Miss *furthest, MissDepth depth, const char *why) {
  if (why && (depth > furthest->depth || !furthest->why))
    *furthest = (Miss){depth, why};
  return false;
}

static int first_of_kind(const Lifter *l, const Polynomial *value, SymbolKind kind) {
  return next_bit(polynomial_symbols(value) & symbols_of_kind(&l->table, kind), 0);
}

// Whether `value` is computed from the elements of `input`. A search that grows long says yes.
static bool depends_on(Value value, Value input, int *steps);

typedef struct {
  Value input;
  int *steps;
} Dependence;

static MlirWalkResult find_dependence(MlirOperation op, void *user_data) {
  const Dependence *search = user_data;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    Value operand = mlirOperationGetOperand(op, i);
    if (depends_on(operand, search->input, search->steps)) {
      *search->steps = -1;
      return MlirWalkResultInterrupt;
    }
  }
  return MlirWalkResultAdvance;
}

static bool depends_on(Value value, Value input, int *steps) {
  MlirOperation op = defining_op(value);
  if (value.ptr == input.ptr || --*steps < 0)
    return true;
  if (op.ptr && !op_is(op, "tensor.dim"))
    mlirOperationWalk(op, find_dependence, &(Dependence){input, steps}, MlirWalkPreOrder);
  return *steps < 0;
}

// Reads what is under the square root, and sets `mean` to what the numerator must subtract, if it
// knows.
static bool match_variance(Lifter *l, const Polynomial *padded, SpelledNorm *norm, Polynomial *mean,
                           Miss *furthest) {
  norm->epsilon = polynomial_constant_term(padded);
  Polynomial variance = polynomial_add(*padded, polynomial_constant(-norm->epsilon));
  if (norm->epsilon < 0)
    return miss(furthest, MISS_VARIANCE, "its epsilon is negative");
  int statistic = first_of_kind(l, &variance, SYMBOL_MEAN_SQUARE);
  if (statistic < 0) {
    LiftedParameter *given = &norm->parameters[OPERAND_VARIANCE];
    norm->subtract_mean = true;
    if (!parameter_of(l, &variance, 0, given) || !given->tensor.ptr)
      return miss(furthest, MISS_OBSTACLE, l->obstacle);
    if (!depends_on(given->tensor, l->input, &(int){1000}))
      return true;
    return l->obstacle
               ? miss(furthest, MISS_OBSTACLE, l->obstacle)
               : miss(furthest, MISS_NO_SQRT, "its variance depends on its input in another way");
  }

  norm->reduced = l->table.symbols[statistic].parts;
  norm->subtract_mean = polynomial_as_symbol(&variance) != statistic;
  *mean = polynomial_constant(0);
  if (!norm->subtract_mean)
    return true;
  *mean = symbols_intern(&l->table, &(Symbol){SYMBOL_MEAN, .parts = norm->reduced});
  Polynomial expected = symbols_variance(&l->table, &norm->reduced);
  return polynomial_equal(&variance, &expected, ROUNDING_TOLERANCE) ||
         miss(furthest, MISS_VARIANCE,
              "a sum is not divided by the number of its elements, or is over other axes");
}

// `offset` is minus the mean times the scale.
static bool match_given_mean(Lifter *l, const Polynomial *offset, const Polynomial *scale,
                             SpelledNorm *norm, Polynomial *mean, Miss *furthest) {
  if (offset->count != 1 || scale->count != 1)
    return false;
  Term quotient = offset->terms[0];
  quotient.coefficient /= -scale->terms[0].coefficient;
  FOR_EACH_BIT(symbol, term_symbols(&scale->terms[0]))
    quotient.powers[symbol] = (int8_t)(quotient.powers[symbol] - scale->terms[0].powers[symbol]);
  *mean = polynomial_of_term(quotient);
  LiftedParameter *given = &norm->parameters[OPERAND_MEAN];
  if (!parameter_of(l, mean, 0, given) ||
      (given->tensor.ptr && depends_on(given->tensor, l->input, &(int){1000})))
    return miss(furthest, MISS_NUMERATOR,
                "its variance is given, but its mean depends on its input");
  // x - mean is also -(mean - x). Read that way, the statistics of x would pass for given ones.
  return !given->tensor.ptr || !frame_is_filled_by(&(Frame){l->input, l->sizes}, &given->parts) ||
         !depends_on(norm->parameters[OPERAND_VARIANCE].tensor, given->tensor, &(int){1000});
}

static bool match_formula(Lifter *l, Value input, Root root, SpelledNorm *norm, Miss *furthest) {
  *norm = (SpelledNorm){input, root};
  Polynomial y = lift(l, input, root);
  if (!HAS_BIT(polynomial_symbols(&y), INPUT_SYMBOL))
    return y.is_valid && miss(furthest, MISS_NO_SQRT, l->obstacle);
  int deviation = first_of_kind(l, &y, SYMBOL_SQRT);
  if (deviation < 0) {
    int inverse = first_of_kind(l, &y, SYMBOL_INVERSE);
    if (inverse >= 0 && first_of_kind(l, &l->table.symbols[inverse].argument, SYMBOL_SQRT) >= 0)
      return miss(furthest, MISS_VARIANCE, "its epsilon is added outside the root");
    return miss(furthest, MISS_OBSTACLE, l->obstacle);
  }

  // y = (scale * x + offset) / deviation + bias
  Polynomial numerator, bias, scale, offset;
  Polynomial mean = INVALID_POLYNOMIAL;
  if (!polynomial_split(&y, deviation, -1, &numerator, &bias) ||
      !polynomial_split(&numerator, INPUT_SYMBOL, 1, &scale, &offset) || !scale.count ||
      !match_variance(l, &l->table.symbols[deviation].argument, norm, &mean, furthest) ||
      (!mean.is_valid && !match_given_mean(l, &offset, &scale, norm, &mean, furthest)))
    return false;
  Polynomial expected = polynomial_scale(polynomial_multiply(mean, scale), -1);
  if (!polynomial_equal(&offset, &expected, ROUNDING_TOLERANCE))
    return miss(furthest, MISS_NUMERATOR,
                "it does not subtract the mean that its variance is taken around");
  return (parameter_of(l, &scale, 1, &norm->parameters[OPERAND_SCALE]) &&
          parameter_of(l, &bias, 0, &norm->parameters[OPERAND_BIAS])) ||
         miss(furthest, MISS_OPERAND, "its scale or its bias is not a tensor of its own");
}

//===--- The search ---===//

// These keep the work for one square root constant. After a match, only the next few values can
// still add a scale or a bias.
enum { MAX_INPUTS = 24, MAX_UPSTREAM_OPS = 40, LOOK_AHEAD = 6, MAX_TOTAL_STEPS = 20000 };

typedef struct {
  Value values[MAX_INPUTS];
  int count;
  // The sources of what the sums read directly, as a bit set.
  uint64_t summed;
} Inputs;

static int find_input(const Inputs *inputs, Value value) {
  int index = 0;
  while (index < inputs->count && inputs->values[index].ptr != value.ptr)
    index++;
  return index;
}

// Adds the sources of a structured op's inputs, and those of their structured ops to `depth` more
// levels.
static void add_inputs_of(Inputs *inputs, MlirOperation op, int depth) {
  StructuredOp structured;
  if (!structured_op_read(&structured, op))
    return;
  for (int i = 0; i < structured.input_count; i++) {
    Value value = structured.operands[i].value;
    if (!structured.operands[i].rank || !float_of(type_of(value)))
      continue;
    value = source_of(value);
    int index = find_input(inputs, value);
    if (index == MAX_INPUTS || !shape_of_value(value).rank)
      continue;
    inputs->values[index] = value;
    inputs->count += index == inputs->count;
    inputs->summed |= structured.reduced ? BIT(index) : 0;
    if (depth > 0)
      add_inputs_of(inputs, defining_op(value), depth - 1);
  }
}

// What the sums before a square root are taken of, or computed from.
static Inputs summed_inputs(MlirOperation sqrt_op) {
  Inputs inputs = {0};
  MlirOperation ops[MAX_UPSTREAM_OPS] = {sqrt_op};
  int count = 1;
  for (int next = 0; next < count; next++) {
    StructuredOp structured = {.input_count = 1};
    if (!is_plain_reshape(ops[next]) && !structured_op_read(&structured, ops[next]))
      continue;
    if (structured.reduced)
      add_inputs_of(&inputs, ops[next], 1);
    for (int i = 0; i < structured.input_count && count < MAX_UPSTREAM_OPS; i++) {
      ops[count] = defining_op(mlirOperationGetOperand(ops[next], i));
      int same = 0;
      while (ops[same].ptr != ops[count].ptr)
        same++;
      count += same == count && ops[count].ptr;
    }
  }
  return inputs;
}

// A layer norm is also the RMS norm of the centred input. Where it fails to be the one, raising the
// other would hide the reason.
static bool is_centred(const Inputs *summed, Value input) {
  Inputs operands = {0};
  StructuredOp structured;
  if (structured_op_read(&structured, defining_op(input)) && !structured.reduced)
    add_inputs_of(&operands, structured.op, 0);
  for (int i = 0; i < operands.count; i++)
    if (HAS_BIT(summed->summed, find_input(summed, operands.values[i])))
      return true;
  return false;
}

static bool match_any_input(Lifter *l, const Inputs *summed, Root root, SpelledNorm *norm,
                            Miss *furthest) {
  Inputs inputs = *summed;
  add_inputs_of(&inputs, root.op, 2);
  bool found = false;
  for (int i = 0; i < inputs.count && !(found && norm->subtract_mean); i++) {
    SpelledNorm candidate;
    if (!match_formula(l, inputs.values[i], root, &candidate, furthest))
      continue;
    if (!candidate.subtract_mean && is_centred(summed, candidate.input)) {
      miss(furthest, MISS_NO_SQRT, "its input is centred by something other than its mean");
    } else if (!found || candidate.subtract_mean) {
      *norm = candidate;
      found = true;
    }
  }
  return found;
}

// A full tensor is a residual or a gate, and a wider type is the next op's business.
static bool is_improvement(const Lifter *l, const SpelledNorm *longer, const SpelledNorm *norm) {
  Frame frame = {l->input, l->sizes};
  bool has_rows = !frame_is_filled_by(&frame, &norm->reduced);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    if (has_rows &&
        longer->parameters[operand].tensor.ptr != norm->parameters[operand].tensor.ptr &&
        frame_is_filled_by(&frame, &longer->parameters[operand].parts))
      return false;
  Element own = float_of(type_of(norm->input));
  bool widens =
      float_of(type_of(norm->root.value)) == own && float_of(type_of(longer->root.value)) != own;
  return !widens && root_consumes(l, longer->root, norm->root.value);
}

static bool takes_sqrt(const StructuredOp *structured, MlirOperation op) {
  ScalarFunction function = function_of(op, &(int){0});
  if (function != FUNCTION_POWER || op_is(op, "math.fpowi"))
    return function == FUNCTION_SQRT || function == FUNCTION_RSQRT;
  Value exponent = mlirOperationGetOperand(op, 1);
  if (!defining_op(exponent).ptr &&
      mlirBlockEqual(mlirBlockArgumentGetOwner(exponent), structured->body))
    exponent = structured->operands[mlirBlockArgumentGetArgNumber(exponent)].value;
  Constant constant;
  return !constant_of_value(exponent, &constant) || constant.bytes || fabs(constant.splat) == 0.5;
}

bool may_take_sqrt(MlirOperation op) {
  StructuredOp structured;
  if (!structured_op_read(&structured, op) || structured.reduced)
    return false;
  bool found = takes_sqrt(&structured, op);
  if (structured.body.ptr) {
    FOR_EACH_OP(inner, structured.body)
      found = found || takes_sqrt(&structured, inner);
  }
  return found;
}

static bool has_no_elements(Value tensor) {
  RelativeSizes sizes = sizes_of(tensor, tensor);
  return !size_is_known(sizes_count(&sizes, ALL_AXES(sizes.rank)));
}

bool find_spelled_norm(Lifter *l, MlirOperation sqrt_op, SpelledNorm *norm, const char **why_not) {
  Root roots[MAX_ROOTS];
  Value result = mlirOperationGetResult(sqrt_op, 0);
  int count = has_no_elements(result) ? 0 : roots_after(result, roots);
  Inputs summed = summed_inputs(sqrt_op);
  Miss furthest = {0};
  l->total_steps = 0;
  bool found = false;
  for (int i = 0, end = count; i < count && i < end && l->total_steps < MAX_TOTAL_STEPS; i++) {
    SpelledNorm longer;
    if (!is_used(roots[i].value))
      continue;
    if (found ? match_formula(l, norm->input, roots[i], &longer, &furthest) &&
                    is_improvement(l, &longer, norm)
              : match_any_input(l, &summed, roots[i], &longer, &furthest)) {
      *norm = longer;
      found = true;
      end = i + 1 + LOOK_AHEAD;
    }
  }
  *why_not = summed.count || furthest.depth > MISS_OBSTACLE ? furthest.why : NULL;
  return found;
}
