// The phases are emitted whether or not the job needs them. Cleaning up drops the rest.
#include "lib/kernel/gpu/body.h"

#include "lib/builder/arith.h"
#include "lib/kernel/moments.h"

// Each value gets the name of the first variable that has it.
static void name_variables(const Team *t, const Scope *scope, VariableSet variables) {
  FOR_EACH_BIT(variable, variables) {
    Value value = scope->variables[variable];
    bool is_new = true;
    for (int earlier = 0; earlier < variable; earlier++)
      is_new &= scope->variables[earlier].ptr != value.ptr;
    if (is_new)
      named(t, t->recipe->variable_names[variable], value);
  }
}

// On the scope's variables, and the tensors at the located indices.
static Scope evaluate(const Team *t, const Phase *phase, Scope scope) {
  read_tensors(t, phase->reads, &scope);
  if (phase->kind == PHASE_MAP_FIBERS)
    scope.fiber_length = ir_product(t->b, t->bound->arguments.sizes, recipe_reduced(t->recipe));
  phase->formula(&scope);
  name_variables(t, &scope, phase->kind == PHASE_MAP_FIBERS ? phase->defines : 0);
  return scope;
}

//===--- Reductions ---===//

// What the members of a team add up: the elements of their part, or the moments of all parts.
typedef struct {
  const Phase *phase;
  bool merges;
  Value count;
  Value share;
  Value zero;
} Items;

static Value part_weight(const Team *t, Value part) {
  return ir_index_to_float(t->b, part_length(t, part), t->recipe->element);
}

// The scope with an element's terms, or with a part's moments.
static Scope load_item(Team *t, const Items *items, Value index, Scope scope) {
  if (items->merges) {
    read_part(t, index, items->phase->defines, &scope);
    return scope;
  }
  locate_element(t, index);
  return evaluate(t, items->phase, scope);
}

// Where an item lies: an element's first term, or a part's pivot.
static Value *place_of(const Items *items, Scope *item) {
  return items->merges ? &item->variables[items->phase->reduction.pivot] : &item->terms[0];
}

// The first item's place. Counted from there, a constant fiber gets its exact mean.
static Value find_origin(Team *t, const Items *items, const Scope *scope) {
  Builder *b = t->b;
  Value origin = ir_constant(b, ir_lanes_type(scalar_of(type_of(items->zero)), t->fiber_width), 0);
  IR_IF(b, has_items, ir_with(b, ir_not_equal, items->count, 0), CARRY(origin)) {
    Scope first = load_item(t, items, ir_index(b, 0), *scope);
    origin = *place_of(items, &first);
    origin = t->fiber_width == 1 ? ir_extract(b, origin, 0) : origin;
  }
  return origin;
}

static Value find_pivot(Team *t, const Items *items, const Scope *scope) {
  Builder *b = t->b;
  Value origin = find_origin(t, items, scope);
  Value sum = items->zero;
  IR_SHARED_OUT(t, loop, items->count, CARRY(sum)) {
    Scope item = load_item(t, items, loop.index, *scope);
    Value offset = ir_fence(b, ir_sub(b, *place_of(items, &item), origin), scope->style);
    sum =
        items->merges ? ir_fma(b, offset, part_weight(t, loop.index), sum) : ir_add(b, sum, offset);
  }
  sum_over_team(t, &sum, 1);
  return ir_fence(b, ir_fma(b, sum, items->share, origin), scope->style);
}

// The first pass finds the pivot, and the second sums about it.
static void reduce(Team *t, const Phase *phase, bool merges, Scope *scope) {
  Builder *b = t->b;
  const Reduction *reduction = &phase->reduction;
  Element element = t->recipe->element;
  Items items = {phase, merges, merges ? t->geometry[GEOMETRY_PARTS] : part_length(t, t->part)};
  Value weight = merges ? t->geometry[GEOMETRY_LENGTH]
                        : ir_with(b, ir_mul, items.count, (double)t->width / t->fiber_width);
  items.share = share_of_one(b, weight, element);
  items.zero = ir_constant(
      b, ir_lanes_type(ir_float_type(b, element), merges ? t->fiber_width : t->width), 0);

  Value pivot = reduction->is_centered ? find_pivot(t, &items, scope) : NO_VALUE;
  Value sums[MAX_SUMS];
  fill_values(sums, MAX_SUMS, items.zero);
  IR_SHARED_OUT(t, loop, items.count, .carried = {sums, sum_count(reduction)}) {
    Scope item = load_item(t, &items, loop.index, *scope);
    Value *place = place_of(&items, &item);
    if (pivot.ptr)
      *place = ir_fence(b, ir_sub(b, *place, pivot), scope->style);
    if (merges)
      sums_add_part(b, reduction, item.variables, NO_VALUE, part_weight(t, loop.index), sums);
    else
      sums_add_terms(b, reduction, item.terms, NO_VALUE, sums);
  }
  sum_over_team(t, sums, sum_count(reduction));
  set_moments(b, reduction, pivot, sums, items.share, scope->variables);
  name_variables(t, scope, phase->defines);
}

