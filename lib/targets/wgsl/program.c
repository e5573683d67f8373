#include "lib/targets/wgsl/program.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/targets/wgsl/host.h"

#include <inttypes.h>
#include <stdlib.h>

static bool trace_functions(WgslProgram *program, MlirModule module, Shader *shader) {
  MlirOperation root = mlirModuleGetOperation(module);
  size_t count = 0;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    count += is_public_function(op);
  if (count == 0)
    return error_at(mlirOperationGetLocation(root), "the module has no public function");
  program->functions = calloc(count, sizeof *program->functions);
  if (!program->functions)
    return error_out_of_memory(mlirOperationGetLocation(root));
  MlirSymbolTable symbols = mlirSymbolTableCreate(root);
  bool ok = true;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (ok && is_public_function(op))
      ok = trace_host_function(op, symbols, shader, &program->functions[program->function_count++]);
  mlirSymbolTableDestroy(symbols);
  return ok;
}

bool wgsl_program_init(WgslProgram *program, MlirModule module, bool uses_subgroups) {
  *program = (WgslProgram){0};
  Shader shader = shader_make();
  bool ok =
      run_passes(module, uses_subgroups ? "symbol-dce,convert-norm-to-gpu{target=webgpu-subgroups}"
                                        : "symbol-dce,convert-norm-to-gpu") &&
      trace_functions(program, module, &shader) &&
      (shader_finish(&shader, &program->shader) ||
       error_out_of_memory(mlirOperationGetLocation(mlirModuleGetOperation(module))));
  shader_deinit(&shader);
  return ok;
}

static void function_deinit(WgslFunction *function) {
  interface_deinit(&function->interface);
  for (int i = 0; i < function->buffer_count; i++)
    free(function->buffers[i].data);
  free(function->result_buffers);
  free(function->buffers);
  free(function->dispatches);
}

void wgsl_program_deinit(WgslProgram *program) {
  for (int i = 0; i < program->function_count; i++)
    function_deinit(&program->functions[i]);
  free(program->functions);
  text_deinit(&program->shader);
  *program = (WgslProgram){0};
}

static bool check_range(MlirLocation location, const char *what, int64_t value, int64_t limit) {
  return (value >= 0 && value <= limit) ||
         error_at(location, "%s is %" PRId64 ", but WebGPU's kernels allow 0 to %" PRId64, what,
                  value, limit);
}

static bool check_dispatch(const WgslDispatch *dispatch, const int64_t *values) {
  bool ok = true;
  for (int i = 0; ok && i < COUNT_OF(dispatch->workgroup_steps); i++)
    ok = check_range(dispatch->location, "a number of workgroups",
                     values[dispatch->workgroup_steps[i]], WEBGPU_MAX_WORKGROUPS);
  for (int i = 0; ok && i < dispatch->uniform_count; i++)
    ok = check_range(dispatch->location, "a size", values[dispatch->uniform_steps[i]],
                     WGSL_MAX_ELEMENTS);
  return ok;
}

bool wgsl_function_evaluate(const WgslFunction *function, const Shape *arguments, int64_t *values) {
  size_rules_evaluate(&function->interface.rules, arguments, values);
  bool ok = size_rules_check(&function->interface.rules, values);
  for (int i = 0; ok && i < function->buffer_count; i++) {
    const WgslBuffer *buffer = &function->buffers[i];
    ok = check_range(buffer->location, "a tensor's number of elements",
                     values[buffer->bytes_step] / element_info(buffer->scalar)->bytes,
                     WGSL_MAX_ELEMENTS);
  }
  for (int i = 0; ok && i < function->dispatch_count; i++)
    ok = !values[function->dispatches[i].condition_step] ||
         check_dispatch(&function->dispatches[i], values);
  return ok;
}
