// A compiler may combine a linalg reduction's terms in any order. That suits a maximum, but a chain
// of 2^24 float adds can lose every digit. Sums of integers are the same in any order, so a sum
// first takes maxima that bound its terms, and then adds in fixed point: each term is cut into
// digits that are too small for their sums to overflow. A centered reduction finds its pivot in
// between.

#include "lib/kernel/reduction.h"
#include "lib/kernel/linalg/lanes.h"

#include <math.h>

enum {
  // Sums of i32 are planned for up to 2^this elements.
  MOST_LENGTH_BITS = 26,
  // A term's gain takes it below 4, so a product of two is below 2^this.
  WHOLE_BITS = 4,
  // The errors allowed, as powers of two: of the pivot and the means in deviations, and of the
  // variance in itself.
  PIVOT_BITS = 2,
  F32_BITS = 18,
  F64_BITS = 42,
};

_Static_assert(MAX_LANE_RESULTS + 2 * MAX_ACCUMULATORS + 2 <= MAX_GENERIC_OPERANDS,
               "one op can take every lane and give every moment");

// The lanes that hold a sum's digits, from the highest.
typedef struct {
  int first;
  int count;
} Digits;

typedef struct {
  Builder *b;
  const Reduction *reduction;
  Element element;
  MlirType integer;
  // There are 2^length_bits elements at most, and a digit is below 2^digit_bits.
  int length_bits;
  int digit_bits;
  // The number of elements, as a float.
  Value count;
  // The first lanes are the bounds: the greatest magnitude of each term. For a centered term 0 it
  // is the maximum, and that of its negative comes last.
  LaneResults lanes;
  // Empty until they are found.
  Digits offset;
  Digits sums[MAX_ACCUMULATORS];
} FixedPoint;

//===--- Bounds ---===//

// For a reduction that is no sum, these are its results.

static void list_bounds(const void *context, const Pair *terms, const LaneResults *earlier,
                        Pair *values) {
  (void)earlier;
  const FixedPoint *f = context;
  const Reduction *reduction = f->reduction;
  const Combiner *combiner = is_sum(reduction) ? &COMBINE_MAX_MAGNITUDE : reduction->combiner;
  for (int term = 0; term < reduction->term_count; term++)
    values[term] = (Pair){accumulate(f->b, combiner, NO_VALUE, terms[term].high)};
  if (reduction->is_centered) {
    values[0] = (Pair){terms[0].high};
    values[reduction->term_count] = pair_negate(f->b, values[0]);
  }
}

// The sums take (term 0 * prescale - origin) * gain, and each other term times its gain. Every
// factor is a power of two, so no fusing of a multiplication changes a result.
typedef struct {
  Value magnitudes[MAX_REDUCTION_TERMS];
  Value prescale;
  // The middle of the range at first, and then the pivot. Null unless the reduction is centered.
  Value origin;
  Value gains[MAX_REDUCTION_TERMS];
} Scaling;

static Pair sum_of_digits(Builder *b, const FixedPoint *f, const LaneResults *lanes,
                          Digits digits) {
  MlirType type = ir_float_type(b, f->element);
  Pair sum = {0};
  for (int place = digits.count - 1; place >= 0; place--) {
    Value integer = lanes->values[digits.first + place];
    Pair digit = {0};
    if (b->style.is_double_word) {
      Value low = ir_with(b, ir_and, integer, 0xfff);
      digit.low = ir_cast(b, "arith.sitofp", low, type);
      integer = ir_sub(b, integer, low);
    }
    digit.high = ir_cast(b, "arith.sitofp", integer, type);
    sum = pair_add(b, sum, pair_normalize(b, digit));
    Value unit = ir_constant(b, type, ldexp(1, (place ? 0 : WHOLE_BITS) - f->digit_bits));
    sum = pair_scale(b, sum, unit);
  }
  return sum;
}

