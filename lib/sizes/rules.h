// What a function needs of its arguments' sizes, and how its results' sizes follow from them, as
// a straight-line program that can be evaluated, or printed as C or JSON.
#ifndef NORM_SIZES_RULES_H
#define NORM_SIZES_RULES_H

#include "lib/match/integer_step.h"

enum { NO_STEP = -1, MAX_STEP_OPERANDS = 3 };

// Arithmetic wraps around, and a division by zero gives zero.
typedef struct {
  StepKind kind;
  // Earlier steps.
  int operands[MAX_STEP_OPERANDS];
  int64_t constant;
  int argument;
  int axis;
} SizeStep;

int step_operand_count(StepKind kind);

typedef enum { CONSTRAINT_EQUAL, CONSTRAINT_MULTIPLE, CONSTRAINT_TRUE } ConstraintKind;

// The left step equals the right one, is a multiple of it, or is not zero.
typedef struct {
  ConstraintKind kind;
  int left;
  int right;
  MlirLocation location;
  // What each side is to the op. The left one of CONSTRAINT_TRUE is its assertion's message.
  Description left_role;
  Description right_role;
} SizeConstraint;

// As in "the left side must match the right one".
const char *constraint_verb(ConstraintKind kind);

typedef struct {
  SizeStep *steps;
  int step_count;
  SizeConstraint *constraints;
  int constraint_count;
} SizeRules;

void size_rules_deinit(SizeRules *rules);
// Fills in one value for each step.
void size_rules_evaluate(const SizeRules *rules, const Shape *arguments, int64_t *values);
bool size_constraint_is_met(const SizeConstraint *constraint, const int64_t *values);
// Appends why the values don't meet it. This needs no context.
void explain_broken_constraint(Text *text, const SizeRules *rules, const SizeConstraint *broken,
                               const int64_t *values);
// Reports the first constraint that the values break.
bool size_rules_check(const SizeRules *rules, const int64_t *values);

#endif
