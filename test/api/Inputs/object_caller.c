// Calls the object file of layers.mlir through its header.
#include "layers.h"

#include <math.h>

int main(void) {
  const float x[] = {1001, 1003};
  const float scale[] = {2, 5};
  const int64_t shape[] = {1, 2};
  float y[2];
  if (norm_call_layer_0(x, shape, scale, shape + 1, y, shape) != NORM_OK ||
      norm_call_layer_0(x, shape, scale, (const int64_t[]){3}, y, shape) != NORM_SIZE_MISMATCH)
    return 1;
  double deviation = sqrt(1 + 1e-5);
  return fabs(y[0] + 2 / deviation) > 1e-5 || fabs(y[1] - 5 / deviation) > 1e-5;
}
