// Some axes of the input, or parts of axes, such as the groups of a group norm's channels. They are
// told by strides, so they mean the same in every shape of the input.
#ifndef NORM_MATCH_AXIS_PARTS_H
#define NORM_MATCH_AXIS_PARTS_H

#include "lib/match/element_index.h"

enum { MAX_RANGES = MAX_RANK / 2 };

// The digits of the input's flat index from stride `low` up to stride `high`.
typedef struct {
  RelativeSize low;
  RelativeSize high;
} StrideRange;

// Ranges in rising order that don't touch.
typedef struct {
  int count;
  StrideRange ranges[MAX_RANGES];
} AxisParts;

// Whether neither range's digits tell anything of the other's.
bool ranges_are_independent(StrideRange a, StrideRange b);
// Gives the union. False if the parts are full, or if they and the range split an axis in two ways.
bool parts_add(AxisParts *parts, StrideRange range);
bool parts_contain(const AxisParts *parts, StrideRange range);
// Whether they are all of a tensor with these sizes.
bool parts_fill(const AxisParts *parts, const RelativeSizes *sizes);
// The rest of such a tensor.
AxisParts parts_complement(const AxisParts *parts, const RelativeSizes *sizes);
bool parts_equal(const AxisParts *a, const AxisParts *b);
// False unless the index has its digits in the input's order.
bool parts_of_index(AxisParts *parts, const ElementIndex *at);
// The axes of `sizes`, a shape of the input, that make up the parts, leaving out those of size 1.
// False if the parts cover an axis only partly.
bool parts_axes(const AxisParts *parts, const RelativeSizes *sizes, AxisSet *axes);
AxisParts parts_of_axes(const RelativeSizes *sizes, AxisSet axes);
// Splits axes so that the parts are whole ones.
bool parts_refine(const AxisParts *parts, RelativeSizes *sizes);

#endif
