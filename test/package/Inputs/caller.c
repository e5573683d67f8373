#include "layer.h"

#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3, 4};
  float y[4];
  if (norm_call_layer(x, y) != NORM_OK)
    return 1;
  printf("%.3f %.3f %.3f %.3f\n", y[0], y[1], y[2], y[3]);
  return 0;
}
