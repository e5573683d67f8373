#include "lib/match/axis_parts.h"

#include <string.h>

bool ranges_overlap(StrideRange a, StrideRange b) {
  return size_less(a.low, b.high) && size_less(b.low, a.high);
}

bool parts_add(AxisParts *parts, StrideRange range) {
  AxisParts joined = {0};
  bool is_placed = false;
  for (int i = 0; i <= parts->count; i++) {
    const StrideRange *next = i < parts->count ? &parts->ranges[i] : NULL;
    if (next && ranges_overlap(*next, range))
      return false;
    if (next && size_equal(next->high, range.low)) {
      range.low = next->low;
      continue;
    }
    if (next && !is_placed && size_equal(range.high, next->low)) {
      range.high = next->high;
      continue;
    }
    bool goes_here = !is_placed && (!next || size_less(range.low, next->low));
    if (joined.count + goes_here + (next != NULL) > MAX_RANGES)
      return false;
    if (goes_here)
      joined.ranges[joined.count++] = range;
    is_placed |= goes_here;
    if (next)
      joined.ranges[joined.count++] = *next;
  }
  *parts = joined;
  return true;
}

bool parts_contain(const AxisParts *parts, StrideRange range) {
  for (int i = 0; i < parts->count; i++)
    if (!size_less(range.low, parts->ranges[i].low) &&
        !size_less(parts->ranges[i].high, range.high))
      return true;
  return false;
}

bool parts_equal(const AxisParts *a, const AxisParts *b) {
  bool equal = a->count == b->count;
  for (int i = 0; equal && i < a->count; i++)
    equal = size_equal(a->ranges[i].low, b->ranges[i].low) &&
            size_equal(a->ranges[i].high, b->ranges[i].high);
  return equal;
}

bool parts_of_index(AxisParts *parts, const ElementIndex *at) {
  parts->count = 0;
  for (int i = 0; i < at->count; i++) {
    const Digit *digit = &at->digits[i];
    if (digit->counter != 0 || (i > 0 && !size_less(digit->stride, digit[-1].stride)) ||
        !parts_add(parts, (StrideRange){digit->stride, size_times(digit->stride, digit->size)}))
      return false;
  }
  return true;
}

static StrideRange axis_range(const RelativeSizes *sizes, int axis) {
  RelativeSize stride = sizes_count(sizes, ~ALL_AXES(axis + 1));
  return (StrideRange){stride, size_times(stride, sizes->sizes[axis])};
}

AxisParts parts_of_axes(const RelativeSizes *sizes, AxisSet axes) {
  AxisParts parts = {0};
  FOR_EACH_BIT(axis, axes)
    if (!size_is_unit(sizes->sizes[axis]))
      parts_add(&parts, axis_range(sizes, axis));
  return parts;
}

bool parts_axes(const AxisParts *parts, const RelativeSizes *sizes, AxisSet *axes) {
  *axes = 0;
  for (int axis = 0; axis < sizes->rank; axis++)
    if (!size_is_unit(sizes->sizes[axis]) && parts_contain(parts, axis_range(sizes, axis)))
      *axes |= BIT(axis);
  AxisParts covered = parts_of_axes(sizes, *axes);
  return parts_equal(&covered, parts);
}

static bool cut_at(RelativeSizes *sizes, RelativeSize stride) {
  for (int axis = 0; axis < sizes->rank; axis++) {
    StrideRange range = axis_range(sizes, axis);
    if (!size_less(range.low, stride) || !size_less(stride, range.high))
      continue;
    if (sizes->rank == MAX_RANK)
      return false;
    RelativeSize *cut = &sizes->sizes[axis];
    memmove(cut + 1, cut, (size_t)(sizes->rank++ - axis) * sizeof *cut);
    cut[0] = size_over(range.high, stride);
    cut[1] = size_over(stride, range.low);
    return size_is_known(cut[0]) && size_is_known(cut[1]);
  }
  return true;
}

bool parts_refine(const AxisParts *parts, RelativeSizes *sizes) {
  for (int i = 0; i < parts->count; i++)
    if (!cut_at(sizes, parts->ranges[i].low) || !cut_at(sizes, parts->ranges[i].high))
      return false;
  return true;
}
