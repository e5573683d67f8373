#include "lib/targets/wgsl/steps.h"

#include "lib/targets/wgsl/map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool step_is_known(const SizeRules *rules, int step, int64_t *value) {
  if (step == NO_STEP || rules->steps[step].kind != STEP_CONSTANT)
    return false;
  *value = rules->steps[step].constant;
  return true;
}

bool step_is(const SizeRules *rules, int step, int64_t value) {
  int64_t known = 0;
  return step_is_known(rules, step, &known) && known == value;
}

static bool are_equal(const SizeStep *a, const SizeStep *b) {
  return a->kind == b->kind && a->constant == b->constant && a->argument == b->argument &&
         a->axis == b->axis && memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static int intern(Steps *steps, SizeStep step) {
  SizeRules *rules = steps->rules;
  if (steps->failed)
    return NO_STEP;
  for (int i = 0; i < rules->step_count; i++)
    if (are_equal(&rules->steps[i], &step))
      return i;
  SizeStep *grown = with_room(rules->steps, rules->step_count, sizeof step);
  steps->failed = !grown;
  if (!grown)
    return NO_STEP;
  rules->steps = grown;
  grown[rules->step_count] = step;
  return rules->step_count++;
}

int step_constant(Steps *steps, int64_t value) {
  return intern(steps, (SizeStep){STEP_CONSTANT, .constant = value});
}

int step_argument_size(Steps *steps, int argument, int axis) {
  return intern(steps, (SizeStep){STEP_ARGUMENT_SIZE, .argument = argument, .axis = axis});
}

static int64_t fold(StepKind kind, int64_t left, int64_t right) {
  SizeStep program[] = {
      {STEP_CONSTANT, .constant = left}, {STEP_CONSTANT, .constant = right}, {kind, {0, 1}}};
  int64_t values[COUNT_OF(program)];
  size_rules_evaluate(&(SizeRules){program, COUNT_OF(program)}, NULL, values);
  return values[2];
}

int step_binary(Steps *steps, StepKind kind, int left, int right) {
  int64_t a = 0;
  int64_t b = 0;
  if (step_is_known(steps->rules, left, &a) && step_is_known(steps->rules, right, &b))
    return step_constant(steps, fold(kind, a, b));
  if (kind == STEP_MULTIPLY && step_is(steps->rules, left, 1))
    return right;
  if (kind == STEP_MULTIPLY && step_is(steps->rules, right, 1))
    return left;
  if (kind == STEP_EQUAL && left == right)
    return step_constant(steps, 1);
  return intern(steps, (SizeStep){kind, {left, right}});
}

int step_select(Steps *steps, int condition, int if_true, int if_false) {
  int64_t known = 0;
  if (step_is_known(steps->rules, condition, &known))
    return known ? if_true : if_false;
  if (if_true == if_false)
    return if_true;
  return intern(steps, (SizeStep){STEP_SELECT, {condition, if_true, if_false}});
}

int step_not(Steps *steps, int condition) {
  return step_binary(steps, STEP_EQUAL, condition, step_constant(steps, 0));
}

int step_product(Steps *steps, const int *factors, int count) {
  int product = step_constant(steps, 1);
  for (int i = 0; i < count; i++)
    product = step_binary(steps, STEP_MULTIPLY, product, factors[i]);
  return product;
}

void steps_require(Steps *steps, int step, MlirLocation location, MlirStringRef message) {
  SizeRules *rules = steps->rules;
  if (steps->failed || step_is(rules, step, 1))
    return;
  for (int i = 0; i < rules->constraint_count; i++)
    if (rules->constraints[i].left == step)
      return;
  SizeConstraint *grown = with_room(rules->constraints, rules->constraint_count, sizeof *grown);
  steps->failed = !grown;
  if (!grown)
    return;
  rules->constraints = grown;
  SizeConstraint *check = &grown[rules->constraint_count++];
  *check = (SizeConstraint){CONSTRAINT_TRUE, step, step, location};
  snprintf(check->left_role.text, sizeof check->left_role.text, "%.*s", (int)message.length,
           message.data);
}

//===--- Dropping unused steps ---===//

typedef void Visit(int *references, int count, int *numbers);

static void mark(int *references, int count, int *is_used) {
  for (int i = 0; i < count; i++)
    is_used[references[i]] = true;
}

static void renumber(int *references, int count, int *numbers) {
  for (int i = 0; i < count; i++)
    references[i] = numbers[references[i]];
}

static void visit_references(WgslFunction *function, Visit *visit, int *numbers) {
  Interface *interface = &function->interface;
  for (int i = 0; i < interface->result_count; i++)
    visit(interface->results[i].size_steps, interface->results[i].shape.rank, numbers);
  for (int i = 0; i < interface->rules.constraint_count; i++) {
    visit(&interface->rules.constraints[i].left, 1, numbers);
    visit(&interface->rules.constraints[i].right, 1, numbers);
  }
  for (int i = 0; i < function->buffer_count; i++)
    visit(&function->buffers[i].bytes_step, 1, numbers);
  for (int i = 0; i < function->dispatch_count; i++) {
    WgslDispatch *dispatch = &function->dispatches[i];
    visit(&dispatch->condition_step, 1, numbers);
    visit(dispatch->workgroup_steps, COUNT_OF(dispatch->workgroup_steps), numbers);
    visit(dispatch->uniform_steps, dispatch->uniform_count, numbers);
  }
}

bool drop_unused_steps(WgslFunction *function) {
  SizeRules *rules = &function->interface.rules;
  int *numbers = calloc((size_t)rules->step_count + 1, sizeof *numbers);
  if (!numbers)
    return false;
  visit_references(function, mark, numbers);
  for (int i = rules->step_count - 1; i >= 0; i--)
    if (numbers[i])
      mark(rules->steps[i].operands, step_operand_count(rules->steps[i].kind), numbers);
  int kept = 0;
  for (int i = 0; i < rules->step_count; i++) {
    if (!numbers[i])
      continue;
    renumber(rules->steps[i].operands, step_operand_count(rules->steps[i].kind), numbers);
    rules->steps[kept] = rules->steps[i];
    numbers[i] = kept++;
  }
  rules->step_count = kept;
  visit_references(function, renumber, numbers);
  free(numbers);
  return true;
}
