// Members within a subgroup combine by a butterfly of shuffles. What is left goes through workgroup
// memory, where each member reads up to RADIX values after one barrier.
#include "lib/kernel/gpu/exchange.h"

#include "lib/builder/vector.h"
#include "lib/kernel/gpu/access.h"

enum { RADIX = 16 };

// It is commutative to the last bit.
static void combine(Builder *b, Exchange *exchange, const Accumulators *other) {
  Accumulators *own = &exchange->values;
  for (int i = 0; i < MAX_ACCUMULATORS; i++) {
    if (own->low[i].ptr) {
      Pair sum =
          pair_add(b, (Pair){own->high[i], own->low[i]}, (Pair){other->high[i], other->low[i]});
      own->high[i] = sum.high;
      own->low[i] = sum.low;
    } else if (own->high[i].ptr) {
      own->high[i] = exchange->combiners[i]->combine(b, own->high[i], other->high[i]);
    }
  }
}

void combine_lanes(const Team *t, Exchange *exchange) {
  for (int half = t->geometry->width / 2; half >= walk_lanes(t->geometry); half /= 2) {
    Accumulators upper = {0};
    FOR_EACH_WORD(i, &exchange->values) {
      Value *own = word(&exchange->values, i);
      *word(&upper, i) = ir_half(t->b, *own, 1);
      *own = ir_half(t->b, *own, 0);
    }
    combine(t->b, exchange, &upper);
  }
}

//===--- Shuffles ---===//

static Value shuffle_xor(const Team *t, Value value, Value distance) {
  Builder *b = t->b;
  MlirType i32 = ir_integer_type(b, 32);
  Value width = t->geometry->target->subgroup_size == ANY_SUBGROUP_SIZE
                    ? ir_value(b, "gpu.subgroup_size", RESULTS(ir_index_type(b)))
                    : t->subgroup_size;
  width = ir_cast(b, "arith.index_cast", width, i32);
  distance = ir_cast(b, "arith.index_cast", distance, i32);
  // Upstream lowers only shuffles of scalars.
  Value lanes[MAX_LANES];
  for (int lane = 0; lane < lanes_of(type_of(value)); lane++) {
    Value own = ir_extract(b, value, lane);
    lanes[lane] = ir_value(b, "gpu.shuffle", OPERANDS(own, distance, width),
                           RESULTS(type_of(own), ir_integer_type(b, 1)),
                           ATTRIBUTES({"mode", ir_parse_attribute(b, "#gpu<shuffle_mode xor>")}));
  }
  return ir_from_elements(b, lanes, lanes_of(type_of(value)));
}

static int bound_of(Value count, int most) {
  return static_value(count) != DYNAMIC_SIZE && static_value(count) < most
             ? (int)static_value(count)
             : most;
}

// For the index of a loop that ends at `end`.
static Value is_below(Builder *b, Value index, Value limit, Value end) {
  return static_value(limit) == static_value(end) ? ir_bool(b, true) : ir_less(b, index, limit);
}

// Over each `members` of the team.
static void shuffle_within(const Team *t, Exchange *exchange, Value members) {
  Builder *b = t->b;
  int most = bound_of(t->geometry->fields[GEOMETRY_TEAM_SIZE],
                      bound_of(members, bound_of(t->subgroup_size, MAX_SUBGROUP_SIZE)));
  IR_FOR(b, level, .end = ir_index(b, last_bit((uint64_t)most)), .unrolls = true,
         CARRY(exchange->values)) {
    Value distance = ir_shift_left(b, ir_index(b, 1), level.index);
    IR_IF(b, inside, is_below(b, distance, members, ir_index(b, most)), CARRY(exchange->values)) {
      Accumulators other = {0};
      distance = ir_mul(b, distance, t->member_stride);
      FOR_EACH_WORD(i, &exchange->values)
        *word(&other, i) = shuffle_xor(t, *word(&exchange->values, i), distance);
      combine(b, exchange, &other);
    }
  }
}

//===--- Workgroup memory ---===//

// The subgroups that a team may span.
static int most_groups(const Team *t) {
  const GpuTarget *target = t->geometry->target;
  return bound_of(t->geometry->fields[GEOMETRY_TEAM_SIZE],
                  target->workgroup_size / (target->subgroup_size ? target->subgroup_size : 1));
}

// The elements of one word of every invocation, and how many of those there is room for.
static int slot_size(const Team *t) {
  return t->geometry->target->workgroup_size * walk_lanes(t->geometry);
}

static int slot_count(const Team *t) {
  return t->geometry->target->shared_bytes / element_bytes(t->recipe->element) / slot_size(t);
}

// Some invocations may still be reading what the last exchange wrote, but nothing older. So the
// next goes beside that where there is room, and saves a barrier.
static int reserve_slots(const Team *t, int count) {
  SharedMemory *shared = t->shared;
  int size = count * slot_size(t);
  int start = size <= shared->last_start ? 0 : shared->last_end;
  if (start + size > slot_count(t) * slot_size(t)) {
    ir_op(t->b, "gpu.barrier");
    start = 0;
  }
  shared->last_start = start;
  shared->last_end = start + size;
  shared->size = shared->last_end > shared->size ? shared->last_end : shared->size;
  return start;
}

