#include "lib/kernel/cpu/sweep.h"

#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"

//===--- Lanes ---===//
// The idle lanes of an overlapped vector are elements that the vector before it had. So any vector
// can be loaded whole, and can be stored whole where it computes those elements again.

Lanes one_lane(Value offset) {
  return (Lanes){offset, 1};
}

Lanes lanes_after(Builder *b, Lanes at, Value start) {
  at.offset = ir_add(b, start, at.offset);
  return at;
}

Value load_lanes(Builder *b, Value buffer, Lanes at) {
  return buffer.ptr ? ir_load(b, buffer, at.offset, at.count) : NO_VALUE;
}

MlirOperation store_lanes(Builder *b, Value value, Value buffer, Lanes at) {
  return buffer.ptr ? ir_store(b, ir_broadcast(b, value, at.count), buffer, at.offset)
                    : (MlirOperation){0};
}

MlirOperation store_active_lanes(Builder *b, Value value, Value buffer, Lanes at) {
  value = at.active.ptr ? ir_select(b, at.active, value, load_lanes(b, buffer, at)) : value;
  return store_lanes(b, value, buffer, at);
}

Value fill_idle_lanes(const CpuKernel *k, Lanes at, Value value, Value filler) {
  if (at.active.ptr)
    return ir_select(k->b, in_lane_order(k, at, at.active), value, filler);
  return at.count == 1 ? ir_insert(k->b, value, filler, 0) : ir_broadcast(k->b, value, at.count);
}

bool is_whole(const CpuKernel *k, Lanes at) {
  return at.count >= k->plan->vector.lanes && !at.active.ptr;
}

// A sweep may have narrowed the plan's vector, or joined several.
int interleave_period(const CpuKernel *k, Lanes at) {
  if (!at.may_interleave || !k->plan->vector.interleaves || at.count < 4)
    return 0;
  return at.count < k->plan->vector.lanes ? at.count : k->plan->vector.lanes;
}

Value in_lane_order(const CpuKernel *k, Lanes at, Value vector) {
  int period = interleave_period(k, at);
  return period ? ir_evens_then_odds(k->b, vector, period) : vector;
}

Value in_memory_order(const CpuKernel *k, Lanes at, Value vector) {
  int period = interleave_period(k, at);
  return period ? ir_interleave_halves(k->b, vector, period) : vector;
}

//===--- Loops ---===//

// A static length has the first stage and then STATIC_REST. A dynamic one has the first four.
enum { UNROLLED, SINGLE, OVERLAPPED, SCALARS, STATIC_REST, DONE };

int sweep_lanes(Value length, int lanes) {
  int64_t known = static_value(length);
  while (known != DYNAMIC_SIZE && lanes > 1 && lanes > known)
    lanes /= 2;
  return lanes;
}

Value is_width_for(Builder *b, Value length, int widths, int lanes) {
  int wider = widths & -2 * lanes;
  // Of all powers of two up to the widest, it is the last that the length allows.
  if (static_value(length) != DYNAMIC_SIZE)
    return ir_bool(b, lanes <= widths && sweep_lanes(length, wider ? 2 * lanes : lanes) == lanes);
  Value fits = ir_bool(b, widths & lanes);
  if (widths & (lanes - 1))
    fits = ir_and(b, fits, ir_with(b, ir_greater, length, lanes - 1));
  return wider ? ir_and(b, fits, ir_with(b, ir_less, length, wider & -wider)) : fits;
}

Value round_down(Builder *b, Value length, int multiple) {
  return ir_sub(b, length, ir_with(b, ir_rem, length, multiple));
}

static void add_vector(Sweep *sweep, Value offset, int lanes, Value active) {
  sweep->vectors[sweep->count++] = (Lanes){offset, lanes, sweep->kind == LOOP_ELEMENTS, active};
}

static void add_overlapped_vector(Builder *b, Sweep *sweep, Value done) {
  Value left = ir_sub(b, sweep->length, done);
  Value active = ir_lanes_from(b, ir_sub(b, ir_index(b, sweep->lanes), left), sweep->lanes);
  add_vector(sweep, ir_with(b, ir_sub, sweep->length, sweep->lanes), sweep->lanes, active);
}

static void open_loop(Builder *b, Sweep *sweep, Value start, Value end, int lanes, int count) {
  sweep->loop = loop_open(b, (Loop){start, end, (int64_t)lanes * count, sweep->carried});
  for (int i = 0; sweep->loop.is_open && i < count; i++)
    add_vector(sweep, ir_with(b, ir_add, sweep->loop.index, i * lanes), lanes, NO_VALUE);
}

static void open_static_rest(Builder *b, Sweep *sweep, Remainder remainder) {
  int64_t length = static_value(sweep->length);
  int64_t done = length - length % ((int64_t)sweep->lanes * sweep->unroll);
  for (int lanes = sweep->lanes; done < length; lanes /= 2) {
    for (; length - done >= lanes; done += lanes)
      add_vector(sweep, ir_index(b, done), lanes, NO_VALUE);
    if (done < length && remainder != REMAINDER_NARROW) {
      add_overlapped_vector(b, sweep, ir_index(b, done));
      done = length;
    }
  }
}

static void open_overlap(Builder *b, Sweep *sweep, Value condition, Value done) {
  sweep->branch = branch_open(b, (Branch){condition, sweep->carried});
  add_overlapped_vector(b, sweep, done);
}

