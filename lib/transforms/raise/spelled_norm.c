#include "lib/transforms/raise/spelled_norm.h"

#include "lib/match/uses.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/surroundings.h"

#include <stdlib.h>

// The norm is in one of the first few ops that are as large as its input, and after a match only
// the next few values can add a scale or a bias.
enum { MAX_LARGE_OPS = 10, LOOK_AHEAD = 6 };

typedef struct {
  Lifter *lifter;
  const SquareRoot *square_root;
  ValueSet ruled_out;
  Miss furthest;
} NormSearch;

// Adds the sources of a structured op's inputs, and those of their structured ops to `depth` more
// levels.
static void add_inputs_of(ValueSet *inputs, MlirOperation op, int depth) {
  StructuredOp structured;
  if (!structured_op_read(&structured, op))
    return;
  for (int i = 0; i < structured.input_count; i++) {
    Value value = structured.operands[i].value;
    if (!structured.operands[i].rank || !float_in(value))
      continue;
    value = source_of(value);
    if (rank_of(value))
      value_set_add(inputs, value);
    if (rank_of(value) && depth > 0)
      add_inputs_of(inputs, defining_op(value), depth - 1);
  }
}

static bool match_input(NormSearch *s, Value input, Value root, SpelledNorm *norm) {
  lifter_start(s->lifter, input);
  if (!match_formula(s->lifter, root, norm, &s->furthest))
    return false;
  // A backward pass divides the gradient, and its sums, by the deviation of the input.
  if (!norm->reduced.count && s->square_root->sum_count &&
      (sums_as_many_as(s->square_root, input) || is_made_of_sums(input)))
    return miss(&s->furthest, MISS_NO_SQRT, "it divides one tensor by the deviation of another");
  // It also sums the normalized input times the gradient, which would pass for a scale.
  const RelativeSizes *sizes = &s->lifter->sizes;
  if (parts_fill(&norm->parameters[OPERAND_SCALE].parts, sizes) &&
      !parts_fill(&norm->reduced, sizes) && is_summed(root))
    return miss(&s->furthest, MISS_OPERAND, "it is a term of a backward pass");
  // A layer norm is also the RMS norm of the centred input. Where it fails to be the one, raising
  // the other would hide the reason.
  return norm->subtract_mean || !is_centred(s->lifter, norm) ||
         miss(&s->furthest, MISS_NO_SQRT, "its input is centred by something other than its mean");
}

static bool match_any_input(NormSearch *s, Value root, SpelledNorm *norm) {
  ValueSet inputs = {0};
  for (int i = 0; i < s->square_root->sum_count; i++)
    add_inputs_of(&inputs, s->square_root->sums[i], 2);
  add_inputs_of(&inputs, root_op(root), 2);
  ValueSet ancestors = ancestors_of(root, THROUGH_ELEMENTWISE_OPS);
  bool found = false;
  for (int i = 0; i < inputs.count && !(found && norm->subtract_mean); i++) {
    Value input = inputs.values[i];
    SpelledNorm candidate;
    if (!value_set_has(&ancestors, input) || value_set_has(&s->square_root->roots, input) ||
        value_set_has(&s->ruled_out, input))
      continue;
    if (match_input(s, input, root, &candidate) && (!found || candidate.subtract_mean)) {
      *norm = candidate;
      found = true;
    } else if (s->furthest.rules_out_input) {
      value_set_add(&s->ruled_out, input);
    }
  }
  return found;
}

static bool is_bare(const SpelledNorm *norm) {
  return !norm->parameters[OPERAND_SCALE].is_present && !norm->parameters[OPERAND_BIAS].is_present;
}

// A backward pass reads the normalized input, which has no scale or bias yet.
static bool serves_backward_pass(const SpelledNorm *norm) {
  return is_bare(norm) && is_read_by_backward_pass(norm->root);
}

