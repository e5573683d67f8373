#include "lib/api/tensors.h"

#include <inttypes.h>

_Static_assert((int)NormElementF16 == ELEMENT_F16 && (int)NormElementI1 == ELEMENT_I1 &&
                   (int)NormElementF8E5M2 == ELEMENT_F8E5M2,
               "the element types agree");
_Static_assert(NORM_DYNAMIC_SIZE == DYNAMIC_SIZE, // NOLINT(misc-redundant-expression)
               "the markers agree");

size_t normElementBytes(NormElementType type) {
  return (unsigned)type < ELEMENT_COUNT ? (size_t)element_bytes((Element)type) : 0;
}

NormTensor normTensorDefaults(NormElementType elementType, intptr_t rank, const int64_t *sizes,
                              void *data) {
  return (NormTensor){.elementType = elementType, .rank = rank, .sizes = sizes, .data = data};
}

// Writes only the sizes that the rank uses, since a whole Shape is long.
static void read_shape(const NormTensor *tensor, Shape *shape) {
  shape->rank = (int)tensor->rank;
  for (int axis = 0; axis < shape->rank; axis++)
    shape->sizes[axis] = tensor->sizes[axis];
}

NormError *check_count(const char *role, const void *list, intptr_t given, int expected) {
  if (given != expected)
    return error_create("the function has %d %s%s, but got %" PRIdPTR, expected, role,
                        expected == 1 ? "" : "s", given);
  return list || given == 0 ? NULL : error_create("the list of %ss is null", role);
}

NormError *check_sizes(TensorName name, Element element, const Shape *shape) {
  const char *problem = shape_is_within_limit(shape) ? NULL : "more than 2^48 elements";
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->sizes[axis] < 0)
      problem = "a negative size";
  return problem
             ? error_create("an array of %s has %s (%s %d)", describe_shape(shape, element).text,
                            problem, name.role, name.position)
             : NULL;
}

NormError *check_type(TensorName name, const NormTensor *tensor, Element element,
                      const Shape *expected) {
  if (normElementBytes(tensor->elementType) == 0)
    return error_create("%s %d has the unknown NormElementType %d", name.role, name.position,
                        (int)tensor->elementType);
  if (tensor->rank != expected->rank)
    return error_create("%s %d must be %s, of rank %d, but has rank %" PRIdPTR, name.role,
                        name.position, describe_shape(expected, element).text, expected->rank,
                        tensor->rank);
  if (tensor->rank > 0 && !tensor->sizes)
    return error_create("the sizes of %s %d are null", name.role, name.position);
  bool fits = (Element)tensor->elementType == element;
  for (int axis = 0; axis < expected->rank; axis++)
    fits &= expected->sizes[axis] == DYNAMIC_SIZE || expected->sizes[axis] == tensor->sizes[axis];
  if (fits)
    return NULL;
  Shape shape;
  read_shape(tensor, &shape);
  return error_create("%s %d must be %s, but is %s", name.role, name.position,
                      describe_shape(expected, element).text,
                      describe_shape(&shape, (Element)tensor->elementType).text);
}

NormError *check_arguments(const Interface *interface, const NormTensor *arguments, intptr_t count,
                           Shape *shapes) {
  NormError *error = check_count("argument", arguments, count, interface->argument_count);
  for (int i = 0; !error && i < count; i++) {
    const Port *port = &interface->arguments[i];
    TensorName name = {"argument", i};
    error = check_type(name, &arguments[i], port->scalar, &port->shape);
    if (error)
      break;
    read_shape(&arguments[i], &shapes[i]);
    error = check_sizes(name, port->scalar, &shapes[i]);
  }
  return error;
}

NormError *check_memory(TensorName name, const NormTensor *tensor, size_t *bytes) {
  size_t alignment = normElementBytes(tensor->elementType);
  *bytes = alignment;
  for (intptr_t axis = 0; axis < tensor->rank; axis++)
    *bytes *= (size_t)tensor->sizes[axis];
  if (*bytes == 0)
    return NULL;
  if (!tensor->data)
    return error_create("the data of %s %d is null", name.role, name.position);
  if ((uintptr_t)tensor->data & (alignment - 1))
    return error_create("the data of %s %d, at %p, is not aligned to %zu bytes", name.role,
                        name.position, tensor->data, alignment);
  int64_t stride = 1;
  for (int axis = (int)tensor->rank - 1; tensor->strides && axis >= 0; axis--) {
    if (tensor->sizes[axis] != 1 && tensor->strides[axis] != stride)
      return error_create("axis %d of %s %d has stride %" PRId64 ", not %" PRId64
                          "; only contiguous, row-major tensors are supported",
                          axis, name.role, name.position, tensor->strides[axis], stride);
    stride *= tensor->sizes[axis];
  }
  return NULL;
}
