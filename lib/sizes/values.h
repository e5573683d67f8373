// What a trace knows of the values so far, and how the rule of an op adds to that.
#ifndef NORM_SIZES_VALUES_H
#define NORM_SIZES_VALUES_H

#include "lib/sizes/steps.h"
#include "lib/support/record_map.h"

enum { NO_BUFFER = -1 };

typedef struct {
  // An integer's value, the elements of a short list of integers, or the sizes of a tensor or
  // memref that its type leaves open. NO_STEP for the rest.
  int steps[MAX_RANK];
  // A number that a target may give the value, and that calls pass on.
  int buffer;
} TracedValue;

typedef struct {
  Steps steps;
  // Of TracedValue.
  RecordMap records;
  // The step that tells whether the current op runs. What it requires counts only if it does.
  int condition;
  // Of the calls that led to the current op, or null.
  MlirLocation call_site;
  // Whether every constraint is to be a CONSTRAINT_TRUE.
  bool only_asserts;
} TracedValues;

TracedValue unknown_value(void);
TracedValue traced_value(const TracedValues *values, MlirValue value);
void define_value(TracedValues *values, MlirValue value, TracedValue traced);
// `sizes` has a step for each axis.
void define_sizes(TracedValues *values, MlirValue shaped, const int *sizes);

// Of an operand that is an integer.
int operand_step(const TracedValues *values, MlirOperation op, intptr_t index);
int size_step(TracedValues *values, MlirValue shaped, int axis);
// Fills in MAX_RANK steps, with NO_STEP past the rank.
void size_steps(TracedValues *values, MlirValue shaped, int *sizes);
// Whether the value is a tensor of integers, short and static enough to have its elements traced.
bool is_integer_list(MlirValue value);

// A side of a constraint, and what messages call it.
typedef struct {
  int step;
  Description role;
} Side;

// "axis 1 of norm.layer_norm's input", for a left side.
Side op_axis(MlirOperation op, const char *operand, int axis, int step);
// "axis 1 of its input", for a right side.
Side its_axis(const char *operand, int axis, int step);

// `summary` is the message where the constraint must become an assertion. Null makes one of the
// roles.
SizeConstraint relate_sizes(TracedValues *values, MlirOperation op, ConstraintKind kind, Side left,
                            Side right, const char *summary);
void require_sizes(TracedValues *values, MlirOperation op, ConstraintKind kind, Side left,
                   Side right, const char *summary);
void require_true(TracedValues *values, MlirOperation op, int condition, const char *message);

// The rules of ops without control flow. Each returns whether the op is one of its own.
bool trace_integer_op(TracedValues *values, MlirOperation op);
bool trace_compute_op(TracedValues *values, MlirOperation op);
bool trace_shape_op(TracedValues *values, MlirOperation op);
// For any other op: gives its result the sizes that lib/match/size_origin.h finds among its
// operands.
void trace_by_origin(TracedValues *values, MlirOperation op);

#endif
