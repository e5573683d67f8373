// Tiles whose vectors run across the statistics.
//
// A line is the tile at one height: the members of each statistic in turn. Narrow lines are folded,
// several into one, so that vectors are full. Tables have an entry for each column of such a line.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"

enum { SAMPLE_SIZE = 16, FEWEST_SAMPLE_LINES = 4 };

typedef struct {
  const Tile *tile;
  const Kernel *k;
  Builder *b;
  Value members;
  // Of a line before folding, and how many such lines make one.
  Value width;
  Value fold;
  // The last dimension of the height, which lines follow one another along, or NO_AXIS.
  int line_dim;
  int64_t capacity;
} Columns;

static Value fold_for(const Tile *tile, Value members, int line_dim) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  Value one = ir_index(b, 1);
  if (!k->plan->folds_lines || line_dim == NO_AXIS)
    return one;
  Value width = ir_mul(b, k->sizes[k->plan->tile_dim], members);
  // The least power of two that makes whole vectors, and enough of them to unroll.
  int lanes = k->plan->lanes;
  Value fold = one;
  for (int candidate = 1; candidate < UNROLL * lanes; candidate *= 2) {
    Value folded = ir_with(b, ir_mul, width, candidate);
    Value is_ragged = ir_with(b, ir_not_equal, ir_with(b, ir_rem, folded, lanes), 0);
    Value is_poor = ir_or(b, is_ragged, ir_with(b, ir_less, folded, UNROLL * lanes));
    Value is_narrow = ir_with(b, ir_less, folded, MAX_COLUMNS / 4.0);
    Value is_tall = ir_with(b, ir_greater, k->sizes[line_dim], 16 * candidate - 1);
    Value doubles = ir_and(b, ir_and(b, is_poor, is_narrow), is_tall);
    fold = ir_select(b, doubles, ir_index(b, 2 * (int64_t)candidate), fold);
  }
  return fold;
}

static Columns columns_of(const Tile *tile) {
  const Kernel *k = tile->k;
  Columns c = {tile, k, k->b, ir_product(k->b, k->sizes, k->plan->inner)};
  c.width = ir_mul(c.b, tile->count, c.members);
  c.line_dim = last_bit(k->plan->height);
  c.fold = fold_for(tile, c.members, c.line_dim);
  c.capacity = static_value(ir_mul(c.b, c.width, c.fold));
  if (c.capacity == DYNAMIC_SIZE)
    c.capacity = MAX_COLUMNS + 2 * k->plan->tile_granule;
  return c;
}

static Span span_at(const Columns *c, const Position *line, const Lanes *at) {
  return (Span){line, c->k->problem->rank - 1, at};
}

static Position line_after(const Columns *c, Position from, Value lines) {
  if (c->line_dim == NO_AXIS)
    return from;
  return position_moved(c->k, from, c->line_dim, ir_mul(c->b, lines, c->fold));
}

static Value sum_members(const Columns *c, Value columns, Value first) {
  Builder *b = c->b;
  Value wide = empty_sum(c->k, sweep_lanes(c->members, c->k->plan->lanes));
  Value sums[] = {wide, empty_sum(c->k, 1)};
  IR_SWEEP(b, sweep, c->members, c->k->plan->lanes, .may_overlap = true, .carried = {sums, 2}) {
    FOR_EACH_VECTOR(at, sweep) {
      Value terms = load_table(c->k, columns, ir_add(b, first, at->offset), at->lanes);
      Value *sum = &sums[at->lanes == 1];
      *sum = ir_add(b, *sum, only_new_lanes(b, at, terms));
    }
  }
  return ir_add(b, ir_lane_sum(b, sums[0]), sums[1]);
}

