#include "lib/api/job.h"

#include "lib/api/foreign_ops.h"
#include "lib/api/options.h"
#include "lib/api/registration.h"
#include "lib/api/reserved.h"
#include "lib/lowering/symbols.h"
#include "lib/support/passes.h"

NormCompileOptions normCompileOptionsDefaults(void) {
  return (NormCompileOptions){.lowering = normLoweringOptionsDefaults()};
}

static bool choose_function(const Job *job) {
  const char *name = job->options.function;
  if (!name)
    return true;
  MlirOperation function = function_named(job->module, string_ref(name));
  return function.ptr ? isolate_function(job->module, function)
                      : error_at(job->nowhere, "'%s' has no function '%s'", job->file, name);
}

static bool optimize(const Job *job) {
  OptimizeOptions values;
  return !job->options.optimize ||
         (read_optimize_options(job->options.optimize, job->nowhere, &values) &&
          run_pipeline(job->module, &OPTIMIZE_PIPELINE, &values));
}

NormError *run_job(MlirModule module, const NormCompileOptions *options,
                   bool (*work)(const Job *job, void *data), void *data) {
  if (!module.ptr)
    return error_create("the module is null");
  MlirContext context = mlirModuleGetContext(module);
  MlirOperation original = mlirModuleGetOperation(module);
  Job job = {.options = options ? *options : normCompileOptionsDefaults(),
             .file = file_of(mlirOperationGetLocation(original), "<module>"),
             .nowhere = mlirLocationUnknownGet(context)};
  register_everything(context);
  Capture capture;
  capture_open(&capture, context, job.file);
  bool ok = check_reserved(job.options.reserved, "NormCompileOptions", job.nowhere) &&
            read_lowering_options(&job.options.lowering, job.nowhere, &job.lowering) &&
            mlirOperationVerify(original);
  if (ok) {
    job.module = mlirModuleFromOperation(mlirOperationClone(original));
    ok = choose_function(&job) && convert_onnx_ops(job.module) && remove_foreign_ops(job.module) &&
         optimize(&job) && work(&job, data);
    mlirModuleDestroy(job.module);
  }
  return capture_close(&capture, ok);
}

bool job_rename_symbols(const Job *job) {
  FOR_EACH_OP(op, mlirModuleGetBody(job->module))
    if (is_public_function(op))
      return rename_symbols(job->module);
  return error_at(job->nowhere, "'%s' has no public function to compile", job->file);
}
