#include "lib/sizes/rules.h"

#include "lib/support/diagnostics.h"

#include <inttypes.h>
#include <stdlib.h>

int step_operand_count(StepKind kind) {
  if (kind == STEP_CONSTANT || kind == STEP_ARGUMENT_SIZE)
    return 0;
  return kind == STEP_SELECT ? 3 : 2;
}

const char *constraint_verb(ConstraintKind kind) {
  return kind == CONSTRAINT_EQUAL ? "match" : "be a multiple of";
}

void size_rules_deinit(SizeRules *rules) {
  free(rules->steps);
  free(rules->constraints);
  *rules = (SizeRules){0};
}

void size_rules_evaluate(const SizeRules *rules, const Shape *arguments, int64_t *values) {
  for (int i = 0; i < rules->step_count; i++) {
    const SizeStep *step = &rules->steps[i];
    const int *operands = step->operands;
    if (step->kind == STEP_CONSTANT)
      values[i] = step->constant;
    else if (step->kind == STEP_ARGUMENT_SIZE)
      values[i] = arguments[step->argument].sizes[step->axis];
    else if (step->kind == STEP_SELECT)
      values[i] = values[operands[0]] ? values[operands[1]] : values[operands[2]];
    else
      values[i] = evaluate_binary_step(step->kind, values[operands[0]], values[operands[1]]);
  }
}

bool size_constraint_is_met(const SizeConstraint *constraint, const int64_t *values) {
  int64_t left = values[constraint->left];
  int64_t right = values[constraint->right];
  if (constraint->kind == CONSTRAINT_TRUE)
    return left != 0;
  return constraint->kind == CONSTRAINT_EQUAL
             ? left == right
             : evaluate_binary_step(STEP_REMAINDER, left, right) == 0;
}

static Description describe_size(const SizeRules *rules, const int64_t *values, int index) {
  const SizeStep *step = &rules->steps[index];
  if (step->kind != STEP_ARGUMENT_SIZE)
    return describe("%" PRId64, values[index]);
  return describe("%" PRId64 " (axis %d of argument %d)", values[index], step->axis,
                  step->argument);
}

void explain_broken_constraint(Text *text, const SizeRules *rules, const SizeConstraint *broken,
                               const int64_t *values) {
  if (broken->kind == CONSTRAINT_TRUE)
    text_printf(text, "the arguments' sizes fail an assertion: %s", broken->left_role.text);
  else
    text_printf(text, "%s has size %s, but must %s %s, which is %s", broken->left_role.text,
                describe_size(rules, values, broken->left).text, constraint_verb(broken->kind),
                broken->right_role.text, describe_size(rules, values, broken->right).text);
}

bool size_rules_check(const SizeRules *rules, const int64_t *values) {
  for (int i = 0; i < rules->constraint_count; i++) {
    if (size_constraint_is_met(&rules->constraints[i], values))
      continue;
    Text reason = {0};
    explain_broken_constraint(&reason, rules, &rules->constraints[i], values);
    error_at(rules->constraints[i].location, "%s", text_string(&reason));
    text_deinit(&reason);
    return false;
  }
  return true;
}
