// A kernel's outer layers: choosing the plan, sharing tasks among threads, and the loop over them.
//
// A threaded kernel calls a worker function for each thread, so that the tables on its stack are
// that thread's own. Split reductions take several rounds of workers. Round r merges the parts of
// the reductions before the r-th, and saves its own part of that one. The last round maps the
// elements.
#include "lib/kernel/cpu/function.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/openmp.h"
#include "lib/kernel/cpu/noise.h"
#include "lib/kernel/cpu/prescaled.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/ops.h"

// What a worker takes after the kernel's own arguments. It takes the last only if there are sums.
enum { AVAILABLE_THREADS, THREAD, ROUND, PARTIALS, SUMS, WORKER_ARGUMENT_COUNT };

static int worker_argument_count(const Recipe *recipe) {
  return recipe_summed(recipe) ? WORKER_ARGUMENT_COUNT : SUMS;
}

// A threshold of 0 elements is never reached.
static Value reaches(const CpuKernel *k, int64_t threshold) {
  Value elements = kernel_count(k, ALL_AXES(k->recipe->rank));
  return threshold ? ir_with(k->b, ir_greater, elements, (double)threshold - 1)
                   : ir_bool(k->b, false);
}

// Stores that bypass the caches must be aligned, every one of them.
static Value can_stream(const CpuKernel *k, const Schedule *schedule) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  int last = k->recipe->rank - 1;
  Value is_large = reaches(k, plan->streaming_elements);
  if (static_value(is_large) == 0)
    return is_large;

  Value run = k->sizes[last];
  if (plan->structure == STRUCTURE_COLUMNS && plan->inner) {
    Value stripe = ir_mul(b, run, k->sizes[plan->tile_dim]);
    run = ir_select(b, ir_with(b, ir_equal, schedule->tiles, 1), stripe, run);
  }
  int tensor = plan->streamed_tensor;
  const KernelTensor *row = &k->recipe->tensors[tensor];
  Value steps = row->is_view ? ir_or(b, run, k->starts[k->layouts[tensor]]) : run;
  FOR_EACH_BIT(dim, row->dynamic_strides)
    steps = ir_or(b, steps, k->strides[k->layouts[tensor]][dim]);
  Value bytes = ir_with(b, ir_mul, steps, element_bytes(row->element));
  Value is_whole = ir_with(b, ir_equal, ir_with(b, ir_rem, bytes, STREAM_ALIGNMENT), 0);
  Value address = ir_value(b, "memref.extract_aligned_pointer_as_index",
                           OPERANDS(k->buffers[tensor]), RESULTS(ir_index_type(b)));
  Value is_aligned = ir_with(b, ir_equal, ir_with(b, ir_rem, address, STREAM_ALIGNMENT), 0);
  return ir_and(b, ir_and(b, is_large, is_whole), is_aligned);
}

static Value is_merged(const CpuKernel *k, const Schedule *schedule) {
  if (!recipe_reduction_count(k->recipe, NULL))
    return ir_bool(k->b, false);
  return ir_with(k->b, ir_greater, schedule->parts, 1);
}

// One turn of a worker's loop over its tasks.
typedef struct {
  CpuKernel *k;
  const Value *worker;
  Value merges;
  Value is_last_round;
  Value streams;
  Value looks_ahead;
  Range own;
  Value index;
  Tile tile;
  // Whether the turn before has added up this tile's first phase.
  Value is_reduced;
} TaskLoop;

static Carried carry_reduced(TaskLoop *t) {
  return (Carried){&t->is_reduced, t->k->plan->is_pipelined};
}

