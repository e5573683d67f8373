#include "tools/norm-run/entry.h"

#include "lib/lowering/symbols.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "tools/common/report.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

static MlirOperation function_named(MlirModule module, const char *name) {
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_defined_function(op) && string_is(symbol_name(op), name))
      return op;
  return (MlirOperation){0};
}

static MlirOperation default_function(MlirModule module) {
  MlirOperation found = {0};
  FOR_EACH_OP(op, mlirModuleGetBody(module)) {
    if (is_public_function(op) && found.ptr)
      return function_named(module, "main");
    if (is_public_function(op))
      found = op;
  }
  return found;
}

static void report_no_entry(const Program *program, const char *name) {
  enum { MOST_LISTED = 8 };
  Text names = {0};
  int count = 0;
  FOR_EACH_OP(op, mlirModuleGetBody(program->module))
    if (is_defined_function(op) && count++ < MOST_LISTED)
      text_printf(&names, "%s%s", count > 1 ? ", " : "",
                  describe_attribute(op_attribute(op, "sym_name")).text);
  if (count > MOST_LISTED)
    text_printf(&names, " and %d more", count - MOST_LISTED);
  if (count == 0)
    report_error("'%s' has no function to run", program->name);
  else if (name)
    report_error("'%s' has no function '%s'; it has %s", program->name, name, text_string(&names));
  else
    report_error("'%s' has neither one public function nor a 'main'; give --function one of %s",
                 program->name, text_string(&names));
  text_deinit(&names);
}

MlirOperation isolate_entry(const Program *program, const char *name) {
  MlirModule module = program->module;
  MlirOperation entry = name ? function_named(module, name) : default_function(module);
  if (!entry.ptr) {
    report_no_entry(program, name);
    return entry;
  }
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_defined_function(op))
      set_symbol_is_public(op, mlirOperationEqual(op, entry));
  return run_passes(module, "symbol-dce") && rename_symbols(module) ? entry : (MlirOperation){0};
}

bool inline_calls(MlirModule module) {
  return run_passes(module, "inline{default-pipeline=},symbol-dce");
}

bool append_results(MlirOperation terminator, const MlirValue *values, int count) {
  MlirOperation function = mlirOperationGetParentOperation(terminator);
  MlirBlock body = op_body(function, 0);
  intptr_t argument_count = mlirBlockGetNumArguments(body);
  intptr_t own_count = mlirOperationGetNumOperands(terminator);
  intptr_t result_count = own_count + count;
  MlirValue *results = allocate((size_t)result_count, sizeof *results);
  MlirType *types = allocate((size_t)(argument_count + result_count), sizeof *types);
  bool ok = results && types;
  if (ok) {
    for (intptr_t i = 0; i < argument_count; i++)
      types[i] = mlirValueGetType(mlirBlockGetArgument(body, i));
    for (intptr_t i = 0; i < result_count; i++) {
      results[i] = i < own_count ? mlirOperationGetOperand(terminator, i) : values[i - own_count];
      types[argument_count + i] = mlirValueGetType(results[i]);
    }
    mlirOperationSetOperands(terminator, result_count, results);
    MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), argument_count, types,
                                        result_count, types + argument_count);
    mlirOperationSetAttributeByName(function, string_ref("function_type"), mlirTypeAttrGet(type));
    // There must be as many of these as results, or none.
    mlirOperationRemoveAttributeByName(function, string_ref("res_attrs"));
  }
  free(results);
  free(types);
  return ok;
}
