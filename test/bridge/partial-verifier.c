// A pipeline fails after a pass that leaves invalid IR, anywhere but in a kernel.
// RUN: not partial-verifier 'func.func @f() { return }' 2>&1 | FileCheck %s
// RUN: partial-verifier 'func.func @f() attributes {norm.kernel} { return }'
// CHECK: error: empty block: expect at least a terminator
#include "lib/builder/dialects.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/support/text.h"

static bool erase_return(MlirOperation module, const void *values) {
  (void)values;
  MlirOperation function = mlirBlockGetFirstOperation(op_body(module, 0));
  mlirOperationDestroy(mlirBlockGetFirstOperation(op_body(function, 0)));
  return true;
}

static const BridgePass ERASE_RETURN = {"erase-return",         "",          "builtin.module", {0},
                                        insert_buffer_dialects, erase_return};

int main(int argc, char **argv) {
  MlirContext context = mlirContextCreate();
  load_gpu_dialects(context);
  bridge_register_pass(&ERASE_RETURN);
  MlirModule module = mlirModuleCreateParse(context, string_ref(argv[argc - 1]));
  bool ok = run_passes(module, "erase-return");
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return !ok;
}
