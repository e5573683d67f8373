#include "lib/match/roots.h"

#include "lib/builder/ir.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

// Keeps the work for one root constant.
enum { MAX_STEPS = 1500 };

// The value that a use leads on to, or null if the use reads no element.
static MlirValue value_after(MlirOpOperand use, bool *is_read) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  intptr_t index = mlirOpOperandGetOperandNumber(use);
  StructuredOp structured;
  *is_read = !op_is(user, "tensor.dim");
  if (op_is(user, "linalg.yield")) {
    MlirOperation parent = mlirOperationGetParentOperation(user);
    return index < mlirOperationGetNumResults(parent) ? mlirOperationGetResult(parent, index)
                                                      : (MlirValue){0};
  }
  if (structured_op_read(&structured, user) && structured.body.ptr) {
    MlirValue argument = index < mlirBlockGetNumArguments(structured.body)
                             ? mlirBlockGetArgument(structured.body, index)
                             : (MlirValue){0};
    // A reduction over no elements gives its initial value back.
    *is_read = is_used(argument) || (structured.reduced && index >= structured.input_count);
    return argument;
  }
  return mlirOperationGetNumResults(user) == 1 ? mlirOperationGetResult(user, 0) : (MlirValue){0};
}

static bool consumes(const Lifter *l, Root root, MlirValue value, int *steps) {
  if (value.ptr == root.value.ptr)
    return true;
  FOR_EACH_USE(use, value) {
    bool is_read = true;
    MlirValue next = value_after(use, &is_read);
    if (++*steps > MAX_STEPS ||
        (is_read && (!lifter_has_visited(l, next) || !consumes(l, root, next, steps))))
      return false;
  }
  return true;
}

bool root_consumes(const Lifter *l, Root root, MlirValue value) {
  return consumes(l, root, value, &(int){0});
}

bool root_consumes_steps_from(const Lifter *l, Root root, MlirValue value) {
  int steps = 0;
  FOR_EACH_USE(use, value) {
    MlirValue next = value_after(use, &(bool){true});
    steps++;
    if (steps > MAX_STEPS || (lifter_has_visited(l, next) && !consumes(l, root, next, &steps)))
      return false;
  }
  return true;
}

static bool is_listed(const Root *roots, int count, MlirOperation op) {
  for (int i = 0; i < count; i++)
    if (roots[i].op.ptr == op.ptr)
      return true;
  return false;
}

// The values inside a linalg.generic come before its results.
static int list_roots_of(MlirOperation op, Root *roots, int count) {
  StructuredOp structured;
  if (!is_plain_reshape(op) && !is_scalar_step(op) &&
      (!structured_op_read(&structured, op) || structured.reduced))
    return count;
  if (op_is(op, "linalg.generic")) {
    FOR_EACH_OP(inner, op_body(op, 0)) {
      MlirValue value = mlirOperationGetNumResults(inner) == 1 ? mlirOperationGetResult(inner, 0)
                                                               : (MlirValue){0};
      if (value.ptr && float_of(type_of(value)) && !mlirTypeIsAShaped(type_of(value)) &&
          !op_is(only_user(value), "linalg.yield") && count < MAX_ROOTS)
        roots[count++] = (Root){op, value};
    }
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op) && count < MAX_ROOTS; i++)
    roots[count++] = (Root){op, mlirOperationGetResult(op, i)};
  return count;
}

int roots_after(MlirValue start, Root roots[MAX_ROOTS]) {
  MlirBlock block = mlirOperationGetBlock(defining_op(start));
  int count = list_roots_of(defining_op(start), roots, 0);
  for (int next = count ? 0 : -1; next < count; next++) {
    MlirValue value = next < 0 ? start : roots[next].value;
    if (!mlirBlockEqual(mlirOperationGetBlock(defining_op(value)), block))
      continue;
    FOR_EACH_USE(use, value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      // A body can use a scalar from outside.
      if (!mlirBlockEqual(mlirOperationGetBlock(user), block))
        user = mlirOperationGetParentOperation(user);
      if (mlirBlockEqual(mlirOperationGetBlock(user), block) && !is_listed(roots, count, user))
        count = list_roots_of(user, roots, count);
    }
  }
  return count;
}