// Dynamic sizes get a copy of the loops for each way of treating memory: even a prefetch that hits
// the cache slows them by a tenth.
static void emit_element_map(TaskLoop *t) {
  CpuKernel *k = t->k;
  Builder *b = k->b;
  TileLoops loops = tile_loops(&t->tile);
  Tile next = t->tile;
  if (k->plan->is_pipelined) {
    // With no next tile, the loops sum this one again, which is in cache.
    Value following = ir_with(b, ir_add, t->index, 1);
    Value has_next = ir_and(b, t->looks_ahead, ir_less(b, following, t->own.length));
    Value index = ir_add(b, t->own.start, ir_select(b, has_next, following, t->index));
    next.task = task_at(k, next.schedule, index);
    if (k->recipe->phases[0].reduction.is_centered)
      loops.estimate_pivots(&next, k->recipe->phases);
  }
  Value prefetches = k->prefetches;
  IR_IF_ELSE(b, prefetching, prefetches) {
    k->prefetches = ir_bool(b, prefetching.holds);
    IR_IF_ELSE(b, streaming, prefetching.holds ? t->streams : k->prefetches) {
      k->is_streaming = streaming.holds;
      loops.map(&t->tile, k->plan->is_pipelined ? &next : NULL);
    }
  }
  k->prefetches = prefetches;
  k->is_streaming = false;
  t->is_reduced = ir_and(b, t->looks_ahead, ir_with(b, ir_equal, t->tile.task.first_new, 0));
}

static void emit_phases_from(TaskLoop *t, const Phase *phase);

