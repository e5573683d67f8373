// Builds a function's size rules, folding what is known and sharing what is repeated.
#ifndef NORM_TARGETS_WGSL_STEPS_H
#define NORM_TARGETS_WGSL_STEPS_H

#include "lib/targets/wgsl/program.h"

// Once memory runs out, `failed` is set and every step is NO_STEP.
typedef struct {
  SizeRules *rules;
  bool failed;
} Steps;

int step_constant(Steps *steps, int64_t value);
int step_argument_size(Steps *steps, int argument, int axis);
int step_binary(Steps *steps, StepKind kind, int left, int right);
int step_select(Steps *steps, int condition, int if_true, int if_false);
// Of a step that is 0 or 1.
int step_not(Steps *steps, int condition);
int step_product(Steps *steps, const int *factors, int count);
bool step_is_known(const SizeRules *rules, int step, int64_t *value);
bool step_is(const SizeRules *rules, int step, int64_t value);

// Adds the check that a step isn't 0.
void steps_require(Steps *steps, int step, MlirLocation location, MlirStringRef message);

// Renumbers the steps that the function refers to, and drops the rest. False if memory runs out.
bool drop_unused_steps(WgslFunction *function);

#endif
