// A compiler may add a linalg reduction's terms in any order, and a chain of 2^24 float adds can
// lose every digit. So no op here adds more than 64 terms. A long loop is cut into blocks x length
// x lanes, one op reduces the length, and the next does the same to its partial sums. The lanes
// stay parallel and innermost, so that a compiler vectorizes them without reordering any add.
#include "lib/kernel/linalg/blocks.h"

#include "lib/kernel/reduction.h"

#include <math.h>

enum {
  // Each add may lose 2^-24 of the total, so a term should pass through about 160 at most. The
  // elements are many and get long blocks, and partial sums get short ones.
  LONG_BLOCK = 64,
  SHORT_BLOCK = 32,
  // A cache line of f32. A loop needs two vectors of them to be worth the extra op.
  LANES = 16,
  LEAST_FOR_LANES = 2 * LANES,
  // Parallel inner loops of so many elements make lanes needless.
  LEAST_VECTOR = 8,
  // A dynamic loop gets levels for so many elements. More only make the blocks of its last longer.
  PLANNED_LENGTH = 1 << 24,
};

// What is left to reduce: the elements at first, and then partial results in the totals' variables.
typedef struct {
  LinalgEmitter e;
  const Pass *pass;
  Domain domain;
  bool has_partials;
} Level;

// How a level takes one loop. The elements past blocks x length x lanes are fewer than the partial
// results, and each is added to one of those.
typedef struct {
  int loop;
  Value blocks;
  Value length;
  int lanes;
} Cut;

//===--- One op ---===//

// Equal terms have equal rounding errors, which add up even in short blocks. Double words are
// therefore summed in two ops. The first bounds each block by the sum of its magnitudes, and the
// second aligns the terms to that bound, which makes the sum of their high words exact.
typedef struct {
  bool finds_bounds;
  // For each total: its bound, if that has been found, and what has been added up.
  Value bounds[MAX_VARIABLES];
  Value sums[MAX_VARIABLES];
} Outputs;

static VariableSet words_of(const Level *level, const Outputs *outputs) {
  bool has_low_words = level->pass->is_double_word && !outputs->finds_bounds;
  return level->pass->totals | (has_low_words ? level->pass->totals << LOW_WORD : 0);
}

// Folds a domain's loops `reduced` into the outputs, which have its other loops.
static void emit_fold(const Level *level, const Domain *domain, AxisSet reduced, Outputs *outputs) {
  const Pass *pass = level->pass;
  Builder *b = level->e.b;
  VariableSet words = words_of(level, outputs);
  Input output = input_along(NO_VALUE, ALL_AXES(domain->loops.shape.rank) & ~reduced);
  PhaseOp op = phase_op_over(domain, reduced);
  int bounds[MAX_VARIABLES];
  FOR_EACH_BIT(i, pass->totals)
    bounds[i] = generic_input(&op.generic, outputs->bounds[i], output.loops);
  FOR_EACH_BIT(i, words)
    generic_output(&op.generic, outputs->sums[i], output.loops);

  MathStyle style = b->style;
  b->style.is_double_word = words != pass->totals;
  Env env = phase_op_open(&level->e, &op);
  if (!level->has_partials) {
    pass->phase->formula(&env);
    pass->list_terms(&env, &pass->phase->reduction);
  }
  FOR_EACH_BIT(i, pass->totals) {
    Pair term = pair_in(&env, i);
    if (outputs->finds_bounds)
      term.high = ir_unary(b, "math.absf", term.high);
    else if (pass->is_double_word)
      term = pair_align(b, term, generic_element(&op.generic, bounds[i]));
    env.variables[i] = term.high;
    env.variables[LOW_WORD + i] = term.low;
  }
  b->style = style;

  Value values[MAX_VARIABLES];
  int count = 0;
  FOR_EACH_BIT(i, words) {
    Value total = generic_element(&op.generic, op.generic.input_count + count);
    values[count++] = pass->combiner->combine(b, total, env.variables[i]);
  }
  generic_close(b, &op.generic, values);
  FOR_EACH_BIT(i, words)
    outputs->sums[i] = values[count_bits(words & bits_below(i))];
}

