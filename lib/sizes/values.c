#include "lib/sizes/values.h"

#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

TracedValue unknown_value(void) {
  TracedValue unknown = {.buffer = NO_BUFFER};
  for (int i = 0; i < MAX_RANK; i++)
    unknown.steps[i] = NO_STEP;
  return unknown;
}

TracedValue traced_value(const TracedValues *values, MlirValue value) {
  const TracedValue *traced = record_map_find(&values->records, value.ptr);
  return traced ? *traced : unknown_value();
}

void define_value(TracedValues *values, MlirValue value, TracedValue traced) {
  values->steps.failed |= !record_map_set(&values->records, value.ptr, &traced);
}

// An unranked type leaves every axis open.
static bool is_open(MlirType type, int axis) {
  return axis < MAX_RANK &&
         (!mlirShapedTypeHasRank(type) ||
          (axis < mlirShapedTypeGetRank(type) && mlirShapedTypeIsDynamicDim(type, axis)));
}

void define_sizes(TracedValues *values, MlirValue shaped, const int *sizes) {
  TracedValue traced = unknown_value();
  for (int axis = 0; axis < MAX_RANK; axis++)
    if (is_open(type_of(shaped), axis))
      traced.steps[axis] = sizes[axis];
  define_value(values, shaped, traced);
}

int operand_step(const TracedValues *values, MlirOperation op, intptr_t index) {
  return traced_value(values, op_operand(op, index)).steps[0];
}

int size_step(TracedValues *values, MlirValue shaped, int axis) {
  MlirType type = type_of(shaped);
  if (is_open(type, axis))
    return traced_value(values, shaped).steps[axis];
  return has_shape(type) && axis < mlirShapedTypeGetRank(type)
             ? step_constant(&values->steps, mlirShapedTypeGetDimSize(type, axis))
             : NO_STEP;
}

void size_steps(TracedValues *values, MlirValue shaped, int *sizes) {
  for (int axis = 0; axis < MAX_RANK; axis++)
    sizes[axis] = size_step(values, shaped, axis);
}

bool is_integer_list(MlirValue value) {
  MlirType type = type_of(value);
  if (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) != 1 ||
      !mlirShapedTypeHasStaticShape(type) || mlirShapedTypeGetDimSize(type, 0) > MAX_RANK)
    return false;
  MlirType element = mlirShapedTypeGetElementType(type);
  return mlirTypeIsAIndex(element) || mlirTypeIsAInteger(element);
}

//===--- Constraints ---===//

Side op_axis(MlirOperation op, const char *operand, int axis, int step) {
  return (Side){step, describe("axis %d of %s's %s", axis, op_name(op).data, operand)};
}

Side its_axis(const char *operand, int axis, int step) {
  return (Side){step, describe("axis %d of its %s", axis, operand)};
}

SizeConstraint relate_sizes(TracedValues *values, MlirOperation op, ConstraintKind kind, Side left,
                            Side right, const char *summary) {
  Steps *steps = &values->steps;
  MlirLocation location = mlirOperationGetLocation(op);
  if (values->call_site.ptr)
    location = mlirLocationCallSiteGet(location, values->call_site);
  SizeConstraint constraint = {kind, left.step, right.step, location, left.role, right.role};
  if (step_is(steps, values->condition, 1) && !values->only_asserts)
    return constraint;
  int is_met = step_is_met(steps, &constraint);
  int holds = step_select(steps, values->condition, is_met, step_constant(steps, 1));
  return (SizeConstraint){
      CONSTRAINT_TRUE, holds, holds, location,
      summary ? describe("%s", summary)
              : describe("%s must %s %s", left.role.text, constraint_verb(kind), right.role.text)};
}

void require_sizes(TracedValues *values, MlirOperation op, ConstraintKind kind, Side left,
                   Side right, const char *summary) {
  SizeConstraint constraint = relate_sizes(values, op, kind, left, right, summary);
  steps_require(&values->steps, &constraint);
}

void require_true(TracedValues *values, MlirOperation op, int condition, const char *message) {
  Side side = {condition, describe("%s", message)};
  require_sizes(values, op, CONSTRAINT_TRUE, side, side, message);
}
