#include "lib/support/inspect.h"

#include "lib/support/diagnostics.h"
#include "lib/support/element.h"
#include "lib/support/grow.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

MlirStringRef op_name(MlirOperation op) {
  return mlirIdentifierStr(mlirOperationGetName(op));
}

bool op_is(MlirOperation op, const char *name) {
  return op.ptr && string_is(op_name(op), name);
}

bool op_is_listed(MlirOperation op, const char *const *names) {
  while (*names && !op_is(op, *names))
    names++;
  return *names;
}

bool op_is_of(MlirOperation op, const char *dialect) {
  MlirStringRef name = op_name(op);
  size_t length = strlen(dialect);
  return name.length > length && name.data[length] == '.' &&
         memcmp(name.data, dialect, length) == 0;
}

MlirValue op_operand(MlirOperation op, intptr_t index) {
  return mlirOperationGetOperand(op, index);
}

MlirValue op_result(MlirOperation op, intptr_t index) {
  return mlirOperationGetResult(op, index);
}

int64_t op_integer(MlirOperation op, const char *name) {
  return mlirIntegerAttrGetValueInt(op_attribute(op, name));
}

MlirAttribute op_attribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, string_ref(name));
}

void op_set_attribute(MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(op, string_ref(name), value);
}

MlirOperation ancestor_in(MlirBlock block, MlirOperation op) {
  while (op.ptr && !mlirBlockEqual(mlirOperationGetBlock(op), block))
    op = mlirOperationGetParentOperation(op);
  return op;
}

bool op_precedes(MlirOperation earlier, MlirOperation op) {
  op = ancestor_in(mlirOperationGetBlock(earlier), op);
  return op.ptr && op.ptr != earlier.ptr && mlirOperationIsBeforeInBlock(earlier, op);
}

MlirBlock op_body(MlirOperation op, int region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

bool is_defined_function(MlirOperation op) {
  return op_is(op, "func.func") && op_body(op, 0).ptr;
}

bool is_kernel(MlirOperation op) {
  return op_attribute(op, KERNEL_ATTRIBUTE).ptr;
}

bool is_public_function(MlirOperation op) {
  if (!is_defined_function(op))
    return false;
  MlirAttribute visibility = op_attribute(op, "sym_visibility");
  return !visibility.ptr || string_is(mlirStringAttrGetValue(visibility), "public");
}

MlirStringRef symbol_name(MlirOperation op) {
  return mlirStringAttrGetValue(op_attribute(op, "sym_name"));
}

MlirOperation function_named(MlirModule module, MlirStringRef name) {
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_defined_function(op) && mlirStringRefEqual(symbol_name(op), name))
      return op;
  return (MlirOperation){0};
}

MlirOperation defining_op(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){0};
}

MlirOperation owner_of(MlirValue value) {
  MlirOperation op = defining_op(value);
  return op.ptr ? op : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
}

intptr_t tied_operand(MlirValue result) {
  MlirOperation op = defining_op(result);
  return mlirOperationGetNumOperands(op) - mlirOperationGetNumResults(op) +
         mlirOpResultGetResultNumber(result);
}

MlirOperation only_user(MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  if (!use.ptr || mlirOpOperandGetNextUse(use).ptr)
    return (MlirOperation){0};
  return mlirOpOperandGetOwner(use);
}

bool is_used(MlirValue value) {
  return value.ptr && mlirValueGetFirstUse(value).ptr;
}

void set_use(MlirOpOperand use, MlirValue value) {
  mlirOperationSetOperand(mlirOpOperandGetOwner(use), mlirOpOperandGetOperandNumber(use), value);
}

bool as_integer_constant(MlirValue value, int64_t *result) {
  MlirOperation op = defining_op(value);
  if (!op_is(op, "arith.constant"))
    return false;
  MlirAttribute constant = op_attribute(op, "value");
  MlirType type = type_of(value);
  if (!mlirAttributeIsAInteger(constant) ||
      (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 64))
    return false;
  *result = mlirIntegerAttrGetValueInt(constant);
  return true;
}

bool op_list_append(OpList *list, MlirOperation op) {
  MlirOperation *ops = with_room(list->ops, (int)list->count, sizeof *ops);
  if (!ops)
    return error_out_of_memory(mlirOperationGetLocation(op));
  list->ops = ops;
  ops[list->count++] = op;
  return true;
}

// The first op of a region from this block on, or of the regions after it.
static MlirOperation first_op_from(MlirRegion region, MlirBlock block) {
  while (region.ptr && !(block.ptr && mlirBlockGetFirstOperation(block).ptr)) {
    region = block.ptr ? region : mlirRegionGetNextInOperation(region);
    block = block.ptr    ? mlirBlockGetNextInRegion(block)
            : region.ptr ? mlirRegionGetFirstBlock(region)
                         : block;
  }
  return region.ptr ? mlirBlockGetFirstOperation(block) : (MlirOperation){0};
}

MlirOperation next_nested_op(MlirOperation root, MlirOperation op) {
  MlirRegion region = mlirOperationGetFirstRegion(op);
  MlirOperation next = first_op_from(region, region.ptr ? op_body(op, 0) : (MlirBlock){0});
  for (; !next.ptr && op.ptr != root.ptr; op = mlirOperationGetParentOperation(op)) {
    MlirBlock block = mlirOperationGetBlock(op);
    next = mlirOperationGetNextInBlock(op);
    if (!next.ptr)
      next = first_op_from(mlirBlockGetParentRegion(block), mlirBlockGetNextInRegion(block));
  }
  return next;
}

MlirOperation find_op(MlirOperation root, bool (*matches)(MlirOperation)) {
  FOR_EACH_NESTED_OP(op, root)
    if (matches(op))
      return op;
  return (MlirOperation){0};
}

bool op_has_value(MlirOperation op, bool (*matches)(MlirValue)) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++)
    if (matches(i < operands ? op_operand(op, i) : op_result(op, i - operands)))
      return true;
  return false;
}

bool op_list_collect(OpList *list, MlirOperation root, bool (*matches)(MlirOperation)) {
  FOR_EACH_NESTED_OP(op, root)
    if (matches(op) && !op_list_append(list, op))
      return false;
  return true;
}

bool erase_unused_ops(MlirOperation root, bool (*matches)(MlirOperation)) {
  OpList list = {0};
  bool ok = op_list_collect(&list, root, matches);
  for (size_t i = list.count; ok && i-- > 0;) {
    intptr_t results = mlirOperationGetNumResults(list.ops[i]);
    if (results == 0 || (results == 1 && !is_used(op_result(list.ops[i], 0))))
      mlirOperationDestroy(list.ops[i]);
  }
  op_list_deinit(&list);
  return ok;
}

void op_list_deinit(OpList *list) {
  free(list->ops);
  *list = (OpList){0};
}

MlirModule clone_module(MlirModule module) {
  return mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
}
