// Checks a caller's tensors against a function's ports. These run in every call, and allocate only
// when they fail.
#ifndef NORM_API_TENSORS_H
#define NORM_API_TENSORS_H

#include "lib/api/errors.h"
#include "lib/sizes/signature.h"

// Which of a call's tensors a message is about.
typedef struct {
  // "argument" or "result".
  const char *role;
  int position;
} TensorName;

// Whether `list` has as many items as the function has of that role.
NormError *check_count(const char *role, const void *list, intptr_t given, int expected);
// Whether no size is negative, and there are MAX_ELEMENTS at most.
NormError *check_sizes(TensorName name, Element element, const Shape *shape);
// Whether the tensor has the element type and the rank, and the sizes that `expected` has static.
NormError *check_type(TensorName name, const NormTensor *tensor, Element element,
                      const Shape *expected);
// Checks the count, types and sizes of a function's arguments, and gives their shapes.
NormError *check_arguments(const Interface *interface, const NormTensor *arguments, intptr_t count,
                           Shape *shapes);
// Checks the strides and data of a tensor whose sizes are valid, and gives its size in bytes.
NormError *check_memory(TensorName name, const NormTensor *tensor, size_t *bytes);

#endif
