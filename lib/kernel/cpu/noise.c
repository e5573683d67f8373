#include "lib/kernel/cpu/noise.h"

#include "lib/builder/vector.h"
#include "lib/kernel/cpu/access.h"
#include "lib/kernel/cpu/schedule.h"
#include "lib/workarounds/ops.h"

enum {
  FEWEST_SAMPLES = 64,
  // A mean over a fiber this short does harm only if many fibers have it, so few are sampled.
  SHORT_MEAN_LENGTH = 4096,
  SAMPLE_LANES = 16,
  // Noise passes five deviations less than once in a million sums.
  DEVIATIONS = 5,
  FRACTION_BITS = 16,
};

// The weights of all the sums over `dims`. They are loaded in vectors along the last dimension,
// which hold terms of one sum if that is among `dims`, and else a term each of neighbouring sums.
typedef struct {
  const CpuKernel *k;
  int tensor;
  AxisSet dims;
  bool is_result;
  int lanes;
  // Which of the sums are this thread's.
  Value pieces;
  Value piece;
} Weights;

static int last_dim(const Weights *w) {
  return w->k->recipe->rank - 1;
}

static int terms_per_vector(const Weights *w) {
  return HAS_BIT(w->dims, last_dim(w)) ? w->lanes : 1;
}

static Value vectors_along(const Weights *w, int dim) {
  return ir_with(w->k->b, ir_ceil_div, w->k->sizes[dim], dim == last_dim(w) ? w->lanes : 1);
}

static Value count_vectors(const Weights *w, AxisSet dims) {
  Value count = ir_index(w->k->b, 1);
  FOR_EACH_BIT(dim, dims)
    count = ir_mul(w->k->b, count, vectors_along(w, dim));
  return count;
}

static Position vector_at(const Weights *w, Position from, AxisSet dims, Value flat) {
  Builder *b = w->k->b;
  for (int dim = last_bit(dims); dim >= 0; dim = last_bit(dims & bits_below(dim))) {
    Value steps = dims & bits_below(dim) ? ir_rem(b, flat, vectors_along(w, dim)) : flat;
    if (dim == last_dim(w) && w->lanes > 1)
      steps = cut_piece(b, REMAINDER_OVERLAP_ALWAYS, w->k->sizes[dim], ir_index(b, w->lanes), steps)
                  .start;
    from = position_moved(w->k, from, dim, steps);
    flat = ir_div(b, flat, vectors_along(w, dim));
  }
  return from;
}

// The sum is cut into equal strata, whose width is in fixed point, and each gives one sample. Steps
// of the golden ratio place it, so that the samples share no period with the data.
static Value pick_in_stratum(Builder *b, Value stratum, Value width) {
  Value start = ir_with(b, ir_shift_right, ir_mul(b, stratum, width), FRACTION_BITS);
  Value share = ir_with(b, ir_and, ir_with(b, ir_mul, stratum, 40503), (1 << FRACTION_BITS) - 1);
  Value whole = ir_with(b, ir_shift_right, width, FRACTION_BITS);
  return ir_add(b, start, ir_with(b, ir_shift_right, ir_mul(b, share, whole), FRACTION_BITS));
}

// The first three are sums that symmetric noise keeps near zero: of the weights, of each times the
// sign of the one before it, and of the same where the two are equally large. They show a mean,
// regions with means of their own, and values that recur more often than their negatives.
enum { SUM, AGREEMENT, REPEATS, SQUARES, REPEAT_SQUARES, PREVIOUS, MEASURE_COUNT };

static void measure(Builder *b, Value weight, Value m[MEASURE_COUNT]) {
  Value zero = ir_constant_like(b, weight, 0);
  Value agreement = ir_select(b, ir_less(b, m[PREVIOUS], zero), ir_sub(b, zero, weight), weight);
  Value magnitude = ir_unary(b, "math.absf", weight);
  Value repeats = ir_equal(b, magnitude, ir_unary(b, "math.absf", m[PREVIOUS]));
  Value repeat = ir_select(b, repeats, agreement, zero);
  m[SUM] = ir_add(b, m[SUM], weight);
  m[AGREEMENT] = ir_add(b, m[AGREEMENT], agreement);
  m[REPEATS] = ir_add(b, m[REPEATS], repeat);
  m[SQUARES] = ir_fma(b, weight, weight, m[SQUARES]);
  m[REPEAT_SQUARES] = ir_fma(b, repeat, repeat, m[REPEAT_SQUARES]);
  // Zeros add no error, so they are passed over.
  m[PREVIOUS] = ir_select(b, ir_equal(b, weight, zero), m[PREVIOUS], weight);
}

// In noise, the square of a sum is on average the sum of its squares.
static Value stands_out(Builder *b, Value sum, Value squares) {
  return ir_greater(b, ir_mul(b, sum, sum), ir_with(b, ir_mul, squares, DEVIATIONS * DEVIATIONS));
}

