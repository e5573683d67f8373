// Runs a layer norm on an array, with no MLIR to write.
#include <norm/norm.h>

#include <stdio.h>

int main(void) {
  float x[] = {0, 2, 30, 10}, y[4];
  int64_t sizes[] = {2, 2};
  NormLayer layer =
      normLayerDefaults(NormLayerNorm, normTensorDefaults(NormElementF32, 2, sizes, x));
  layer.op.activation = NormActivationReLU;
  NormTensor output = normTensorDefaults(NormElementF32, 2, sizes, y);

  NormLayerCache *cache = NULL;
  NormError *error = normLayerCacheCreate(NULL, &cache);
  if (!error)
    error = normLayerCall(cache, &layer, &output, 1);
  normLayerCacheDestroy(cache);
  if (error) {
    fprintf(stderr, "%s\n", normErrorMessage(error));
    normErrorDestroy(error);
    return 1;
  }
  printf("%.1f %.1f %.1f %.1f\n", y[0], y[1], y[2], y[3]);
  return 0;
}
