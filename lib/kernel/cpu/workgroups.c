#include "lib/kernel/cpu/workgroups.h"

#include "lib/kernel/cpu/noise.h"
#include "lib/kernel/cpu/sums.h"
#include "lib/kernel/cpu/tasks.h"

int64_t flag_bytes(const Recipe *recipe, const CpuMachine *machine) {
  int64_t bytes = has_unsafe_sums(recipe) ? most_threads(machine) * element_bytes(ELEMENT_F64) : 0;
  return (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
}

// The most that any of the kernel's plans needs.
typedef struct {
  Value workgroups;
  Value splits;
  Value bytes;
} Needs;

static void add_needs(Builder *b, Needs *needs, Recipe single, const CpuMachine *machine,
                      const Value *sizes) {
  const Recipe recipe = recipe_without_prescales(&single);
  Plan plans[MAX_PLANS];
  int count = plan_kernel(&recipe, &machine->target, parallelism_of(machine), plans);
  CpuKernel k = {b, &recipe};
  // The schedule divides by sizes.
  for (int dim = 0; dim < recipe.rank; dim++)
    k.sizes[dim] = ir_with(b, ir_max, sizes[dim], 1);
  for (k.plan = plans; k.plan < plans + count; k.plan++) {
    Schedule schedule = schedule_for(&k, ir_index(b, most_threads(machine)));
    needs->workgroups = ir_max(b, needs->workgroups, schedule.threads);
    needs->splits = ir_or(b, needs->splits, has_parts_to_merge(&k, &schedule));
    Value length = sums_length(&k, schedule.threads);
    length = ir_add(b, length, parts_length(&k, &schedule));
    needs->bytes =
        ir_max(b, needs->bytes, ir_with(b, ir_mul, length, element_bytes(recipe.element)));
  }
  Value samplers = useful_threads(&k, ir_index(b, most_threads(machine)), sampler_share(plans));
  needs->workgroups = ir_max(b, needs->workgroups, samplers);
}

static void add_dispatch(Builder *b, Dispatches *all, Value is_needed, Value step,
                         Value workgroups) {
  Value none = ir_index(b, 0);
  if (static_value(is_needed) != 0)
    all->list[all->count++] = (Dispatch){step, ir_select(b, is_needed, workgroups, none)};
}

Dispatches ir_dispatches(Builder *b, const Recipe *recipe, const CpuMachine *machine,
                         const Value *sizes) {
  Value one = ir_index(b, 1);
  Needs needs = {one, ir_bool(b, false)};
  needs.bytes = ir_index(b, 0);
  add_needs(b, &needs, recipe_in_single_words(recipe, false), machine, sizes);
  if (has_unsafe_sums(recipe))
    add_needs(b, &needs, recipe_in_single_words(recipe, true), machine, sizes);

  Dispatches all = {ir_with(b, ir_add, needs.bytes, (double)flag_bytes(recipe, machine))};
  Value are_several = ir_greater(b, needs.workgroups, one);
  if (has_unsafe_sums(recipe))
    add_dispatch(b, &all, are_several, ir_index(b, STEP_SAMPLE), needs.workgroups);
  int last = recipe_reduction_count(recipe, NULL);
  for (int round = 0; round < last; round++)
    add_dispatch(b, &all, needs.splits, ir_index(b, round), needs.workgroups);
  Value whole = ir_index(b, STEP_ALL);
  Value step = ir_select(b, are_several, ir_index(b, last), whole);
  all.list[all.count++] = (Dispatch){step, needs.workgroups};
  if (recipe_summed(recipe))
    add_dispatch(b, &all, are_several, ir_index(b, STEP_ADD_UP), one);
  return all;
}
