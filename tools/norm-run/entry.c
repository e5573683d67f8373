#include "tools/norm-run/entry.h"

#include "lib/support/inspect.h"
#include "tools/common/report.h"

static MlirOperation default_function(MlirModule module) {
  MlirOperation found = {0};
  FOR_EACH_OP(op, mlirModuleGetBody(module)) {
    if (is_public_function(op) && found.ptr)
      return function_named(module, string_ref("main"));
    if (is_public_function(op))
      found = op;
  }
  return found;
}

static void report_no_entry(MlirModule module, const char *name, const char *file) {
  enum { MAX_LISTED = 8 };
  Text names = {0};
  int count = 0;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_defined_function(op) && count++ < MAX_LISTED)
      text_printf(&names, "%s%s", count > 1 ? ", " : "",
                  describe_attribute(op_attribute(op, "sym_name")).text);
  if (count > MAX_LISTED)
    text_printf(&names, " and %d more", count - MAX_LISTED);
  if (count == 0)
    report_error("'%s' has no function to run", file);
  else if (name)
    report_error("'%s' has no function '%s'; it has %s", file, name, text_string(&names));
  else
    report_error("'%s' has neither one public function nor a 'main'; give --function one of %s",
                 file, text_string(&names));
  text_deinit(&names);
}

MlirOperation choose_entry(MlirModule module, const char *name, const char *file) {
  MlirOperation entry = name ? function_named(module, string_ref(name)) : default_function(module);
  if (!entry.ptr)
    report_no_entry(module, name, file);
  return entry;
}
