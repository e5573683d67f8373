#include "lib/match/axis_parts.h"

#include <string.h>

bool ranges_are_independent(StrideRange a, StrideRange b) {
  return size_divides(a.high, b.low) || size_divides(b.high, a.low);
}

// An axis of 12 splits at 3 or at 4, but not at both.
static bool can_split_at(StrideRange range, RelativeSize stride) {
  return (size_divides(range.low, stride) || size_divides(stride, range.low)) &&
         (size_divides(range.high, stride) || size_divides(stride, range.high));
}

bool parts_add(AxisParts *parts, StrideRange range) {
  AxisParts joined = {0};
  int place = 0;
  for (const StrideRange *old = parts->ranges; old < parts->ranges + parts->count; old++) {
    if (!can_split_at(*old, range.low) || !can_split_at(*old, range.high))
      return false;
    bool is_below = size_less(old->high, range.low);
    place += is_below;
    if (is_below || size_less(range.high, old->low))
      joined.ranges[joined.count++] = *old;
    else
      range = (StrideRange){size_less(old->low, range.low) ? old->low : range.low,
                            size_less(range.high, old->high) ? old->high : range.high};
  }
  if (joined.count == MAX_RANGES)
    return false;
  StrideRange *slot = &joined.ranges[place];
  memmove(slot + 1, slot, (size_t)(joined.count++ - place) * sizeof *slot);
  *slot = range;
  *parts = joined;
  return true;
}

bool parts_contain(const AxisParts *parts, StrideRange range) {
  for (int i = 0; i < parts->count; i++)
    if (size_divides(parts->ranges[i].low, range.low) &&
        size_divides(range.high, parts->ranges[i].high))
      return true;
  return false;
}

bool parts_fill(const AxisParts *parts, const RelativeSizes *sizes) {
  return parts_contain(parts, (StrideRange){UNIT_SIZE, sizes_count(sizes, UINT64_MAX)});
}

AxisParts parts_complement(const AxisParts *parts, const RelativeSizes *sizes) {
  AxisParts rest = {0};
  for (int i = 0; i <= parts->count; i++) {
    StrideRange gap = {i ? parts->ranges[i - 1].high : UNIT_SIZE,
                       i < parts->count ? parts->ranges[i].low : sizes_count(sizes, UINT64_MAX)};
    if (!size_equal(gap.low, gap.high))
      parts_add(&rest, gap);
  }
  return rest;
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
    if ((i > 0 && !size_less(digit->stride, digit[-1].stride)) ||
        !parts_add(parts, (StrideRange){digit->stride, size_times(digit->stride, digit->size)}))
      return false;
  }
  return !at->is_lost;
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