static Scaling scaling_from(const FixedPoint *f, const LaneResults *lanes) {
  Builder *b = f->b;
  const Reduction *reduction = f->reduction;
  Scaling scaling = {0};
  for (int term = 0; term < reduction->term_count; term++)
    scaling.magnitudes[term] = lanes->values[term];
  for (int term = 1; term < reduction->term_count; term++)
    scaling.gains[term] = ir_inverse_magnitude(b, scaling.magnitudes[term]);
  Value depth = reduction->is_centered ? lanes->values[reduction->term_count] : NO_VALUE;
  if (depth.ptr)
    scaling.magnitudes[0] = ir_max(b, scaling.magnitudes[0], depth);
  scaling.prescale = prescale_for(b, reduction, scaling.magnitudes[0]);
  Value range = ir_mul(b, lanes->values[0], scaling.prescale);
  if (depth.ptr) {
    depth = ir_mul(b, depth, scaling.prescale);
    scaling.origin = ir_with(b, ir_mul, ir_sub(b, range, depth), 0.5);
    // Rounding may put the pivot just outside the range.
    range = ir_with(b, ir_mul, ir_add(b, range, depth), 1 + 0x1p-10);
  }
  scaling.gains[0] = ir_inverse_magnitude(b, range);
  if (f->offset.count) {
    Builder single_word = {b->rewriter, b->context, b->location};
    Value offset = sum_of_digits(&single_word, f, lanes, f->offset).high;
    offset = ir_mul(b, offset, pair_reciprocal(&single_word, f->count).high);
    scaling.origin =
        ir_add(b, scaling.origin, ir_mul(b, offset, ir_inverse_power(b, scaling.gains[0])));
  }
  return scaling;
}

//===--- Sums ---===//

// What an element adds to each sum.
static void list_addends(const void *context, const Pair *terms, const LaneResults *earlier,
                         Pair *values) {
  const FixedPoint *f = context;
  Builder *b = f->b;
  Scaling scaling = scaling_from(f, earlier);
  Pair first = pair_scale(b, terms[0], scaling.prescale);
  first = pair_scale(b, pair_sub(b, first, (Pair){scaling.origin}), scaling.gains[0]);
  for (int sum = 0; sum < accumulator_count(f->reduction); sum++) {
    int index = accumulator_term(f->reduction, sum);
    Pair term = index ? pair_scale(b, terms[index], scaling.gains[index]) : first;
    values[sum] = accumulates_product(f->reduction, sum) ? pair_mul(b, first, term) : term;
    if (f->b->style.is_double_word && !values[sum].low.ptr)
      values[sum] = pair_normalize(b, values[sum]);
  }
}

// The first digit after the point. A large float has none, and one that is not finite gives 0.
static Value first_digit(const FixedPoint *f, Value value) {
  Builder *b = f->b;
  Value has_fraction = ir_with(b, ir_less, ir_unary(b, "math.absf", value),
                               ldexp(1, element_info(f->element)->fraction_bits));
  value = ir_select(b, has_fraction, value, ir_constant_like(b, value, 0));
  Value whole =
      ir_cast(b, "arith.sitofp", ir_cast(b, "arith.fptosi", value, f->integer), type_of(value));
  Value shifted = ir_with(b, ir_mul, ir_sub(b, value, whole), ldexp(1, f->digit_bits));
  return ir_cast(b, "arith.fptosi", shifted, f->integer);
}

static Value first_digits(const void *context, Pair value) {
  const FixedPoint *f = context;
  Value digit = first_digit(f, value.high);
  return value.low.ptr ? ir_add(f->b, digit, first_digit(f, value.low)) : digit;
}

// One outlier among n elements sets the range. The variance is then n times below the range's
// square, and the deviation sqrt(n) below the range, so those ratios are added to the bits that a
// sum needs. Extra precision takes the larger ratio for every sum.
static Digits add_digit_lanes(const FixedPoint *f, LaneTable *table, int sum, int accuracy_bits,
                              bool spans_length) {
  int bits =
      WHOLE_BITS + (spans_length ? f->length_bits : (f->length_bits + 1) / 2) + accuracy_bits;
  Digits digits = {f->lanes.count + table->count, (bits + f->digit_bits - 1) / f->digit_bits};
  for (int place = 0; place < digits.count; place++)
    add_lane(table, sum, ldexp(1, place * f->digit_bits - WHOLE_BITS));
  return digits;
}

// Integers can't hold what an infinity or a NaN would make of a sum.
static Value unless_special(const FixedPoint *f, const Scaling *scaling, int sum, Value value) {
  Builder *b = f->b;
  int term = accumulator_term(f->reduction, sum);
  bool is_plain_square = !f->reduction->is_centered && f->reduction->has_products && term == 0;
  Value special = is_plain_square ? scaling->magnitudes[0] : ir_constant_like(b, value, NAN);
  FOR_EACH_BIT(factor, (accumulates_product(f->reduction, sum) ? BIT(0) : 0) | BIT(term))
    value =
        ir_select(b, ir_with(b, ir_less, scaling->magnitudes[factor], INFINITY), value, special);
  return value;
}

