// Moving and combining the lanes of vectors. A scalar counts as one lane.
#ifndef NORM_BUILDER_VECTOR_H
#define NORM_BUILDER_VECTOR_H

#include "lib/builder/arith.h"

enum { MAX_LANES = 64 };

// Lane i is lane `positions[i]` of x followed by y.
Value ir_shuffle(Builder *b, Value x, Value y, const int64_t *positions, int count);
// `count` lanes from `first` on, of x followed by y.
Value ir_slice(Builder *b, Value x, Value y, int first, int count);
// Within each `period` lanes.
Value ir_evens_then_odds(Builder *b, Value x, int period);
// Undoes that.
Value ir_interleave_halves(Builder *b, Value x, int period);
Value ir_extract(Builder *b, Value x, int lane);
Value ir_insert(Builder *b, Value scalar, Value vector, int lane);
// The scalar itself if there is one.
Value ir_from_elements(Builder *b, const Value *scalars, int count);
// The lower half of the lanes for 0, and the upper for 1.
Value ir_half(Builder *b, Value x, int which);
// Combines a power of two of lanes pairwise, until `count` are left.
Value ir_combine_lanes(Builder *b, BinaryOp combine, Value x, int count);
// Lane i combines all the lanes of vector i: the same bits as that gives, at a fraction of the
// cost. There are as many vectors as each has lanes, and the list is overwritten.
Value ir_combine_lanes_of_each(Builder *b, BinaryOp combine, Value *vectors);
// Of a power of two of vectors, one after another. The list is overwritten.
Value ir_concatenate(Builder *b, Value *vectors, int count);
// Transposes each square that a power of two of vectors make side by side.
void ir_transpose_squares(Builder *b, Value *vectors, int count);
// Whether any lane of a condition holds.
Value ir_any_lane(Builder *b, Value condition);
// A condition that holds in the lanes from the index `first` on.
Value ir_lanes_from(Builder *b, Value first, int lanes);

#endif
