#include "lib/workarounds/outline.h"

#include "lib/builder/function.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/long_blocks.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

Outliner outliner_of(MlirOperation module) {
  return (Outliner){mlirSymbolTableCreate(module),
                    mlirIRRewriterCreate(mlirOperationGetContext(module))};
}

void outliner_deinit(Outliner *outliner) {
  mlirSymbolTableDestroy(outliner->symbols);
  mlirIRRewriterDestroy(outliner->rewriter);
  pointer_map_deinit(&outliner->functions);
}

// What crosses the function's boundary: its arguments, and then its results.
typedef struct {
  MlirBlock body;
  bool copies_globals;
  // From the values outside to those that stand for them inside.
  PointerMap inner;
  Value *values;
  MlirType *types;
  int count;
  bool failed;
} Boundary;

static void add_crossing(Boundary *boundary, Value value) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): outline has counted all that can cross.
  boundary->values[boundary->count] = value;
  boundary->types[boundary->count++] = type_of(value);
}

static Value bring_inside(Boundary *boundary, Value value) {
  MlirOperation op = defining_op(value);
  if (boundary->copies_globals ? is_constant_or_global(op) : op_is(op, "arith.constant")) {
    MlirOperation copy = mlirOperationClone(op);
    mlirBlockInsertOwnedOperation(boundary->body, 0, copy);
    return op_result(copy, 0);
  }
  add_crossing(boundary, value);
  return mlirBlockAddArgument(boundary->body, type_of(value), mlirValueGetLocation(value));
}

static void capture_operands(Boundary *boundary, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    Value value = op_operand(op, i);
    if (ancestor_in(boundary->body, owner_of(value)).ptr)
      continue;
    Value inner = {pointer_map_get(&boundary->inner, value.ptr)};
    if (!inner.ptr) {
      inner = bring_inside(boundary, value);
      boundary->failed |= !pointer_map_set(&boundary->inner, value.ptr, inner.ptr);
    }
    mlirOperationSetOperand(op, i, inner);
  }
}

static bool is_used_outside(MlirBlock body, Value value) {
  FOR_EACH_USE(use, value)
    if (!ancestor_in(body, mlirOpOperandGetOwner(use)).ptr)
      return true;
  return false;
}

// The flags start from the command line's, which may leave data out or put locations in.
static const void *key_of(MlirOperation function) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsPrintGenericOpForm(flags);
  mlirOpPrintingFlagsUseLocalScope(flags);
  mlirOpPrintingFlagsElideLargeElementsAttrs(flags, INTPTR_MAX);
  mlirOpPrintingFlagsEnableDebugInfo(flags, false, false);
  Text text = {0};
  mlirOperationPrintWithFlags(function, flags, text_callback, &text);
  const void *key = text.failed
                        ? NULL
                        : mlirStringAttrGet(mlirOperationGetContext(function), text_ref(&text)).ptr;
  text_deinit(&text);
  mlirOpPrintingFlagsDestroy(flags);
  return key;
}

// An earlier function that equals this one, or else this one, which joins the module.
static MlirOperation find_or_insert(Outliner *outliner, MlirOperation function) {
  const void *key = key_of(function);
  MlirOperation earlier = {key ? (void *)pointer_map_get(&outliner->functions, key) : NULL};
  if (earlier.ptr)
    return earlier;
  mlirSymbolTableInsert(outliner->symbols, function);
  // One that the map has no room for is only not shared.
  if (key)
    pointer_map_set(&outliner->functions, key, function.ptr);
  return function;
}

// Gives the number of arguments.
static int fill(Builder *b, MlirOperation function, Boundary *boundary) {
  FOR_EACH_NESTED_OP(op, function)
    capture_operands(boundary, op);
  int arguments = boundary->count;
  FOR_EACH_OP(op, boundary->body)
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      if (is_used_outside(boundary->body, op_result(op, i)))
        add_crossing(boundary, op_result(op, i));
  int results = boundary->count - arguments;
  ir_op(b, "func.return", .operands = boundary->values + arguments, .operand_count = results);
  MlirType type = mlirFunctionTypeGet(b->context, arguments, boundary->types, results,
                                      boundary->types + arguments);
  op_set_attribute(function, "function_type", mlirTypeAttrGet(type));
  return arguments;
}

static void move_and_call(Outliner *outliner, MlirOperation first, MlirOperation end,
                          Boundary *boundary) {
  Builder b = builder_before(outliner->rewriter, first);
  MlirOperation function = ir_detached_function(&b, "norm_part", NULL, 0);
  // The conversion to LLVM drops no_inline, and LLVM would put the long function together again.
  op_set_attribute(function, "passthrough", ir_parse_attribute(&b, "[\"noinline\"]"));
  boundary->body = op_body(function, 0);
  for (MlirOperation next = first; !mlirOperationEqual(next, end);) {
    MlirOperation op = next;
    next = mlirOperationGetNextInBlock(op);
    if (is_constant_or_global(op))
      continue;
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(boundary->body, op);
  }
  int arguments = fill(&b, function, boundary);
  MlirOperation callee = find_or_insert(outliner, function);
  mlirRewriterBaseSetInsertionPointBefore(b.rewriter, end);
  MlirOperation call =
      ir_op(&b, "func.call", .operands = boundary->values, .operand_count = arguments,
            .results = boundary->types + arguments, .result_count = boundary->count - arguments,
            ATTRIBUTES({"callee", mlirFlatSymbolRefAttrGet(b.context, symbol_name(callee))}));
  for (int i = arguments; i < boundary->count; i++)
    FOR_EACH_USE_FROM(use, mlirValueGetFirstUse(boundary->values[i]))
      if (!ancestor_in(boundary->body, mlirOpOperandGetOwner(use)).ptr)
        set_use(use, op_result(call, i - arguments));
  if (!mlirOperationEqual(callee, function))
    mlirOperationDestroy(function);
}

bool outline(Outliner *outliner, MlirOperation first, MlirOperation end, bool copies_globals) {
  intptr_t most = 1;
  for (MlirOperation op = first; !mlirOperationEqual(op, end);
       op = mlirOperationGetNextInBlock(op)) {
    FOR_EACH_NESTED_OP(inner, op)
      most += mlirOperationGetNumOperands(inner);
    most += mlirOperationGetNumResults(op);
  }
  Boundary boundary = {.copies_globals = copies_globals,
                       .values = calloc((size_t)most, sizeof(Value)),
                       .types = calloc((size_t)most, sizeof(MlirType))};
  boundary.failed = !boundary.values || !boundary.types;
  if (!boundary.failed)
    move_and_call(outliner, first, end, &boundary);
  pointer_map_deinit(&boundary.inner);
  free(boundary.values);
  free(boundary.types);
  return !boundary.failed || error_out_of_memory(mlirOperationGetLocation(end));
}
