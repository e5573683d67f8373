#include "lib/transforms/raise/spelled_norm.h"

#include "lib/match/ancestry.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/surroundings.h"

#include <stdlib.h>

// These keep the work for one square root constant. The norm is in one of the first few ops that
// are as large as its input, and after a match only the next few values can add a scale or a bias.
enum { MAX_INPUTS = 24, MAX_LARGE_OPS = 10, LOOK_AHEAD = 6, MAX_TOTAL_STEPS = 20000 };

typedef struct {
  Value values[MAX_INPUTS];
  int count;
} Inputs;

typedef struct {
  Lifter lifter;
  const SquareRoot *square_root;
  Inputs ruled_out;
  Miss furthest;
} NormSearch;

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
    if (depth > 0)
      add_inputs_of(inputs, defining_op(value), depth - 1);
  }
}

static bool match_input(NormSearch *s, Value input, Root root, SpelledNorm *norm) {
  if (!match_formula(&s->lifter, input, root, norm, &s->furthest))
    return false;
  // A backward pass divides the gradient, and its sums, by the deviation of the input.
  if (!norm->reduced.count && s->square_root->sum_count &&
      (sums_as_many_as(s->square_root, input) || is_made_of_sums(input)))
    return miss(&s->furthest, MISS_NO_SQRT, "it divides one tensor by the deviation of another");
  // It also sums the normalized input times the gradient, which would pass for a scale.
  InputSpace space = {input, s->lifter.sizes};
  if (space_is_filled_by(&space, &norm->parameters[OPERAND_SCALE].parts) &&
      !space_is_filled_by(&space, &norm->reduced) && is_summed(root.value))
    return miss(&s->furthest, MISS_OPERAND, "it is a term of a backward pass");
  // A layer norm is also the RMS norm of the centred input. Where it fails to be the one, raising
  // the other would hide the reason.
  return norm->subtract_mean || !is_centred(&s->lifter, norm) ||
         miss(&s->furthest, MISS_NO_SQRT, "its input is centred by something other than its mean");
}

static bool may_be_input(const NormSearch *s, Value value) {
  for (int i = 0; i < s->square_root->root_count; i++)
    if (s->square_root->roots[i].value.ptr == value.ptr)
      return false;
  return find_input(&s->ruled_out, value) == s->ruled_out.count;
}

static bool match_any_input(NormSearch *s, Root root, SpelledNorm *norm) {
  Inputs inputs = {0};
  for (int i = 0; i < s->square_root->sum_count; i++)
    add_inputs_of(&inputs, s->square_root->sums[i], 2);
  add_inputs_of(&inputs, root.op, 2);
  Ancestry ancestry = {0};
  bool found = false;
  for (int i = 0; i < inputs.count && !(found && norm->subtract_mean); i++) {
    Value input = inputs.values[i];
    if (!may_be_input(s, input))
      continue;
    if (!ancestry.count)
      ancestry = ancestry_of(root.value, THROUGH_ELEMENTWISE_OPS);
    SpelledNorm candidate;
    if (!ancestry_has(&ancestry, input))
      continue;
    if (match_input(s, input, root, &candidate) && (!found || candidate.subtract_mean)) {
      *norm = candidate;
      found = true;
    } else if (s->furthest.rules_out_input && s->ruled_out.count < MAX_INPUTS) {
      s->ruled_out.values[s->ruled_out.count++] = input;
    }
  }
  return found;
}

static bool is_bare(const SpelledNorm *norm) {
  return !norm->parameters[OPERAND_SCALE].is_present && !norm->parameters[OPERAND_BIAS].is_present;
}

// A backward pass reads the normalized input, which has no scale or bias yet.
static bool serves_backward_pass(const SpelledNorm *norm) {
  return is_bare(norm) && is_read_by_backward_pass(norm->root.value);
}

