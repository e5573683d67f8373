#include "lib/sizes/steps.h"

#include "lib/support/grow.h"

#include <string.h>

void steps_deinit(Steps *steps) {
  pointer_map_deinit(&steps->known_steps);
  pointer_map_deinit(&steps->known_constraints);
  free(steps->assumptions);
  free((void *)steps->kept);
}

// Appends an item to an array, unless memory runs out.
#define APPEND(steps, items, count, ...)                                                           \
  do {                                                                                             \
    void *grown = with_room((void *)(items), count, sizeof *(items));                              \
    (steps)->failed |= !grown;                                                                     \
    if (grown) {                                                                                   \
      (items) = grown;                                                                             \
      (items)[(count)++] = __VA_ARGS__;                                                            \
    }                                                                                              \
  } while (false)

// A PointerMap takes any key but null.
static const void *key_of(uint64_t number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed.
  return (const void *)(uintptr_t)(2 * number + 1);
}

//===--- Steps ---===//

static int append_step(Steps *steps, SizeStep step) {
  APPEND(steps, steps->rules->steps, steps->rules->step_count, step);
  return steps->failed ? NO_STEP : steps->rules->step_count - 1;
}

// The map has each step's number plus one, under its hash or the next that was free. A step has no
// padding.
static int intern(Steps *steps, SizeStep step) {
  for (uint64_t hash = hash_bytes(&step, sizeof step);; hash++) {
    int index = (int)pointer_map_get_number(&steps->known_steps, key_of(hash)) - 1;
    if (index == NO_STEP) {
      index = append_step(steps, step);
      steps->failed |= !pointer_map_set_number(&steps->known_steps, key_of(hash), index + 1U);
      return index;
    }
    if (memcmp(&steps->rules->steps[index], &step, sizeof step) == 0)
      return index;
  }
}

static bool has_kind(const Steps *steps, int step, StepKind kind) {
  return step != NO_STEP && steps->rules->steps[step].kind == kind;
}

static int operand_of(const Steps *steps, int step, int index) {
  return steps->rules->steps[step].operands[index];
}

bool step_is_known(const Steps *steps, int step, int64_t *value) {
  if (!has_kind(steps, step, STEP_CONSTANT))
    return false;
  *value = steps->rules->steps[step].constant;
  return true;
}

bool step_is(const Steps *steps, int step, int64_t value) {
  int64_t known = 0;
  return step_is_known(steps, step, &known) && known == value;
}

int step_constant(Steps *steps, int64_t value) {
  return intern(steps, (SizeStep){STEP_CONSTANT, .constant = value});
}

int step_argument_size(Steps *steps, int argument, int axis) {
  return intern(steps, (SizeStep){STEP_ARGUMENT_SIZE, .argument = argument, .axis = axis});
}

static bool is_commutative(StepKind kind) {
  return kind == STEP_ADD || kind == STEP_MULTIPLY;
}

static bool is_comparison(StepKind kind) {
  return kind >= STEP_EQUAL && kind <= STEP_UNSIGNED_LESS_OR_EQUAL;
}

int step_with(Steps *steps, StepKind kind, int left, int64_t right) {
  int64_t known = 0;
  if (left == NO_STEP)
    return NO_STEP;
  if (step_is_known(steps, left, &known))
    return step_constant(steps, evaluate_binary_step(kind, known, right));
  if (kind == STEP_SUBTRACT)
    return step_with(steps, STEP_ADD, left, evaluate_binary_step(kind, 0, right));
  if (is_commutative(kind) && has_kind(steps, left, kind) &&
      step_is_known(steps, operand_of(steps, left, 1), &known))
    return step_with(steps, kind, operand_of(steps, left, 0),
                     evaluate_binary_step(kind, known, right));
  bool scales = kind == STEP_MULTIPLY || kind == STEP_DIVIDE || kind == STEP_UNSIGNED_DIVIDE;
  if ((kind == STEP_ADD && right == 0) || (scales && right == 1))
    return left;
  if ((scales && right == 0) ||
      ((kind == STEP_REMAINDER || kind == STEP_UNSIGNED_REMAINDER) && right == 1))
    return step_constant(steps, 0);
  int constant = step_constant(steps, right);
  return constant == NO_STEP ? NO_STEP : intern(steps, (SizeStep){kind, {left, constant}});
}

