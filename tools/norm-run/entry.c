#include "tools/norm-run/entry.h"

#include "lib/support/inspect.h"
#include "lib/targets/module_edit.h"
#include "lib/targets/symbols.h"
#include "tools/common/report.h"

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