// A backward pass shares the normalized input with the forward one, or computes it again. The
// forward pass is the one with a scale or a bias that doesn't depend on the input. A constant scale
// doesn't tell, since it may be the 2 in the derivative of the next norm's square.
static bool is_forward_pass(const SpelledNorm *norm) {
  bool has_tensor = false;
  FOR_EACH_BIT(operand, SCALE_AND_BIAS) {
    Value tensor = norm->parameters[operand].tensor;
    if (tensor.ptr && surely_depends_on(tensor, norm->input, THROUGH_ANY_OP))
      return false;
    has_tensor |= tensor.ptr != NULL;
  }
  return has_tensor && !is_read_by_backward_pass(norm->root);
}

// Leaves to fusing an operand as large as the input, which is a residual or a gate, and a cast to a
// wider type.
static bool is_improvement(const Lifter *l, const SpelledNorm *longer, const SpelledNorm *norm) {
  bool has_rows = !parts_fill(&norm->reduced, &l->sizes);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    if (has_rows &&
        longer->parameters[operand].tensor.ptr != norm->parameters[operand].tensor.ptr &&
        parts_fill(&longer->parameters[operand].parts, &l->sizes))
      return false;
  Element own = float_in(norm->input);
  bool widens = float_in(norm->root) == own && float_in(longer->root) != own;
  return !widens && (root_consumes(l, longer->root, norm->root) ||
                     (serves_backward_pass(norm) && is_forward_pass(longer)));
}

// Takes in the scale and the bias, from the roots that follow the norm's.
static void extend(NormSearch *s, int first, SpelledNorm *norm) {
  const Value *roots = s->square_root->roots.values;
  lifter_start(s->lifter, norm->input);
  for (int i = first + 1, end = i + LOOK_AHEAD; i < s->square_root->roots.count; i++) {
    SpelledNorm longer;
    if (i >= end && !serves_backward_pass(norm))
      return;
    if (is_used(roots[i]) && match_formula(s->lifter, roots[i], &longer, &s->furthest) &&
        is_improvement(s->lifter, &longer, norm)) {
      *norm = longer;
      end = i + 1 + LOOK_AHEAD;
    }
  }
}

// Without a sum to compare it with, any op between two tensors may be the one that reads the input.
static bool is_large(const SquareRoot *square_root, Value root) {
  StructuredOp structured;
  return square_root->sum_count
             ? is_as_large_as_summed(square_root, root)
             : structured_op_read(&structured, defining_op(root)) && structured.input_count > 1;
}

// Leaves the norm's input null unless it finds one. Gives the reason not to raise, if there is one.
static Description search(NormSearch *s, SpelledNorm *norm) {
  const SquareRoot *square_root = s->square_root;
  int first = 0;
  for (int large_ops = 0; first < square_root->roots.count && large_ops < MAX_LARGE_OPS; first++) {
    Value root = square_root->roots.values[first];
    if (is_used(root) && match_any_input(s, root, norm))
      break;
    large_ops += is_large(square_root, root);
  }
  if (!norm->input.ptr) {
    bool is_near = square_root->sum_count || s->furthest.has_own_statistic ||
                   s->furthest.depth > MISS_OBSTACLE;
    return is_near && s->furthest.why.text[0] ? s->furthest.why : unknown_norm_around(square_root);
  }
  if (corrects_its_mean(s->lifter, square_root, norm))
    return describe(
        "it adds a term that is computed from its mean, which may correct the mean's rounding");
  // Nothing cancels in a sum of squares, so its f64 is lost once the root is narrowed.
  bool keeps_f64 = square_root->is_f64 && (norm->subtract_mean || !square_root->is_narrowed);
  bool needs_f64 = float_in(norm->root) == ELEMENT_F64 || (keeps_f64 && norm->reduced.count);
  extend(s, first, norm);
  norm->needs_f64 = needs_f64;
  return serves_backward_pass(norm) &&
                 has_norm_op(norm->input, mlirOperationGetBlock(square_root->op))
             ? describe("it serves the backward pass of a norm that is an op already")
             : (Description){0};
}

bool find_spelled_norm(const SquareRoot *square_root, SpelledNorm *norm, Description *why_not) {
  NormSearch s = {lifter_create(square_root->sum_count ? LIFT_USUAL : LIFT_SPLAT_ROOTS),
                  square_root};
  norm->input = NO_VALUE;
  *why_not = s.lifter ? search(&s, norm) : (Description){0};
  free(s.lifter);
  return norm->input.ptr && !why_not->text[0];
}
