// A kernel from the outside in: the choice of a plan, the threads, each thread's loop over its
// tasks, and the order of the phases on a task's tile. tile.h has the phases themselves.
//
// A threaded kernel calls a worker function on each thread, so that the tables on its stack are
// that thread's own. Split reductions take several rounds of workers. Round r merges the parts of
// the reductions before the r-th, and saves its own part of that one. The last round maps the
// elements.
#include "lib/kernel/cpu/function.h"

#include "lib/builder/buffer.h"
#include "lib/builder/openmp.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/cpu/noise.h"
#include "lib/kernel/cpu/slow_path.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/ops.h"

#include <string.h>

// What a worker takes after the kernel's own arguments. It takes the last only if there are sums.
enum { THREADS, THREAD, ROUND, SCRATCH, SUMS, WORKER_ARGUMENT_COUNT };

static Value last_round(const CpuKernel *k) {
  return ir_index(k->b, recipe_reduction_count(k->recipe, NULL));
}

static Value has_parts_to_merge(const CpuKernel *k, const Schedule *schedule) {
  if (!recipe_reduction_count(k->recipe, NULL))
    return ir_bool(k->b, false);
  return ir_with(k->b, ir_greater, schedule->parts, 1);
}

//===--- A thread's tasks ---===//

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
  TileLoops loops = tile_loops(&t->tile);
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
      loops.estimate_pivots(&next, k->recipe->phases);
    t->is_accumulated = ir_and(b, looks_ahead, ir_with(b, ir_equal, t->tile.task.first_new, 0));
  }
  Value prefetches = k->prefetches;
  IR_IF_ELSE(b, prefetching, prefetches) {
    k->prefetches = ir_bool(b, prefetching.holds);
    IR_IF_ELSE(b, streaming, prefetching.holds ? t->streams : k->prefetches) {
      k->is_streaming = streaming.holds;
      loops.map(&t->tile, is_pipelined ? &next : NULL);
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
      tile_finish_prescaled(&t->tile, phase);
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

static void emit_tasks(CpuKernel k, const Value *worker) {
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

//===--- Threads ---===//

typedef struct {
  MlirSymbolTable symbols;
  const char *name;
  const CpuMachine *machine;
  // The kernel's arguments, and then a worker's own.
  Value arguments[MAX_KERNEL_ARGUMENTS + WORKER_ARGUMENT_COUNT];
  int argument_count;
} FunctionEmitter;

typedef struct {
  const char *suffix;
  void (*emit)(CpuKernel k, const Value *worker);
  Value arguments[WORKER_ARGUMENT_COUNT];
} Worker;

static void close_function(Builder *b, MlirOperation function) {
  ir_function_close(b, function);
  separate_carried_values(b, function);
  op_set_attribute(function, KERNEL_ATTRIBUTE, ir_unit_attribute(b));
}

// A function of the first `count` arguments in `e`.
static MlirOperation emit_worker(const FunctionEmitter *e, const CpuKernel *k, Worker worker,
                                 int count) {
  Builder *b = k->b;
  MlirBlock resume = mlirRewriterBaseGetInsertionBlock(b->rewriter);
  MlirType types[COUNT_OF(e->arguments)];
  for (int i = 0; i < count; i++)
    types[i] = type_of(e->arguments[i]);
  Text name = {0};
  text_printf(&name, "%s_%s", e->name, worker.suffix);
  MlirOperation function =
      ir_function_open(b, e->symbols, name.failed ? e->name : text_string(&name), types, count);
  text_deinit(&name);
  int64_t threads = static_value(worker.arguments[THREADS]);
  for (int i = e->argument_count; i < count; i++)
    worker.arguments[i - e->argument_count] = mlirBlockGetArgument(op_body(function, 0), i);
  if (threads != DYNAMIC_SIZE)
    worker.arguments[THREADS] = ir_index(b, threads);
  worker.emit(kernel_in(k, op_body(function, 0)), worker.arguments);
  close_function(b, function);
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, resume);
  return function;
}

// Runs it on so many threads, in each round from its own to the last.
static void run_worker(FunctionEmitter *e, const CpuKernel *k, Worker worker, Value threads) {
  Builder *b = k->b;
  worker.arguments[THREAD] = ir_index(b, 0);
  if (static_value(threads) == 1) {
    worker.emit(*k, worker.arguments);
    return;
  }
  Value *own = memcpy(e->arguments + e->argument_count, worker.arguments, sizeof worker.arguments);
  int count = e->argument_count + (own[SUMS].ptr ? WORKER_ARGUMENT_COUNT : SUMS);
  MlirOperation function = emit_worker(e, k, worker, count);
  IR_FOR(b, round, own[ROUND], ir_with(b, ir_add, last_round(k), 1)) {
    own[ROUND] = round.index;
    IR_IF_ELSE(b, alone, ir_with(b, ir_equal, threads, 1)) {
      IR_FOR(b, thread, .end = alone.holds ? ir_index(b, 1) : threads, .is_parallel = true) {
        own[THREAD] = thread.index;
        ir_call(b, function, e->arguments, count);
      }
    }
  }
}

// A static tensor that is too small to share needs no runtime to ask.
static Value available_threads(const FunctionEmitter *e, const CpuKernel *k,
                               int64_t elements_for_each) {
  int threads = e->machine->threads;
  int64_t elements = recipe_count(k->recipe, ALL_AXES(k->recipe->rank));
  if (elements != DYNAMIC_SIZE && elements < 2 * elements_for_each)
    threads = 1;
  return threads ? ir_index(k->b, threads) : ir_openmp_threads(k->b, e->symbols);
}

static void emit_plan(FunctionEmitter *e, const CpuKernel *k) {
  Builder *b = k->b;
  Worker worker = {"worker", emit_tasks, {available_threads(e, k, k->plan->threads.min_elements)}};
  Schedule schedule = schedule_for(k, worker.arguments[THREADS]);
  worker.arguments[SUMS] = allocate_sums(k, schedule.threads);
  Value zero = ir_index(b, 0);
  Value merges = has_parts_to_merge(k, &schedule);
  Value per_part = partials_per_part(b, k->recipe, kernel_count(k, k->recipe->kept));
  Value size = ir_select(b, merges, ir_mul(b, per_part, schedule.parts), zero);
  worker.arguments[SCRATCH] = static_value(size) == 0
                                  ? allocate_table(k, 1)
                                  : ir_alloc_flat(b, size, ir_float_type(b, k->recipe->element));
  worker.arguments[ROUND] = ir_select(b, merges, zero, last_round(k));
  run_worker(e, k, worker, schedule.threads);
  write_sums(k, worker.arguments[SUMS], schedule.threads);
}

//===--- The function ---===//

static void emit_sampler(CpuKernel k, const Value *worker) {
  Value first = ir_index(k.b, 0);
  IR_IF(k.b, found, errors_may_add_up(&k, worker[THREADS], worker[THREAD]))
    ir_store(k.b, ir_splat(k.b, k.recipe->element, 1, 1), worker[SCRATCH], first);
}

// Threads share the sample, or it would soon take longer than the rest of the kernel.
static Value needs_extra_precision(FunctionEmitter *e, const CpuKernel *k) {
  Builder *b = k->b;
  int64_t share = k->plan->threads.min_elements * TERMS_PER_SAMPLE;
  Value threads = useful_threads(k, available_threads(e, k, share), share);
  Value flag = allocate_table(k, 1);
  Value first = ir_index(b, 0);
  ir_store(b, ir_splat(b, k->recipe->element, 1, 0), flag, first);
  run_worker(e, k, (Worker){"sampler", emit_sampler, {threads, [ROUND] = last_round(k), flag}},
             threads);
  return ir_with(b, ir_not_equal, ir_load(b, flag, first, 1), 0);
}

static MathStyle style_for(const Recipe *recipe) {
  MathStyle style = {.expands_exp = true,
                     .expands_erf = true,
                     .is_widened = recipe->is_widened,
                     .expands_bf16 = true};
  // Rounding to bf16 could carry a NaN's low bits into its sign. A NaN that comes of bf16 has none.
  FOR_EACH_BIT(tensor, recipe_tensors(recipe) & ~recipe_written(recipe))
    style.guards_nan |= recipe->tensors[tensor].element != ELEMENT_BF16;
  return style;
}

// If there is a `precise` function, it takes over the calls that need extra precision.
static MlirOperation emit_function(Builder *b, FunctionEmitter e, Recipe with_prescales,
                                   MlirOperation precise) {
  const Recipe recipe = recipe_without_prescales(&with_prescales);
  b = &(Builder){b->rewriter, b->context, b->location, style_for(&recipe)};
  Plan plans[MAX_PLANS];
  int count = plan_kernel(&recipe, &e.machine->target, e.machine->threads != 1, plans);
  MlirType types[MAX_KERNEL_ARGUMENTS];
  e.argument_count = kernel_argument_types(b, &recipe, types);
  MlirOperation function = ir_function_open(b, e.symbols, e.name, types, e.argument_count);
  CpuKernel k = kernel_in(&(CpuKernel){b, &recipe, &with_prescales, plans}, op_body(function, 0));
  for (int i = 0; i < e.argument_count; i++)
    e.arguments[i] = mlirBlockGetArgument(k.entry, i);

  Value elements = kernel_count(&k, ALL_AXES(recipe.rank));
  IR_IF_ELSE(b, has_elements, ir_with(b, ir_not_equal, elements, 0)) {
    if (!has_elements.holds) {
      map_empty_fibers(&k);
      write_sums(&k, NO_VALUE, ir_index(b, 0));
      continue;
    }
    IR_IF_ELSE(b, hands_over, precise.ptr ? needs_extra_precision(&e, &k) : ir_bool(b, false)) {
      if (hands_over.holds) {
        ir_call(b, precise, e.arguments, e.argument_count);
        continue;
      }
      IR_IF_ELSE(b, first_applies, count > 1 ? plan_applies(&k, plans) : ir_bool(b, true)) {
        k.plan = &plans[first_applies.holds ? 0 : 1];
        emit_plan(&e, &k);
      }
    }
  }
  close_function(b, function);
  return function;
}

MlirOperation emit_cpu_kernel(Builder *b, MlirSymbolTable symbols, const char *name,
                              const Recipe *recipe, const CpuMachine *machine) {
  MlirOperation precise = {0};
  if (has_unsafe_sums(recipe))
    precise =
        emit_function(b, (FunctionEmitter){symbols, describe("%s_precise", name).text, machine},
                      recipe_in_single_words(recipe, true), precise);
  return emit_function(b, (FunctionEmitter){symbols, name, machine},
                       recipe_in_single_words(recipe, false), precise);
}