// WGSL gives the memory one element type, and a kernel with running sums has exchanged scalars.
static void move_words(const Team *t, Accumulators *values, int start, Value invocation,
                       bool stores) {
  Builder *b = t->b;
  int lanes = t->job->sums ? 1 : walk_lanes(t->geometry);
  int pieces = walk_lanes(t->geometry) / lanes;
  FOR_EACH_WORD(i, values) {
    Value *value = word(values, i);
    Value loaded[MAX_LANES];
    for (int piece = 0; piece < pieces; piece++, start += slot_size(t) / pieces) {
      Value offset = ir_with(b, ir_add, ir_with(b, ir_mul, invocation, lanes), start);
      if (stores)
        store_aligned(b, pieces > 1 ? ir_extract(b, *value, piece) : *value, t->shared->buffer,
                      offset);
      else
        loaded[piece] = load_aligned(b, t->shared->buffer, offset, lanes);
    }
    *value = stores ? *value : ir_from_elements(b, loaded, pieces);
  }
}

// Combines what `count` invocations stored, from `first` on and `distance` apart.
static void read_groups(const Team *t, Exchange *exchange, int start, Value first, Value distance,
                        Value count) {
  Builder *b = t->b;
  move_words(t, &exchange->values, start, first, false);
  Value end = ir_index(b, bound_of(count, most_groups(t) < RADIX ? most_groups(t) : RADIX));
  IR_FOR(b, group, ir_index(b, 1), end, .unrolls = true, CARRY(exchange->values))
    IR_IF(b, exists, is_below(b, group.index, count, end), CARRY(exchange->values)) {
      Accumulators other = exchange->values;
      move_words(t, &other, start, ir_add(b, first, ir_mul(b, group.index, distance)), false);
      combine(b, exchange, &other);
    }
}

// Each `done` members agree already, and `radix` of those groups are combined.
static void share_round(const Team *t, Exchange *exchange, int words, Value done, Value radix) {
  Builder *b = t->b;
  int start = reserve_slots(t, words);
  move_words(t, &exchange->values, start, t->invocation, true);
  ir_op(b, "gpu.barrier");
  Value place = ir_and(b, t->member, ir_with(b, ir_sub, ir_mul(b, done, radix), 1));
  IR_IF(b, reads, exchange->is_for_leader ? ir_with(b, ir_equal, place, 0) : ir_bool(b, true),
        CARRY(exchange->values)) {
    Value first = named(t, "first", ir_sub(b, t->invocation, ir_mul(b, place, t->member_stride)));
    read_groups(t, exchange, start, first, ir_mul(b, done, t->member_stride), radix);
  }
}

// In as many rounds as the workgroup memory makes necessary.
static void share(const Team *t, Exchange *exchange, Value done, Value radix) {
  Accumulators *all = &exchange->values;
  for (int first = 0, end = 0; first < MAX_ACCUMULATORS; first = end) {
    Exchange round = *exchange;
    round.values = (Accumulators){0};
    int words = 0;
    for (; end < MAX_ACCUMULATORS; end++) {
      int more = (all->high[end].ptr != NULL) + (all->low[end].ptr != NULL);
      if (words && words + more > slot_count(t))
        break;
      words += more;
      round.values.high[end] = all->high[end];
      round.values.low[end] = all->low[end];
    }
    share_round(t, &round, words, done, radix);
    FOR_EACH_WORD(i, &round.values)
      *word(all, i) = *word(&round.values, i);
  }
}

void combine_over_team(const Team *t, Exchange *exchange) {
  Builder *b = t->b;
  const GpuTarget *target = t->geometry->target;
  Value size = t->geometry->fields[GEOMETRY_TEAM_SIZE];
  if (static_value(size) == 1)
    return;
  Value done = ir_index(b, 1);
  if (target->subgroup_size != NO_SUBGROUPS) {
    done = ir_min(b, size, ir_max(b, ir_div(b, t->subgroup_size, t->member_stride), done));
    shuffle_within(t, exchange, done);
  }
  Value groups = ir_div(b, size, done);
  IR_IF(b, spans_subgroups, ir_with(b, ir_greater, groups, 1), CARRY(exchange->values)) {
    for (int left = bound_of(groups, most_groups(t)); left > 1; left /= RADIX) {
      Value radix = ir_with(b, ir_min, ir_div(b, size, done), RADIX);
      share(t, exchange, done, radix);
      done = ir_mul(b, done, radix);
    }
  }
}

void end_exchanges(const Team *t) {
  if (t->shared->last_end)
    ir_op(t->b, "gpu.barrier");
  t->shared->last_start = t->shared->last_end = 0;
}
