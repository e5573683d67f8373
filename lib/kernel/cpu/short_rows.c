// Short static rows, a group at a time. A group has as many rows as a vector has lanes, and is
// contiguous in every tensor.
//
// A reduction transposes the group in registers, so that each lane has a row of its own. The map
// goes through it in the order of memory, and shuffles the rows' variables to match.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/vector.h"

#include <string.h>

typedef struct {
  const CpuKernel *k;
  Position start;
  int rows;
  int length;
  // All that a tensor has in the group, once it has been loaded.
  Value whole[MAX_TENSORS];
} Group;

static Group group_at(const Tile *tile, Position origin, Lanes at) {
  const CpuKernel *k = tile->k;
  Position start = position_moved(k, origin, k->plan->tile_dim, at.offset);
  return (Group){k, start, at.count, (int)recipe_count(k->recipe, k->plan->inner)};
}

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

static Value load_piece(const Group *group, int tensor, int64_t offset, int lanes) {
  Builder *b = group->k->b;
  Lanes at = lanes_after(b, (Lanes){ir_index(b, offset), lanes}, group->start.offsets[tensor]);
  return ir_widen(b, load_lanes(b, group->k->buffers[tensor], at));
}

static int extent_of(const Group *group, int tensor) {
  return (int)offset_of(group, tensor, (int64_t)group->rows * group->length - 1) + 1;
}

// A vector of every `step`th element of the group, from `first` on.
static Value pick(Group *group, int tensor, int first, int step) {
  int64_t offsets[MAX_LANES] = {0};
  bool is_one = true;
  bool is_piece = true;
  for (int lane = 0; lane < group->rows; lane++) {
    offsets[lane] = offset_of(group, tensor, first + (int64_t)lane * step);
    is_one &= offsets[lane] == offsets[0];
    is_piece &= offsets[lane] == offsets[0] + lane;
  }
  if (is_one || is_piece)
    return load_piece(group, tensor, offsets[0], is_one ? 1 : group->rows);
  Value *whole = &group->whole[tensor];
  if (!whole->ptr)
    *whole = load_piece(group, tensor, 0, extent_of(group, tensor));
  return ir_shuffle(group->k->b, *whole, *whole, offsets, group->rows);
}

//===--- Reductions ---===//

enum { MAX_SIDE = 4 };

// Loads `side` columns from `first` on, as squares that each fill 128 bits of a vector.
static void load_columns(Group *group, int tensor, int first, int side, Env *columns) {
  Builder *b = group->k->b;
  if (side == 1 || extent_of(group, tensor) < group->rows * group->length) {
    for (int i = 0; i < side; i++)
      columns[i].tensors[tensor] = pick(group, tensor, first + i, group->length);
    return;
  }
  Value vectors[MAX_SIDE];
  for (int i = 0; i < side; i++) {
    Value pieces[MAX_LANES];
    for (int row = i; row < group->rows; row += side)
      pieces[row / side] = load_piece(group, tensor, (int64_t)row * group->length + first, side);
    vectors[i] = ir_concatenate(b, pieces, group->rows / side);
  }
  ir_transpose_squares(b, vectors, side);
  for (int i = 0; i < side; i++)
    columns[i].tensors[tensor] = vectors[i];
}

static void find_terms(Group *group, const Phase *phase, Env env,
                       Pair (*terms)[MAX_REDUCTION_TERMS]) {
  int side = 16 / element_bytes(group->k->recipe->element);
  side = side <= group->rows && side <= group->length ? side : 1;
  for (int done = 0; done < group->length; done += side) {
    int first = done + side <= group->length ? done : group->length - side;
    Env columns[MAX_SIDE] = {env, env, env, env};
    FOR_EACH_BIT(tensor, phase->reads)
      load_columns(group, tensor, first, side, columns);
    for (int i = done - first; i < side; i++) {
      run_formula(phase, &columns[i]);
      for (int term = 0; term < phase->reduction.term_count; term++)
        terms[first + i][term].high = ir_broadcast(env.b, columns[i].terms[term].high, group->rows);
    }
  }
}