static void set_moments(Env *env, const FixedPoint *f, const LaneResults *lanes) {
  Builder *b = f->b;
  const Reduction *reduction = f->reduction;
  Scaling scaling = scaling_from(f, lanes);
  Accumulators sums = {0};
  for (int i = 0; i < accumulator_count(reduction); i++) {
    Pair sum = sum_of_digits(b, f, lanes, f->sums[i]);
    sum = pair_scale(b, sum, ir_inverse_power(b, scaling.gains[accumulator_term(reduction, i)]));
    if (accumulates_product(reduction, i))
      sum = pair_scale(b, sum, ir_inverse_power(b, scaling.gains[0]));
    sums.high[i] = unless_special(f, &scaling, i, sum.high);
    sums.low[i] = sum.low;
  }
  finalize_reduction(env, reduction, scaling.origin, &sums, pair_reciprocal(b, f->count));
  if (has_prescale(env->recipe, reduction))
    env->variables[reduction->prescale] = scaling.prescale;
  else
    rescale_moments(env, reduction, ir_inverse_power(b, scaling.prescale));
}

// A static length that is too long for i32 takes i64. A dynamic one fails a check.
static void plan_digits(FixedPoint *f, Value length) {
  Builder *b = f->b;
  int64_t longest = static_value(length);
  bool is_wide = f->element == ELEMENT_F64 || longest > (int64_t)BIT(MOST_LENGTH_BITS);
  if (longest == DYNAMIC_SIZE)
    longest = is_wide ? MAX_ELEMENTS : (int64_t)BIT(MOST_LENGTH_BITS);
  if (!is_wide && static_value(length) == DYNAMIC_SIZE)
    ir_assert(b, ir_with(b, ir_less, length, (double)longest + 1),
              "the linalg lowering can't reduce more than 2^26 elements of a dynamic size");
  int width = is_wide ? 64 : 32;
  f->integer = ir_integer_type(b, width);
  f->length_bits = longest > 1 ? last_bit(longest - 1) + 1 : 0;
  // With double words, each element adds two digits.
  f->digit_bits = width - 1 - f->length_bits - b->style.is_double_word;
  f->count = (is_wide ? ir_index_to_float : ir_short_index_to_float)(b, length, f->element);
}

static void add_digits(const LinalgEmitter *e, const Phase *phase, FixedPoint *f) {
  LaneReduction sums = {phase, .type = f->integer, &COMBINE_SUM, list_addends, first_digits, f};
  if (f->reduction->is_centered) {
    LaneReduction pivot = sums;
    Digits offset = add_digit_lanes(f, &pivot.table, SUM_OF_FIRST_TERM, PIVOT_BITS, false);
    reduce_lanes(e, &pivot, &f->lanes);
    f->offset = offset;
  }
  int bits = f->element == ELEMENT_F64 ? F64_BITS : F32_BITS;
  for (int i = 0; i < accumulator_count(f->reduction); i++)
    f->sums[i] =
        add_digit_lanes(f, &sums.table, i, bits,
                        accumulates_product(f->reduction, i) || e->b->style.is_double_word);
  reduce_lanes(e, &sums, &f->lanes);
}

void emit_reduction(LinalgEmitter *e, const Phase *phase) {
  const Reduction *reduction = &phase->reduction;
  FixedPoint f = {e->b, reduction, e->recipe->element};
  if (is_sum(reduction))
    plan_digits(&f, e->fiber_length);
  LaneReduction bounds = {phase, .type = ir_float_type(e->b, f.element),
                          is_sum(reduction) ? &COMBINE_MAX : reduction->combiner, list_bounds,
                          .context = &f};
  for (int bound = 0; bound < reduction->term_count + reduction->is_centered; bound++)
    add_lane(&bounds.table, bound, 1);
  reduce_lanes(e, &bounds, &f.lanes);
  if (is_sum(reduction))
    add_digits(e, phase, &f);

  PhaseOp op = {{.rank = e->recipe->rank}};
  int input = add_lane_inputs(e, &op, &f.lanes);
  phase_op_add_outputs(e, &op, &e->fibers, phase->defines, 0);
  generic_open(e->b, &op.generic);
  LaneResults lanes = lane_elements(&op, input, f.lanes.count);
  Env env = {e->b, e->recipe};
  if (is_sum(reduction))
    set_moments(&env, &f, &lanes);
  for (int term = 0;
       !is_sum(reduction) && term < reduction->term_count && term < MAX_REDUCTION_TERMS; term++)
    set_pair(&env, reduction->values[term], (Pair){lanes.values[term]});
  phase_op_close(e, &op, &env, phase->defines, 0);
}
