// Which element of a tensor belongs to a given element of the input.
//
// The input's flat index is a number in a mixed radix. An index along any tensor's axis is made of
// some of its digits, so a reshape only regroups the digits.
#ifndef NORM_MATCH_ELEMENT_INDEX_H
#define NORM_MATCH_ELEMENT_INDEX_H

#include "lib/match/relative_size.h"
#include "lib/match/structured_op.h"

enum { MAX_DIGITS = MAX_RANK + 8 };

// flat index / stride % size
typedef struct {
  RelativeSize stride;
  RelativeSize size;
  // The axis, or the loop, whose index it is part of.
  int axis;
} Digit;

// An axis's digits are neighbours, with the most significant first.
typedef struct {
  int count;
  // Set after a reshape that can't be followed. Only a splat can then be lifted.
  bool is_lost;
  Digit digits[MAX_DIGITS];
} ElementIndex;

// The same element, of a tensor of other sizes, of which one may be unknown. Lost if more are, or
// if two sizes don't divide.
ElementIndex index_reshaped(const ElementIndex *at, const RelativeSizes *sizes);
// From a structured op's operand to its loops, and back.
ElementIndex index_of_loops(const ElementIndex *at, const IndexedOperand *operand);
ElementIndex index_of_operand(const ElementIndex *loops, const IndexedOperand *operand);

RelativeSize index_axis_size(const ElementIndex *at, int axis);
RelativeSizes index_sizes(const ElementIndex *at, int rank);
// The number of elements of the tensor.
RelativeSize index_count(const ElementIndex *at);
// Whether the tensor has `count` elements, in the input's order.
bool index_is_in_order(const ElementIndex *at, RelativeSize count);
bool index_equal(const ElementIndex *a, const ElementIndex *b);

#endif
