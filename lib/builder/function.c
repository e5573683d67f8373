#include "lib/builder/function.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

MlirOperation ir_function(Builder *b, const char *name, MlirType type, bool is_private) {
  MlirAttribute absent = {0};
  return ir_op(
      b, "func.func", .region_count = 1,
      ATTRIBUTES({"sym_name", ir_string_attribute(b, name)},
                 {"function_type", type.ptr ? mlirTypeAttrGet(type) : absent},
                 {"sym_visibility", is_private ? ir_string_attribute(b, "private") : absent}));
}

bool set_function_type(MlirOperation function) {
  MlirBlock body = op_body(function, 0);
  MlirOperation terminator = mlirBlockGetTerminator(body);
  intptr_t arguments = mlirBlockGetNumArguments(body);
  intptr_t results = mlirOperationGetNumOperands(terminator);
  MlirType *types = calloc((size_t)(arguments + results) + 1, sizeof *types);
  if (!types)
    return error_out_of_memory(mlirOperationGetLocation(function));
  for (intptr_t i = 0; i < arguments; i++)
    types[i] = type_of(mlirBlockGetArgument(body, i));
  for (intptr_t i = 0; i < results; i++)
    types[arguments + i] = type_of(op_operand(terminator, i));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), arguments, types, results,
                                      types + arguments);
  op_set_attribute(function, "function_type", mlirTypeAttrGet(type));
  free(types);
  return true;
}

MlirOperation ir_detached_function(Builder *b, const char *name, const MlirType *arguments,
                                   int count) {
  MlirType type = mlirFunctionTypeGet(b->context, count, arguments, 0, NULL);
  mlirRewriterBaseClearInsertionPoint(b->rewriter);
  MlirOperation function = ir_function(b, name, type, true);
  op_set_attribute(function, "no_inline", ir_unit_attribute(b));
  op_set_attribute(function, "llvm.linkage", ir_parse_attribute(b, "#llvm.linkage<internal>"));
  ir_enter(b, function, 0, arguments, count);
  return function;
}

MlirOperation ir_function_open(Builder *b, MlirSymbolTable symbols, const char *name,
                               const MlirType *arguments, int count) {
  MlirOperation function = ir_detached_function(b, name, arguments, count);
  mlirSymbolTableInsert(symbols, function);
  return function;
}

void ir_function_close(Builder *b, MlirOperation function) {
  ir_op(b, "func.return");
  ir_clean_up(b, function);
}

void ir_clean_up(Builder *b, MlirOperation function) {
  mlirRewriterBaseClearInsertionPoint(b->rewriter);
  MlirRewritePatternSet patterns = mlirRewritePatternSetCreate(b->context);
  MlirFrozenRewritePatternSet none = mlirFreezeRewritePattern(patterns);
  MlirGreedyRewriteDriverConfig config = mlirGreedyRewriteDriverConfigCreate();
  mlirGreedyRewriteDriverConfigSetUseTopDownTraversal(config, true);
  mlirApplyPatternsAndFoldGreedilyWithOp(function, none, config);
  mlirGreedyRewriteDriverConfigDestroy(config);
  mlirFrozenRewritePatternSetDestroy(none);
  mlirRewritePatternSetDestroy(patterns);
}

MlirOperation ir_call(Builder *b, MlirOperation function, const Value *arguments, int count) {
  MlirStringRef name = symbol_name(function);
  MlirType type = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  int result_count = (int)mlirFunctionTypeGetNumResults(type);
  MlirType result = result_count ? mlirFunctionTypeGetResult(type, 0) : (MlirType){0};
  return ir_op(b, "func.call", .operands = arguments, .operand_count = count, .results = &result,
               .result_count = result_count,
               ATTRIBUTES({"callee", mlirFlatSymbolRefAttrGet(b->context, name)}));
}