// Adds up each statistic's columns, of `repeats` lines side by side, times `factor` if there is
// one.
static void gather(const Columns *c, Value columns, Value repeats, Value factor, Value statistics) {
  Builder *b = c->b;
  bool has_members = c->k->plan->inner;
  IR_SWEEP(b, sweep, c->tile->count, has_members ? 1 : c->k->plan->lanes) {
    FOR_EACH_VECTOR(at, sweep) {
      Value total = empty_sum(c->k, at->lanes);
      IR_FOR(b, repeat, .end = repeats, CARRY(total)) {
        Value first = ir_mul(b, at->offset, c->members);
        first = ir_add(b, first, ir_mul(b, repeat.index, c->width));
        total = ir_add(b, total,
                       has_members ? sum_members(c, columns, first)
                                   : load_table(c->k, columns, first, at->lanes));
      }
      store_table(c->k, factor.ptr ? ir_mul(b, total, factor) : total, statistics, at);
    }
  }
}

// Gives each column its statistic's line, with the scale and the bias if `composed` asks for them.
static Composed spread(const Columns *c, LineTables lines, Composed composed) {
  const Kernel *k = c->k;
  Builder *b = c->b;
  bool has_scale = composed.has_scale && k->operands[OPERAND_SCALE].ptr;
  bool has_bias = composed.has_bias && k->operands[OPERAND_BIAS].ptr;
  bool has_members = k->plan->inner;
  // Lines that are already by column are changed in place.
  bool is_direct = !has_members && static_value(c->fold) == 1;
  bool needs[] = {lines.shift.ptr, lines.slope.ptr || has_scale, lines.intercept.ptr || has_bias};
  Value *tables[] = {&composed.line.shift, &composed.line.slope, &composed.line.intercept};
  composed.line = is_direct ? lines : (LineTables){0};
  for (int i = 0; i < COUNT_OF(tables); i++)
    if (needs[i] && !tables[i]->ptr)
      *tables[i] = allocate_table(k, c->capacity);
  if (is_direct && !has_scale && !has_bias)
    return composed;

  IR_FOR(b, repeat, .end = c->fold) {
    IR_FOR(b, owner, .end = has_members ? c->tile->count : ir_index(b, 1)) {
      Position start = position_moved(k, c->tile->task.origin, k->plan->tile_dim, owner.index);
      Value first = ir_mul(b, owner.index, c->members);
      first = ir_add(b, first, ir_mul(b, repeat.index, c->width));
      IR_SWEEP(b, sweep, has_members ? c->members : c->tile->count, k->plan->lanes,
               .may_overlap = !is_direct) {
        FOR_EACH_VECTOR(at, sweep) {
          Linear line = has_members ? load_line(k, lines, owner.index, 1)
                                  : load_line(k, lines, at->offset, at->lanes);
          Value scale =
              has_scale ? load_operand(k, OPERAND_SCALE, span_at(c, &start, at)) : NO_VALUE;
          Value bias = has_bias ? load_operand(k, OPERAND_BIAS, span_at(c, &start, at)) : NO_VALUE;
          Lanes column = {ir_add(b, first, at->offset), at->lanes};
          store_line(k, formula_compose(b, line, scale, bias), composed.line, &column);
        }
      }
    }
  }
  return composed;
}

static void estimate(const Tile *tile) {
  Columns c = columns_of(tile);
  const Kernel *k = c.k;
  Builder *b = c.b;
  Value height = ir_product(b, tile->task.extents, k->plan->height);
  Value count = ir_ceil_div(b, ir_index(b, SAMPLE_SIZE), c.members);
  count = ir_min(b, ir_with(b, ir_max, count, FEWEST_SAMPLE_LINES), height);
  Value sums = allocate_table(k, c.capacity);
  IR_SWEEP(b, sweep, c.width, k->plan->lanes, .may_overlap = true) {
    FOR_EACH_VECTOR(at, sweep) {
      Value sum = empty_sum(c.k, at->lanes);
      IR_FOR(b, sample, .end = count, CARRY(sum)) {
        Position line = tile_sample(tile, tile->task.origin, k->plan->height, sample.index, count);
        sum = ir_add(b, sum, load_input(k, span_at(&c, &line, at)));
      }
      store_table(k, sum, sums, at);
    }
  }
  Value share = formula_share(b, ir_mul(b, count, c.members), k->problem->element);
  gather(&c, sums, ir_index(b, 1), share, tile->hi);
}

