// A kernel's outer layers: choosing the plan, sharing tasks among threads, and the loop over them.
//
// A threaded kernel calls a worker function for each thread, so that the tables on its stack are
// that thread's own. A split reduction takes two rounds of workers: one measures the parts, and the
// next merges them and applies the result.
#include "lib/kernel/cpu/function.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/kernel/cpu/tile.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

// What a worker takes after the kernel's own arguments.
enum { AVAILABLE_THREADS, THREAD, IS_FIRST_ROUND, PARTIALS, WORKER_ARGUMENT_COUNT };

// A threshold of 0 elements is never reached.
static Value reaches(const Kernel *k, int64_t threshold) {
  Value elements = ir_product(k->b, k->sizes, ALL_AXES(k->problem->rank));
  return threshold ? ir_with(k->b, ir_greater, elements, (double)threshold - 1)
                   : ir_bool(k->b, false);
}

// Stores that bypass the caches must be aligned to 16 bytes, every one of them.
static Value can_stream(const Kernel *k, const Tasks *tasks) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  int last = k->problem->rank - 1;
  Value is_large = reaches(k, plan->streaming_elements);
  if (static_value(is_large) == 0)
    return is_large;

  Value run = k->sizes[last];
  if (plan->structure == STRUCTURE_COLUMNS && plan->inner) {
    Value line = ir_mul(b, run, k->sizes[plan->tile_dim]);
    run = ir_select(b, ir_with(b, ir_equal, tasks->tiles, 1), line, run);
  }
  Value run_bytes = ir_with(b, ir_mul, run, element_bytes(k->problem->results[RESULT_OUTPUT]));
  Value is_whole = ir_with(b, ir_equal, ir_with(b, ir_rem, run_bytes, 16), 0);
  Value address = ir_value(b, "memref.extract_aligned_pointer_as_index",
                           OPERANDS(k->results[RESULT_OUTPUT]), RESULTS(ir_index_type(b)));
  Value is_aligned = ir_with(b, ir_equal, ir_with(b, ir_rem, address, 16), 0);
  return ir_and(b, ir_and(b, is_large, is_whole), is_aligned);
}

// Not llvm.fence, which buffer deallocation rejects.
static void order_streamed_stores(Builder *b) {
  ir_op(b, "llvm.inline_asm",
        ATTRIBUTES({"asm_string", ir_string_attribute(b, "sfence")},
                   {"constraints", ir_string_attribute(b, "~{memory}")},
                   {"has_side_effects", ir_unit_attribute(b)}));
}

static Value is_merged(const Kernel *k, const Tasks *tasks) {
  if (k->problem->source != STATISTICS_COMPUTED)
    return ir_bool(k->b, false);
  return ir_with(k->b, ir_greater, tasks->parts, 1);
}

// Dynamic sizes get a copy of the loops for each way of treating memory: even a prefetch that hits
// the cache slows them by a tenth.
static void emit_apply(Kernel *k, const Tile *tile, LineTables lines, const Tile *next,
                       Value streams) {
  Value prefetches = k->prefetches;
  IR_IF_ELSE(k->b, prefetching, prefetches) {
    k->prefetches = ir_bool(k->b, prefetching.holds);
    IR_IF_ELSE(k->b, streaming, prefetching.holds ? streams : k->prefetches) {
      k->is_streaming = streaming.holds;
      tile_walker(tile)->apply(tile, lines, next);
    }
  }
  k->prefetches = prefetches;
}

