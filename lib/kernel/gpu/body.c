#include "lib/kernel/gpu/body.h"

#include "lib/kernel/gpu/access.h"
#include "lib/kernel/gpu/exchange.h"
#include "lib/kernel/gpu/reduction.h"
#include "lib/kernel/gpu/running_sums.h"

#include <string.h>

static void emit_packing(const Team *t) {
  Builder *b = t->b;
  Value index = global_index(b, t->geometry->target);
  FOR_EACH_BIT(tensor, t->job->writes) {
    Value count = ir_product(b, t->bound->arguments.sizes, t->recipe->tensors[tensor].varies);
    IR_IF(b, in_range, ir_less(b, index, count))
      copy_into_pack(t, tensor, index);
  }
}

static void map_fibers(const Team *t, const Phase *phase, Env *env) {
  Env after = evaluate_phase(t, phase, *env);
  write_tensors(t, phase->writes & t->job->writes, &after);
  memcpy(env->variables, after.variables, sizeof after.variables);
}

static void map_tile(Team *t, const Phase *map, const Env *env) {
  TensorSet writes = map->writes & t->job->writes;
  IR_EACH_STEP(t, loop, .carried = {0}) {
    Env after = evaluate_phase(t, map, *env);
    write_tensors(t, writes, &after);
  }
  store_tile(t, writes);
}

static void map_elements(Team *t, const Phase *map, const Env *env) {
  if (t->job->kind == JOB_HOLD) {
    map_tile(t, map, env);
    return;
  }
  IR_EACH_TILE(t, loop, .carried = {0}) {
    load_tile(t, map->reads);
    map_tile(t, map, env);
  }
}

static Env begin_job(Team *t) {
  const Job *job = t->job;
  Phase all = phases_together(job->first, job->end);
  // The sums of summed.h use the whole recipe's variables, whose numbers their own have too.
  VariableSet given = t->recipe->whole ? job->first->uses : all.uses & ~all.defines;
  Env env = {t->b, t->recipe};
  begin_walk(t, all.reads | job->writes, given, &env);
  return env;
}

static void run_phases(Team *t, const Phase *end, Env *env) {
  for (const Phase *phase = t->job->first; phase < end; phase++) {
    if (phase->kind == PHASE_REDUCE)
      reduce_in_team(t, phase, env);
    else if (phase->kind == PHASE_MAP_FIBERS)
      map_fibers(t, phase, env);
    else
      map_elements(t, phase, env);
  }
}

// The running sums leave room for few workgroups, which could not hide each other's loads. So a
// team loads its next row while it works on this one, and keeps the parameters throughout.
static void emit_rows_in_turn(Team t) {
  Builder *b = t.b;
  Value rows = t.bound->split.fields[GEOMETRY_PART_LENGTH];
  Value teams = t.bound->split.fields[GEOMETRY_TEAM_SIZE];
  TensorSet reads = phases_together(t.job->first, t.job->end).reads;
  TensorSet streamed = recipe_full_size(t.recipe, reads);
  RunningSums sums = start_running_sums(&t);
  Value first = ir_add(b, ir_mul(b, workgroup_index(b), rows), t.team);
  t.is_in_range = ir_bool(b, true);
  FOR_EACH_BIT(tensor, reads & ~streamed)
    if (t.recipe->tensors[tensor].varies == t.geometry->along)
      allocate_tiles(&t, BIT(tensor));
  Team ahead = t;
  allocate_tiles(&ahead, streamed);
  move_to_walk(&ahead, first);
  load_tile(&ahead, reads);

  IR_FOR(b, turn, .end = rows, .dynamic_step = teams) {
    Team own = t;
    move_to_walk(&own, ir_add(b, first, turn.index));
    Env env = begin_job(&own);
    copy_tiles(ahead, own, streamed);
    Value next = ir_add(b, turn.index, teams);
    ahead.is_in_range = ir_less(b, next, rows);
    move_to_walk(&ahead, ir_add(b, first, next));
    IR_IF(b, has_next, ahead.is_in_range)
      load_tile(&ahead, streamed);
    run_phases(&own, recipe_element_map(t.recipe), &env);
    add_row(&own, &sums, &env);
    end_exchanges(&own);
  }
  write_running_sums(&t, &sums);
}

static void emit_walk(Team *t) {
  const Job *job = t->job;
  const Recipe *recipe = t->recipe;
  Env env = begin_job(t);
  if (job->kind == JOB_HOLD)
    load_tile(t, phases_together(job->first, job->end).reads);
  run_phases(t, job->end, &env);
  const Phase *last = job->end - 1;
  IR_IF(t->b, leader, is_leader(t)) {
    if (last->kind == PHASE_REDUCE && job->kind == JOB_STREAM && t->bound->partials.ptr)
      write_partials(t, last, env.variables);
    else if (last->kind != PHASE_MAP_ELEMENTS && !recipe->whole)
      write_variables(t, phases_together(job->first, job->end).defines, &env);
  }
}

int emit_gpu_body(Builder *b, const Recipe *recipe, const Job *job, const Bindings *bindings,
                  Value shared_memory) {
  bool is_lax = bindings->geometry.target->may_reassociate;
  MathStyle style = {.expands_exp = recipe->is_widened,
                     .expands_erf = true,
                     .approximates = !is_lax,
                     .is_widened = recipe->is_widened,
                     .orders_by_bits = is_lax,
                     .may_reassociate = is_lax,
                     .is_double_word = recipe->needs_extra_precision};
  SharedMemory shared = {shared_memory};
  Team t = {&(Builder){b->rewriter, b->context, b->location, style},
            recipe,
            job,
            bindings,
            &bindings->geometry,
            &shared,
            mlirRewriterBaseGetInsertionBlock(b->rewriter)};
  if (job->kind == JOB_PACK) {
    emit_packing(&t);
    return 0;
  }
  join_team(&t, after_fiber_maps(job->first)->kind == PHASE_REDUCE);
  if (job->sums)
    emit_rows_in_turn(t);
  else
    emit_walk(&t);
  return shared.size;
}