// A tile this low is sampled whole. But a third of a sum is rounded, and for a constant column one
// unit in the last place is far.
static bool may_misjudge(const Tile *tile) {
  int64_t height = problem_count(tile->k->problem, tile->k->plan->height);
  return height == DYNAMIC_SIZE || height > FEWEST_SAMPLE_LINES || height == 3;
}

// Some lines that follow one another.
typedef struct {
  Position start;
  Value lines;
  Value width;
  int unroll;
} Stack;

// Visits the full lines under each position of the rest of the height, and then the one that is
// left short by folding.
static void for_each_stack(const Columns *c, void (*visit)(const Columns *, Stack, const void *),
                           const void *state) {
  Builder *b = c->b;
  const Task *task = &c->tile->task;
  bool has_height = c->line_dim != NO_AXIS;
  Value height = has_height ? task->extents[c->line_dim] : ir_index(b, 1);
  Value lines = ir_div(b, height, c->fold);
  Value full_width = ir_mul(b, c->width, c->fold);
  Value short_width = ir_mul(b, c->width, ir_rem(b, height, c->fold));
  AxisSet above = has_height ? c->k->plan->height & ~BIT(c->line_dim) : 0;
  IR_NEST(c->k, nest, above, task->extents, task->origin) {
    visit(c, (Stack){nest.at, lines, full_width, UNROLL}, state);
    IR_IF(b, has_short_line, ir_with(b, ir_not_equal, short_width, 0)) {
      Position start = line_after(c, nest.at, lines);
      visit(c, (Stack){start, ir_index(b, 1), short_width, 1}, state);
    }
  }
}

typedef struct {
  Value hi;
  Value totals[SUM_COUNT];
  Value lost[SUM_COUNT];
} Totals;

static void add_to_totals(const Columns *c, const Totals *totals, const Lanes *at,
                          const Value *sums) {
  for (int sum = 0; sum < tile_sum_count(c->tile); sum++) {
    Value total = load_table(c->k, totals->totals[sum], at->offset, at->lanes);
    Value lost = load_table(c->k, totals->lost[sum], at->offset, at->lanes);
    add_to_total(c->k, only_new_lanes(c->b, at, sums[sum]), &total, &lost);
    store_table(c->k, total, totals->totals[sum], at);
    store_table(c->k, lost, totals->lost[sum], at);
  }
}

// Goes down a few vectors at a time, so that their sums stay in registers.
static void add_block(const Columns *c, Stack block, const Totals *totals) {
  const Kernel *k = c->k;
  Builder *b = c->b;
  int sum_count = tile_sum_count(c->tile);
  IR_SWEEP(b, sweep, block.width, k->plan->lanes, block.unroll, .may_overlap = true) {
    Value his[MAX_SWEEP_VECTORS];
    Value chains[MAX_CARRIED];
    for (int i = 0; i < sweep.count; i++) {
      his[i] = load_table(k, totals->hi, sweep.vectors[i].offset, sweep.vectors[i].lanes);
      for (int sum = 0; sum < sum_count; sum++)
        chains[i * sum_count + sum] = empty_sum(c->k, sweep.vectors[i].lanes);
    }
    IR_FOR(b, lines, .end = block.lines, .carried = {chains, sweep.count * sum_count}) {
      Position line = line_after(c, block.start, lines.index);
      if (c->line_dim != NO_AXIS)
        prefetch_input(k, &sweep, &line, c->line_dim, ir_mul(b, block.lines, c->fold));
      for (ptrdiff_t i = 0; i < sweep.count; i++) {
        Value s = load_input(k, span_at(c, &line, &sweep.vectors[i]));
        formula_accumulate(b, s, his[i], &chains[i * sum_count]);
      }
    }
    for (ptrdiff_t i = 0; i < sweep.count; i++)
      add_to_totals(c, totals, &sweep.vectors[i], &chains[i * sum_count]);
  }
}

