// Vector loops. This is the one file that carries out the plan's remainders.
//
//   IR_VECTORS(k, at, LOOP_TABLES, length)
//     store_lanes(b, load_lanes(b, from, *at), to, *at);
//
// The C block runs several times while generating: for the main loop, and for its remainder. It
// sees only Lanes, and leaves those that are idle to the functions here.
#ifndef NORM_KERNEL_CPU_SWEEP_H
#define NORM_KERNEL_CPU_SWEEP_H

#include "lib/kernel/cpu/kernel.h"

// One vector of a loop.
typedef struct {
  Value offset;
  // 1 for a scalar.
  int count;
  // Whether its lanes are in interleaved order if the plan's are.
  bool may_interleave;
  // Null, or the mask of the lanes that are not idle, in the order of memory.
  Value active;
} Lanes;

Lanes one_lane(Value offset);
Lanes lanes_after(Builder *b, Lanes at, Value start);
// A null buffer gives a null value, and takes none. A scalar is broadcast.
Value load_lanes(Builder *b, Value buffer, Lanes at);
MlirOperation store_lanes(Builder *b, Value value, Value buffer, Lanes at);
// For a value that is wrong in the idle lanes. They keep what the buffer holds.
MlirOperation store_active_lanes(Builder *b, Value value, Value buffer, Lanes at);
// Puts `filler` into the idle lanes, and into those that a scalar lacks beside it.
Value fill_idle_lanes(const CpuKernel *k, Lanes at, Value value, Value filler);
// Whether it is one or more of the plan's vectors, at a multiple of their length.
bool is_whole(const CpuKernel *k, Lanes at);

// Within how many lanes the even elements come before the odd ones, or 0.
int interleave_period(const CpuKernel *k, Lanes at);
Value in_lane_order(const CpuKernel *k, Lanes at, Value vector);
Value in_memory_order(const CpuKernel *k, Lanes at, Value vector);

typedef struct {
  LoopKind kind;
  Value length;
  int unroll;
  // Whether neighbouring vectors become one wide one.
  bool joins;
  Carried carried;
  // The plan's, unless it is given.
  int lanes;
  // A dynamic length then has no loop of single vectors. That needs an `unroll` of 0, which implies
  // it, or of 2 with REMAINDER_OVERLAP_ALWAYS.
  bool shifts;

  Lanes vectors[3 * UNROLL];
  int count;
  int stage;
  Loop loop;
  Branch branch;
} Sweep;

// The block runs for each stage, which has a few vectors.
#define IR_SWEEP(k, sweep, ...)                                                                    \
  for (Sweep sweep = sweep_open(k, (Sweep){__VA_ARGS__}); (sweep).count; sweep_next(k, &(sweep)))
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here.
#define FOR_EACH_VECTOR(at, sweep)                                                                 \
  for (const Lanes *at = (sweep).vectors; at < (sweep).vectors + (sweep).count; at++)
// NOLINTEND(bugprone-macro-parentheses)
#define IR_VECTORS(k, at, ...)                                                                     \
  IR_SWEEP(k, sweep, __VA_ARGS__)                                                                  \
    FOR_EACH_VECTOR(at, sweep)
Sweep sweep_open(const CpuKernel *k, Sweep sweep);
void sweep_next(const CpuKernel *k, Sweep *sweep);

Value round_down(Builder *b, Value length, int multiple);
// The widest vector of a sweep, which a short static length narrows.
int sweep_lanes(Value length, int lanes);
// The block runs for each of `widths`, a sum of powers of two, in a branch that is taken where that
// is the widest to fit the length, or else the narrowest. A static length has its sweep_lanes.
// NOLINTBEGIN(bugprone-macro-parentheses): `lanes` is declared here.
#define IR_FOR_EACH_WIDTH(k, lanes, length, widths)                                                \
  for (int lanes = (k)->plan->vector.lanes; lanes; lanes /= 2)                                     \
    IR_IF((k)->b, fits, is_width_for((k)->b, length, widths, lanes))
// NOLINTEND(bugprone-macro-parentheses)
Value is_width_for(Builder *b, Value length, int widths, int lanes);

typedef struct {
  Value start;
  Value length;
  // How many of its first elements the piece before has had.
  Value repeated;
} Piece;

// Piece `index` of `total` elements, in pieces of `size` that is at most the total.
Piece cut_piece(Builder *b, Remainder remainder, Value total, Value size, Value index);

#endif
