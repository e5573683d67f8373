#include "lib/kernel/cpu/sweep.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"

// A static length has the first and then STATIC_REST. A dynamic one has the first four.
enum { UNROLLED, SINGLE, OVERLAPPED, SCALARS, STATIC_REST, DONE };

int sweep_lanes(Value length, int lanes) {
  int64_t known = static_value(length);
  while (known != DYNAMIC_SIZE && lanes > 1 && lanes > known)
    lanes /= 2;
  return lanes;
}

Value only_new_lanes(Builder *b, const Lanes *at, Value value) {
  return at->is_new.ptr ? ir_select(b, at->is_new, value, ir_constant_like(b, value, 0)) : value;
}

static Value round_down(Builder *b, Value length, int multiple) {
  return ir_sub(b, length, ir_with(b, ir_rem, length, multiple));
}

static void add_vector(Sweep *sweep, Value offset, int lanes) {
  sweep->vectors[sweep->count++] = (Lanes){offset, lanes};
}

static void add_overlapped_vector(Builder *b, Sweep *sweep) {
  Value left = ir_with(b, ir_rem, sweep->length, sweep->lanes);
  Value covered = ir_sub(b, ir_index(b, sweep->lanes), left);
  add_vector(sweep, ir_with(b, ir_sub, sweep->length, sweep->lanes), sweep->lanes);
  sweep->vectors[sweep->count - 1].is_new = ir_lanes_from(b, covered, sweep->lanes);
}

static void open_loop(Builder *b, Sweep *sweep, Value start, Value end, int lanes, int count) {
  sweep->loop = loop_open(b, (Loop){start, end, (int64_t)lanes * count, sweep->carried});
  for (int i = 0; sweep->loop.is_open && i < count; i++)
    add_vector(sweep, ir_with(b, ir_add, sweep->loop.index, i * lanes), lanes);
}

static void open_static_rest(Builder *b, Sweep *sweep) {
  int64_t length = static_value(sweep->length);
  int64_t done = length - length % ((int64_t)sweep->lanes * sweep->unroll);
  for (int lanes = sweep->lanes; done < length; lanes /= 2) {
    for (; length - done >= lanes; done += lanes)
      add_vector(sweep, ir_index(b, done), lanes);
    if (done < length && sweep->may_overlap) {
      add_overlapped_vector(b, sweep);
      done = length;
    }
  }
}

// Leaves no vectors if the stage has nothing to do.
static void open_stage(Builder *b, Sweep *sweep) {
  Value length = sweep->length;
  int lanes = sweep->lanes;
  Value unrolled_end = round_down(b, length, lanes * sweep->unroll);
  Value vector_end = round_down(b, length, lanes);
  if (sweep->stage == UNROLLED) {
    open_loop(b, sweep, NO_VALUE, unrolled_end, lanes, sweep->unroll);
  } else if (sweep->stage == STATIC_REST) {
    open_static_rest(b, sweep);
  } else if (sweep->stage == SINGLE && sweep->unroll > 1) {
    open_loop(b, sweep, unrolled_end, vector_end, lanes, 1);
  } else if (sweep->stage == OVERLAPPED && sweep->may_overlap && lanes > 1) {
    Value has_vector =
        sweep->fills_vector ? ir_bool(b, true) : ir_with(b, ir_greater, length, lanes);
    Value has_tail = ir_and(b, has_vector, ir_not_equal(b, length, vector_end));
    sweep->branch = branch_open(b, (Branch){has_tail, sweep->carried});
    add_overlapped_vector(b, sweep);
  } else if (sweep->stage == SCALARS && lanes > 1 && !(sweep->may_overlap && sweep->fills_vector)) {
    Value start = vector_end;
    if (sweep->may_overlap)
      start = ir_select(b, ir_with(b, ir_less, length, lanes), vector_end, length);
    open_loop(b, sweep, start, length, 1, 1);
  }
}

static void join_vectors(Sweep *sweep) {
  int whole = 0;
  while (whole < sweep->count && sweep->vectors[whole].lanes == sweep->lanes &&
         !sweep->vectors[whole].is_new.ptr)
    whole++;
  int count = 0;
  for (int next = 0; next < sweep->count;) {
    int together = 1;
    while (next + 2 * together <= whole)
      together *= 2;
    sweep->vectors[count] = sweep->vectors[next];
    sweep->vectors[count++].lanes *= together;
    next += together;
  }
  sweep->count = count;
}

static int stage_after(const Sweep *sweep) {
  if (sweep->stage >= SCALARS)
    return DONE;
  return static_value(sweep->length) == DYNAMIC_SIZE ? sweep->stage + 1 : STATIC_REST;
}

static void open_next_stage(Builder *b, Sweep *sweep) {
  for (sweep->count = 0; sweep->stage != DONE; sweep->stage = stage_after(sweep)) {
    open_stage(b, sweep);
    if (sweep->count)
      break;
  }
  if (sweep->joins && sweep->lanes > 1)
    join_vectors(sweep);
  sweep->is_open = sweep->count > 0;
}

Sweep sweep_open(Builder *b, Sweep sweep) {
  sweep.lanes = sweep_lanes(sweep.length, sweep.lanes);
  sweep.unroll = sweep.unroll ? sweep.unroll : 1;
  sweep.stage = UNROLLED;
  open_next_stage(b, &sweep);
  return sweep;
}

void sweep_next(Builder *b, Sweep *sweep) {
  if (sweep->loop.is_open)
    loop_close(b, &sweep->loop);
  if (sweep->branch.is_open)
    branch_next(b, &sweep->branch);
  sweep->stage = stage_after(sweep);
  open_next_stage(b, sweep);
}
