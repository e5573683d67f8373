// A job emits every phase up to its last one, and dead code elimination drops what it doesn't use.
#include "lib/kernel/gpu/body.h"

#include "lib/kernel/reduction.h"

static Value is_leader(const Team *t) {
  return ir_with(t->b, ir_equal, t->member, 0);
}

// Runs those from `phase` on, and returns the phase after them.
static const Phase *map_fibers(const Team *t, const Job *job, const Phase *phase, Value may_write,
                               Env *env) {
  for (; phase->kind == PHASE_MAP_FIBERS; phase++) {
    if (phase->writes & job->writes) {
      IR_IF(t->b, leader, ir_and(t->b, may_write, is_leader(t))) {
        Env written = evaluate_phase(t, phase, *env);
        write_fibers(t, phase->writes & job->writes, &written);
      }
    }
    if (phase->defines)
      *env = evaluate_phase(t, phase, *env);
  }
  return phase;
}

static void map_element(const Team *t, const Job *job, Env env) {
  const Phase *map = recipe_element_map(t->recipe);
  env = evaluate_phase(t, map, env);
  write_elements(t, map->writes & job->writes, &env);
}

// Each invocation copies one element into the pack, or maps one vector.
static void emit_without_reduction(Team *t, const Job *job, Env env) {
  Builder *b = t->b;
  int tensor = job->packs ? last_bit(job->packs) : 0;
  AxisSet dims = t->recipe->tensors[tensor].varies;
  Value index = ir_add(b, ir_with(b, ir_mul, workgroup_index(b), t->workgroup_size), t->invocation);
  Value count = ir_with(b, ir_div, ir_product(b, t->bound->arguments.sizes, dims), t->width);
  IR_IF(b, in_range, ir_less(b, index, count)) {
    if (job->packs) {
      copy_into_pack(t, tensor, index);
      continue;
    }
    locate(t, dims, index, t->width);
    map_fibers(t, job, t->recipe->phases, ir_bool(b, false), &env);
    map_element(t, job, env);
  }
}

// All invocations must reach the barriers of the reductions, so only what follows the last one
// stands under the test for range.
static void emit_with_reduction(Team *t, const Job *job, Env env) {
  Builder *b = t->b;
  const Recipe *recipe = t->recipe;
  join_team(t, job->is_by_part ? t->geometry[GEOMETRY_PARTS] : ir_index(b, 1));
  int count = job->saves ? job->merged + 1 : recipe_reduction_count(recipe, NULL);
  const Phase *next = recipe->phases;
  VariableSet results = 0;

  for (int i = 0; i < count; i++) {
    next = map_fibers(t, job, next, t->is_in_range, &env);

    results = next->defines;
    reduce_in_team(t, next++, i < job->merged, &env);
  }
  IR_IF(b, in_range, t->is_in_range) {
    if (job->saves) {
      IR_IF(b, leader, is_leader(t))
        write_part(t, results, &env);
      continue;
    }
    next = map_fibers(t, job, next, ir_bool(b, true), &env);
    if (!(next->writes & job->writes))
      continue;
    IR_TEAM_STRIDED(t, loop, part_length(t, t->part), .carried = {0}) {
      locate_element(t, loop.index);
      map_element(t, job, env);
    }
  }
}

int shared_memory_size(const Recipe *recipe, const Geometry *geometry) {
  int most = 0;
  for (const Phase *phase = recipe->phases; phase < recipe_element_map(recipe); phase++)
    most =
        accumulator_count(&phase->reduction) > most ? accumulator_count(&phase->reduction) : most;
  if (!most || static_value(geometry->fields[GEOMETRY_TEAM_SIZE]) == 1)
    return 0;
  return geometry->target->workgroup_size * most * (keeps_last_dim(recipe) ? geometry->width : 1);
}

void emit_gpu_body(Builder *b, const Recipe *recipe, const Job *job, const Bindings *bindings,
                   Value shared_memory) {
  MathStyle style = {.expands_erf = true,
                     .orders_by_bits = true,
                     .may_reassociate = bindings->geometry.target->may_reassociate,
                     .is_double_word = recipe->needs_extra_precision};
  b = &(Builder){b->rewriter, b->context, b->location, style};
  Team t = team_for(b, recipe, bindings, shared_memory);
  Env env = {b, recipe};
  if (recipe_reduction_count(recipe, NULL) && !job->packs)
    emit_with_reduction(&t, job, env);
  else
    emit_without_reduction(&t, job, env);
}
