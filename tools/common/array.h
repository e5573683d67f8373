// A contiguous, row-major tensor in memory.
#ifndef NORM_TOOLS_ARRAY_H
#define NORM_TOOLS_ARRAY_H

#include "lib/support/element.h"
#include "lib/support/shape.h"
#include "lib/support/text.h"

typedef struct {
  Element element;
  Shape shape;
  int64_t count;
  void *data;
} Array;

// Allocates zeros, or prints why it can't.
bool array_init(Array *array, Element element, const Shape *shape);
// Does nothing to a zeroed Array.
void array_deinit(Array *array);
size_t array_bytes(const Array *array);

// Exact, but for 64-bit integers past 2^53.
double array_get(const Array *array, int64_t index);
// Rounds once, to the nearest. An integer array takes only values that it can hold.
void array_set(Array *array, int64_t index, double value);
// From one float type to another, or one integer type to another. Returns the index of the first
// integer that doesn't fit, or -1.
int64_t array_convert(const Array *from, Array *to);

// As in "2x3xf32".
Description describe_array(const Array *array);

#endif
