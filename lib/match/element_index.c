#include "lib/match/element_index.h"

#include <string.h>

// With neighbouring digits joined, and no axes.
static ElementIndex flattened(const ElementIndex *at) {
  ElementIndex flat = {0};
  for (int i = 0; i < at->count; i++) {
    Digit digit = at->digits[i];
    Digit *last = flat.count ? &flat.digits[flat.count - 1] : NULL;
    if (last && size_equal(last->stride, size_times(digit.stride, digit.size))) {
      last->stride = digit.stride;
      last->size = size_times(last->size, digit.size);
    } else {
      digit.axis = 0;
      flat.digits[flat.count++] = digit;
    }
  }
  return flat;
}

RelativeSize index_axis_size(const ElementIndex *at, int axis) {
  RelativeSize size = UNIT_SIZE;
  for (int i = 0; i < at->count; i++)
    if (at->digits[i].axis == axis)
      size = size_times(size, at->digits[i].size);
  return size;
}

RelativeSizes index_sizes(const ElementIndex *at, int rank) {
  RelativeSizes sizes = {rank};
  for (int axis = 0; axis < rank; axis++)
    sizes.sizes[axis] = index_axis_size(at, axis);
  return sizes;
}

RelativeSize index_count(const ElementIndex *at) {
  ElementIndex flat = flattened(at);
  return index_axis_size(&flat, 0);
}

bool index_is_in_order(const ElementIndex *at, RelativeSize count) {
  return !at->is_lost && flattened(at).count <= 1 && size_equal(index_count(at), count);
}

bool index_equal(const ElementIndex *a, const ElementIndex *b) {
  bool equal = a->count == b->count && a->is_lost == b->is_lost;
  for (int i = 0; equal && i < a->count; i++)
    equal = a->digits[i].axis == b->digits[i].axis &&
            size_equal(a->digits[i].stride, b->digits[i].stride) &&
            size_equal(a->digits[i].size, b->digits[i].size);
  return equal;
}

// Takes digits off the low end of `rest` until they make up `size`, and prepends them to `taken`.
static bool take_digits(ElementIndex *rest, RelativeSize size, int axis, ElementIndex *taken) {
  while (!size_is_unit(size)) {
    if (rest->count <= 0 || rest->count > MAX_DIGITS || taken->count == MAX_DIGITS)
      return false;
    Digit *lowest = &rest->digits[rest->count - 1];
    Digit digit = *lowest;
    digit.axis = axis;
    // With a dynamic size, either of the two could divide the other. Take the whole digit unless it
    // is the last one and the axis is a fraction of it.
    RelativeSize left = size_over(size, lowest->size);
    if (size_is_known(left) && (!left.dynamic || left.factor >= 1 || rest->count > 1)) {
      rest->count--;
      size = left;
    } else {
      digit.size = size;
      lowest->stride = size_times(lowest->stride, size);
      lowest->size = size_over(lowest->size, size);
      if (!size_is_known(lowest->size))
        return false;
      size = UNIT_SIZE;
    }
    memmove(taken->digits + 1, taken->digits, (size_t)taken->count++ * sizeof digit);
    taken->digits[0] = digit;
  }
  return true;
}

ElementIndex index_reshaped(const ElementIndex *at, const RelativeSizes *sizes) {
  ElementIndex rest = flattened(at), reshaped = {0};
  bool fits = !at->is_lost;
  for (int axis = sizes->rank - 1; fits && axis >= 0; axis--) {
    RelativeSize size = sizes->sizes[axis];
    if (!size_is_known(size))
      size = size_over(index_count(at), sizes_count(sizes, ~BIT(axis)));
    fits = size_is_known(size) && take_digits(&rest, size, axis, &reshaped);
  }
  return fits && !rest.count ? reshaped : (ElementIndex){.is_lost = true};
}

ElementIndex index_of_loops(const ElementIndex *at, const IndexedOperand *operand) {
  ElementIndex loops = *at;
  for (int i = 0; i < loops.count; i++)
    loops.digits[i].axis = (int)operand->loops[at->digits[i].axis];
  return loops;
}

ElementIndex index_of_operand(const ElementIndex *loops, const IndexedOperand *operand) {
  ElementIndex at = {.is_lost = loops->is_lost && operand_loops(operand)};
  for (int axis = 0; axis < operand->rank; axis++) {
    for (int i = 0; i < loops->count; i++) {
      if (loops->digits[i].axis != operand->loops[axis] || operand->loops[axis] < 0)
        continue;
      at.digits[at.count] = loops->digits[i];
      at.digits[at.count++].axis = axis;
    }
  }
  return at;
}
