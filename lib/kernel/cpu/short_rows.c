// Short rows, a group at a time. A group has as many rows as a vector has lanes.
//
// A reduction transposes the group in registers, so that each lane has a row of its own. The flat
// map goes through a static group in the order of memory, and shuffles the rows' variables to
// match.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/vector.h"

#include <string.h>

typedef struct {
  const CpuKernel *k;
  Position start;
  int rows;
  Value length;
  // All that a tensor has in the group, once it has been loaded.
  Value whole[MAX_TENSORS];
} Group;

static Group group_at(const Tile *tile, Position origin, Lanes at) {
  const CpuKernel *k = tile->k;
  Position start = position_moved(k, origin, k->plan->tile_dim, at.offset);
  return (Group){k, start, at.count, kernel_count(k, k->plan->inner)};
}

// As it is stored.
static Value load_piece(const Group *group, int tensor, Value offset, int lanes) {
  Lanes at = lanes_after(group->k->b, (Lanes){offset, lanes}, group->start.offsets[tensor]);
  return load_lanes(group->k->b, group->k->buffers[tensor], at);
}

//===--- Static groups, which are contiguous in every tensor ---===//

// Where a tensor has an element of the group, counted from where it has the first.
static int64_t offset_of(const Group *group, int tensor, int64_t element) {
  const CpuKernel *k = group->k;
  int64_t offset = 0;
  for (int dim = k->recipe->rank - 1; dim >= k->plan->tile_dim; dim--) {
    int64_t size = dim == k->plan->tile_dim ? group->rows : k->recipe->sizes[dim];
    Value stride = k->strides[tensor][dim];
    offset += stride.ptr ? element % size * static_value(stride) : 0;
    element /= size;
  }
  return offset;
}

static Value load_whole(const Group *group, int tensor) {
  Builder *b = group->k->b;
  int extent = (int)offset_of(group, tensor, group->rows * static_value(group->length) - 1) + 1;
  return ir_widen(b, load_piece(group, tensor, ir_index(b, 0), extent));
}

// A vector of every `step`th element of the group, from `first` on.
static Value pick(Group *group, int tensor, int64_t first, int64_t step) {
  Builder *b = group->k->b;
  int64_t offsets[MAX_LANES] = {0};
  bool is_one = true;
  bool is_piece = true;
  for (int lane = 0; lane < group->rows; lane++) {
    offsets[lane] = offset_of(group, tensor, first + lane * step);
    is_one &= offsets[lane] == offsets[0];
    is_piece &= offsets[lane] == offsets[0] + lane;
  }
  if (is_one || is_piece)
    return ir_widen(b,
                    load_piece(group, tensor, ir_index(b, offsets[0]), is_one ? 1 : group->rows));
  Value *whole = &group->whole[tensor];
  if (!whole->ptr)
    *whole = load_whole(group, tensor);
  return ir_shuffle(b, *whole, *whole, offsets, group->rows);
}

//===--- Reductions ---===//

enum { MAX_SIDE = 4 };

// The terms of as many columns as fill 128 bits, and whether the reduction has yet to take each.
typedef struct {
  Value columns[MAX_SIDE];
  Value is_new[MAX_SIDE];
  Env envs[MAX_SIDE];
} Square;

static Value load_column(Group *group, int tensor, Value column) {
  const CpuKernel *k = group->k;
  Builder *b = k->b;
  Value stride = k->strides[tensor][k->plan->tile_dim];
  bool has_columns = k->recipe->tensors[tensor].varies & k->plan->inner;
  Value offset = has_columns ? column : ir_index(b, 0);
  if (!stride.ptr || static_value(stride) == 1)
    return ir_widen(b, load_piece(group, tensor, offset, stride.ptr ? group->rows : 1));
  if (static_value(stride) != DYNAMIC_SIZE && static_value(column) != DYNAMIC_SIZE)
    return pick(group, tensor, static_value(column), static_value(group->length));
  Value elements[MAX_LANES];
  for (int row = 0; row < group->rows; row++)
    elements[row] =
        load_piece(group, tensor, ir_add(b, offset, ir_with(b, ir_mul, stride, row)), 1);
  return ir_widen(b, ir_from_elements(b, elements, group->rows));
}

