// A walk in vectors over `length` contiguous elements:
//
//   IR_SWEEP(b, sweep, .length = n, .lanes = 8, .unroll = 4)
//     FOR_EACH_VECTOR(at, sweep)
//       ir_store(b, ir_load(b, from, at->offset, at->lanes), to, at->offset);
//
// The C block runs several times while generating: for the unrolled loop, and for what is left
// after it. No vector reaches past the end, and none needs a masked load or store.
#ifndef NORM_KERNEL_CPU_SWEEP_H
#define NORM_KERNEL_CPU_SWEEP_H

#include "lib/builder/control.h"

enum { MAX_SWEEP_VECTORS = 12 };

typedef struct {
  Value offset;
  // 1 for a scalar.
  int lanes;
  // Set for a last vector that overlaps the one before it: the lanes that are new.
  Value is_new;
} Lanes;

typedef struct {
  Value length;
  int lanes;
  int unroll;
  // Whether elements may be visited twice. If not, the tail takes narrower vectors or scalars.
  bool may_overlap;
  // Whether a dynamic length is known to be a vector or more.
  bool fills_vector;
  Carried carried;
  // Whether neighbouring vectors become one wide one. LLVM splits that into registers again, op by
  // op, so that their chains of dependent ops run side by side.
  bool joins;

  Lanes vectors[MAX_SWEEP_VECTORS];
  int count;
  bool is_open;

  int stage;
  Loop loop;
  Branch branch;
} Sweep;

#define IR_SWEEP(b, sweep, ...)                                                                    \
  for (Sweep sweep = sweep_open(b, (Sweep){__VA_ARGS__}); (sweep).is_open; sweep_next(b, &(sweep)))
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here.
#define FOR_EACH_VECTOR(at, sweep)                                                                 \
  for (const Lanes *at = (sweep).vectors; at < (sweep).vectors + (sweep).count; at++)
// NOLINTEND(bugprone-macro-parentheses)
Sweep sweep_open(Builder *b, Sweep sweep);
void sweep_next(Builder *b, Sweep *sweep);

// The widest vector of a sweep, which a short static length narrows.
int sweep_lanes(Value length, int lanes);
// Zeroes the lanes that an earlier vector has covered.
Value only_new_lanes(Builder *b, const Lanes *at, Value value);

#endif