// The plan's sample is about a quarter of the row or more, so its mean can't be far from the row's,
// and there is no second pass. Adding in pairs makes the pivot of a constant row exact.
static Value find_pivot(const Group *group, Pair (*terms)[MAX_REDUCTION_TERMS]) {
  Builder *b = group->k->b;
  int count = sweep_lanes(ir_index(b, group->length), group->k->plan->reduce.sample_size);
  Value sample[MAX_SHORT_ROW] = {0};
  for (int i = 0; i < count; i++)
    sample[i] = terms[i][0].high;
  for (int half = count / 2; half >= 1; half /= 2)
    for (int i = 0; i < half; i++)
      sample[i] = ir_add(b, sample[i], sample[i + half]);
  return ir_with(b, ir_mul, sample[0], 1.0 / count);
}

static void accumulate_groups(const Tile *tile, const Phase *phase) {
  const CpuKernel *k = tile->k;
  const Reduction *reduction = &phase->reduction;
  IR_VECTORS(k, at, LOOP_TABLES, tile->count) {
    Group group = group_at(tile, tile->task.origin, *at);
    Pair terms[MAX_SHORT_ROW][MAX_REDUCTION_TERMS] = {0};
    Env env = load_variables(k, &tile->tables, phase->uses, *at);
    find_terms(&group, phase, env, terms);
    Value pivot = reduction->is_centered ? find_pivot(&group, terms) : NO_VALUE;
    if (pivot.ptr)
      store_lanes(k->b, pivot, tile->tables.of[reduction->pivot], *at);
    // Two chains, so that the adds overlap.
    Accumulators chains[2] = {start_chain(k, phase, at->count)};
    chains[1] = chains[0];
    for (int column = 0; column < group.length; column++) {
      memcpy(env.terms, terms[column], sizeof env.terms);
      accumulate_terms(&env, reduction, pivot, &chains[column / 4 % 2]);
    }
    merge_accumulators(k->b, reduction, &chains[1], &chains[0]);
    for (int i = 0; i < accumulator_count(reduction); i++)
      store_lanes(k->b, chains[0].high[i], accumulator_table(tile, phase, i), *at);
  }
}

//===--- The map ---===//

static Env spread_variables(const Group *group, Env env, int first) {
  int64_t rows[MAX_LANES];
  for (int lane = 0; lane < group->rows; lane++)
    rows[lane] = (first + lane) / group->length;
  for (Value *v = env.variables; v < env.variables + MAX_VARIABLES; v++)
    if (v->ptr && lanes_of(type_of(*v)) > 1)
      *v = ir_shuffle(env.b, *v, *v, rows, group->rows);
  return env;
}

static void map_group(Group group, Env rows) {
  const CpuKernel *k = group.k;
  const Phase *map = recipe_element_map(k->recipe);
  for (int first = 0; first < group.rows * group.length; first += group.rows) {
    Env env = spread_variables(&group, rows, first);
    FOR_EACH_BIT(tensor, map->reads & ~k->plan->map.absorbed)
      env.tensors[tensor] = pick(&group, tensor, first, 1);
    map->formula(&env);
    Place place = {&group.start, k->recipe->rank - 1, {ir_index(k->b, first), group.rows}};
    store_tensors(k, map->writes, place, &env);
  }
}

static void map_groups(const Tile *tile, const Tile *next) {
  (void)next;
  const CpuKernel *k = tile->k;
  const Plan *plan = k->plan;
  const Phase *map = recipe_element_map(k->recipe);
  IR_NEST(k, above, plan->height, tile->task.extents, tile->task.origin) {
    // What all rows share is loaded here, so that LLVM can take its shuffles out of the loop.
    Group shared = group_at(tile, above.at, one_lane(ir_index(k->b, 0)));
    FOR_EACH_BIT(tensor, map->reads)
      if (!HAS_BIT(k->recipe->tensors[tensor].varies, plan->tile_dim))
        shared.whole[tensor] = load_piece(&shared, tensor, 0, extent_of(&shared, tensor));
    IR_VECTORS(k, at, LOOP_ROWS, tile->count) {
      Group group = group_at(tile, above.at, *at);
      memcpy(group.whole, shared.whole, sizeof group.whole);
      Env rows = load_variables(k, &tile->tables, map->uses, *at);
      Place place = {&above.at, plan->tile_dim, *at};
      map_group(group, absorb_tensors(k, plan->map.absorbed, place, rows));
    }
  }
}

const TileLoops SHORT_ROW_LOOPS = {NULL, accumulate_groups, map_groups};
