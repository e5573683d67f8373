// Short ways to read IR.
#ifndef NORM_SUPPORT_INSPECT_H
#define NORM_SUPPORT_INSPECT_H

#include <mlir-c/IR.h>

#define FOR_EACH_OP(op, block)                                                                     \
  for (MlirOperation op = mlirBlockGetFirstOperation(block); (op).ptr;                             \
       (op) = mlirOperationGetNextInBlock(op))
#define FOR_EACH_USE(use, value)                                                                   \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); (use).ptr;                                 \
       (use) = mlirOpOperandGetNextUse(use))
// From `first` on. The body may give the use another value. New uses come first in a value's list,
// so those made since `first` was taken are left out.
#define FOR_EACH_USE_FROM(use, first)                                                              \
  for (MlirOpOperand use = (first), next_use;                                                      \
       (use).ptr && (next_use = mlirOpOperandGetNextUse(use), true); (use) = next_use)

// Goes through `root` and all the ops under it, in program order. The body must not erase `op`.
#define FOR_EACH_NESTED_OP(op, root)                                                               \
  for (MlirOperation op = (root); (op).ptr; (op) = next_nested_op(root, op))
MlirOperation next_nested_op(MlirOperation root, MlirOperation op);

// Its characters end in a zero.
MlirStringRef op_name(MlirOperation op);
// False for a null op.
bool op_is(MlirOperation op, const char *name);
#define op_is_any(op, ...) op_is_listed(op, (const char *const[]){__VA_ARGS__, NULL})
bool op_is_listed(MlirOperation op, const char *const *names);
bool op_is_of(MlirOperation op, const char *dialect);
MlirValue op_operand(MlirOperation op, intptr_t index);
MlirValue op_result(MlirOperation op, intptr_t index);
// Inherent or discardable. Null where the op has none.
MlirAttribute op_attribute(MlirOperation op, const char *name);
// Of an attribute that the op must have.
int64_t op_integer(MlirOperation op, const char *name);
void op_set_attribute(MlirOperation op, const char *name, MlirAttribute value);
// The first block of a region.
MlirBlock op_body(MlirOperation op, int region);
// The op itself or the one around it that lies in the block. Null if there is none.
MlirOperation ancestor_in(MlirBlock block, MlirOperation op);
// Whether `earlier` comes before `op`, or before an op that holds it, in one block.
bool op_precedes(MlirOperation earlier, MlirOperation op);
// The first matching op in or under `root`, or null.
MlirOperation find_op(MlirOperation root, bool (*matches)(MlirOperation));

// Whether an operand or a result matches.
bool op_has_value(MlirOperation op, bool (*matches)(MlirValue));
// Erases the matching ops in or under `root` that have no result, or one that is unused, from the
// last to the first. Reports and returns false if memory runs out.
bool erase_unused_ops(MlirOperation root, bool (*matches)(MlirOperation));

// A func.func with a body.
bool is_defined_function(MlirOperation op);
bool is_public_function(MlirOperation op);
// Marks a kernel and the functions that it calls, which need no checks or work-arounds.
#define KERNEL_ATTRIBUTE "norm.kernel"
bool is_kernel(MlirOperation op);
MlirStringRef symbol_name(MlirOperation op);
// Null unless the module defines a function of that name.
MlirOperation function_named(MlirModule module, MlirStringRef name);

// Null for a block argument.
MlirOperation defining_op(MlirValue value);
// That op, or the one that has the argument's block.
MlirOperation owner_of(MlirValue value);
// The position of a result's destination, in an op whose last operands are those.
intptr_t tied_operand(MlirValue result);
// Null unless the value has exactly one use.
MlirOperation only_user(MlirValue value);
bool is_used(MlirValue value);
void set_use(MlirOpOperand use, MlirValue value);
// Whether an arith.constant gives the value as an integer or index.
bool as_integer_constant(MlirValue value, int64_t *result);

MlirModule clone_module(MlirModule module);

typedef struct {
  MlirOperation *ops;
  size_t count;
} OpList;

// Appends the matching ops in and under `root`, in program order. Reports and returns false if
// memory runs out.
bool op_list_collect(OpList *list, MlirOperation root, bool (*matches)(MlirOperation));
bool op_list_append(OpList *list, MlirOperation op);
void op_list_deinit(OpList *list);

#endif