// The x of a step that is x + y or x - y, or else NO_STEP.
static int without(const Steps *steps, int step, StepKind kind, int y) {
  if (!has_kind(steps, step, kind))
    return NO_STEP;
  if (operand_of(steps, step, 1) == y)
    return operand_of(steps, step, 0);
  return kind == STEP_ADD && operand_of(steps, step, 0) == y ? operand_of(steps, step, 1) : NO_STEP;
}

// Sums cancel, so that a loop that cuts off as much as it adds is seen to keep its size.
static int cancel(const Steps *steps, StepKind kind, int left, int right) {
  if (kind == STEP_SUBTRACT)
    return without(steps, left, STEP_ADD, right);
  // For x + (y - x). The difference is the later step, so it has been sorted to the right.
  return kind == STEP_ADD ? without(steps, right, STEP_SUBTRACT, left) : NO_STEP;
}

int step_binary(Steps *steps, StepKind kind, int left, int right) {
  int64_t known = 0;
  if (left == NO_STEP || right == NO_STEP)
    return NO_STEP;
  if (step_is_known(steps, right, &known))
    return step_with(steps, kind, left, known);
  if (is_commutative(kind) && step_is_known(steps, left, &known))
    return step_with(steps, kind, right, known);
  if (left == right && (is_comparison(kind) || kind == STEP_SUBTRACT))
    return step_constant(steps, evaluate_binary_step(kind, 0, 0));
  if (is_commutative(kind) && left > right)
    return step_binary(steps, kind, right, left);
  int rest = cancel(steps, kind, left, right);
  return rest != NO_STEP ? rest : intern(steps, (SizeStep){kind, {left, right}});
}

int step_select(Steps *steps, int condition, int if_true, int if_false) {
  int64_t known = 0;
  if (step_is_known(steps, condition, &known))
    return known ? if_true : if_false;
  if (if_true == if_false)
    return if_true;
  if (condition == NO_STEP || if_true == NO_STEP || if_false == NO_STEP)
    return NO_STEP;
  return intern(steps, (SizeStep){STEP_SELECT, {condition, if_true, if_false}});
}

// `decisive` is the value of one condition that makes the other irrelevant.
static int combine(Steps *steps, StepKind kind, int64_t decisive, int first, int second) {
  if (step_is(steps, first, decisive) || step_is(steps, second, !decisive))
    return first;
  if (step_is(steps, second, decisive) || step_is(steps, first, !decisive))
    return second;
  return step_binary(steps, kind, first, second);
}

int step_both(Steps *steps, int first, int second) {
  return combine(steps, STEP_AND, 0, first, second);
}

int step_either(Steps *steps, int first, int second) {
  return combine(steps, STEP_OR, 1, first, second);
}

int step_product(Steps *steps, const int *factors, uint64_t picked) {
  int product = step_constant(steps, 1);
  FOR_EACH_BIT(index, picked)
    product = step_binary(steps, STEP_MULTIPLY, product, factors[index]);
  return product;
}

//===--- Constraints ---===//

int step_is_met(Steps *steps, const SizeConstraint *constraint) {
  if (constraint->kind == CONSTRAINT_TRUE)
    return constraint->left;
  if (constraint->kind == CONSTRAINT_EQUAL)
    return step_binary(steps, STEP_EQUAL, constraint->left, constraint->right);
  int remainder = step_binary(steps, STEP_REMAINDER, constraint->left, constraint->right);
  return step_with(steps, STEP_EQUAL, remainder, 0);
}

void steps_require(Steps *steps, const SizeConstraint *constraint) {
  int is_met = step_is_met(steps, constraint);
  steps->is_incomplete |= is_met == NO_STEP;
  if (is_met == NO_STEP || step_is(steps, is_met, 1))
    return;
  // Keep an equality even if it is asserted already, since a caller can use it to choose sizes.
  uint64_t kinds = pointer_map_get_number(&steps->known_constraints, key_of((uint64_t)is_met));
  if (HAS_BIT(kinds, constraint->kind))
    return;
  steps->failed |= !pointer_map_set_number(&steps->known_constraints, key_of((uint64_t)is_met),
                                           kinds | BIT(constraint->kind));
  APPEND(steps, steps->rules->constraints, steps->rules->constraint_count, *constraint);
}

