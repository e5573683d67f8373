// Both C and C++. Exits with the number of failed expectations.
#include "model.h"

#include <math.h>
#include <stdio.h>

static int failures;

static void expect(int holds, const char *condition) {
  if (!holds)
    printf("failed: %s\n", condition);
  failures += !holds;
}

#define EXPECT(condition) expect(condition, #condition)

static int is_near(float actual, float expected) {
  return fabsf(actual - expected) < 1e-5F;
}

static void call_static_function(void) {
  const float x[] = {3, 5};
  float y[2] = {0};
  EXPECT(norm_call_main(x, y) == NORM_OK && is_near(y[0], -1) && is_near(y[1], 1));
  EXPECT(norm_call_main(x, NULL) == NORM_NULL_POINTER);
}

static void call_dynamic_function(void) {
  const float x[] = {0, 2, 0, 2, 2, 0, 2, 0};
  const float scale[] = {2, 2, 3, 3};
  const int64_t x_shape[] = {2, 4, 1};
  const int64_t four[] = {4};
  const int64_t three[] = {3};
  int64_t y_shape[1] = {0};
  float y[8] = {0};
  EXPECT(norm_shapes_malloc(x_shape, four, y_shape) == NORM_OK && y_shape[0] == 8);
  EXPECT(norm_call_malloc(x, x_shape, scale, four, y, y_shape) == NORM_OK);
  EXPECT(is_near(y[0], -2) && is_near(y[3], 3) && is_near(y[7], -3));

  EXPECT(norm_call_malloc(x, x_shape, scale, four, y, four) == NORM_BAD_RESULT_SHAPE);
  EXPECT(norm_call_malloc(x, x_shape, scale, three, y, y_shape) == NORM_SIZE_MISMATCH);
  EXPECT(norm_call_malloc(x, NULL, scale, four, y, y_shape) == NORM_NULL_POINTER);
  const int64_t odd_channels[] = {2, 3, 1};
  EXPECT(norm_shapes_malloc(odd_channels, three, y_shape) == NORM_SIZE_MISMATCH);
  const int64_t bad_shapes[][3] = {{-2, 4, 1}, {2, 4, 2}, {INT64_MAX, 4, 1}};
  for (int i = 0; i < 3; i++)
    EXPECT(norm_shapes_malloc(bad_shapes[i], four, y_shape) == NORM_BAD_SHAPE);

  const int64_t empty[] = {0, 4, 1};
  const int64_t zero[] = {0};
  EXPECT(norm_call_malloc(NULL, empty, scale, four, NULL, zero) == NORM_OK);
}

int main(void) {
  call_static_function();
  call_dynamic_function();
  uint16_t bits = 0;
  EXPECT(norm_call_a__b_2(1.5, &bits) == NORM_OK && bits == 0x3FC0);
  EXPECT(norm_call_a__b() == NORM_OK);
  return failures;
}