// For the sum that starts at `origin`, or for any of the sums whose first terms are in that vector.
static Value sample_is_patterned(const Weights *w, Position origin, Position next) {
  const CpuKernel *k = w->k;
  Builder *b = k->b;
  Element element = k->recipe->element;
  Value vectors = count_vectors(w, w->dims);
  Value strata = ir_with(b, ir_div, vectors, TERMS_PER_SAMPLE);
  int fewest = FEWEST_SAMPLES / terms_per_vector(w);
  strata = ir_min(b, ir_with(b, ir_max, strata, fewest), vectors);
  Value width = ir_div(b, ir_with(b, ir_mul, vectors, 1 << FRACTION_BITS), strata);
  Value m[MEASURE_COUNT];
  fill_values(m, MEASURE_COUNT, ir_splat(b, element, w->lanes, 0));
  IR_FOR(b, loop, .end = strata, CARRY(m)) {
    Position at = vector_at(w, origin, w->dims, pick_in_stratum(b, loop.index, width));
    // The samples are too far apart for hardware to prefetch.
    ir_prefetch(b, k->buffers[w->tensor],
                position_shifted(k, at, &origin, &next).offsets[w->tensor], false);
    Env env = {b, k->recipe};
    load_tensors(k, BIT(w->tensor), (Place){&at, last_dim(w), {ir_index(b, 0), w->lanes}}, &env);
    measure(b, ir_broadcast(b, ir_convert(b, env.tensors[w->tensor], element), w->lanes), m);
  }
  for (int i = 0; i < PREVIOUS && terms_per_vector(w) > 1; i++)
    m[i] = ir_combine_lanes(b, ir_add, m[i], 1);
  Value has_pattern = stands_out(b, m[SUM], m[SQUARES]);
  has_pattern = ir_or(b, has_pattern, stands_out(b, m[AGREEMENT], m[SQUARES]));
  has_pattern = ir_or(b, has_pattern, stands_out(b, m[REPEATS], m[REPEAT_SQUARES]));
  // Relative to its bound, a sum of n weights w is at worst as far off as one of n * w^2 ones.
  Value all_squares = ir_mul(b, m[SQUARES], ir_index_to_float(b, width, element));
  Value is_large = ir_with(b, ir_greater, all_squares, SHORT_SUM_LENGTH << FRACTION_BITS);
  return ir_any_lane(b, ir_and(b, has_pattern, is_large));
}

static Value any_sum_is_patterned(const Weights *w) {
  Builder *b = w->k->b;
  AxisSet others = ALL_AXES(w->k->recipe->rank) & ~w->dims;
  Value length = kernel_count(w->k, w->dims);
  Value step = ir_index(b, 1);
  if (!w->is_result)
    step = ir_select(b, ir_with(b, ir_greater, length, SHORT_MEAN_LENGTH), step,
                     ir_div(b, ir_index(b, 4 * (int64_t)SHORT_MEAN_LENGTH), length));
  Value found = ir_bool(b, false);
  Value count = ir_ceil_div(b, count_vectors(w, others), step);
  Piece own = even_piece(b, count, w->pieces, w->piece, 1);
  IR_FOR(b, loop, .end = own.length, CARRY(found)) {
    Value sum = ir_mul(b, ir_add(b, own.start, loop.index), step);
    Position origin = vector_at(w, w->k->origin, others, sum);
    Position next = vector_at(w, w->k->origin, others, ir_add(b, sum, step));
    found = ir_or(b, found, sample_is_patterned(w, origin, next));
  }
  return found;
}

static Value weights_are_patterned(Weights w) {
  const CpuKernel *k = w.k;
  Builder *b = k->b;
  Value size = k->sizes[last_dim(&w)];
  bool has_gaps = HAS_BIT(k->recipe->tensors[w.tensor].dynamic_strides, last_dim(&w));
  Value found = ir_bool(b, false);
  for (w.lanes = SAMPLE_LANES; w.lanes; w.lanes /= 2) {
    Value fits = is_width_for(b, size, SAMPLE_LANES | 4 | 1, w.lanes);
    IR_IF(b, chosen, has_gaps ? ir_bool(b, w.lanes == 1) : fits, CARRY(found))
      found = any_sum_is_patterned(&w);
  }
  return found;
}

// A chain this short keeps its sum within the bound, whatever the terms. A sum over a fiber may be
// a covariance, which has the errors of two.
static int64_t longest_safe(const Recipe *recipe, AxisSet dims) {
  return dims == recipe_reduced(recipe) ? 128 : 256;
}

// What a written tensor is summed over, or for FIBER_TENSOR what the reductions run over.
static AxisSet summed_dims(const Recipe *recipe, int tensor) {
  return ALL_AXES(recipe->rank) &
         ~(tensor == FIBER_TENSOR ? recipe->kept : recipe->tensors[tensor].varies);
}

// One tensor for each set of dimensions whose sums may be too long.
static TensorSet unsafe_sums(const Recipe *recipe) {
  TensorSet sums =
      recipe_written(recipe) | (recipe_reduction_count(recipe, NULL) ? BIT(FIBER_TENSOR) : 0);
  FOR_EACH_BIT(tensor, sums) {
    AxisSet dims = summed_dims(recipe, tensor);
    int64_t length = recipe_count(recipe, dims);
    bool is_needless = length != DYNAMIC_SIZE && length <= longest_safe(recipe, dims);
    FOR_EACH_BIT(earlier, sums & bits_below(tensor))
      is_needless |= summed_dims(recipe, earlier) == dims;
    sums ^= is_needless ? BIT(tensor) : 0;
  }
  return sums;
}

bool has_unsafe_sums(const Recipe *recipe) {
  return recipe->needs_extra_precision && unsafe_sums(recipe);
}

Value errors_may_add_up(const CpuKernel *k, Value pieces, Value piece) {
  Builder *b = k->b;
  Value may = ir_bool(b, false);
  FOR_EACH_BIT(sum, unsafe_sums(k->recipe)) {
    AxisSet dims = summed_dims(k->recipe, sum);
    Value safe = ir_index(b, longest_safe(k->recipe, dims));
    IR_IF(b, sampled, ir_greater(b, kernel_count(k, dims), safe), CARRY(may))
      FOR_EACH_BIT(tensor, k->recipe->weights)
        may = ir_or(b, may,
                    weights_are_patterned(
                        (Weights){k, tensor, dims, sum != FIBER_TENSOR, 0, pieces, piece}));
  }
  return may;
}