static void fold_from_identity(const Level *level, const Domain *domain, AxisSet reduced,
                               Outputs *outputs) {
  Builder *b = level->e.b;
  int loops[MAX_LOOPS];
  Extents extents = extents_without(&domain->loops, reduced, loops);
  MlirType type = ir_element_type(b, level->e.recipe->element);
  // One tensor for each, or bufferization would copy it. Compilers know a sum by its positive zero.
  FOR_EACH_BIT(i, words_of(level, outputs))
    outputs->sums[i] =
        ir_fill(b, ir_empty(b, &extents, type), level->pass->combiner->identity + 0.0);
  emit_fold(level, domain, reduced, outputs);
}

//===--- One level ---===//

static void fold_remainder(const Level *level, int loop, Value start, Outputs *outputs) {
  Builder *b = level->e.b;
  Value length = ir_sub(b, extents_size(b, &level->domain.loops, loop), start);
  if (static_value(length) == 0)
    return;
  Domain rest = level->domain;
  domain_slice(b, &rest, loop, start, length);
  Outputs first = *outputs;
  Value zero = ir_index(b, 0);
  FOR_EACH_BIT(i, words_of(level, outputs)) {
    first.sums[i] = ir_slice_axis(b, first.sums[i], loop, zero, length);
    if (first.bounds[i].ptr)
      first.bounds[i] = ir_slice_axis(b, first.bounds[i], loop, zero, length);
  }
  // IREE passes a dispatch at most 32 sizes and offsets, which dynamic double words soon reach.
  bool takes_turns = level->pass->is_double_word && static_value(length) == DYNAMIC_SIZE;
  for (VariableSet left = level->pass->totals; left;) {
    Pass part = *level->pass;
    part.totals = takes_turns ? BIT(next_bit(left, 0)) : left;
    left &= ~part.totals;
    emit_fold(&(Level){level->e, &part, .has_partials = level->has_partials}, &rest, 0, &first);
  }
  FOR_EACH_BIT(i, words_of(level, outputs))
    outputs->sums[i] = ir_insert_part(b, first.sums[i], outputs->sums[i], &rest.loops);
}

// The outputs have the domain's loops, with blocks x lanes for the one that is cut.
static void fold_blocks(const Level *level, const Cut *cut, bool is_exact, Outputs *outputs) {
  Builder *b = level->e.b;
  bool has_blocks = static_value(cut->blocks) != 1;
  Extents factors = {0};
  if (has_blocks)
    extents_append(&factors, cut->blocks);
  Extents partials = factors;
  extents_append(&factors, cut->length);
  if (cut->lanes > 1) {
    extents_append(&factors, ir_index(b, cut->lanes));
    extents_append(&partials, ir_index(b, cut->lanes));
  }

  Domain blocks = level->domain;
  Value covered = ir_count(b, &factors, ALL_AXES(factors.shape.rank));
  if (!is_exact)
    domain_slice(b, &blocks, cut->loop, ir_index(b, 0), covered);
  domain_split(b, &blocks, cut->loop, &factors);
  Outputs split = *outputs;
  FOR_EACH_BIT(i, level->pass->totals)
    if (split.bounds[i].ptr)
      split.bounds[i] = ir_split_axis(b, split.bounds[i], cut->loop, &partials);
  fold_from_identity(level, &blocks, BIT(cut->loop + has_blocks), &split);
  AxisSet starts = partials.shape.rank > 1 ? ~BIT(cut->loop + 1) : ~(AxisSet)0;
  FOR_EACH_BIT(i, words_of(level, outputs))
    outputs->sums[i] = ir_join_axes(b, split.sums[i], starts);
  if (!is_exact)
    fold_remainder(level, cut->loop, covered, outputs);
}

