#include "tools/common/array.h"

#include "tools/common/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A cache line, so that timings don't depend on where the allocator put a buffer.
enum { ARRAY_ALIGNMENT = 64 };

Description describe_array(const Array *array) {
  return describe_shape(&array->shape, array->element);
}

size_t array_bytes(const Array *array) {
  return (size_t)array->count * (size_t)element_info(array->element)->bytes;
}

// The kernel may grant more than there is, and kill the process when it is touched.
static bool could_fit_in_memory(size_t bytes) {
  long pages = sysconf(_SC_PHYS_PAGES);
  return pages <= 0 || bytes / (size_t)sysconf(_SC_PAGESIZE) < (size_t)pages;
}

bool array_init(Array *array, Element element, const Shape *shape) {
  *array = (Array){.element = element, .shape = *shape};
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->sizes[axis] < 0)
      return report_error("an array of %s has a negative size", describe_array(array).text);
  if (!shape_is_within_limit(shape))
    return report_error("an array of %s has more than 2^48 elements", describe_array(array).text);
  array->count = shape_count(shape, ALL_AXES(shape->rank));
  size_t bytes = array_bytes(array);
  if (!could_fit_in_memory(bytes) ||
      posix_memalign(&array->data, ARRAY_ALIGNMENT, bytes ? bytes : 1) != 0)
    return report_error("out of memory for an array of %s (%zu bytes)", describe_array(array).text,
                        bytes);
  memset(array->data, 0, bytes);
  return true;
}

void array_deinit(Array *array) {
  free(array->data);
  *array = (Array){0};
}

//===--- Integers ---===//

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an integer starts with its low bytes");

// Extended to 64 bits by the type's signedness.
static uint64_t get_integer(const Array *array, int64_t index) {
  const ElementInfo *info = element_info(array->element);
  uint64_t bits = 0;
  memcpy(&bits, (const char *)array->data + index * info->bytes, (size_t)info->bytes);
  if (info->kind == KIND_BOOL)
    return bits & 1;
  uint64_t sign = info->kind == KIND_SIGNED ? BIT(8 * info->bytes - 1) : 0;
  return (bits ^ sign) - sign;
}

static void set_integer(Array *array, int64_t index, uint64_t bits) {
  int bytes = element_bytes(array->element);
  memcpy((char *)array->data + index * bytes, &bits, (size_t)bytes);
}

//===--- Elements ---===//

double array_get(const Array *array, int64_t index) {
  const ElementInfo *info = element_info(array->element);
  if (info->kind == KIND_FLOAT)
    return element_load(array->element, array->data, index);
  uint64_t bits = get_integer(array, index);
  return info->kind == KIND_SIGNED ? (double)(int64_t)bits : (double)bits;
}

void array_set(Array *array, int64_t index, double value) {
  if (element_info(array->element)->kind == KIND_FLOAT)
    element_store(array->element, array->data, index, value);
  else
    set_integer(array, index, (uint64_t)(int64_t)value);
}

int64_t array_convert(const Array *from, Array *to) {
  bool is_float = element_info(to->element)->kind == KIND_FLOAT;
  for (int64_t i = 0; i < from->count; i++) {
    if (is_float) {
      array_set(to, i, array_get(from, i));
      continue;
    }
    set_integer(to, i, get_integer(from, i));
    if (get_integer(to, i) != get_integer(from, i) ||
        (array_get(to, i) < 0) != (array_get(from, i) < 0))
      return i;
  }
  return -1;
}
