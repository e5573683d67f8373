// Compiles a module to WGSL, and works out the buffers and dispatches of a call.
#include "lib/api/signature.h"
#include "lib/targets/wgsl/manifest.h"

#include <stdlib.h>

//===--- Shaders ---===//

struct NormShaders {
  WgslProgram program;
  MlirContext context;
  const char *file;
};

static bool compile(const Compilation *compilation, void *data) {
  NormShaders *shaders = data;
  shaders->context = mlirModuleGetContext(compilation->module);
  shaders->file = compilation->file;
  return wgsl_program_init(&shaders->program, compilation->module,
                           compilation->options.useSubgroups);
}

NormError *normCompileWGSL(MlirModule module, const NormCompileOptions *options,
                           NormShaders **shaders) {
  if (!shaders)
    return error_create("the place for the NormShaders is null");
  *shaders = calloc(1, sizeof **shaders);
  if (!*shaders)
    return error_no_memory();
  NormError *error = run_compilation(module, options, compile, *shaders);
  if (error) {
    normShadersDestroy(*shaders);
    *shaders = NULL;
  }
  return error;
}

void normShadersDestroy(NormShaders *shaders) {
  if (shaders)
    wgsl_program_deinit(&shaders->program);
  free(shaders);
}

const char *normShadersSource(const NormShaders *shaders) {
  return shaders ? text_string(&shaders->program.shader) : NULL;
}

NormError *normShadersWriteManifest(const NormShaders *shaders, MlirStringCallback write,
                                    void *writeData) {
  if (!shaders || !write)
    return error_create("the %s is null", shaders ? "write callback" : "NormShaders");
  Text json = {0};
  write_manifest(&shaders->program, &json);
  NormError *error = json.failed ? error_no_memory() : NULL;
  if (!error)
    write(text_ref(&json), writeData);
  text_deinit(&json);
  return error;
}

//===--- Plans ---===//

// What a NormGPUDispatch points to.
typedef struct {
  int bindings[WEBGPU_MAX_BINDINGS];
  uint32_t uniforms[WGSL_MAX_UNIFORMS];
} DispatchLists;

typedef struct {
  // First, so that a caller's pointer is to the whole.
  NormGPUPlan base;
  NormGPUBuffer *buffers;
  NormGPUDispatch *dispatches;
  DispatchLists *lists;
} CallPlan;

static void plan_buffers(CallPlan *plan, const WgslFunction *function, const NormTensor *arguments,
                         const int64_t *values) {
  for (int i = 0; i < function->buffer_count; i++) {
    const WgslBuffer *buffer = &function->buffers[i];
    bool is_argument = buffer->kind == WGSL_BUFFER_ARGUMENT;
    size_t bytes = (size_t)values[buffer->bytes_step];
    uint64_t units = (bytes + WGSL_BUFFER_ALIGNMENT - 1) / WGSL_BUFFER_ALIGNMENT;
    plan->buffers[i] = (NormGPUBuffer){.size = (units > 0 ? units : 1) * WGSL_BUFFER_ALIGNMENT,
                                       .data = is_argument ? arguments[i].data : buffer->data,
                                       .dataSize = is_argument ? bytes : buffer->data_size,
                                       .isConstant = buffer->kind == WGSL_BUFFER_CONSTANT};
  }
}

static void plan_dispatch(CallPlan *plan, const WgslDispatch *dispatch, const int64_t *values) {
  DispatchLists *lists = &plan->lists[plan->base.numDispatches];
  NormGPUDispatch *planned = &plan->dispatches[plan->base.numDispatches++];
  *planned = (NormGPUDispatch){.entryPoint = dispatch->entry_point.text,
                               .bindings = lists->bindings,
                               .numBindings = dispatch->binding_count,
                               .uniforms = lists->uniforms,
                               .numUniforms = dispatch->uniform_count};
  for (int axis = 0; axis < COUNT_OF(planned->workgroups); axis++)
    planned->workgroups[axis] = (uint32_t)values[dispatch->workgroup_steps[axis]];
  for (int i = 0; i < dispatch->binding_count; i++)
    lists->bindings[i] = dispatch->bindings[i].buffer;
  for (int i = 0; i < dispatch->uniform_count; i++)
    lists->uniforms[i] = (uint32_t)values[dispatch->uniform_steps[i]];
}

// Null if memory runs out.
static NormGPUPlan *make_plan(const WgslFunction *function, const NormTensor *arguments,
                              const int64_t *values) {
  CallPlan *plan = calloc(1, sizeof *plan);
  if (!plan)
    return NULL;
  plan->buffers = calloc((size_t)function->buffer_count + 1, sizeof *plan->buffers);
  plan->dispatches = calloc((size_t)function->dispatch_count + 1, sizeof *plan->dispatches);
  plan->lists = calloc((size_t)function->dispatch_count + 1, sizeof *plan->lists);
  if (!plan->buffers || !plan->dispatches || !plan->lists) {
    normGPUPlanDestroy(&plan->base);
    return NULL;
  }
  plan->base = (NormGPUPlan){.buffers = plan->buffers,
                             .numBuffers = function->buffer_count,
                             .dispatches = plan->dispatches,
                             .resultBuffers = function->result_buffers,
                             .numResults = function->interface.result_count};
  plan_buffers(plan, function, arguments, values);
  for (int i = 0; i < function->dispatch_count; i++) {
    const WgslDispatch *dispatch = &function->dispatches[i];
    // A kernel that binds nothing has no effect, and no bind group layout to ask for.
    if (values[dispatch->condition_step] && dispatch->binding_count > 0)
      plan_dispatch(plan, dispatch, values);
  }
  return &plan->base;
}

static NormError *evaluate(const NormShaders *shaders, const WgslFunction *function,
                           const NormTensor *arguments, intptr_t count,
                           SizeEvaluation *evaluation) {
  NormError *error = check_arguments(&function->interface, arguments, count, evaluation->shapes);
  for (int i = 0; !error && i < count; i++)
    error = check_memory((TensorName){"argument", i}, &arguments[i], &(size_t){0});
  if (error)
    return error;
  Capture capture;
  capture_open(&capture, shaders->context, shaders->file);
  return capture_close(&capture,
                       wgsl_function_evaluate(function, evaluation->shapes, evaluation->values));
}

static const WgslFunction *find_function(const WgslProgram *program, const char *name) {
  for (int i = 0; i < program->function_count; i++)
    if (string_is(program->functions[i].interface.name, name))
      return &program->functions[i];
  return NULL;
}

NormError *normGPUPlanCreate(const NormShaders *shaders, const char *function,
                             const NormTensor *arguments, intptr_t numArguments,
                             NormGPUPlan **plan) {
  if (!plan)
    return error_create("the place for the NormGPUPlan is null");
  *plan = NULL;
  if (!shaders || !function)
    return error_create("the %s is null", shaders ? "function's name" : "NormShaders");
  const WgslFunction *found = find_function(&shaders->program, function);
  if (!found)
    return error_create("the shaders have no function '%s'", function);
  SizeEvaluation evaluation;
  if (!evaluation_init(&evaluation, &found->interface, 0))
    return error_no_memory();
  NormError *error = evaluate(shaders, found, arguments, numArguments, &evaluation);
  if (!error)
    *plan = make_plan(found, arguments, evaluation.values);
  evaluation_deinit(&evaluation);
  return error || *plan ? error : error_no_memory();
}

void normGPUPlanDestroy(NormGPUPlan *plan) {
  CallPlan *whole = (CallPlan *)plan;
  if (!whole)
    return;
  free(whole->buffers);
  free(whole->dispatches);
  free(whole->lists);
  free(whole);
}