// Reduces the blocks of a cut or, if that is null, the whole of the loops `reduced`.
static void reduce_level(Level *level, AxisSet reduced, const Cut *cut, bool is_exact) {
  Builder *b = level->e.b;
  Outputs outputs = {.finds_bounds = level->pass->is_double_word};
  for (;; outputs.finds_bounds = false) {
    if (cut)
      fold_blocks(level, cut, is_exact, &outputs);
    else
      fold_from_identity(level, &level->domain, reduced, &outputs);
    if (!outputs.finds_bounds)
      break;
    FOR_EACH_BIT(i, level->pass->totals)
      outputs.bounds[i] = outputs.sums[i];
  }

  int loops[MAX_LOOPS];
  Domain next = {extents_without(&level->domain.loops, reduced, loops)};
  for (int i = 0; i < next.loops.shape.rank; i++)
    next.reduced |= HAS_BIT(level->domain.reduced, loops[i]) ? BIT(i) : 0;
  if (cut)
    extents_set(&next.loops, cut->loop, ir_with(b, ir_mul, cut->blocks, cut->lanes));
  FOR_EACH_BIT(i, words_of(level, &outputs))
    next.inputs[FIRST_VARIABLE + i] = input_along(outputs.sums[i], ALL_AXES(next.loops.shape.rank));
  level->domain = next;
  level->has_partials = true;
  level->e.first_op = level->e.recipe->phases;
}

//===--- Planning the levels ---===//

static int64_t largest_divisor(int64_t number, int64_t most) {
  while (number % most)
    most--;
  return most;
}

static int choose_lanes(const Level *level, int loop) {
  const Shape *shape = &level->domain.loops.shape;
  int64_t size = shape->sizes[loop];
  int64_t inner = shape_count(shape, ALL_AXES(shape->rank) & ~ALL_AXES(loop + 1));
  if (level->has_partials || inner == DYNAMIC_SIZE || inner >= LEAST_VECTOR)
    return 1;
  if (size == DYNAMIC_SIZE)
    return LANES;
  if (size < LEAST_FOR_LANES)
    return 1;
  // A remainder costs an op, and some compilers a copy of the input.
  if (size % LEAST_VECTOR == 0)
    return size % LANES ? LEAST_VECTOR : LANES;
  int64_t divisor = largest_divisor(size, LEAST_FOR_LANES - 1);
  return divisor >= LEAST_VECTOR - 1 ? (int)divisor : LANES;
}

static void reduce_static_loop(Level *level, int loop, int lanes, int64_t longest) {
  Builder *b = level->e.b;
  int64_t size = level->domain.loops.shape.sizes[loop];
  if (lanes == 1 && size <= longest) {
    reduce_level(level, BIT(loop), NULL, true);
    return;
  }
  int64_t vectors = size / lanes;
  int64_t length = largest_divisor(vectors, longest);
  int64_t blocks = length >= longest / 4 ? vectors / length : (vectors + longest - 1) / longest;
  // The slice makes a dynamic size of an input static.
  reduce_level(level, 0, &(Cut){loop, ir_index(b, blocks), ir_index(b, vectors / blocks), lanes},
               false);
}

// The number of blocks is a product of the lengths of the later levels, so only the first has a
// remainder.
static void reduce_dynamic_loop(Level *level, int loop, int lanes, int64_t longest) {
  Builder *b = level->e.b;
  Value size = extents_size(b, &level->domain.loops, loop);
  Value needed = ir_with(b, ir_max, ir_with(b, ir_ceil_div, size, (double)(lanes * longest)), 1);
  int later = 0;
  for (int64_t reach = lanes * longest; reach < PLANNED_LENGTH; reach *= SHORT_BLOCK)
    later++;
  // The last level comes first.
  Cut cuts[8];
  Value blocks = ir_index(b, 1);
  for (int i = 0; i < later; i++) {
    Value room = ir_with(b, ir_mul, blocks, pow(SHORT_BLOCK, later - 1 - i));
    cuts[i] = (Cut){loop, blocks, ir_ceil_div(b, needed, room), lanes};
    blocks = ir_mul(b, blocks, cuts[i].length);
  }
  cuts[later] = (Cut){loop, blocks, ir_div(b, size, ir_with(b, ir_mul, blocks, lanes)), lanes};
  for (int i = later; i > 0; i--)
    reduce_level(level, 0, &cuts[i], i < later);
  reduce_level(level, lanes > 1 ? 0 : BIT(loop), lanes > 1 ? cuts : NULL, true);
}