// Goes on, unless the tile `needs` a prescale for `phase`. All parts of a tile agree on
// that, and then one does it all, so that none reads what another writes in place.
static void emit_unless_prescaled(TaskLoop *t, const Phase *phase, Value needs) {
  Builder *b = t->k->b;
  IR_IF_ELSE(b, slow, ir_unlikely(b, needs), carry_reduced(t)) {
    if (!slow.holds) {
      emit_phases_from(t, phase->kind == PHASE_REDUCE ? phase + 1 : phase);
      continue;
    }
    IR_IF(b, alone, ir_and(b, t->is_last_round, ir_with(b, ir_equal, t->tile.task.part, 0)))
      tile_finish_prescaled(&t->tile, phase);
    t->is_reduced = ir_bool(b, false);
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
  IR_IF_ELSE(b, is_saved, ir_and(b, t->merges, ir_with(b, ir_greater, round, own_round)),
             CARRY(needs)) {
    if (is_saved.holds) {
      needs = tile_merge_parts(tile, phase, t->worker[PARTIALS]);
      continue;
    }
    needs = tile_reduce(tile, phase, phase == recipe->phases ? t->is_reduced : ir_bool(b, false));
  }
  IR_IF_ELSE(b, saves, ir_and(b, t->merges, ir_with(b, ir_equal, round, own_round)),
             carry_reduced(t)) {
    if (saves.holds)
      tile_save_part(tile, phase, t->worker[PARTIALS]);
    else if (has_prescale(t->k->with_prescales, &phase->reduction))
      emit_unless_prescaled(t, phase, needs);
    else
      emit_phases_from(t, phase + 1);
  }
}

static void emit_tasks(CpuKernel *k, const Schedule *schedule,
                       const Value worker[WORKER_ARGUMENT_COUNT]) {
  Builder *b = k->b;
  SpareTables spare_tables = {.in_use = 0};
  k->spare_tables = &spare_tables;
  TaskLoop t = {k, worker, is_merged(k, schedule)};
  t.is_last_round = ir_with(b, ir_equal, worker[ROUND], recipe_reduction_count(k->recipe, NULL));
  if (worker[SUMS].ptr) {
    enter_sums(k, worker[SUMS], worker[THREAD]);
    IR_IF(b, maps, t.is_last_round)
      clear_sums(k);
  }
  stage_tensors(k);
  t.streams = can_stream(k, schedule);
  k->prefetches = reaches(k, k->plan->prefetch_elements);
  t.looks_ahead = k->plan->is_pipelined ? ir_with(b, ir_equal, t.merges, 0) : ir_bool(b, false);
  t.own = split_range(b, schedule->count, schedule->threads, worker[THREAD], 1);
  t.is_reduced = ir_bool(b, false);
  const Phase *first = k->recipe->phases;
  IR_FOR(b, loop, .end = t.own.length, .carried = carry_reduced(&t)) {
    t.index = loop.index;
    t.tile = tile_for(k, schedule, ir_add(b, t.own.start, loop.index));
    if (first->kind == PHASE_MAP_FIBERS)
      emit_unless_prescaled(&t, first, first_map_needs_prescale(&t.tile));
    else
      emit_phases_from(&t, first);
    if (k->plan->structure == STRUCTURE_ROWS && k->plan->block_partials) {
      Value done = ir_with(b, ir_add, loop.index, 1);
      Value is_last = ir_equal(b, done, t.own.length);
      IR_IF(b, maps, t.is_last_round)
        flush_row_partials(&t.tile, done, is_last, ir_add(b, t.own.start, done));
    }
  }
  IR_IF(b, streamed, t.streams)
    ir_x86_store_fence(b);
  k->spare_tables = NULL;
  fill_values(k->staged, MAX_TENSORS, NO_VALUE);
}

typedef struct {
  MlirSymbolTable symbols;
  const char *name;
  const CpuMachine *machine;
  // The kernel's arguments, with room for a worker's.
  Value arguments[MAX_KERNEL_ARGUMENTS + WORKER_ARGUMENT_COUNT];
  int argument_count;
} FunctionEmitter;

// A function that each thread calls, with the kernel's arguments and some of its own.
typedef struct {
  MlirOperation function;
  MlirBlock resume;
  CpuKernel k;
  Value own[WORKER_ARGUMENT_COUNT];
} Helper;

// Its own arguments have the types of those that follow the kernel's in `e`.
static void helper_open(Helper *h, const FunctionEmitter *e, const CpuKernel *caller,
                        const char *suffix, int own_count) {
  Builder *b = caller->b;
  *h = (Helper){.resume = mlirRewriterBaseGetInsertionBlock(b->rewriter)};
  Text name = {0};
  text_printf(&name, "%s_%s", e->name, suffix);
  MlirType types[COUNT_OF(e->arguments)];
  int count = e->argument_count + own_count;
  for (int i = 0; i < count; i++)
    types[i] = type_of(e->arguments[i]);
  h->function =
      ir_function_open(b, e->symbols, name.failed ? e->name : text_string(&name), types, count);
  text_deinit(&name);
  kernel_init(&h->k, b, caller->recipe, op_body(h->function, 0));
  h->k.with_prescales = caller->with_prescales;
  h->k.plan = caller->plan;
  for (int i = 0; i < own_count; i++)
    h->own[i] = mlirBlockGetArgument(h->k.entry, e->argument_count + i);
}

static MlirOperation helper_close(const Helper *h) {
  Builder *b = h->k.b;
  ir_function_close(b, h->function);
  separate_carried_values(b, h->function);
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, h->resume);
  return h->function;
}

static MlirOperation emit_worker(const FunctionEmitter *e, const CpuKernel *caller) {
  Helper h;
  helper_open(&h, e, caller, "worker", worker_argument_count(caller->recipe));
  int threads = e->machine->threads;
  Schedule schedule =
      schedule_for(&h.k, threads ? ir_index(caller->b, threads) : h.own[AVAILABLE_THREADS]);
  emit_tasks(&h.k, &schedule, h.own);
  return helper_close(&h);
}

