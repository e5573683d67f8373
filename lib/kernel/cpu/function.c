// A kernel from the outside in: the choice of a precision and a plan, and the workers.
//
// A threaded kernel calls a worker function on each thread, so that the tables on its stack are
// that thread's own. A kernel in workgroups is itself called for each worker and step.
#include "lib/kernel/cpu/function.h"

#include "lib/bridge/bridge.h"
#include "lib/builder/buffer.h"
#include "lib/builder/function.h"
#include "lib/builder/openmp.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/cpu/noise.h"
#include "lib/kernel/cpu/slow_path.h"
#include "lib/kernel/cpu/tasks.h"
#include "lib/kernel/cpu/workgroups.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/ops.h"

#include <string.h>

//===--- Workers ---===//

typedef struct {
  MlirSymbolTable symbols;
  const char *name;
  const CpuMachine *machine;
  // Where the scratch of workgroups has room, after the samplers' flags.
  int64_t flag_bytes;
  // Null for a kernel that starts its own threads.
  Workgroup workgroup;
  // The function's arguments, and then a worker's own.
  Value arguments[MAX_KERNEL_ARGUMENTS + WORKGROUP_ARGUMENT_COUNT + WORKER_ARGUMENT_COUNT];
  int argument_count;
  // Each then gets a worker, since LLVM is faster on small functions, which have small frames too.
  bool has_two_plans;
} FunctionEmitter;

typedef struct {
  const char *suffix;
  void (*emit)(CpuKernel k, const Value *worker);
  Value arguments[WORKER_ARGUMENT_COUNT];
} Worker;

static void close_function(Builder *b, MlirOperation function) {
  ir_function_close(b, function);
  // The passes that follow then have a third fewer ops to go through.
  bridge_eliminate_common_subexpressions(function);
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
  int64_t round = static_value(worker.arguments[ROUND]);
  for (int i = e->argument_count; i < count; i++)
    worker.arguments[i - e->argument_count] = mlirBlockGetArgument(op_body(function, 0), i);
  if (threads != DYNAMIC_SIZE)
    worker.arguments[THREADS] = ir_index(b, threads);
  if (threads == 1)
    worker.arguments[THREAD] = ir_index(b, 0);
  if (round == static_value(last_round(k)))
    worker.arguments[ROUND] = last_round(k);
  worker.emit(kernel_in(k, op_body(function, 0)), worker.arguments);
  close_function(b, function);
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, resume);
  return function;
}

// Whether this call is one of so many workgroups in a step from `first` to `last`.
static Value takes_part(Builder *b, const FunctionEmitter *e, Value count, Value first,
                        Value last) {
  Value step = e->workgroup.step;
  if (!step.ptr)
    return ir_bool(b, true);
  Value is_due = ir_at_most(b, first, step);
  is_due = ir_and(b, is_due, ir_at_most(b, step, last));
  is_due = ir_or(b, is_due, ir_with(b, ir_equal, step, STEP_ALL));
  return ir_and(b, is_due, ir_less(b, e->workgroup.index, count));
}

static Value is_alone_in(Builder *b, const FunctionEmitter *e, Value step) {
  return takes_part(b, e, ir_index(b, 1), step, step);
}

// A buffer that all workers see. In the scratch of workgroups it starts at that byte.
static Value shared_buffer(const FunctionEmitter *e, const CpuKernel *k, Value start,
                           Value length) {
  MlirType element = ir_element_type(k->b, k->recipe->element);
  int64_t known = static_value(length);
  if (e->workgroup.step.ptr && known != 0)
    return ir_view(k->b, e->workgroup.scratch, start, length, element);
  return known == 0 || known == 1 ? allocate_table(k, 1) : ir_alloc_flat(k->b, length, element);
}

