#include "lib/match/uses.h"

#include "lib/support/inspect.h"

// The value that a use leads on to, which may be null. Sets whether the use reads any element.
static MlirValue value_after(MlirOpOperand use, bool *is_read) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  intptr_t index = mlirOpOperandGetOperandNumber(use);
  StructuredOp structured;
  *is_read = !op_is(user, "tensor.dim");
  if (op_is(user, "linalg.yield")) {
    MlirOperation parent = mlirOperationGetParentOperation(user);
    return index < mlirOperationGetNumResults(parent) ? op_result(parent, index) : (MlirValue){0};
  }
  if (structured_op_read(&structured, user) && structured.body.ptr) {
    MlirValue argument = index < mlirBlockGetNumArguments(structured.body)
                             ? mlirBlockGetArgument(structured.body, index)
                             : (MlirValue){0};
    // A reduction over no elements gives its initial value back.
    *is_read = is_used(argument) || (structured.reduced && index >= structured.input_count);
    return argument;
  }
  return mlirOperationGetNumResults(user) == 1 ? op_result(user, 0) : (MlirValue){0};
}

MlirOpOperand only_reading_use(MlirValue tensor) {
  MlirOpOperand found = {0};
  FOR_EACH_USE(use, tensor) {
    bool is_read = true;
    value_after(use, &is_read);
    if (is_read && found.ptr)
      return (MlirOpOperand){0};
    found = is_read ? use : found;
  }
  return found;
}

bool is_read_only_for(MlirValue tensor, const MlirValue *ends, int count) {
  ValueSet reached = {0};
  for (int i = 0; i < count; i++)
    value_set_add(&reached, ends[i]);
  value_set_add(&reached, tensor);
  for (int i = count; i < reached.count && reached.count < MAX_WALK; i++) {
    FOR_EACH_USE(use, reached.values[i]) {
      bool is_read = true;
      value_after(use, &is_read);
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (is_read && !is_plain_reshape(user) &&
          (!structured_op_read(&(StructuredOp){0}, user) || !mlirOperationGetNumResults(user)))
        return false;
      for (intptr_t result = 0; is_read && result < mlirOperationGetNumResults(user); result++)
        value_set_add(&reached, op_result(user, result));
    }
  }
  return reached.count < MAX_WALK;
}

static bool consumes(const Lifter *l, MlirValue root, MlirValue start, bool may_have_other_users) {
  ValueSet path = {0};
  value_set_add(&path, start);
  for (int i = 0; i < path.count && path.count < MAX_WALK; i++) {
    if (path.values[i].ptr == root.ptr)
      continue;
    FOR_EACH_USE(use, path.values[i]) {
      bool is_read = true;
      MlirValue next = value_after(use, &is_read);
      if (lifter_has_visited(l, next))
        value_set_add(&path, next);
      else if (is_read && (i > 0 || !may_have_other_users))
        return false;
    }
  }
  return path.count < MAX_WALK;
}

bool root_consumes(const Lifter *l, MlirValue root, MlirValue value) {
  return consumes(l, root, value, false);
}

bool root_consumes_steps_from(const Lifter *l, MlirValue root, MlirValue value) {
  return consumes(l, root, value, true);
}