static void call_workers(FunctionEmitter *e, CpuKernel *k, const Schedule *schedule,
                         Value available, Value sums) {
  Builder *b = k->b;
  Value *worker = e->arguments + e->argument_count;
  Value zero = ir_index(b, 0);
  Value merges = is_merged(k, schedule);
  Value per_part = partials_per_part(b, k->recipe, kernel_count(k, k->recipe->kept));
  Value size = ir_select(b, merges, ir_mul(b, per_part, schedule->parts), zero);
  worker[AVAILABLE_THREADS] = available;
  Value last_round = ir_index(b, recipe_reduction_count(k->recipe, NULL));
  worker[THREAD] = zero;
  worker[SUMS] = sums;
  worker[ROUND] = last_round;
  worker[PARTIALS] = static_value(size) == 0
                         ? allocate_table(k, 1)
                         : ir_alloc_flat(b, size, ir_float_type(b, k->recipe->element));
  MlirOperation function = emit_worker(e, k);
  int count = e->argument_count + worker_argument_count(k->recipe);

  IR_IF_ELSE(b, alone, ir_with(b, ir_equal, schedule->threads, 1)) {
    if (alone.holds) {
      ir_call(b, function, e->arguments, count);
      continue;
    }
    Value first_round = ir_select(b, merges, zero, last_round);
    IR_FOR(b, round, first_round, ir_with(b, ir_add, last_round, 1)) {
      worker[ROUND] = round.index;
      IR_FOR(b, threads, .end = schedule->threads, .is_parallel = true) {
        worker[THREAD] = threads.index;
        ir_call(b, function, e->arguments, count);
      }
    }
  }
}

// A static tensor that is too small to share needs no runtime to ask.
static Value available_threads(const FunctionEmitter *e, const CpuKernel *k,
                               int64_t elements_per_thread) {
  int threads = e->machine->threads;
  int64_t elements = recipe_count(k->recipe, ALL_AXES(k->recipe->rank));
  if (elements != DYNAMIC_SIZE && elements < 2 * elements_per_thread)
    threads = 1;
  return threads ? ir_index(k->b, threads) : ir_openmp_threads(k->b, e->symbols);
}

static void emit_plan(FunctionEmitter *e, CpuKernel *k, const Plan *plan) {
  Builder *b = k->b;
  k->plan = plan;
  Value available = available_threads(e, k, plan->elements_per_thread);
  Schedule schedule = schedule_for(k, available);
  Value sums = allocate_sums(k, schedule.threads);
  if (static_value(schedule.threads) != 1) {
    call_workers(e, k, &schedule, available, sums);
  } else {
    Value worker[WORKER_ARGUMENT_COUNT] = {[THREAD] = ir_index(b, 0), [SUMS] = sums};
    worker[ROUND] = ir_index(b, recipe_reduction_count(k->recipe, NULL));
    emit_tasks(k, &schedule, worker);
  }
  write_sums(k, sums, schedule.threads);
}

static Value suits(const CpuKernel *k, const Plan *plan) {
  Builder *b = k->b;
  Value inner = k->sizes[k->recipe->rank - 1];
  Value height = kernel_count(k, plan->height);
  Value is_short = ir_with(b, ir_less, inner, (double)plan->max_inner + 1);
  if (plan->structure == STRUCTURE_ROWS)
    return is_short;
  Value is_high = ir_with(b, ir_greater, height, (double)plan->min_height - 1);
  if (plan->max_inner_if_low) {
    Value is_tiny = ir_with(b, ir_less, inner, (double)plan->max_inner_if_low + 1);
    is_high = ir_or(b, is_high, ir_and(b, is_tiny, ir_with(b, ir_greater, height, 1)));
  }
  return ir_and(b, is_short, is_high);
}

static void emit_plans(FunctionEmitter *e, CpuKernel *k, const Plan plans[MAX_PLANS], int count) {
  IR_IF_ELSE(k->b, first_suits, count == MAX_PLANS ? suits(k, plans) : ir_bool(k->b, true)) {
    emit_plan(e, k, &plans[first_suits.holds ? 0 : 1]);
  }
}

