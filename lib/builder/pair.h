// Double-word arithmetic: a number as the sum of two floats, good to about 35 bits in f32. It needs
// no fma and no wider type.
//
// Unless the builder's style is double-word, each function is the plain op on the high words, so
// one formula serves both precisions. An operand with a null high word is absent, and is left out.
#ifndef NORM_BUILDER_PAIR_H
#define NORM_BUILDER_PAIR_H

#include "lib/builder/math.h"

typedef struct {
  Value high;
  // What the high word lacks. Null stands for zero.
  Value low;
} Pair;

Pair pair_negate(Builder *b, Pair x);
Pair pair_add(Builder *b, Pair x, Pair y);
Pair pair_sub(Builder *b, Pair x, Pair y);
Pair pair_mul(Builder *b, Pair x, Pair y);
// x * y + z
Pair pair_fma(Builder *b, Pair x, Pair y, Pair z);
// Times a power of two, which may be null.
Pair pair_scale(Builder *b, Pair x, Value power);
Pair pair_reciprocal(Builder *b, Pair x);
Pair pair_sqrt(Builder *b, Pair x);
// The same number with the nearest float as its high word, and a low word that is not null. The
// other functions leave the high word only near it.
Pair pair_normalize(Builder *b, Pair x);

// The same number with a multiple of one power of two as its high word, such that high words add up
// exactly in any order while their magnitudes add up to `bound` at most.
Pair pair_align(Builder *b, Pair x, Value bound);

#endif