static void load_transposed(const Group *group, int tensor, int side, Square *square) {
  Builder *b = group->k->b;
  Value stride = group->k->strides[tensor][group->k->plan->tile_dim];
  Value vectors[MAX_SIDE];
  for (int i = 0; i < side; i++) {
    Value pieces[MAX_LANES];
    for (int row = i; row < group->rows; row += side) {
      Value offset = ir_add(b, square->columns[0], ir_with(b, ir_mul, stride, row));
      pieces[row / side] = load_piece(group, tensor, offset, side);
    }
    vectors[i] = ir_widen(b, ir_concatenate(b, pieces, group->rows / side));
  }
  ir_transpose_squares(b, vectors, side);
  for (int i = 0; i < side; i++)
    square->envs[i].tensors[tensor] = vectors[i];
}

// A reduction of one group.
typedef struct {
  Group group;
  const Phase *phase;
  Env env;
  int side;
  // Whether the rows may be shorter than a square, whose last columns then repeat.
  bool is_narrow;
  struct {
    Value pivot;
    // Two, so that the adds overlap.
    Accumulators chains[2];
  } live;
} Transposition;

// The columns from `first` on, of which those before `done` have been taken.
static Square square_at(Transposition *t, Value first, Value done) {
  Builder *b = t->env.b;
  const Recipe *recipe = t->env.recipe;
  const Plan *plan = t->group.k->plan;
  Square square = {0};
  for (int i = 0; i < t->side; i++) {
    Value column = square.columns[i] = ir_with(b, ir_add, first, i);
    square.is_new[i] = done.ptr ? ir_at_most(b, done, column) : ir_bool(b, true);
    if (t->is_narrow && i > 0) {
      square.is_new[i] = ir_less(b, column, t->group.length);
      square.columns[i] = ir_select(b, square.is_new[i], column, first);
    }
    square.envs[i] = t->env;
  }
  FOR_EACH_BIT(tensor, t->phase->reads) {
    AxisSet varies = recipe->tensors[tensor].varies;
    if (!t->is_narrow && t->group.rows >= t->side && varies & plan->inner &&
        HAS_BIT(varies, plan->tile_dim)) {
      load_transposed(&t->group, tensor, t->side, &square);
      continue;
    }
    for (int i = 0; i < t->side; i++)
      square.envs[i].tensors[tensor] = load_column(&t->group, tensor, square.columns[i]);
  }
  for (int i = 0; i < t->side; i++)
    run_formula(t->phase, &square.envs[i]);
  return square;
}

static void accumulate_square(Transposition *t, Square square) {
  const Reduction *reduction = &t->phase->reduction;
  for (int i = 0; i < t->side; i++) {
    if (static_value(square.is_new[i]) == 0)
      continue;
    Pair *terms = square.envs[i].terms;
    for (int term = 0; term < reduction->term_count; term++) {
      Value idle = idle_term(t->group.k, reduction, term, t->live.pivot, t->group.rows);
      Value own = ir_broadcast(t->env.b, terms[term].high, t->group.rows);
      terms[term].high = ir_select(t->env.b, square.is_new[i], own, idle);
    }
    accumulate_terms(&square.envs[i], reduction, t->live.pivot, &t->live.chains[i % 2]);
  }
}

// Adding in pairs makes the mean of a constant row exact.
static Value mean_of(const Transposition *t, const Square *square) {
  Builder *b = t->env.b;
  Value sample[MAX_SIDE] = {0};
  for (int i = 0; i < t->side; i++)
    sample[i] = square->envs[i].terms[0].high;
  for (int half = t->side / 2; half >= 1; half /= 2)
    for (int i = 0; i < half; i++)
      sample[i] = ir_add(b, sample[i], sample[i + half]);
  return ir_broadcast(b, ir_with(b, ir_mul, sample[0], 1.0 / t->side), t->group.rows);
}

