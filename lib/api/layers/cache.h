// What layers share: a context to verify, plan and match them in, and their kernels.
#ifndef NORM_API_LAYERS_CACHE_H
#define NORM_API_LAYERS_CACHE_H

#include "lib/api/errors.h"
#include "lib/support/shape.h"

typedef struct {
  char *source;
  NormExecutable *executable;
} CachedKernel;

struct NormLayerCache {
  NormCompileOptions options;
  MlirContext context;
  int context_uses;
  CachedKernel *kernels;
  int kernel_count;
  // What the last match points to.
  Shape shapes[NormNumOperands];
  int64_t axes[MAX_RANK];
};

// Nothing of an earlier use of the context may be left.
MlirContext cache_context(NormLayerCache *cache);

#endif
