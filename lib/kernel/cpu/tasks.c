#include "lib/kernel/cpu/tasks.h"

#include "lib/kernel/cpu/slow_path.h"
#include "lib/workarounds/ops.h"

Value last_round(const CpuKernel *k) {
  return ir_index(k->b, recipe_reduction_count(k->recipe, NULL));
}

Value has_parts_to_merge(const CpuKernel *k, const Schedule *schedule) {
  if (!recipe_reduction_count(k->recipe, NULL))
    return ir_bool(k->b, false);
  return ir_with(k->b, ir_greater, schedule->parts, 1);
}

Value parts_length(const CpuKernel *k, const Schedule *schedule) {
  Builder *b = k->b;
  Value zero = ir_index(b, 0);
  Value merges = has_parts_to_merge(k, schedule);
  Value per_part = partials_per_part(b, k->recipe, kernel_count(k, k->recipe->kept));
  return ir_select(b, merges, ir_mul(b, per_part, schedule->parts), zero);
}

typedef struct {
  CpuKernel *k;
  const Value *worker;
  Value merges;
  Value is_last_round;
  Value streams;
  Piece own_tasks;

  Value index;
  Tile tile;
  // Null unless the plan is pipelined: whether the task before has accumulated this tile.
  Value is_accumulated;
} TaskLoop;

// Dynamic sizes get a copy of the loops for each way of treating memory: even a prefetch that hits
// the cache can slow them by a tenth.
static void emit_element_map(TaskLoop *t) {
  CpuKernel *k = t->k;
  Builder *b = k->b;
  bool is_pipelined = k->plan->tile.is_pipelined;
  Tile next = t->tile;
  if (is_pipelined) {
    // With no next tile, the loops accumulate this one again, which is in cache.
    Value looks_ahead = ir_with(b, ir_equal, t->merges, 0);
    Value following = ir_with(b, ir_add, t->index, 1);
    Value has_next = ir_and(b, looks_ahead, ir_less(b, following, t->own_tasks.length));
    Value index = ir_add(b, t->own_tasks.start, ir_select(b, has_next, following, t->index));
    next.task = task_at(k, next.schedule, index);
    if (k->recipe->phases[0].reduction.is_centered)
      ROW_REDUCER.estimate_pivots(&next, k->recipe->phases);
    t->is_accumulated = ir_and(b, looks_ahead, ir_with(b, ir_equal, t->tile.task.first_new, 0));
  }
  Value prefetches = k->prefetches;
  IR_IF_ELSE(b, prefetching, prefetches) {
    k->prefetches = ir_bool(b, prefetching.holds);
    IR_IF_ELSE(b, streaming, prefetching.holds ? t->streams : k->prefetches) {
      k->is_streaming = streaming.holds;
      tile_map_elements(&t->tile, is_pipelined ? &next : NULL);
    }
  }
  k->prefetches = prefetches;
  k->is_streaming = false;
}

static void emit_phases_from(TaskLoop *t, const Phase *phase);

// Goes on, unless the tile `needs` a prescale for `phase` and so takes the slow path. All parts of
// a tile agree on that, and then one does it all, so that none reads what another writes in place.
static void emit_unless_prescaled(TaskLoop *t, const Phase *phase, Value needs) {
  Builder *b = t->k->b;
  IR_IF_ELSE(b, slow, ir_unlikely(b, needs), CARRY(t->is_accumulated)) {
    if (!slow.holds) {
      emit_phases_from(t, phase->kind == PHASE_REDUCE ? phase + 1 : phase);
      continue;
    }
    IR_IF(b, alone, ir_and(b, t->is_last_round, ir_with(b, ir_equal, t->tile.task.part, 0)))
      tile_finish_prescaled(t->tile, phase);
    if (t->is_accumulated.ptr)
      t->is_accumulated = ir_bool(b, false);
  }
}

static void emit_phases_from(TaskLoop *t, const Phase *phase) {
  Builder *b = t->k->b;
  const Recipe *recipe = t->k->recipe;
  const Tile *tile = &t->tile;
  if (phase->kind == PHASE_MAP_FIBERS)
    tile_map_fibers(tile, phase);
  phase = after_fiber_maps(phase);
  if (phase->kind == PHASE_MAP_ELEMENTS) {
    if (phase->writes)
      emit_element_map(t);
    return;
  }

  Value round = t->worker[ROUND];
  int own_round = recipe_reduction_count(recipe, phase);
  Value needs = ir_bool(b, false);
  Value is_accumulated =
      phase == recipe->phases && t->is_accumulated.ptr ? t->is_accumulated : needs;
  Value is_past = ir_and(b, t->merges, ir_with(b, ir_greater, round, own_round));
  IR_IF_ELSE(b, is_saved, is_past, CARRY(needs))
    needs = is_saved.holds ? tile_merge_parts(tile, phase, t->worker[SCRATCH])
                           : tile_reduce(tile, phase, is_accumulated);
  Value is_own_round = ir_and(b, t->merges, ir_with(b, ir_equal, round, own_round));
  IR_IF_ELSE(b, saves, is_own_round, CARRY(t->is_accumulated)) {
    if (saves.holds)
      tile_save_part(tile, phase, t->worker[SCRATCH]);
    else if (has_prescale(t->k->with_prescales, &phase->reduction))
      emit_unless_prescaled(t, phase, needs);
    else
      emit_phases_from(t, phase + 1);
  }
}

void emit_tasks(CpuKernel k, const Value *worker) {
  Builder *b = k.b;
  Schedule schedule = schedule_for(&k, worker[THREADS]);
  k.spare_tables = &(SpareTables){.in_use = 0};
  k.prefetches = should_prefetch(&k);
  TaskLoop t = {&k, worker, has_parts_to_merge(&k, &schedule)};
  t.is_last_round = ir_equal(b, worker[ROUND], last_round(&k));
  if (worker[SUMS].ptr) {
    enter_sums(&k, worker[SUMS], worker[THREAD]);
    IR_IF(b, maps, t.is_last_round)
      clear_sums(&k);
  }
  stage_tensors(&k);
  t.streams = should_stream(&k, &schedule);
  t.own_tasks = even_piece(b, schedule.count, schedule.threads, worker[THREAD], 1);
  t.is_accumulated = k.plan->tile.is_pipelined ? ir_bool(b, false) : NO_VALUE;
  const Phase *first = k.recipe->phases;
  IR_FOR(b, loop, .end = t.own_tasks.length, CARRY(t.is_accumulated)) {
    t.index = loop.index;
    t.tile = tile_for(&k, &schedule, ir_add(b, t.own_tasks.start, loop.index));
    if (first->kind == PHASE_MAP_FIBERS)
      emit_unless_prescaled(&t, first, first_map_needs_prescale(&t.tile));
    else
      emit_phases_from(&t, first);
    if (k.plan->structure == STRUCTURE_ROWS && k.plan->map.block_partials) {
      Value done = ir_with(b, ir_add, loop.index, 1);
      Value is_last = ir_equal(b, done, t.own_tasks.length);
      IR_IF(b, maps, t.is_last_round)
        flush_row_partials(&t.tile, done, is_last, ir_add(b, t.own_tasks.start, done));
    }
  }
  IR_IF(b, streamed, t.streams)
    ir_x86_store_fence(b);
}
