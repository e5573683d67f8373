// A centered reduction finds its pivot in a first pass, and sums about it in a second.
//
// An overflow may give any value here, and so can't be seen afterwards. The first pass therefore
// finds the greatest magnitude too, and runs again under a prescale if that is out of the ordinary.
#include "lib/kernel/gpu/reduction.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"
#include "lib/kernel/reduction.h"

// What the members of a team add up: the elements of their part, or the moments of all parts.
typedef struct {
  Team *t;
  const Phase *phase;
  const Reduction *reduction;
  const Env *env;
  bool merges;
  Value count;
  Value zero;
  // Null while there is none.
  Value prescale;
} Items;

// The env with an element's terms, or with a part's moments, under the prescale.
static Env load_item(const Items *items, Value index) {
  Env item = *items->env;
  if (!items->merges) {
    locate_element(items->t, index);
    item = evaluate_phase(items->t, items->phase, item);
    item.terms[0] = pair_scale(item.b, item.terms[0], items->prescale);
    return item;
  }
  read_part(items->t, index, items->phase->defines, &item);
  if (items->prescale.ptr)
    rescale_moments(
        &item, items->reduction,
        unprescaled(item.b, items->prescale, item.variables[items->reduction->prescale]));
  return item;
}

// Where an item lies: an element's first term, or a part's pivot.
static Value place_of(const Items *items, const Env *item) {
  return items->merges ? item->variables[items->reduction->pivot] : item->terms[0].high;
}

// The first item's place. Counted from there, a constant fiber gets its exact mean.
static Value find_origin(const Items *items) {
  Builder *b = items->t->b;
  int lanes = items->t->fiber_width;
  Value origin = ir_constant(b, ir_lanes_type(scalar_of(type_of(items->zero)), lanes), 0);
  IR_IF(b, has_items, ir_with(b, ir_not_equal, items->count, 0), CARRY(origin)) {
    Env first = load_item(items, ir_index(b, 0));
    origin = lanes == 1 ? ir_extract(b, place_of(items, &first), 0) : place_of(items, &first);
  }
  return origin;
}

static Value magnitude_of(const Items *items, const Env *item) {
  Builder *b = items->t->b;
  return items->merges ? ir_inverse_power(b, item->variables[items->reduction->prescale])
                       : ir_unary(b, "math.absf", item->terms[0].high);
}

// What one member has found in a pass.
typedef struct {
  // The words of the sums that were asked for, and then the greatest magnitude if that was.
  Value values[2 * MAX_ACCUMULATORS + 1];
  int accumulator_count;
} Pass;

// Takes the words in a bit set, of the sums about `center` if the reduction is centered.
static Pass run_pass(const Items *items, Value center, uint64_t wanted, bool finds_magnitude) {
  Team *t = items->t;
  Builder *b = t->b;
  Pass pass = {.accumulator_count = count_bits(wanted)};
  fill_values(pass.values, COUNT_OF(pass.values), items->zero);
  IR_TEAM_STRIDED(t, loop, items->count,
                  .carried = {pass.values, pass.accumulator_count + finds_magnitude}) {
    Env item = load_item(items, loop.index);
    Value *magnitude = &pass.values[pass.accumulator_count];
    if (finds_magnitude)
      *magnitude = ir_max(b, *magnitude, magnitude_of(items, &item));
    Value sums[2 * MAX_ACCUMULATORS];
    fill_values(sums, COUNT_OF(sums), items->zero);
    FOR_EACH_BIT(sum, wanted)
      sums[sum] = pass.values[count_bits(wanted & bits_below(sum))];
    // The search for a pivot wants no low words.
    Builder own = *b;
    own.style.is_double_word = wanted >> accumulator_count(items->reduction);
    item.b = &own;
    if (items->merges) {
      Value weight = ir_index_to_float(b, part_length(t, loop.index), t->recipe->element);
      sums_add_part(&item, items->reduction, center, weight, sums);
    } else {
      sums_add_terms(&item, items->reduction, center, sums);
    }
    FOR_EACH_BIT(sum, wanted)
      pass.values[count_bits(wanted & bits_below(sum))] = sums[sum];
  }
  return pass;
}

static uint64_t all_sums(const Items *items) {
  return bits_below(accumulator_count(items->reduction) *
                    (items->t->b->style.is_double_word ? 2 : 1));
}