static void emit_tasks(Kernel *k, const Tasks *tasks, const Value worker[WORKER_ARGUMENT_COUNT]) {
  Builder *b = k->b;
  Value merges = is_merged(k, tasks);
  Value is_first_round = ir_and(b, merges, worker[IS_FIRST_ROUND]);
  Value is_second_round = ir_not_equal(b, merges, is_first_round);
  Value streams = can_stream(k, tasks);
  k->prefetches = reaches(k, k->plan->prefetch_elements);
  Value looks_ahead = k->plan->is_pipelined ? ir_with(b, ir_equal, merges, 0) : ir_bool(b, false);
  Range own = split_range(b, tasks->count, tasks->threads, worker[THREAD], 1);
  IR_FOR(b, loop, .end = own.length) {
    Tile tile = tile_for(k, tasks, ir_add(b, own.start, loop.index));
    if (k->problem->source == STATISTICS_COMPUTED) {
      IR_IF_ELSE(b, second_round, is_second_round) {
        if (second_round.holds)
          tile_merge_parts(&tile, worker[PARTIALS]);
        else
          tile_measure(&tile, ir_and(b, looks_ahead, ir_with(b, ir_not_equal, loop.index, 0)));
      }
    }
    IR_IF_ELSE(b, first_round, is_first_round) {
      if (first_round.holds) {
        tile_save_part(&tile, worker[PARTIALS]);
        continue;
      }
      LineTables lines = tile_finish(&tile);
      Tile next = tile;
      if (k->plan->is_pipelined) {
        // With no next tile, the loops sum this one again, which is in cache.
        Value following = ir_with(b, ir_add, loop.index, 1);
        Value has_next = ir_and(b, looks_ahead, ir_less(b, following, own.length));
        next.task =
            task_at(k, tasks, ir_add(b, own.start, ir_select(b, has_next, following, loop.index)));
        if (next.hi.ptr)
          tile_walker(&next)->estimate(&next);
      }
      emit_apply(k, &tile, lines, k->plan->is_pipelined ? &next : NULL, streams);
    }
  }
  IR_IF(b, streamed, streams)
    order_streamed_stores(b);
}

typedef struct {
  MlirSymbolTable symbols;
  const char *name;
  const Machine *machine;
  // The kernel's arguments, with room for a worker's.
  Value arguments[MAX_KERNEL_ARGUMENTS + WORKER_ARGUMENT_COUNT];
  int argument_count;
} Emitter;

static MlirOperation emit_worker(const Emitter *e, const Kernel *caller) {
  Builder *b = caller->b;
  MlirBlock resume = mlirRewriterBaseGetInsertionBlock(b->rewriter);
  Text name = {0};
  text_printf(&name, "%s_worker", e->name);
  MlirOperation function =
      ir_function_open(b, e->symbols, name.failed ? e->name : text_string(&name), e->arguments,
                       e->argument_count + WORKER_ARGUMENT_COUNT);
  text_deinit(&name);
  Kernel k;
  kernel_init(&k, b, caller->problem, op_body(function, 0));
  k.plan = caller->plan;
  Value worker[WORKER_ARGUMENT_COUNT];
  for (int i = 0; i < WORKER_ARGUMENT_COUNT; i++)
    worker[i] = mlirBlockGetArgument(k.entry, e->argument_count + i);
  int threads = e->machine->threads;
  Tasks tasks = tasks_for(&k, threads ? ir_index(b, threads) : worker[AVAILABLE_THREADS]);
  emit_tasks(&k, &tasks, worker);
  ir_function_close(b, function);
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, resume);
  return function;
}

static Value ask_openmp_for_threads(Builder *b, MlirSymbolTable symbols) {
  const char *name = "omp_get_max_threads";
  MlirOperation function = mlirSymbolTableLookup(symbols, string_ref(name));
  MlirType i32 = ir_integer_type(b, 32);
  MlirAttribute type = mlirTypeAttrGet(mlirFunctionTypeGet(b->context, 0, NULL, 1, &i32));
  // Something else of that name leaves no way to ask.
  if (function.ptr &&
      (!op_is(function, "func.func") || op_attribute(function, "function_type").ptr != type.ptr))
    return ir_index(b, 1);
  if (!function.ptr) {
    function = ir_op(b, "func.func", .region_count = 1,
                     ATTRIBUTES({"sym_name", ir_string_attribute(b, name)}, {"function_type", type},
                                {"sym_visibility", ir_string_attribute(b, "private")}));
    mlirOperationRemoveFromParent(function);
    mlirSymbolTableInsert(symbols, function);
  }
  Value count = mlirOperationGetResult(ir_call(b, function, NULL, 0), 0);
  return ir_cast(b, "arith.index_cast", count, ir_index_type(b));
}

