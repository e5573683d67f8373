#include "lib/api/compilation.h"

#include "lib/api/foreign_ops.h"
#include "lib/api/options.h"
#include "lib/api/registration.h"
#include "lib/lowering/symbols.h"
#include "lib/support/diagnostics.h"
#include "lib/support/passes.h"

NormCompileOptions normCompileOptionsDefaults(void) {
  return (NormCompileOptions){.lowering = normLoweringOptionsDefaults()};
}

static bool choose_function(const Compilation *compilation) {
  const char *name = compilation->options.function;
  if (!name)
    return true;
  MlirOperation function = function_named(compilation->module, string_ref(name));
  return function.ptr
             ? isolate_function(compilation->module, function)
             : error_at(compilation->nowhere, "'%s' has no function '%s'", compilation->file, name);
}

static bool optimize(const Compilation *compilation) {
  OptimizeOptions values;
  return !compilation->options.optimize ||
         (read_optimize_options(compilation->options.optimize, compilation->nowhere, &values) &&
          run_pipeline(compilation->module, &OPTIMIZE_PIPELINE, &values));
}

NormError *run_compilation(MlirModule module, const NormCompileOptions *options,
                           bool (*work)(const Compilation *compilation, void *data), void *data) {
  if (!module.ptr)
    return error_create("the module is null");
  MlirContext context = mlirModuleGetContext(module);
  MlirOperation original = mlirModuleGetOperation(module);
  Compilation compilation = {.options = options ? *options : normCompileOptionsDefaults(),
                             .file = file_of(mlirOperationGetLocation(original), "<module>"),
                             .nowhere = mlirLocationUnknownGet(context)};
  register_everything(context);
  Capture capture;
  capture_open(&capture, context, compilation.file);
  bool ok = read_lowering_options(&compilation.options.lowering, compilation.nowhere,
                                  &compilation.lowering) &&
            mlirOperationVerify(original);
  if (ok) {
    compilation.module = mlirModuleFromOperation(mlirOperationClone(original));
    ok = choose_function(&compilation) && convert_onnx_ops(compilation.module) &&
         remove_foreign_ops(compilation.module) && optimize(&compilation) &&
         work(&compilation, data);
    mlirModuleDestroy(compilation.module);
  }
  return capture_close(&capture, ok);
}

bool prepare_exports(const Compilation *compilation) {
  FOR_EACH_OP(op, mlirModuleGetBody(compilation->module))
    if (is_public_function(op))
      return rename_symbols(compilation->module);
  return error_at(compilation->nowhere, "'%s' has no public function to compile",
                  compilation->file);
}