// The high words are first rounded to a grid that the team shares, so coarse that their sum is
// exact.
static void add_over_team(const Items *items, Value *sums) {
  Builder *b = items->t->b;

  int count = accumulator_count(items->reduction);
  if (b->style.is_double_word) {
    Value *lows = sums + count;
    Value greatest[MAX_ACCUMULATORS];
    for (int i = 0; i < count; i++)
      greatest[i] = ir_unary(b, "math.absf", sums[i]);
    combine_over_team(items->t, ir_max, greatest, count);
    for (int i = 0; i < count; i++) {
      Value rounder = ir_with(b, ir_min, greatest[i], 0x1p110);
      rounder = ir_with(b, ir_mul, rounder, 2.0 * items->t->workgroup_size * items->t->width);
      rounder = ir_fence(b, rounder);
      Value coarse = ir_fence(b, ir_add(b, sums[i], rounder));
      coarse = ir_fence(b, ir_sub(b, coarse, rounder));
      lows[i] = ir_add(b, lows[i], ir_fence(b, ir_sub(b, sums[i], coarse)));
      sums[i] = coarse;
    }
    combine_over_team(items->t, ir_add, lows, count);
  }
  combine_over_team(items->t, ir_add, sums, count);
}

static Pass run_first_pass(const Items *items, bool finds_magnitude) {
  if (!items->reduction->is_centered)
    return run_pass(items, NO_VALUE, all_sums(items), finds_magnitude);
  return run_pass(items, find_origin(items), BIT(SUM_OF_FIRST_TERM), finds_magnitude);
}

// 1 wherever 2^31 squares can neither overflow nor lose one unit's difference to underflow.
static Value choose_prescale(const Items *items, Value magnitude) {
  Builder *b = items->t->b;
  magnitude = ir_with(b, ir_min, magnitude, element_largest(items->t->recipe->element));
  Value prescale = prescale_for(b, items->reduction, magnitude);
  Value is_not_huge = ir_with(b, ir_greater, prescale, 0x1p-29);
  Value is_ordinary = ir_and(b, is_not_huge, ir_with(b, ir_less, prescale, 0x1p18));
  return ir_select(b, is_ordinary, ir_constant_like(b, prescale, 1), prescale);
}

// The first pass, which also sets the prescale. Parts take the least of theirs.
static Pass run_prescaled_pass(Items *items) {
  Builder *b = items->t->b;
  Pass pass = items->merges ? run_pass(items, NO_VALUE, 0, true) : run_first_pass(items, true);
  Value magnitude = pass.values[pass.accumulator_count];
  combine_over_team(items->t, ir_max, &magnitude, 1);
  if (items->merges) {
    items->prescale = ir_inverse_power(b, magnitude);
    return run_first_pass(items, false);
  }
  items->prescale = choose_prescale(items, magnitude);
  Value is_scaled = ir_combine_lanes(b, ir_or, ir_with(b, ir_not_equal, items->prescale, 1));
  IR_IF(b, again, is_scaled, .carried = {pass.values, pass.accumulator_count})
    pass = run_first_pass(items, false);
  return pass;
}

void reduce_in_team(Team *t, const Phase *phase, bool merges, Env *env) {
  Builder *b = t->b;
  const Reduction *reduction = &phase->reduction;
  Element element = t->recipe->element;
  Items items = {t, phase, reduction, env, merges};
  items.count = merges ? t->geometry[GEOMETRY_PARTS] : part_length(t, t->part);
  items.zero = ir_constant(
      b, ir_lanes_type(ir_float_type(b, element), merges ? t->fiber_width : t->width), 0);
  Value weight = merges ? t->geometry[GEOMETRY_LENGTH]
                        : ir_with(b, ir_mul, items.count, (double)t->width / t->fiber_width);
  Pair share = pair_reciprocal(b, ir_index_to_float(b, weight, element));

  Pass pass = has_prescale(t->recipe, reduction) ? run_prescaled_pass(&items)
                                                 : run_first_pass(&items, false);
  Value pivot = NO_VALUE;
  if (reduction->is_centered) {
    combine_over_team(t, ir_add, pass.values, pass.accumulator_count);
    pivot = ir_fence(b, ir_fma(b, pass.values[0], share.high, find_origin(&items)));
    pass = run_pass(&items, pivot, all_sums(&items), false);
  }
  add_over_team(&items, pass.values);
  set_moments(env, reduction, pivot, pass.values, share);
  if (items.prescale.ptr)
    env->variables[reduction->prescale] = items.prescale;
  name_variables(t, env, phase->defines);
}