static void add_stack(const Columns *c, Stack stack, const void *totals) {
  Builder *b = c->b;
  // Enough lines to pay for updating the totals, in a block that stays in the first cache.
  Value fitting = ir_div(b, ir_index(b, 2048), stack.width);
  Value most = ir_with(b, ir_min, ir_with(b, ir_max, fitting, 16), CHAIN_LENGTH);
  Value blocks = static_value(stack.lines) == 1 ? stack.lines : ir_ceil_div(b, stack.lines, most);
  IR_FOR(b, loop, .end = blocks) {
    Value first = ir_mul(b, loop.index, most);
    Stack block = stack;
    block.start = line_after(c, stack.start, first);
    if (static_value(blocks) != 1)
      block.lines = ir_min(b, most, ir_sub(b, stack.lines, first));
    add_block(c, block, totals);
  }
}

static void accumulate(const Tile *tile) {
  Columns c = columns_of(tile);
  Totals totals = {0};
  if (tile->hi.ptr)
    totals.hi = spread(&c, (LineTables){.shift = tile->hi}, (Composed){0}).line.shift;
  for (int sum = 0; sum < tile_sum_count(tile); sum++) {
    totals.totals[sum] = allocate_table(c.k, c.capacity);
    totals.lost[sum] = allocate_table(c.k, c.capacity);
  }
  IR_SWEEP(c.b, sweep, ir_mul(c.b, c.width, c.fold), c.k->plan->lanes, .may_overlap = true) {
    FOR_EACH_VECTOR(at, sweep) {
      Value zero = empty_sum(c.k, at->lanes);
      for (int sum = 0; sum < tile_sum_count(tile); sum++) {
        store_table(c.k, zero, totals.totals[sum], at);
        store_table(c.k, zero, totals.lost[sum], at);
      }
    }
  }
  for_each_stack(&c, add_stack, &totals);
  for (int sum = 0; sum < tile_sum_count(tile); sum++)
    gather(&c, totals.totals[sum], c.fold, NO_VALUE, tile->sums[sum]);
}

// Two lines at a time share the loads from the tables. They come from the stack's two halves, so
// that each half is read in order. An odd middle line is done twice.
static void apply_to_stack(const Columns *c, Stack stack, const void *state) {
  const Kernel *k = c->k;
  Builder *b = c->b;
  const Composed *tables = state;
  int64_t tiles = static_value(c->tile->tasks->tiles);
  int jump_dim = tiles != DYNAMIC_SIZE && tiles > 1 ? c->line_dim : NO_AXIS;
  int count = static_value(stack.lines) == 1 ? 1 : 2;
  Value second_half = ir_with(b, ir_div, stack.lines, 2);
  IR_FOR(b, pairs, .end = ir_sub(b, stack.lines, second_half)) {
    Position lines[2] = {line_after(c, stack.start, pairs.index)};
    lines[1] = line_after(c, lines[0], second_half);
    IR_SWEEP(b, sweep, stack.width, k->plan->lanes, stack.unroll, .may_overlap = true) {
      for (int i = 0; i < count; i++) {
        prefetch_input(k, &sweep, &lines[i], jump_dim, NO_VALUE);
        prefetch_output(k, &sweep, &lines[i], jump_dim, NO_VALUE);
      }
      FOR_EACH_VECTOR(at, sweep) {
        Composed composed = *tables;
        composed.line = load_line(k, tables->line, at->offset, at->lanes);
        for (int i = 0; i < count; i++)
          emit_output(k, composed, span_at(c, &lines[i], at));
      }
    }
  }
}

static void apply(const Tile *tile, LineTables lines, const Tile *next) {
  (void)next;
  Columns c = columns_of(tile);
  const Plan *plan = c.k->plan;
  Composed tables = spread(
      &c, lines, (Composed){.has_scale = plan->tabulates_scale, .has_bias = plan->tabulates_bias});
  for_each_stack(&c, apply_to_stack, &tables);
}

const Walker COLUMN_WALKER = {estimate, may_misjudge, accumulate, apply};
