#include "lib/kernel/cpu/access.h"

#include "lib/builder/bf16.h"
#include "lib/kernel/cpu/schedule.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/ops.h"

Lanes lanes_in(const CpuKernel *k, int tensor, Place place) {
  const KernelTensor *row = &k->recipe->tensors[tensor];
  if (!place.at.count || !HAS_BIT(row->varies, place.dim))
    return one_lane(place.start->offsets[tensor]);
  // Only a plan of scalars meets a stride other than 1 here.
  if (HAS_BIT(row->dynamic_strides, place.dim))
    place.at.offset = ir_mul(k->b, place.at.offset, k->strides[tensor][place.dim]);
  return lanes_after(k->b, place.at, place.start->offsets[tensor]);
}

static Value load(const CpuKernel *k, int tensor, Place place) {
  Builder *b = k->b;
  Lanes at = lanes_in(k, tensor, place);
  if (k->staged[tensor].ptr && is_whole(k, at)) {
    at.offset = ir_sub(b, at.offset, k->origin.offsets[tensor]);
    return load_lanes(b, k->staged[tensor], at);
  }
  Value stored = load_lanes(b, k->buffers[tensor], at);
  int period = interleave_period(k, at);
  if (period && k->recipe->tensors[tensor].element == ELEMENT_BF16)
    return bf16_widen_interleaved(b, stored, period);
  return in_lane_order(k, at, ir_widen(b, stored));
}

void load_tensors(const CpuKernel *k, TensorSet tensors, Place place, Env *env) {
  FOR_EACH_BIT(tensor, tensors)
    env->tensors[tensor] = load(k, tensor, place);
}

static Value narrow(const CpuKernel *k, Value value, int tensor, Lanes at) {
  Builder *b = k->b;
  Element element = k->recipe->tensors[tensor].element;
  if (k->recipe->is_widened && element != ELEMENT_F64)
    value = ir_convert(b, value, ELEMENT_F32);
  if (element != ELEMENT_BF16)
    return ir_convert(b, in_memory_order(k, at, value), element);
  Rounding rounding = HAS_BIT(k->recipe->prologue.copies, tensor) ? ALREADY_ROUNDED : TIES_TO_EVEN;
  int period = interleave_period(k, at);
  return period ? bf16_narrow_interleaved(b, value, period, rounding)
                : bf16_narrow(b, value, rounding);
}

static bool is_streamed(const CpuKernel *k, int tensor) {
  return k->is_streaming && tensor == k->plan->memory.streamed_tensor;
}

void store_tensors(const CpuKernel *k, TensorSet tensors, Place place, const Env *env) {
  Builder *b = k->b;
  FOR_EACH_BIT(tensor, tensors) {
    Lanes at = lanes_in(k, tensor, place);
    Value value = narrow(k, ir_broadcast(b, env->tensors[tensor], at.count), tensor, at);
    // In place, an idle lane has read a result where it expected an input.
    bool is_in_place = k->recipe->is_in_place || k->plan->reduce.holds_costly;
    MlirOperation store =
        (is_in_place ? store_active_lanes : store_lanes)(b, value, k->buffers[tensor], at);
    int bytes = at.count * element_bytes(k->recipe->tensors[tensor].element);
    if (is_streamed(k, tensor) && bytes >= STREAM_ALIGNMENT) {
      op_set_attribute(store, "nontemporal", ir_bool_attribute(b, true));
      op_set_attribute(store, "alignment", ir_integer_attribute(b, 64, STREAM_ALIGNMENT));
    }
  }
}

static void prefetch(const CpuKernel *k, int tensor, const Sweep *sweep, Value start) {
  int bytes = element_bytes(k->recipe->tensors[tensor].element);
  bool is_written = HAS_BIT(recipe_written(k->recipe), tensor);
  int done = 0;
  FOR_EACH_VECTOR(at, *sweep) {
    for (int lane = 0; at->count > 1 && lane < at->count; lane += sweep->lanes) {
      Value offset = ir_add(k->b, start, ir_with(k->b, ir_add, at->offset, lane));
      if (done * bytes % CACHE_LINE_BYTES == 0)
        ir_prefetch(k->b, k->buffers[tensor], offset, is_written);
      done += sweep->lanes;
    }
  }
}