int step_assuming(Steps *steps, int value, const SizeConstraint *constraint) {
  int is_met = step_is_met(steps, constraint);
  if (is_met == NO_STEP)
    return NO_STEP;
  // The step is not interned, so whatever uses it relies on this very assumption.
  int step = append_step(steps, (SizeStep){STEP_SELECT, {is_met, value, value}});
  APPEND(steps, steps->assumptions, steps->assumption_count, (Assumption){step, *constraint});
  return step;
}

//===--- Finishing ---===//

void steps_keep(Steps *steps, int *references, int count) {
  for (int i = 0; i < count; i++) {
    steps->is_incomplete |= references[i] == NO_STEP;
    if (references[i] != NO_STEP)
      APPEND(steps, steps->kept, steps->kept_count, &references[i]);
  }
}

// Marks the steps that the kept ones and the constraints of some kinds depend on. The caller frees
// the marks, which are null once memory has run out.
static int *mark_needed(Steps *steps, uint64_t kinds) {
  const SizeRules *rules = steps->rules;
  int *is_needed = steps->failed ? NULL : calloc((size_t)rules->step_count + 1, sizeof *is_needed);
  steps->failed = !is_needed;
  if (!is_needed)
    return NULL;
  for (int i = 0; i < steps->kept_count; i++)
    is_needed[*steps->kept[i]] = true;
  for (int i = 0; i < rules->constraint_count; i++)
    if (HAS_BIT(kinds, rules->constraints[i].kind))
      is_needed[rules->constraints[i].left] = is_needed[rules->constraints[i].right] = true;
  for (int i = rules->step_count - 1; i >= 0; i--)
    for (int operand = 0; operand < step_operand_count(rules->steps[i].kind); operand++)
      is_needed[rules->steps[i].operands[operand]] |= is_needed[i];
  return is_needed;
}

void steps_settle_assumptions(Steps *steps, uint64_t kinds) {
  enum { NEEDED = 1, UNFOUNDED = 2 };
  SizeRules *rules = steps->rules;
  int *marks = mark_needed(steps, kinds);
  if (!marks)
    return;
  for (int i = 0; i < steps->assumption_count; i++) {
    const Assumption *assumption = &steps->assumptions[i];
    if (marks[assumption->step] == NEEDED)
      steps_require(steps, &assumption->constraint);
    else
      marks[assumption->step] = UNFOUNDED;
  }
  for (int i = 0; i < rules->step_count; i++)
    for (int operand = 0; operand < step_operand_count(rules->steps[i].kind); operand++)
      marks[i] |= marks[rules->steps[i].operands[operand]] & UNFOUNDED;
  int count = 0;
  for (int i = 0; i < rules->constraint_count; i++)
    if (!((marks[rules->constraints[i].left] | marks[rules->constraints[i].right]) & UNFOUNDED))
      rules->constraints[count++] = rules->constraints[i];
  rules->constraint_count = count;
  steps->assumption_count = 0;
  free(marks);
}

bool steps_finish(Steps *steps) {
  SizeRules *rules = steps->rules;
  int *numbers = mark_needed(steps, ~UINT64_C(0));
  if (!numbers)
    return false;
  int count = 0;
  for (int i = 0; i < rules->step_count; i++) {
    SizeStep step = rules->steps[i];
    if (!numbers[i])
      continue;
    for (int operand = 0; operand < step_operand_count(step.kind); operand++)
      step.operands[operand] = numbers[step.operands[operand]];
    rules->steps[count] = step;
    numbers[i] = count++;
  }
  rules->step_count = count;
  for (int i = 0; i < steps->kept_count; i++)
    *steps->kept[i] = numbers[*steps->kept[i]];
  for (int i = 0; i < rules->constraint_count; i++) {
    rules->constraints[i].left = numbers[rules->constraints[i].left];
    rules->constraints[i].right = numbers[rules->constraints[i].right];
  }
  free(numbers);
  return true;
}
