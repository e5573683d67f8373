#include "test/fuzz/checked_ir.h"

#include "test/fuzz/finding.h"
#include <norm/norm.h>

#include <mlir-c/Diagnostics.h>
#include <mlir-c/Pass.h>
#include <stdio.h>
#include <stdlib.h>

// A context keeps every type and attribute that it has seen.
enum { USES_OF_A_CONTEXT = 500 };

void trace(const char *format, ...) {
  if (!getenv("NORM_FUZZ_TRACE"))
    return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

static MlirLogicalResult record(MlirDiagnostic diagnostic, void *errors) {
  if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError) {
    mlirDiagnosticPrint(diagnostic, text_callback, errors);
    text_printf(errors, "\n");
  } else {
    Text remark = {0};
    mlirDiagnosticPrint(diagnostic, text_callback, &remark);
    trace("// remark: %s", text_string(&remark));
    text_deinit(&remark);
  }
  return mlirLogicalResultSuccess();
}

void checker_start(IrChecker *checker) {
  if (checker->uses++ % USES_OF_A_CONTEXT != 0)
    return;
  if (checker->context.ptr)
    mlirContextDestroy(checker->context);
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  checker->context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextAttachDiagnosticHandler(checker->context, record, &checker->errors, NULL);
}

bool check_outcome(IrChecker *checker, MlirModule module, const char *step) {
  bool succeeded = module.ptr != NULL;
  if (!succeeded) {
    trace("// %s: refused: %s", step, text_string(&checker->errors));
    require(checker->errors.length > 0, "a failure has a diagnostic");
  } else if (!mlirOperationVerify(mlirModuleGetOperation(module)) || checker->errors.length > 0) {
    fprintf(stderr, "%s: %s", step, text_string(&checker->errors));
    require(false, "a success gives IR that verifies, and no error");
  } else {
    trace("// %s: done", step);
  }
  text_deinit(&checker->errors);
  return succeeded;
}

void require_readable_text(IrChecker *checker, MlirModule module) {
  Text text = {0};
  mlirOperationPrint(mlirModuleGetOperation(module), text_callback, &text);
  trace("%s", text_string(&text));
  MlirModule again = mlirModuleCreateParse(checker->context, string_ref(text_string(&text)));
  require(check_outcome(checker, again, "parse again"), "what is printed can be parsed");
  mlirModuleDestroy(again);
  text_deinit(&text);
}

bool check_passes(IrChecker *checker, MlirModule module, const char *passes) {
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(checker->context, string_ref("builtin.module"));
  // Its complaint about a pass's output would look like a refusal.
  mlirPassManagerEnableVerifier(manager, false);
  require(mlirLogicalResultIsSuccess(
              mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager),
                                           string_ref(passes), text_callback, &checker->errors)),
          "the passes exist");
  bool succeeded = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, root));
  mlirPassManagerDestroy(manager);
  return check_outcome(checker, succeeded ? module : (MlirModule){0}, passes);
}