// The last square is shifted back to end where the rows do. The pivot is the mean of it and the
// first. They are an eighth of the row or more, so it can't be far from the row's mean, and there
// is no second pass.
static void accumulate_group(const Tile *tile, Transposition t, Lanes at) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Reduction *reduction = &t.phase->reduction;
  t.group = group_at(tile, tile->task.origin, at);
  t.env = load_variables(k, &tile->tables, t.phase->uses, at);
  t.live.chains[0] = t.live.chains[1] = start_chain(k, t.phase, at.count);
  Square first = square_at(&t, ir_index(b, 0), NO_VALUE);
  t.live.pivot = reduction->is_centered ? mean_of(&t, &first) : NO_VALUE;
  Value is_wide = ir_with(b, ir_greater, t.group.length, t.side);
  is_wide = ir_and(b, is_wide, ir_bool(b, !t.is_narrow || at.count < t.side));
  t.is_narrow = false;
  IR_IF(b, wide, is_wide, CARRY(t.live)) {
    Value middle_end = round_down(b, ir_with(b, ir_sub, t.group.length, 1), t.side);
    Square last = square_at(&t, ir_with(b, ir_sub, t.group.length, t.side), middle_end);
    if (t.live.pivot.ptr)
      t.live.pivot = ir_with(b, ir_mul, ir_add(b, t.live.pivot, mean_of(&t, &last)), 0.5);
    accumulate_square(&t, last);
    IR_FOR(b, middle, ir_index(b, t.side), middle_end, t.side, CARRY(t.live.chains))
      accumulate_square(&t, square_at(&t, middle.index, NO_VALUE));
  }
  accumulate_square(&t, first);
  if (t.live.pivot.ptr)
    store_lanes(b, t.live.pivot, tile->tables.of[reduction->pivot], at);
  merge_accumulators(b, reduction, &t.live.chains[1], &t.live.chains[0]);
  for (int i = 0; i < accumulator_count(reduction); i++)
    store_lanes(b, t.live.chains[0].high[i], accumulator_table(tile, t.phase, i), at);
}

static void accumulate_groups(const Tile *tile, const Phase *phase) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  Transposition t = {.phase = phase, .side = 16 / element_bytes(k->recipe->element)};
  Value is_narrow = ir_with(b, ir_less, kernel_count(k, k->plan->inner), t.side);
  IR_VECTORS(k, at, LOOP_TABLES, tile->count) {
    // Too few rows for a square are gathered anyway, and need no loop of their own.
    IR_IF_ELSE(b, narrow, at->count < t.side ? ir_bool(b, true) : is_narrow) {
      t.is_narrow = narrow.holds;
      accumulate_group(tile, t, *at);
    }
  }
}

const Reducer TRANSPOSED_REDUCER = {NULL, accumulate_groups};

//===--- The flat map ---===//

static Env spread_variables(const Group *group, Env env, int first) {
  int64_t rows[MAX_LANES];
  for (int lane = 0; lane < group->rows; lane++)
    rows[lane] = (first + lane) / static_value(group->length);
  for (Value *v = env.variables; v < env.variables + MAX_VARIABLES; v++)
    if (v->ptr && lanes_of(type_of(*v)) > 1)
      *v = ir_shuffle(env.b, *v, *v, rows, group->rows);
  return env;
}

static void map_group(Group group, Env rows) {
  const CpuKernel *k = group.k;
  const Phase *map = recipe_element_map(k->recipe);
  for (int first = 0; first < group.rows * static_value(group.length); first += group.rows) {
    Env env = spread_variables(&group, rows, first);
    FOR_EACH_BIT(tensor, map->reads & ~k->plan->map.absorbed)
      env.tensors[tensor] = pick(&group, tensor, first, 1);
    map->formula(&env);
    Place place = {&group.start, k->recipe->rank - 1, {ir_index(k->b, first), group.rows}};
    store_tensors(k, map->writes, place, &env);
  }
}

void map_flat(const Tile *tile) {
  const CpuKernel *k = tile->k;
  const Plan *plan = k->plan;
  const Phase *map = recipe_element_map(k->recipe);
  IR_NEST(k, above, plan->height, tile->task.extents, tile->task.origin) {
    // What all rows share is loaded here, so that LLVM can take its shuffles out of the loop.
    Group shared = group_at(tile, above.at, one_lane(ir_index(k->b, 0)));
    FOR_EACH_BIT(tensor, map->reads)
      if (!HAS_BIT(k->recipe->tensors[tensor].varies, plan->tile_dim))
        shared.whole[tensor] = load_whole(&shared, tensor);
    IR_VECTORS(k, at, LOOP_ROWS, tile->count) {
      Group group = group_at(tile, above.at, *at);
      memcpy(group.whole, shared.whole, sizeof group.whole);
      Env rows = load_variables(k, &tile->tables, map->uses, *at);
      Place place = {&above.at, plan->tile_dim, *at};
      map_group(group, absorb_tensors(k, plan->map.absorbed, place, rows));
    }
  }
}
