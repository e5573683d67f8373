// Which element of a tensor is meant, in terms of a few counters.
//
// Counter 0 runs over the elements of the input in the order of memory, and each enclosing sum adds
// one. An index along an axis is made of digits of these, so a reshape only regroups the digits.
#ifndef NORM_MATCH_ELEMENT_INDEX_H
#define NORM_MATCH_ELEMENT_INDEX_H

#include "lib/match/relative_size.h"
#include "lib/match/structured_op.h"

enum { MAX_DIGITS = MAX_RANK + 8 };

// counter / stride % size
typedef struct {
  RelativeSize stride;
  RelativeSize size;
  int counter;
  // The axis, or the loop, whose index it is part of.
  int axis;
} Digit;

// An axis's digits are neighbours, with the most significant first.
typedef struct {
  int count;
  Digit digits[MAX_DIGITS];
} ElementIndex;

// The functions below return false where a size is unknown, or two don't divide.

// A tensor that has as many elements as the input, in their order.
bool index_in_order(ElementIndex *at, const RelativeSizes *sizes, RelativeSize count);
// The same element, of a tensor of other sizes. One of them may be unknown.
bool index_reshaped(ElementIndex *reshaped, const ElementIndex *at, const RelativeSizes *sizes);
// From a structured op's operand to its loops, and back.
ElementIndex index_of_loops(const ElementIndex *at, const IndexedOperand *operand);
ElementIndex index_of_operand(const ElementIndex *loops, const IndexedOperand *operand);
RelativeSize index_axis_size(const ElementIndex *at, int axis);
// With neighbouring digits of one counter joined, and no axes.
ElementIndex index_flattened(const ElementIndex *at);

#endif