// A backward pass shares the normalized input with the forward one, or computes it again. Either
// way the forward pass is the one whose scale and bias owe nothing to the input. A constant
// alone may be the next norm's derivative of a square.
static bool is_forward_pass(const SpelledNorm *norm) {
  bool has_tensor = false;
  FOR_EACH_BIT(operand, SCALE_AND_BIAS) {
    Value tensor = norm->parameters[operand].tensor;
    if (tensor.ptr && surely_depends_on(tensor, norm->input, THROUGH_ANY_OP))
      return false;
    has_tensor |= tensor.ptr != NULL;
  }
  return has_tensor && !is_read_by_backward_pass(norm->root.value);
}

// A full tensor is a residual or a gate, and a wider type is the next op's business.
static bool is_improvement(const Lifter *l, const SpelledNorm *longer, const SpelledNorm *norm) {
  InputSpace space = {l->input, l->sizes};
  bool has_rows = !space_is_filled_by(&space, &norm->reduced);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    if (has_rows &&
        longer->parameters[operand].tensor.ptr != norm->parameters[operand].tensor.ptr &&
        space_is_filled_by(&space, &longer->parameters[operand].parts))
      return false;
  Element own = float_of(type_of(norm->input));
  bool widens =
      float_of(type_of(norm->root.value)) == own && float_of(type_of(longer->root.value)) != own;
  return !widens && (root_consumes(l, longer->root, norm->root.value) ||
                     (serves_backward_pass(norm) && is_forward_pass(longer)));
}

static bool can_go_on(const NormSearch *s, int root) {
  return root < s->square_root->root_count && s->lifter.total_steps < MAX_TOTAL_STEPS;
}

// Takes in the scale and the bias, from the roots that follow the norm's.
static void extend(NormSearch *s, int first, SpelledNorm *norm) {
  const Root *roots = s->square_root->roots;
  for (int i = first + 1, end = i + LOOK_AHEAD; can_go_on(s, i); i++) {
    SpelledNorm longer;
    if (i >= end && !serves_backward_pass(norm))
      return;
    if (is_used(roots[i].value) &&
        match_formula(&s->lifter, norm->input, roots[i], &longer, &s->furthest) &&
        is_improvement(&s->lifter, &longer, norm)) {
      *norm = longer;
      end = i + 1 + LOOK_AHEAD;
    }
  }
}

static const char *search(NormSearch *s, SpelledNorm *norm, bool *found) {
  const SquareRoot *square_root = s->square_root;
  const Root *roots = square_root->roots;
  int first = 0;
  for (int large_ops = 0; can_go_on(s, first) && large_ops < MAX_LARGE_OPS; first++) {
    Root root = roots[first];
    *found = is_used(root.value) && match_any_input(s, root, norm);
    if (*found)
      break;
    large_ops += is_as_large_as_summed(square_root, root.value);
  }
  if (!*found) {
    bool is_near = square_root->sum_count || s->furthest.has_own_statistic ||
                   s->furthest.depth > MISS_OBSTACLE;
    return is_near && s->furthest.why ? s->furthest.why : unknown_norm_around(square_root);
  }
  if (corrects_its_mean(&s->lifter, square_root, norm))
    return "it adds a term that is computed from its mean, which may correct the mean's rounding";
  bool needs_f64 = float_of(type_of(norm->root.value)) == ELEMENT_F64 ||
                   (square_root->is_f64 && norm->reduced.count);
  extend(s, first, norm);
  norm->needs_f64 = needs_f64;
  return serves_backward_pass(norm) && has_norm_op(norm->input)
             ? "it serves the backward pass of a norm that is an op already"
             : NULL;
}

bool find_spelled_norm(const SquareRoot *square_root, SpelledNorm *norm, const char **why_not) {
  NormSearch *s = calloc(1, sizeof *s);
  bool found = false;
  *why_not = NULL;
  norm->input = NO_VALUE;
  if (!s)
    return false;
  s->square_root = square_root;
  s->lifter.mode = square_root->sum_count ? LIFT_USUAL : LIFT_SPLAT_ROOTS;
  *why_not = search(s, norm, &found);
  free(s);
  if (!found)
    norm->input = NO_VALUE;
  return found && !*why_not;
}