//===--- Kernels ---===//

static Value is_leader(const Team *t) {
  return ir_with(t->b, ir_equal, t->member, 0);
}

// Runs those from `phase` on, and returns the phase after them.
static const Phase *map_fibers(const Team *t, const Job *job, const Phase *phase, Value may_write,
                               Scope *scope) {
  for (; phase->kind == PHASE_MAP_FIBERS; phase++) {
    if (phase->writes & job->writes) {
      IR_IF(t->b, leader, ir_and(t->b, may_write, is_leader(t))) {
        Scope written = evaluate(t, phase, *scope);
        write_fibers(t, phase->writes & job->writes, &written);
      }
    }
    if (phase->defines)
      *scope = evaluate(t, phase, *scope);
  }
  return phase;
}

static void map_element(const Team *t, const Job *job, Scope scope) {
  const Phase *map = recipe_element_map(t->recipe);
  scope = evaluate(t, map, scope);
  write_elements(t, map->writes & job->writes, &scope);
}

static void emit_without_reduction(Team *t, const Job *job, Scope scope) {
  Builder *b = t->b;
  AxisSet all = ALL_AXES(t->recipe->rank);
  Value first = ir_with(b, ir_mul, workgroup_index(b), t->workgroup_size);
  Value index = ir_add(b, first, t->invocation);
  Value count = ir_with(b, ir_div, ir_product(b, t->bound->arguments.sizes, all), t->width);
  IR_IF(b, in_range, ir_less(b, index, count)) {
    locate(t, all, index, t->width);
    map_fibers(t, job, t->recipe->phases, ir_bool(b, false), &scope);
    map_element(t, job, scope);
  }
}

// All invocations must reach the barriers of the reductions, so only what follows the last one
// stands under the test for range.
static void emit_with_reduction(Team *t, const Job *job, Scope scope) {
  Builder *b = t->b;
  const Recipe *recipe = t->recipe;
  join_team(t, job->is_by_part ? t->geometry[GEOMETRY_PARTS] : ir_index(b, 1));
  int count = job->saves ? job->merged + 1 : recipe_reduction_count(recipe, NULL);
  const Phase *next = recipe->phases;
  for (int i = 0; i < count; i++) {
    next = map_fibers(t, job, next, t->is_in_range, &scope);
    reduce(t, next++, i < job->merged, &scope);
  }
  IR_IF(b, in_range, t->is_in_range) {
    if (job->saves) {
      IR_IF(b, leader, is_leader(t))
        write_part(t, next[-1].defines, &scope);
      continue;
    }
    next = map_fibers(t, job, next, ir_bool(b, true), &scope);
    if (!(next->writes & job->writes))
      continue;
    IR_SHARED_OUT(t, loop, part_length(t, t->part), NO_CARRY) {
      locate_element(t, loop.index);
      map_element(t, job, scope);
    }
  }
}

int shared_memory_size(const Recipe *recipe, const Geometry *geometry) {
  int most_sums = 0;
  for (const Phase *phase = recipe->phases; phase < recipe_element_map(recipe); phase++)
    if (phase->kind == PHASE_REDUCE && sum_count(&phase->reduction) > most_sums)
      most_sums = sum_count(&phase->reduction);
  if (!most_sums || static_value(geometry->fields[GEOMETRY_TEAM_SIZE]) == 1)
    return 0;
  return geometry->target->workgroup_size * most_sums *
         (keeps_last_dim(recipe) ? geometry->width : 1);
}

void emit_gpu_body(Builder *b, const Recipe *recipe, const Job *job, const Bindings *bindings,
                   Value shared_memory) {
  Team t = team_for(b, recipe, bindings, shared_memory);
  Scope scope = {b, recipe, .style = {.expands_erf = true, .is_lax = true}};
  if (recipe_reduction_count(recipe, NULL))
    emit_with_reduction(&t, job, scope);
  else
    emit_without_reduction(&t, job, scope);
}