// A dynamic loop may be short, as a batch often is, so a static one with lanes goes before it.
static int longest_loop(const Domain *domain) {
  int chosen = 0;
  int64_t longest = 0;
  FOR_EACH_BIT(loop, domain->reduced) {
    int64_t size = domain->loops.shape.sizes[loop];
    size = size == DYNAMIC_SIZE ? LEAST_FOR_LANES - 1 : size;
    chosen = size >= longest ? loop : chosen;
    longest = size >= longest ? size : longest;
  }
  return chosen;
}

static bool has_static_zero(const Shape *shape) {
  bool has_zero = false;
  for (int axis = 0; axis < shape->rank; axis++)
    has_zero |= shape->sizes[axis] == 0;
  return has_zero;
}

static bool is_one_block(const Level *level) {
  const Domain *domain = &level->domain;
  int64_t count = shape_count(&domain->loops.shape, domain->reduced);
  return has_static_zero(&domain->loops.shape) || !domain->reduced ||
         (count != DYNAMIC_SIZE && count <= LONG_BLOCK &&
          choose_lanes(level, longest_loop(domain)) == 1);
}

static Level first_level(const LinalgEmitter *e, const Pass *pass) {
  const Phase *phase = pass->phase;
  AxisSet unspanned = ALL_AXES(e->recipe->rank);
  FOR_EACH_BIT(tensor, phase->reads)
    unspanned &= ~e->recipe->tensors[tensor].varies;
  // Linalg takes each loop's length from an operand, and the first tensor has them all.
  TensorSet reads = phase->reads | (unspanned & recipe_reduced(e->recipe) ? BIT(0) : 0);
  return (Level){*e, pass, domain_of(e, &e->grid, reads, phase->uses | pass->uses)};
}

static void finish(LinalgEmitter *e, Level *level) {
  if (level->domain.reduced || !level->has_partials)
    reduce_level(level, level->domain.reduced, NULL, true);
  FOR_EACH_BIT(i, level->pass->totals | level->pass->totals << LOW_WORD)
    e->variables[i] = level->domain.inputs[FIRST_VARIABLE + i].tensor;
}

void reduce_fibers(LinalgEmitter *e, const Pass *pass) {
  Level level = first_level(e, pass);
  if (!has_static_zero(&e->grid.shape))
    domain_join(e->b, &level.domain);
  while (!is_one_block(&level)) {
    int loop = longest_loop(&level.domain);
    bool is_dynamic = level.domain.loops.shape.sizes[loop] == DYNAMIC_SIZE;
    (is_dynamic ? reduce_dynamic_loop : reduce_static_loop)(
        &level, loop, choose_lanes(&level, loop), level.has_partials ? SHORT_BLOCK : LONG_BLOCK);
  }
  finish(e, &level);
}

void reduce_first_elements(LinalgEmitter *e, const Pass *pass) {
  Builder *b = e->b;
  Level level = first_level(e, pass);
  if (!has_static_zero(&e->grid.shape)) {
    domain_join(b, &level.domain);
    FOR_EACH_BIT(loop, level.domain.reduced) {
      Value length = ir_with(b, ir_min, extents_size(b, &level.domain.loops, loop), 1);
      domain_slice(b, &level.domain, loop, ir_index(b, 0), length);
    }
  }
  finish(e, &level);
}
