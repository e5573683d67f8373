// Builds a function's size rules, folding what is known and sharing what is repeated.
//
// NO_STEP stands for a number that the arguments' sizes don't give. Any function here takes it, and
// gives it back unless the answer is the same whatever that number is. Steps are numbered as they
// are made, so no argument list may hold two calls that make one.
#ifndef NORM_SIZES_STEPS_H
#define NORM_SIZES_STEPS_H

#include "lib/sizes/rules.h"
#include "lib/support/pointer_map.h"

// A step that has its value only if a constraint is met.
typedef struct {
  int step;
  SizeConstraint constraint;
} Assumption;

// Start from `Steps steps = {&rules}`. Once memory runs out, `failed` is set.
typedef struct {
  SizeRules *rules;
  bool failed;
  // Whether a constraint or a step to keep has been left out, for being NO_STEP.
  bool is_incomplete;
  PointerMap known_steps;
  PointerMap known_constraints;
  Assumption *assumptions;
  int assumption_count;
  int **kept;
  int kept_count;
} Steps;

void steps_deinit(Steps *steps);

int step_constant(Steps *steps, int64_t value);
int step_argument_size(Steps *steps, int argument, int axis);
int step_binary(Steps *steps, StepKind kind, int left, int right);
// With a constant on the right.
int step_with(Steps *steps, StepKind kind, int left, int64_t right);
int step_select(Steps *steps, int condition, int if_true, int if_false);
// Of conditions, which are 0 or 1.
int step_both(Steps *steps, int first, int second);
int step_either(Steps *steps, int first, int second);
// Of the factors that a bit set picks.
int step_product(Steps *steps, const int *factors, uint64_t picked);
// The condition that a constraint is met.
int step_is_met(Steps *steps, const SizeConstraint *constraint);

bool step_is_known(const Steps *steps, int step, int64_t *value);
bool step_is(const Steps *steps, int step, int64_t value);

// Leaves out a constraint that is always met, is there already, or has NO_STEP for a side.
void steps_require(Steps *steps, const SizeConstraint *constraint);
// Gives `value`, which is right only if the constraint is met.
int step_assuming(Steps *steps, int value, const SizeConstraint *constraint);
// Makes each such constraint a rule if its value reaches a kept step, or a rule of the `kinds` in a
// bit set. If not, drops the rules that depend on it.
void steps_settle_assumptions(Steps *steps, uint64_t kinds);

// Has steps_finish keep these steps and update the references, which must stay where they are.
void steps_keep(Steps *steps, int *references, int count);
// Drops the steps that neither a constraint nor a kept step needs. False if memory ever ran out.
bool steps_finish(Steps *steps);

#endif