// Threads share the sample, or it would soon take longer than the rest of the kernel.
static Value needs_extra_precision(FunctionEmitter *e, const CpuKernel *k, const Plan *plan) {
  Builder *b = k->b;
  int64_t per_thread = plan->elements_per_thread * TERMS_PER_SAMPLE;
  Value threads = available_threads(e, k, per_thread);
  Value first = ir_index(b, 0);
  if (static_value(threads) == 1)
    return errors_may_add_up(k, threads, first);

  enum { PIECES, PIECE, FOUND, OWN_COUNT };
  Value *own = e->arguments + e->argument_count;
  Value elements = kernel_count(k, ALL_AXES(k->recipe->rank));
  Value useful = ir_with(b, ir_max, ir_with(b, ir_div, elements, (double)per_thread), 1);
  own[PIECES] = ir_min(b, threads, useful);
  own[PIECE] = first;
  own[FOUND] = allocate_table(k, 1);
  Helper h;
  helper_open(&h, e, k, "sampler", OWN_COUNT);
  MlirType flag = ir_float_type(b, k->recipe->element);
  IR_IF(b, found, errors_may_add_up(&h.k, h.own[PIECES], h.own[PIECE]))
    ir_store(b, ir_constant(b, flag, 1), h.own[FOUND], ir_index(b, 0));
  MlirOperation sampler = helper_close(&h);

  ir_store(b, ir_constant(b, flag, 0), own[FOUND], first);
  IR_IF_ELSE(b, alone, ir_with(b, ir_equal, own[PIECES], 1)) {
    IR_FOR(b, pieces, .end = alone.holds ? ir_index(b, 1) : own[PIECES], .is_parallel = true) {
      own[PIECE] = pieces.index;
      ir_call(b, sampler, e->arguments, e->argument_count + OWN_COUNT);
    }
  }
  return ir_with(b, ir_not_equal, ir_load(b, own[FOUND], first, 1), 0);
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

// If there is a `precise` function, it takes over the calls that need extra digits.
static MlirOperation emit_function(Builder *b, MlirSymbolTable symbols, const char *name,
                                   const Recipe *with_prescales, const CpuMachine *machine,
                                   MlirOperation precise) {
  const Recipe plain = recipe_without_prescales(with_prescales);
  const Recipe *recipe = &plain;
  b = &(Builder){b->rewriter, b->context, b->location, style_for(recipe)};
  MlirType types[MAX_KERNEL_ARGUMENTS];
  FunctionEmitter e = {symbols, name, machine,
                       .argument_count = kernel_argument_types(b, recipe, types)};
  MlirOperation function = ir_function_open(b, symbols, name, types, e.argument_count);
  CpuKernel k;
  kernel_init(&k, b, recipe, op_body(function, 0));
  k.with_prescales = with_prescales;
  for (int i = 0; i < e.argument_count; i++)
    e.arguments[i] = mlirBlockGetArgument(k.entry, i);

  Plan plans[MAX_PLANS];
  int count = plan_kernel(recipe, &e.machine->target, e.machine->threads != 1, plans);
  Value elements = ir_product(b, k.sizes, ALL_AXES(recipe->rank));
  IR_IF_ELSE(b, has_elements, ir_with(b, ir_not_equal, elements, 0)) {
    if (!has_elements.holds) {
      map_empty_fibers(&k);
      write_sums(&k, NO_VALUE, NO_VALUE);
      continue;
    }
    Value needs = precise.ptr ? needs_extra_precision(&e, &k, plans) : ir_bool(b, false);
    IR_IF_ELSE(b, hands_over, needs) {
      if (hands_over.holds)
        ir_call(b, precise, e.arguments, e.argument_count);
      else
        emit_plans(&e, &k, plans, count);
    }
  }
  ir_function_close(b, function);
  separate_carried_values(b, function);
  return function;
}

MlirOperation emit_cpu_kernel(Builder *b, MlirSymbolTable symbols, const char *name,
                              const Recipe *recipe, const CpuMachine *machine) {
  MlirOperation precise = {0};
  if (has_unsafe_sums(recipe)) {
    const Recipe wide = recipe_widened(recipe);
    precise = emit_function(b, symbols, describe("%s_precise", name).text, &wide, machine, precise);
  }
  const Recipe plain = recipe_without_extra_precision(recipe);
  return emit_function(b, symbols, name, &plain, machine, precise);
}
