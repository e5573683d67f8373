// A reduction takes up to three passes over values that are in registers:
//
//   1. The greatest magnitude gives the prescale, since an overflow may give any value on a GPU and
//      can't be seen afterwards. Some element becomes the origin.
//   2. The origin plus the mean difference from it is the pivot, which for a constant fiber is
//      exact.
//   3. The moments are summed about the pivot.
//
// If a fiber is one tile, the team combines its values after each pass. Otherwise each member
// reduces its tiles alone, each together with the summary of those before, and the team then
// reduces those summaries. Either way, an element is loaded once. With extra precision, the last
// pass alone may do.
#include "lib/kernel/gpu/reduction.h"

#include "lib/builder/vector.h"
#include "lib/kernel/gpu/access.h"
#include "lib/kernel/gpu/exchange.h"

// The results of the reduction over `length` elements. They mean nothing if that is 0.
typedef struct {
  Value variables[MAX_VARIABLES];
  Value length;
} Summary;

// What one member brings to a reduction.
typedef struct {
  Team *t;
  const Phase *phase;
  const Env *env;
  bool has_tile;
  Summary summaries[2];
  int summary_count;
  // Whether the other members' items count too.
  bool is_shared;
  // Null while there is none.
  Value prescale;
} Items;

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a name.
#define FOR_EACH_SUMMARY(items, summary, ...)                                                      \
  for (const Summary *summary = (items)->summaries;                                                \
       (summary) < (items)->summaries + (items)->summary_count; (summary)++)                       \
    IR_IF((items)->t->b, has_elements, ir_with((items)->t->b, ir_not_equal, (summary)->length, 0), \
          __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

static Value splat(const Team *t, int lanes, double value) {
  return ir_splat(t->b, t->recipe->element, lanes, value);
}

static void finish_pass(const Items *items, Exchange *exchange) {
  if (items->is_shared)
    combine_over_team(items->t, exchange);
}

//===--- The first pass ---===//

// The size is one over a prescale.
enum { SIZE, ORIGIN };

static void survey_tile(const Items *items, Exchange *found) {
  Team *t = items->t;
  Builder *b = t->b;
  Value *values = found->values.high;
  IR_EACH_STEP(t, loop, CARRY(values[SIZE]))
    if (values[SIZE].ptr)
      values[SIZE] = accumulate(b, &COMBINE_MAX_MAGNITUDE, values[SIZE],
                                evaluate_phase(t, items->phase, *items->env).terms[0].high);
  IR_IF(b, has_first, move_to_step(t, ir_index(b, 0)), CARRY(values[ORIGIN]))
    if (values[ORIGIN].ptr)
      values[ORIGIN] = ir_broadcast(b, evaluate_phase(t, items->phase, *items->env).terms[0].high,
                                    t->geometry->width);
  combine_lanes(t, found);
  if (!values[SIZE].ptr)
    return;
  Value magnitude = ir_with(b, ir_min, values[SIZE], element_largest(t->recipe->element));
  values[SIZE] = ir_inverse_power(b, prescale_for(b, &items->phase->reduction, magnitude));
}

// Sets the prescale, and returns the origin under it. The greatest of the members' first elements
// is as good an origin as any, and all can agree on it.
static Value survey(Items *items) {
  const Team *t = items->t;
  Builder *b = t->b;
  const Reduction *reduction = &items->phase->reduction;
  Exchange found = {.combiners = {[SIZE] = &COMBINE_MAX_MAGNITUDE, [ORIGIN] = &COMBINE_MAX}};
  Value *values = found.values.high;
  int lanes = items->has_tile ? t->geometry->width : walk_lanes(t->geometry);
  if (has_prescale(t->recipe, reduction))
    values[SIZE] = splat(t, lanes, 0);
  if (reduction->is_centered)
    values[ORIGIN] = splat(t, lanes, -element_largest(t->recipe->element));
  if (!values[SIZE].ptr && !values[ORIGIN].ptr)
    return NO_VALUE;

  if (items->has_tile)
    survey_tile(items, &found);
  FOR_EACH_SUMMARY(items, summary, CARRY(found.values)) {
    Value prescale = values[SIZE].ptr ? summary->variables[reduction->prescale] : NO_VALUE;
    if (values[SIZE].ptr)
      values[SIZE] = ir_max_magnitude(b, values[SIZE], ir_inverse_power(b, prescale));
    if (values[ORIGIN].ptr)
      values[ORIGIN] = ir_maximum(b, values[ORIGIN],
                                  unprescaled(b, summary->variables[reduction->pivot], prescale));
  }
  finish_pass(items, &found);
  items->prescale = values[SIZE].ptr ? ir_inverse_power(b, values[SIZE]) : NO_VALUE;
  return values[ORIGIN].ptr ? prescaled(b, values[ORIGIN], items->prescale, NO_VALUE) : NO_VALUE;
}

//===--- Sums ---===//

static Env env_with(const Items *items, const Summary *summary) {
  Env env = *items->env;
  FOR_EACH_BIT(variable, items->phase->defines)
    env.variables[variable] = summary->variables[variable];
  return env;
}

static Exchange start_sums(const Items *items) {
  const Team *t = items->t;
  const Reduction *reduction = &items->phase->reduction;
  int lanes = items->has_tile ? t->geometry->width : walk_lanes(t->geometry);
  Exchange sums = {
      start_accumulators(t->b, reduction, t->recipe->element, lanes, t->b->style.is_double_word)};
  for (int i = 0; i < MAX_ACCUMULATORS; i++)
    sums.combiners[i] = reduction->combiner;
  // Maps of fibers that end a job only feed what the leader writes.
  sums.is_for_leader = after_fiber_maps(items->phase + 1) >= t->job->end;
  return sums;
}

// The sums of summed.h evaluate the whole map of elements, and so can store its other results.
static void add_tile(const Items *items, Value pivot, Accumulators *totals) {
  Team *t = items->t;
  TensorSet writes = t->job->writes & items->phase->writes;
  IR_EACH_STEP(t, loop, CARRY(*totals)) {
    Env item = evaluate_phase(t, items->phase, *items->env);
    write_tensors(t, writes, &item);
    item.terms[0] = pair_scale(t->b, item.terms[0], items->prescale);
    accumulate_terms(&item, &items->phase->reduction, pivot, totals);
  }
  store_tile(t, writes);
}

// Of all accumulators, or only of the one that gives the pivot.
static Accumulators add_up(const Items *items, Value pivot, bool is_for_pivot) {
  Team *t = items->t;
  Builder *b = t->b;
  const Reduction *reduction = &items->phase->reduction;
  Exchange sums = start_sums(items);
  sums.is_for_leader &= !is_for_pivot;
  if (is_for_pivot)
    sums.values = (Accumulators){.high[SUM_OF_FIRST_TERM] = sums.values.high[SUM_OF_FIRST_TERM]};
  if (items->has_tile) {
    add_tile(items, pivot, &sums.values);
    combine_lanes(t, &sums);
  }
  FOR_EACH_SUMMARY(items, summary, CARRY(sums.values)) {
    Env part = env_with(items, summary);
    if (items->prescale.ptr)
      rescale_moments(&part, reduction,
                      unprescaled(b, items->prescale, part.variables[reduction->prescale]));
    Value length = length_as_float(b, summary->length, t->recipe->element);
    accumulate_part(&part, reduction, pivot, length, &sums.values);
  }
  finish_pass(items, &sums);
  return sums.values;
}

static Pair reciprocal_of(const Team *t, Value length) {
  return pair_reciprocal(t->b, (Pair){length_as_float(t->b, length, t->recipe->element)});
}

static Summary summarize(const Items *items, Value pivot, const Accumulators *totals,
                         Value length) {
  const Reduction *reduction = &items->phase->reduction;
  Env env = *items->env;
  finalize_reduction(&env, reduction, pivot, totals, reciprocal_of(items->t, length));
  if (items->prescale.ptr)
    env.variables[reduction->prescale] = items->prescale;
  Summary summary = {.length = length};
  FOR_EACH_BIT(variable, items->phase->defines)
    summary.variables[variable] = env.variables[variable];
  return summary;
}

// `length` counts all the elements that the items stand for.
static Summary reduce(Items items, Value length) {
  const Team *t = items.t;
  Builder *b = t->b;
  Value pivot = survey(&items);
  // A widened recipe has digits to spare for any origin.
  if (items.phase->reduction.is_centered && !t->recipe->is_widened) {
    Value sum = add_up(&items, pivot, true).high[SUM_OF_FIRST_TERM];
    pivot = ir_fence(b, ir_fma(b, sum, reciprocal_of(t, length).high, pivot));
  }
  Accumulators totals = add_up(&items, pivot, false);
  return summarize(&items, pivot, &totals, length);
}

//===--- Walks ---===//

static Value in_elements(Builder *b, const Geometry *geometry, Value vectors) {
  return ir_with(b, ir_mul, vectors, (double)geometry->width / walk_lanes(geometry));
}

// The index of a merge's walk stands for a part and for the dimensions that it merges.
static Summary read_summary(Team *t, const Phase *phase) {
  Builder *b = t->b;
  const Geometry *split = &t->bound->split;
  Value walks = ir_product(b, t->bound->arguments.sizes, t->geometry->along);
  Value part = ir_div(b, t->tile_start, walks);
  t->along = ir_rem(b, t->tile_start, walks);
  Summary summary = {.length = in_elements(b, split, part_length(b, split, part))};
  read_partials(t, phase, part, summary.variables);
  return summary;
}

// With digits to spare and no prescale, a single pass will do, and its totals can run on from tile
// to tile.
static bool takes_one_pass(const Team *t, const Reduction *reduction) {
  return t->job->kind != JOB_MERGE &&
         (t->recipe->is_widened || (t->b->style.is_double_word && !reduction->has_products));
}

// Of the team's part, straight from memory.
static Value first_term(const Items *items, Value length) {
  Team first = *items->t;
  Builder *b = first.b;
  int lanes = walk_lanes(first.geometry);
  fill_values(first.tiles, MAX_TENSORS, NO_VALUE);
  first.tile_start = ir_index(b, 0);
  Value term = splat(&first, lanes, 0);
  IR_IF(b, has_elements, ir_with(b, ir_not_equal, length, 0), CARRY(term)) {
    move_to_step(&first, first.tile_start);
    term = evaluate_phase(&first, items->phase, *items->env).terms[0].high;
    term = lanes == 1 ? ir_extract(b, term, 0) : term;
  }
  return term;
}

static Summary reduce_in_one_pass(const Items *items, Value length) {
  Team *t = items->t;
  Value pivot = items->phase->reduction.is_centered ? first_term(items, length) : NO_VALUE;
  Exchange sums = start_sums(items);
  if (t->job->kind == JOB_HOLD) {
    add_tile(items, pivot, &sums.values);
  } else {
    IR_EACH_TILE(t, loop, CARRY(sums.values)) {
      load_tile(t, items->phase->reads);
      add_tile(items, pivot, &sums.values);
    }
  }
  combine_lanes(t, &sums);
  combine_over_team(t, &sums);
  return summarize(items, pivot, &sums.values, length);
}

static Summary reduce_alone(Team *t, const Phase *phase, const Env *env) {
  Builder *b = t->b;
  Summary own = {.length = ir_index(b, 0)};
  FOR_EACH_BIT(variable, phase->defines)
    own.variables[variable] = splat(t, walk_lanes(t->geometry), 0);
  IR_EACH_TILE(t, loop, CARRY(own)) {
    Items items = {t, phase, env, t->job->kind == JOB_STREAM, {own}, 1};
    Value added = NO_VALUE;
    if (items.has_tile) {
      load_tile(t, phase->reads);
      added = in_elements(b, t->geometry, steps_in_tile(t));
    } else {
      items.summaries[items.summary_count++] = read_summary(t, phase);
      added = items.summaries[1].length;
    }
    own = reduce(items, ir_add(b, own.length, added));
  }
  return own;
}

void reduce_in_team(Team *t, const Phase *phase, Env *env) {
  Builder *b = t->b;
  bool is_one_pass = takes_one_pass(t, &phase->reduction);
  Items items = {t, phase, env, .has_tile = is_one_pass || t->job->kind == JOB_HOLD,
                 .is_shared = true};
  if (!items.has_tile)
    items.summaries[items.summary_count++] = reduce_alone(t, phase, env);
  Value length = t->job->kind == JOB_STREAM
                     ? in_elements(b, t->geometry, part_length(b, t->geometry, t->part))
                     : ir_product(b, t->bound->arguments.sizes, recipe_reduced(t->recipe));
  Summary all = is_one_pass ? reduce_in_one_pass(&items, length) : reduce(items, length);
  *env = env_with(&items, &all);
  name_variables(t, env, phase->defines);
}