// Runs it on so many threads, in each round from its own to the last.
static void run_worker(FunctionEmitter *e, const CpuKernel *k, Worker worker, Value threads) {
  Builder *b = k->b;
  worker.arguments[THREAD] = ir_index(b, 0);
  if (static_value(threads) == 1 && !e->workgroup.step.ptr && !e->has_two_plans) {
    worker.emit(*k, worker.arguments);
    return;
  }
  Value *own = memcpy(e->arguments + e->argument_count, worker.arguments, sizeof worker.arguments);
  int count = e->argument_count + (own[SUMS].ptr ? WORKER_ARGUMENT_COUNT : SUMS);
  MlirOperation function = emit_worker(e, k, worker, count);
  if (e->workgroup.step.ptr) {
    Value last = static_value(own[ROUND]) == STEP_SAMPLE ? own[ROUND] : last_round(k);
    IR_IF(b, works, takes_part(b, e, threads, own[ROUND], last)) {
      own[ROUND] = ir_min(b, e->workgroup.step, last);
      own[THREAD] = e->workgroup.index;
      ir_call(b, function, e->arguments, count);
    }
    return;
  }
  Value first = ir_min(b, own[ROUND], last_round(k));
  IR_FOR(b, round, first, ir_with(b, ir_add, last_round(k), 1)) {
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
  int threads = most_threads(e->machine);
  int64_t elements = recipe_count(k->recipe, ALL_AXES(k->recipe->rank));
  if (elements != DYNAMIC_SIZE && elements < 2 * elements_for_each)
    threads = 1;
  return threads ? ir_index(k->b, threads) : ir_openmp_threads(k->b, e->symbols);
}

static void emit_plan(FunctionEmitter *e, const CpuKernel *k) {
  Builder *b = k->b;
  Worker worker = {"worker", emit_tasks, {available_threads(e, k, k->plan->threads.min_elements)}};
  Schedule schedule = schedule_for(k, worker.arguments[THREADS]);
  Value start = ir_index(b, e->flag_bytes);
  if (recipe_summed(k->recipe)) {
    Value length = sums_length(k, schedule.threads);
    worker.arguments[SUMS] = shared_buffer(e, k, start, length);
    start = ir_add(b, start, ir_with(b, ir_mul, length, element_bytes(k->recipe->element)));
  }
  worker.arguments[SCRATCH] = shared_buffer(e, k, start, parts_length(k, &schedule));
  Value merges = has_parts_to_merge(k, &schedule);
  Value zero = ir_index(b, 0);
  worker.arguments[ROUND] = ir_select(b, merges, zero, last_round(k));
  run_worker(e, k, worker, schedule.threads);
  IR_IF(b, adds_up, is_alone_in(b, e, ir_index(b, STEP_ADD_UP)))
    write_sums(k, worker.arguments[SUMS], schedule.threads);
}

//===--- The function ---===//

static void emit_sampler(CpuKernel k, const Value *worker) {
  Value found = errors_may_add_up(&k, worker[THREADS], worker[THREAD]);
  Value flag = ir_cast(k.b, "arith.uitofp", found, ir_element_type(k.b, k.recipe->element));
  ir_store(k.b, flag, worker[SCRATCH], worker[THREAD]);
}

// Threads share the sample, or it would soon take longer than the rest of the kernel.
static Value needs_extra_precision(FunctionEmitter *e, const CpuKernel *k) {
  Builder *b = k->b;
  int64_t share = sampler_share(k->plan);
  Value threads = useful_threads(k, available_threads(e, k, share), share);
  Value flags = shared_buffer(e, k, ir_index(b, 0), threads);
  Worker sampler = {"sampler", emit_sampler, {threads, [ROUND] = ir_index(b, STEP_SAMPLE), flags}};
  run_worker(e, k, sampler, threads);
  Value any = ir_bool(b, false);
  IR_FOR(b, thread, .end = threads, CARRY(any))
    any = ir_or(b, any, ir_with(b, ir_not_equal, ir_load(b, flags, thread.index, 1), 0));
  return any;
}

static MathStyle style_for(const Recipe *recipe, const CpuTarget *target) {
  MathStyle style = {.expands_exp = true,
                     .expands_erf = true,
                     .is_widened = recipe->is_widened,
                     .expands_bf16 = true,
                     .expands_f16 = target->lacks_f16,
                     .orders_by_bits = true};
  // Rounding to bf16 could carry a NaN's low bits into its sign. A NaN that comes of bf16 has none.
  FOR_EACH_BIT(tensor, recipe_tensors(recipe) & ~recipe_written(recipe))
    style.guards_nan |= recipe->tensors[tensor].element != ELEMENT_BF16;
  return style;
}

// If there is a `precise` function, it takes over the calls that need extra precision.
static MlirOperation emit_function(Builder *b, FunctionEmitter e, Recipe with_prescales,
                                   MlirOperation precise) {
  const Recipe recipe = recipe_without_prescales(&with_prescales);
  b = &(Builder){b->rewriter, b->context, b->location, style_for(&recipe, &e.machine->target)};
  Plan plans[MAX_PLANS];
  int count = plan_kernel(&recipe, &e.machine->target, parallelism_of(e.machine), plans);
  e.has_two_plans = count > 1;
  MlirType types[COUNT_OF(e.arguments)];
  int own = e.argument_count = kernel_argument_types(b, &recipe, types);
  if (e.machine->has_workgroups) {
    types[e.argument_count++] = ir_index_type(b);
    types[e.argument_count++] = ir_index_type(b);
    types[e.argument_count++] = ir_flat_buffer_type(ir_integer_type(b, 8), DYNAMIC_SIZE);
  }
  MlirOperation function = ir_function_open(b, e.symbols, e.name, types, e.argument_count);
  CpuKernel k = kernel_in(&(CpuKernel){b, &recipe, &with_prescales, plans}, op_body(function, 0));
  for (int i = 0; i < e.argument_count; i++)
    e.arguments[i] = mlirBlockGetArgument(k.entry, i);
  e.workgroup = (Workgroup){e.arguments[own], e.arguments[own + 1], e.arguments[own + 2]};

  Value elements = kernel_count(&k, ALL_AXES(recipe.rank));
  IR_IF_ELSE(b, has_elements, ir_with(b, ir_not_equal, elements, 0)) {
    if (!has_elements.holds) {
      IR_IF(b, alone, is_alone_in(b, &e, last_round(&k))) {
        map_empty_fibers(&k);
        write_sums(&k, NO_VALUE, ir_index(b, 0));
      }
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
  Description precise_name = describe("%s_precise", name);
  FunctionEmitter e = {symbols, precise_name.text, machine, flag_bytes(recipe, machine)};
  MlirOperation precise = {0};
  if (has_unsafe_sums(recipe))
    precise = emit_function(b, e, recipe_in_single_words(recipe, true), precise);
  e.name = name;
  return emit_function(b, e, recipe_in_single_words(recipe, false), precise);
}
