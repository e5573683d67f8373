// Which element of a tensor is meant, in terms of a few counters.
//
// Counter 0 runs over the elements of the input in the order of memory, and each enclosing sum adds
// one. An index along an axis is made of digits of these, so a reshape only regroups the digits.
#ifndef NORM_MATCH_LAYOUT_H
#define NORM_MATCH_LAYOUT_H

#include "lib/match/sizes.h"
#include "lib/match/stage.h"

enum { MAX_DIGITS = MAX_RANK + 8, MAX_SPANS = MAX_RANK / 2 };

// counter / stride % size
typedef struct {
  Size stride;
  Size size;
  int counter;
  // The axis, or the loop, whose index it is part of.
  int axis;
} Digit;

// An axis's digits are neighbours, with the most significant first.
typedef struct {
  int count;
  Digit digits[MAX_DIGITS];
} Layout;

// The functions below return false where a size is unknown, or two don't divide.

// A tensor that has as many elements as the input, in their order.
bool layout_in_order(Layout *layout, const Sizes *sizes, Size count);
// The same element, of a tensor of other sizes. One of them may be unknown.
bool layout_reshaped(Layout *reshaped, const Layout *layout, const Sizes *sizes);
// From a stage's operand to its loops, and back.
Layout layout_of_loops(const Layout *layout, const IndexedOperand *operand);
Layout layout_of_operand(const Layout *loops, const IndexedOperand *operand);
Size layout_axis_size(const Layout *layout, int axis);
// With neighbouring digits of one counter joined, and no axes.
Layout layout_flattened(const Layout *layout);
bool layout_equal(const Layout *a, const Layout *b);

// The digits of the input's flat index from stride `low` up to stride `high`.
typedef struct {
  Size low;
  Size high;
} Span;

// Some axes, or parts of axes, of the input: spans in rising order that don't touch.
typedef struct {
  int count;
  Span spans[MAX_SPANS];
} Region;

bool spans_overlap(Span a, Span b);
// False if the span overlaps the region, or that is full.
bool region_add(Region *region, Span span);
bool region_contains(const Region *region, Span span);
bool region_equal(const Region *a, const Region *b);
// Of a layout that only has digits of counter 0, in falling order. False for any other.
bool region_of_layout(Region *region, const Layout *layout);
// The axes of `sizes`, a shape of the input, that make up the region, leaving out those of size 1.
// False if it has only part of an axis.
bool region_axes(const Region *region, const Sizes *sizes, AxisSet *axes);
Region region_of_axes(const Sizes *sizes, AxisSet axes);
// Splits axes so that the region has no part of one.
bool region_refine(const Region *region, Sizes *sizes);

#endif