// The loop goes on while its last vector has new elements, and shifts that one back where it would
// pass the end. With two vectors, it may leave one.
static void open_shifting_stage(Builder *b, Sweep *sweep, Remainder remainder) {
  int lanes = sweep->lanes;
  if (sweep->stage == UNROLLED) {
    Value end = ir_with(b, ir_sub, sweep->length, (sweep->unroll - 1) * lanes);
    if (remainder == REMAINDER_OVERLAP)
      end = ir_select(b, ir_with(b, ir_less, sweep->length, lanes), ir_index(b, 0), end);
    Value last = ir_with(b, ir_sub, sweep->length, lanes);
    open_loop(b, sweep, NO_VALUE, end, lanes, sweep->unroll);
    Lanes *at = &sweep->vectors[sweep->unroll == 2];
    Value offset = ir_min(b, at->offset, last);
    at->active = ir_lanes_from(b, ir_sub(b, at->offset, offset), lanes);
    at->offset = offset;
  } else if (sweep->stage == OVERLAPPED && sweep->unroll == 2) {
    Value done = round_down(b, ir_with(b, ir_sub, sweep->length, 1), lanes);
    open_overlap(b, sweep, ir_with(b, ir_equal, ir_with(b, ir_rem, done, 2 * lanes), 0), done);
  }
}

// Leaves no vectors if the stage has nothing to do.
static void open_stage(Builder *b, Sweep *sweep, Remainder remainder) {
  Value length = sweep->length;
  int lanes = sweep->lanes;
  bool overlaps =
      remainder != REMAINDER_NARROW && lanes > 1 && static_value(length) == DYNAMIC_SIZE;
  // A loop that isn't unrolled is short, and saves a branch by always ending in an overlap.
  bool always = overlaps && remainder == REMAINDER_OVERLAP_ALWAYS && sweep->unroll == 1;
  Value vector_end = round_down(b, ir_with(b, ir_sub, length, always), lanes);
  Value unrolled_end = always ? vector_end : round_down(b, length, lanes * sweep->unroll);
  if (overlaps && sweep->shifts && sweep->stage < SCALARS) {
    open_shifting_stage(b, sweep, remainder);
  } else if (sweep->stage == UNROLLED) {
    open_loop(b, sweep, NO_VALUE, unrolled_end, lanes, sweep->unroll);
  } else if (sweep->stage == STATIC_REST) {
    open_static_rest(b, sweep, remainder);
  } else if (sweep->stage == SINGLE && sweep->unroll > 1) {
    open_loop(b, sweep, unrolled_end, vector_end, lanes, 1);
  } else if (sweep->stage == OVERLAPPED && overlaps) {
    Value has_rest = always ? ir_bool(b, true) : ir_not_equal(b, length, vector_end);
    if (remainder == REMAINDER_OVERLAP)
      has_rest = ir_and(b, ir_with(b, ir_greater, length, lanes), has_rest);
    open_overlap(b, sweep, has_rest, vector_end);
  } else if (sweep->stage == SCALARS && lanes > 1 && remainder != REMAINDER_OVERLAP_ALWAYS) {
    Value start = vector_end;
    if (remainder == REMAINDER_OVERLAP)
      start = ir_select(b, ir_with(b, ir_less, length, lanes), vector_end, length);
    open_loop(b, sweep, start, length, 1, 1);
  }
}

// Into powers of two of whole vectors.
static void join_vectors(Sweep *sweep) {
  int whole = 0;
  while (whole < sweep->count && sweep->vectors[whole].count == sweep->lanes &&
         !sweep->vectors[whole].active.ptr)
    whole++;
  int count = 0;
  for (int next = 0; next < sweep->count;) {
    int together = 1;
    while (next + 2 * together <= whole)
      together *= 2;
    sweep->vectors[count] = sweep->vectors[next];
    sweep->vectors[count++].count *= together;
    next += together;
  }
  sweep->count = count;
}

static int stage_after(const Sweep *sweep) {
  if (sweep->stage >= SCALARS)
    return DONE;
  return static_value(sweep->length) == DYNAMIC_SIZE ? sweep->stage + 1 : STATIC_REST;
}

static void open_next_stage(const CpuKernel *k, Sweep *sweep) {
  for (sweep->count = 0; sweep->stage != DONE; sweep->stage = stage_after(sweep)) {
    open_stage(k->b, sweep, k->plan->vector.remainders[sweep->kind]);
    if (sweep->count)
      break;
  }
  if (sweep->joins && sweep->lanes > 1)
    join_vectors(sweep);
}

Sweep sweep_open(const CpuKernel *k, Sweep sweep) {
  sweep.lanes = sweep_lanes(sweep.length, sweep.lanes ? sweep.lanes : k->plan->vector.lanes);
  sweep.shifts |= !sweep.unroll;
  sweep.unroll = sweep.unroll ? sweep.unroll : 1;
  open_next_stage(k, &sweep);
  return sweep;
}

void sweep_next(const CpuKernel *k, Sweep *sweep) {
  if (sweep->loop.is_open)
    loop_close(k->b, &sweep->loop);
  if (sweep->branch.is_open)
    branch_next(k->b, &sweep->branch);
  sweep->stage = stage_after(sweep);
  open_next_stage(k, sweep);
}

Piece cut_piece(Builder *b, Remainder remainder, Value total, Value size, Value index) {
  Value start = ir_mul(b, index, size);
  if (static_value(ir_rem(b, total, size)) == 0)
    return (Piece){start, size, ir_index(b, 0)};
  if (remainder == REMAINDER_NARROW) {
    Value length = ir_min(b, size, ir_sub(b, total, start));
    return (Piece){start, length, ir_index(b, 0)};
  }
  Value shifted = ir_min(b, start, ir_sub(b, total, size));
  return (Piece){shifted, size, ir_sub(b, start, shifted)};
}
