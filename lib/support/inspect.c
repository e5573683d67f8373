#include "lib/support/inspect.h"

#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>
#include <string.h>

MlirStringRef op_name(MlirOperation op) {
  return mlirIdentifierStr(mlirOperationGetName(op));
}

bool op_is(MlirOperation op, const char *name) {
  return op.ptr && string_is(op_name(op), name);
}

bool op_is_of(MlirOperation op, const char *dialect) {
  MlirStringRef name = op_name(op);
  size_t length = strlen(dialect);
  return name.length > length && name.data[length] == '.' &&
         memcmp(name.data, dialect, length) == 0;
}

MlirAttribute op_attribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, string_ref(name));
}

MlirBlock op_body(MlirOperation op, int region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

bool is_defined_function(MlirOperation op) {
  return op_is(op, "func.func") && op_body(op, 0).ptr;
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

MlirOperation only_user(MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  if (!use.ptr || mlirOpOperandGetNextUse(use).ptr)
    return (MlirOperation){0};
  return mlirOpOperandGetOwner(use);
}

bool is_used(MlirValue value) {
  return value.ptr && mlirValueGetFirstUse(value).ptr;
}

bool as_integer_constant(MlirValue value, int64_t *result) {
  MlirOperation op = defining_op(value);
  if (!op_is(op, "arith.constant"))
    return false;
  MlirAttribute constant = op_attribute(op, "value");
  MlirType type = mlirValueGetType(value);
  if (!mlirAttributeIsAInteger(constant) ||
      (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 64))
    return false;
  *result = mlirIntegerAttrGetValueInt(constant);
  return true;
}

bool op_list_append(OpList *list, MlirOperation op) {
  if (list->count == list->capacity) {
    size_t capacity = 2 * list->capacity + 16;
    MlirOperation *ops = realloc(list->ops, capacity * sizeof *ops);
    if (!ops)
      return error_at(mlirOperationGetLocation(op), "out of memory");
    list->ops = ops;
    list->capacity = capacity;
  }
  list->ops[list->count++] = op;
  return true;
}

typedef struct {
  OpList *list;
  bool (*matches)(MlirOperation);
  bool failed;
} Collector;

static MlirWalkResult collect(MlirOperation op, void *user_data) {
  Collector *collector = user_data;
  collector->failed = collector->matches(op) && !op_list_append(collector->list, op);
  return collector->failed ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

bool op_list_collect(OpList *list, MlirOperation root, bool (*matches)(MlirOperation)) {
  Collector collector = {list, matches};
  mlirOperationWalk(root, collect, &collector, MlirWalkPreOrder);
  return !collector.failed;
}

void op_list_deinit(OpList *list) {
  free(list->ops);
  *list = (OpList){0};
}