static void call_workers(Emitter *e, Kernel *k, const Tasks *tasks, Value available) {
  Builder *b = k->b;
  Value *worker = e->arguments + e->argument_count;
  Value zero = ir_index(b, 0);
  Value merges = is_merged(k, tasks);
  Value per_part = ir_with(b, ir_mul, ir_product(b, k->sizes, k->problem->kept), PARTIAL_FIELDS);
  Value size = ir_select(b, merges, ir_mul(b, per_part, tasks->parts), zero);
  worker[AVAILABLE_THREADS] = available;
  worker[THREAD] = zero;
  worker[IS_FIRST_ROUND] = ir_bool(b, false);
  worker[PARTIALS] = static_value(size) == 0
                         ? allocate_table(k, 1)
                         : ir_alloc_flat(b, size, ir_float_type(b, k->problem->element));
  MlirOperation function = emit_worker(e, k);
  int count = e->argument_count + WORKER_ARGUMENT_COUNT;

  IR_IF_ELSE(b, alone, ir_with(b, ir_equal, tasks->threads, 1)) {
    if (alone.holds) {
      ir_call(b, function, e->arguments, count);
      continue;
    }
    Value one = ir_index(b, 1);
    IR_FOR(b, round, .start = ir_select(b, merges, zero, one), .end = ir_index(b, 2)) {
      worker[IS_FIRST_ROUND] = ir_equal(b, round.index, zero);
      IR_FOR(b, threads, .end = tasks->threads, .is_parallel = true) {
        worker[THREAD] = threads.index;
        ir_call(b, function, e->arguments, count);
      }
    }
  }
}

static void emit_plan(Emitter *e, Kernel *k, const Plan *plan) {
  Builder *b = k->b;
  k->plan = plan;
  int threads = e->machine->threads;
  // A static tensor that is too small to share needs no runtime to ask.
  int64_t elements = problem_count(k->problem, ALL_AXES(k->problem->rank));
  if (elements != DYNAMIC_SIZE && elements < 2 * plan->elements_per_thread)
    threads = 1;
  Value available = threads ? ir_index(b, threads) : ask_openmp_for_threads(b, e->symbols);
  Tasks tasks = tasks_for(k, available);
  if (static_value(tasks.threads) != 1) {
    call_workers(e, k, &tasks, available);
    return;
  }
  Value worker[WORKER_ARGUMENT_COUNT] = {[THREAD] = ir_index(b, 0)};
  worker[IS_FIRST_ROUND] = ir_bool(b, false);
  emit_tasks(k, &tasks, worker);
}

static Value suits(const Kernel *k, const Plan *plan) {
  Builder *b = k->b;
  Value inner = k->sizes[k->problem->rank - 1];
  Value height = ir_product(b, k->sizes, plan->height);
  Value is_short = ir_with(b, ir_less, inner, (double)plan->max_inner + 1);
  if (plan->structure == STRUCTURE_ROWS)
    return is_short;
  return ir_and(b, is_short, ir_with(b, ir_greater, height, (double)plan->min_height - 1));
}

static void emit_plans(Emitter *e, Kernel *k, const Plan plans[MAX_PLANS], int count) {
  IR_IF_ELSE(k->b, first_suits, count == MAX_PLANS ? suits(k, plans) : ir_bool(k->b, true)) {
    emit_plan(e, k, &plans[first_suits.holds ? 0 : 1]);
  }
}

MlirOperation emit_simd_kernel(Builder *b, MlirSymbolTable symbols, const char *name,
                               const OperandBuffers *call, const void *machine) {
  const Problem *problem = &call->problem;
  Emitter e = {symbols, name, machine, .argument_count = call->argument_count};
  MlirOperation function =
      ir_function_open(b, symbols, name, call->arguments, call->argument_count);
  Kernel k;
  kernel_init(&k, b, problem, op_body(function, 0));
  for (int i = 0; i < e.argument_count; i++)
    e.arguments[i] = mlirBlockGetArgument(k.entry, i);

  Plan plans[MAX_PLANS];
  int count = plan_kernel(problem, &e.machine->target, e.machine->threads != 1, plans);
  Value elements = ir_product(b, k.sizes, ALL_AXES(problem->rank));
  IR_IF_ELSE(b, has_elements, ir_with(b, ir_not_equal, elements, 0)) {
    if (has_elements.holds)
      emit_plans(&e, &k, plans, count);
    else
      emit_empty_statistics(&k);
  }
  ir_function_close(b, function);
  return function;
}
