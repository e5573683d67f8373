#include "lib/api/layers/cache.h"

#include "lib/api/registration.h"
#include "lib/support/grow.h"

#include <string.h>

NormError *normLayerCacheCreate(const NormCompileOptions *options, NormLayerCache **cache) {
  if (!cache)
    return error_create("the place for the NormLayerCache is null");
  *cache = calloc(1, sizeof **cache);
  if (!*cache)
    return error_no_memory();
  (*cache)->options = options ? *options : normCompileOptionsDefaults();
  return NULL;
}

void normLayerCacheDestroy(NormLayerCache *cache) {
  if (!cache)
    return;
  for (int i = 0; i < cache->kernel_count; i++) {
    free(cache->kernels[i].source);
    normExecutableDestroy(cache->kernels[i].executable);
  }
  free(cache->kernels);
  if (cache->context.ptr)
    mlirContextDestroy(cache->context);
  free(cache);
}

// A context keeps every type that it has seen, so it is renewed from time to time. Without threads
// of its own, it outlives a fork.
MlirContext cache_context(NormLayerCache *cache) {
  if (cache->context_uses++ == 0) {
    if (cache->context.ptr)
      mlirContextDestroy(cache->context);
    cache->context = mlirContextCreateWithThreading(false);
    register_everything(cache->context);
    mlirContextSetAllowUnregisteredDialects(cache->context, true);
    mlirContextGetOrLoadDialect(cache->context, string_ref("func"));
  }
  cache->context_uses %= 10000;
  return cache->context;
}

static NormError *compile_kernel(NormLayerCache *cache, CachedKernel *kernel) {
  NormSource source = {.bytes = kernel->source, .size = strlen(kernel->source)};
  NormProgram *program = NULL;
  NormError *error = normProgramLoad(&source, &program);
  if (!error)
    error = normCompile(normProgramModule(program), &cache->options, &kernel->executable);
  normProgramDestroy(program);
  return error;
}

NormError *normLayerPlanCompile(NormLayerCache *cache, const NormLayerPlan *plan,
                                const NormFunction **kernel) {
  if (!cache || !plan || !kernel)
    return error_create("the NormLayerCache, the plan or the place for the kernel is null");
  *kernel = NULL;
  int index = 0;
  while (index < cache->kernel_count && strcmp(cache->kernels[index].source, plan->source) != 0)
    index++;
  if (index == cache->kernel_count) {
    CachedKernel *kernels = with_room(cache->kernels, index, sizeof *kernels);
    if (!kernels)
      return error_no_memory();
    cache->kernels = kernels;
    kernels[index] = (CachedKernel){strdup(plan->source)};
    NormError *error =
        kernels[index].source ? compile_kernel(cache, &kernels[index]) : error_no_memory();
    if (error) {
      free(kernels[index].source);
      return error;
    }
    cache->kernel_count++;
  }
  *kernel = normExecutableFunction(cache->kernels[index].executable, 0);
  return NULL;
}