void prefetch_tensors(const CpuKernel *k, TensorSet tensors, const Sweep *sweep, const Position *at,
                      int dim, Value steps) {
  Builder *b = k->b;
  const KernelTensor *rows = k->recipe->tensors;
  FOR_EACH_BIT(tensor, static_value(k->prefetches) == 0 ? 0 : tensors) {
    // A tensor that is broadcast is small enough to stay in cache.
    if (rows[tensor].varies != rows[0].varies || is_streamed(k, tensor))
      continue;
    Value ahead = dim == NO_DIM ? prefetch_distance(k, tensor) : k->strides[tensor][dim];
    ahead = steps.ptr ? ir_mul(b, ahead, steps) : ahead;
    // A dynamic size that turns out small prefetches the line at hand, which costs next to nothing.
    ahead = ir_select(b, k->prefetches, ahead, ir_index(b, 0));
    prefetch(k, tensor, sweep, ir_add(b, at->offsets[tensor], ahead));
  }
}

//===--- Formulas ---===//

TensorSet saved_tensors(const CpuKernel *k) {
  return k->plan->reduce.saves_prologue ? k->recipe->prologue.copies : 0;
}

// After the first phase, what that has saved stands in for the prologue.
static void load_reads(const CpuKernel *k, const Phase *phase, TensorSet reads, Place place,
                       Env *env) {
  FOR_EACH_BIT(copy, phase != k->recipe->phases && HAS_BIT(reads, 0) ? saved_tensors(k) : 0) {
    env->tensors[0] = load(k, copy, place);
    reads &= ~(BIT(0) | k->recipe->prologue.reads);
  }
  load_tensors(k, reads, place, env);
}

void run_formula(const Phase *phase, Env *env) {
  phase->formula(env);
  if (has_prescale(env->recipe, &phase->reduction))
    env->terms[0] = pair_scale(env->b, env->terms[0], env->variables[phase->reduction.prescale]);
}

Env evaluate_at(const CpuKernel *k, const Phase *phase, Place place, Env env) {
  load_reads(k, phase, phase->reads, place, &env);
  if (phase->kind == PHASE_MAP_FIBERS)
    env.fiber_length = kernel_count(k, recipe_reduced(k->recipe));
  run_formula(phase, &env);
  return env;
}

void save_for_later(const CpuKernel *k, const Phase *phase, Place place, Env env) {
  FOR_EACH_BIT(copy, phase == k->recipe->phases ? saved_tensors(k) : 0) {
    k->recipe->prologue.formula(&env);
    env.tensors[copy] = env.tensors[0];
    store_tensors(k, BIT(copy), place, &env);
  }
  if (k->plan->reduce.holds_costly && env.costly.ptr) {
    env.tensors[k->recipe->costly_holder] = env.costly;
    store_tensors(k, BIT(k->recipe->costly_holder), place, &env);
  }
}

Env absorb_tensors(const CpuKernel *k, TensorSet tensors, Place place, Env env) {
  load_tensors(k, tensors, place, &env);
  if (tensors)
    recipe_element_map(k->recipe)->absorb(&env);
  FOR_EACH_BIT(tensor, tensors)
    env.tensors[tensor] = NO_VALUE;
  return env;
}

Env map_elements(const CpuKernel *k, Place place, Env env) {
  const Phase *map = recipe_element_map(k->recipe);
  TensorSet reads = 0;
  FOR_EACH_BIT(tensor, map->reads & ~k->plan->map.absorbed)
    reads |= env.tensors[tensor].ptr ? 0 : BIT(tensor);
  load_reads(k, map, reads, place, &env);
  if (k->plan->reduce.holds_costly)
    env.costly = load(k, k->recipe->costly_holder, place);
  map->formula(&env);
  store_tensors(k, map->writes & ~recipe_summed(k->recipe) & ~saved_tensors(k), place, &env);
  return env;
}
