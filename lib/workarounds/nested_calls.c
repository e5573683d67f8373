// --norm-check-nested-calls: --buffer-results-to-out-params looks for every callee in the outermost
// module. For a call in a nested one, it reports a missing function or finds the wrong one.
#include "lib/workarounds/passes.h"

#include "lib/builder/dialects.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

static bool is_call(MlirOperation op) {
  return op_is(op, "func.call");
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  FOR_EACH_OP(op, op_body(module, 0))
    if (op_is(op, "builtin.module") && find_op(op, is_call).ptr)
      return op_error(op, "is nested in another module, and norm-to-llvm can't lower the norms or "
                          "calls in it from outside; run the pipeline on this module itself");
  return true;
}

const BridgePass CHECK_NESTED_CALLS_PASS = {
    .name = "norm-check-nested-calls",
    .description = "Refuse calls in a nested module (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
