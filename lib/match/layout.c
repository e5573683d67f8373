#include "lib/match/layout.h"

#include <string.h>

static bool is_unit(Size size) {
  return size_equal(size, UNIT_SIZE);
}

Layout layout_flattened(const Layout *layout) {
  Layout flat = {0};
  for (int i = 0; i < layout->count; i++) {
    Digit digit = layout->digits[i];
    Digit *last = flat.count ? &flat.digits[flat.count - 1] : NULL;
    if (last && last->counter == digit.counter &&
        size_equal(last->stride, size_times(digit.stride, digit.size))) {
      last->stride = digit.stride;
      last->size = size_times(last->size, digit.size);
    } else {
      digit.axis = 0;
      flat.digits[flat.count++] = digit;
    }
  }
  return flat;
}

Size layout_axis_size(const Layout *layout, int axis) {
  Size size = UNIT_SIZE;
  for (int i = 0; i < layout->count; i++)
    if (layout->digits[i].axis == axis)
      size = size_times(size, layout->digits[i].size);
  return size;
}

// Takes digits off the low end of `rest` until they make up `size`, and prepends them to `taken`.
static bool take_digits(Layout *rest, Size size, int axis, Layout *taken) {
  while (!is_unit(size)) {
    if (rest->count <= 0 || rest->count > MAX_DIGITS || taken->count == MAX_DIGITS)
      return false;
    Digit *lowest = &rest->digits[rest->count - 1];
    Digit digit = *lowest;
    digit.axis = axis;
    // A dynamic size could be either a multiple or a part, and is a multiple only if it must be.
    Size left = size_over(size, lowest->size);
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

bool layout_reshaped(Layout *reshaped, const Layout *layout, const Sizes *sizes) {
  Layout rest = layout_flattened(layout);
  Size total = layout_axis_size(&rest, 0);
  reshaped->count = 0;
  for (int axis = sizes->rank - 1; axis >= 0; axis--) {
    Size size = sizes->sizes[axis];
    if (!size_is_known(size))
      size = size_over(total, sizes_count(sizes, ~BIT(axis)));
    if (!size_is_known(size) || !take_digits(&rest, size, axis, reshaped))
      return false;
  }
  return rest.count == 0;
}

bool layout_in_order(Layout *layout, const Sizes *sizes, Size count) {
  Layout flat = {!is_unit(count), {{UNIT_SIZE, count}}};
  return size_equal(sizes_count(sizes, ALL_AXES(sizes->rank)), count) &&
         layout_reshaped(layout, &flat, sizes);
}

Layout layout_of_loops(const Layout *layout, const IndexedOperand *operand) {
  Layout loops = *layout;
  for (int i = 0; i < loops.count; i++)
    loops.digits[i].axis = (int)operand->loops[layout->digits[i].axis];
  return loops;
}

Layout layout_of_operand(const Layout *loops, const IndexedOperand *operand) {
  Layout layout = {0};
  for (int axis = 0; axis < operand->rank; axis++) {
    for (int i = 0; i < loops->count; i++) {
      if (loops->digits[i].axis != operand->loops[axis] || operand->loops[axis] < 0)
        continue;
      layout.digits[layout.count] = loops->digits[i];
      layout.digits[layout.count++].axis = axis;
    }
  }
  return layout;
}

bool layout_equal(const Layout *a, const Layout *b) {
  Layout x = layout_flattened(a);
  Layout y = layout_flattened(b);
  bool equal = x.count == y.count;
  for (int i = 0; equal && i < x.count; i++)
    equal = x.digits[i].counter == y.digits[i].counter &&
            size_equal(x.digits[i].stride, y.digits[i].stride) &&
            size_equal(x.digits[i].size, y.digits[i].size);
  return equal;
}

bool spans_overlap(Span a, Span b) {
  return size_less(a.low, b.high) && size_less(b.low, a.high);
}

bool region_add(Region *region, Span span) {
  Region joined = {0};
  bool is_placed = false;
  for (int i = 0; i <= region->count; i++) {
    const Span *next = i < region->count ? &region->spans[i] : NULL;
    if (next && spans_overlap(*next, span))
      return false;
    if (next && size_equal(next->high, span.low)) {
      span.low = next->low;
      continue;
    }
    if (next && !is_placed && size_equal(span.high, next->low)) {
      span.high = next->high;
      continue;
    }
    bool goes_here = !is_placed && (!next || size_less(span.low, next->low));
    if (joined.count + goes_here + (next != NULL) > MAX_SPANS)
      return false;
    if (goes_here)
      joined.spans[joined.count++] = span;
    is_placed |= goes_here;
    if (next)
      joined.spans[joined.count++] = *next;
  }
  *region = joined;
  return true;
}

bool region_contains(const Region *region, Span span) {
  for (int i = 0; i < region->count; i++)
    if (!size_less(span.low, region->spans[i].low) && !size_less(region->spans[i].high, span.high))
      return true;
  return false;
}

bool region_equal(const Region *a, const Region *b) {
  bool equal = a->count == b->count;
  for (int i = 0; equal && i < a->count; i++)
    equal = size_equal(a->spans[i].low, b->spans[i].low) &&
            size_equal(a->spans[i].high, b->spans[i].high);
  return equal;
}

bool region_of_layout(Region *region, const Layout *layout) {
  region->count = 0;
  for (int i = 0; i < layout->count; i++) {
    const Digit *digit = &layout->digits[i];
    if (digit->counter != 0 || (i > 0 && !size_less(digit->stride, digit[-1].stride)) ||
        !region_add(region, (Span){digit->stride, size_times(digit->stride, digit->size)}))
      return false;
  }
  return true;
}

static Span axis_span(const Sizes *sizes, int axis) {
  Size stride = sizes_count(sizes, ~ALL_AXES(axis + 1));
  return (Span){stride, size_times(stride, sizes->sizes[axis])};
}

Region region_of_axes(const Sizes *sizes, AxisSet axes) {
  Region region = {0};
  FOR_EACH_BIT(axis, axes)
    if (!is_unit(sizes->sizes[axis]))
      region_add(&region, axis_span(sizes, axis));
  return region;
}

bool region_axes(const Region *region, const Sizes *sizes, AxisSet *axes) {
  *axes = 0;
  for (int axis = 0; axis < sizes->rank; axis++)
    if (!is_unit(sizes->sizes[axis]) && region_contains(region, axis_span(sizes, axis)))
      *axes |= BIT(axis);
  Region covered = region_of_axes(sizes, *axes);
  return region_equal(&covered, region);
}

static bool cut_at(Sizes *sizes, Size stride) {
  for (int axis = 0; axis < sizes->rank; axis++) {
    Span span = axis_span(sizes, axis);
    if (!size_less(span.low, stride) || !size_less(stride, span.high))
      continue;
    if (sizes->rank == MAX_RANK)
      return false;
    Size *cut = &sizes->sizes[axis];
    memmove(cut + 1, cut, (size_t)(sizes->rank++ - axis) * sizeof *cut);
    cut[0] = size_over(span.high, stride);
    cut[1] = size_over(stride, span.low);
    return size_is_known(cut[0]) && size_is_known(cut[1]);
  }
  return true;
}

bool region_refine(const Region *region, Sizes *sizes) {
  for (int i = 0; i < region->count; i++)
    if (!cut_at(sizes, region->spans[i].low) || !cut_at(sizes, region->spans[i].high))
      return false;
  return true;
}
