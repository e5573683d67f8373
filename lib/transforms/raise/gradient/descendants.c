#include "lib/transforms/raise/gradient/descendants.h"

#include "lib/match/structured_op.h"
#include "lib/support/inspect.h"

enum { MAX_USES = 1024 };

MlirOperation user_in_block(MlirOpOperand use, MlirBlock block) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  while (user.ptr && !mlirBlockEqual(mlirOperationGetBlock(user), block))
    user = mlirOperationGetParentOperation(user);
  return user;
}

bool is_defined_before(Value value, MlirOperation op) {
  MlirOperation own = defining_op(value);
  return !own.ptr || !mlirBlockEqual(mlirOperationGetBlock(own), mlirOperationGetBlock(op)) ||
         mlirOperationIsBeforeInBlock(own, op);
}

int descendants_find(const Descendants *list, MlirOperation op) {
  if (!op.ptr || mlirOperationGetNumResults(op) != 1)
    return -1;
  Value result = mlirOperationGetResult(op, 0);
  for (int i = 0; i < list->count; i++)
    if (list->values[i].ptr == result.ptr)
      return i;
  return -1;
}

static void add_users(Descendants *list, Value tensor, MlirBlock block, int *uses) {
  FOR_EACH_USE(use, tensor) {
    if (++*uses > MAX_USES || list->count == MAX_DESCENDANTS)
      return;
    MlirOperation user = user_in_block(use, block);
    StructuredOp structured;
    if (user.ptr && mlirOperationGetNumResults(user) == 1 && descendants_find(list, user) < 0 &&
        (is_plain_reshape(user) || structured_op_read(&structured, user)))
      list->values[list->count++] = mlirOperationGetResult(user, 0);
  }
}

void descendants_init(Descendants *list, Value tensor, MlirBlock block) {
  int uses = 0;
  list->count = 0;
  add_users(list, tensor, block, &uses);
  for (int next = 0; next < list->count; next++)
    add_users(list, list->values[next], block, &uses);
  for (int i = 1; i < list->count; i++) {
    Value value = list->values[i];
    int place = i;
    for (; place > 0 && is_defined_before(value, defining_op(list->values[place - 1])); place--)
      list->values[place] = list->values[place - 1];
    list->values[place] = value;
  }
}
