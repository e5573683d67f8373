#include "lib/kernel/cpu/access.h"

#include "lib/builder/arith.h"
#include "lib/builder/bf16.h"
#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"
#include "lib/workarounds/ops.h"

// Within how many lanes, or 0. A sweep may have narrowed the plan's vector, or joined several.
static int interleaved_lanes(const CpuKernel *k, Place place) {
  int lanes = place.lanes->lanes;
  if (!place.may_interleave || !k->plan->interleaves || lanes < 4)
    return 0;
  return lanes < k->plan->lanes ? lanes : k->plan->lanes;
}

Value in_lane_order(const CpuKernel *k, Place place, Value vector) {
  int period = interleaved_lanes(k, place);
  return period ? ir_evens_then_odds(k->b, vector, period) : vector;
}

Value in_memory_order(const CpuKernel *k, Place place, Value vector) {
  int period = interleaved_lanes(k, place);
  return period ? ir_interleave_halves(k->b, vector, period) : vector;
}

Env empty_env(const CpuKernel *k) {
  return (Env){k->b, k->recipe};
}

// Only a plan of scalars meets a stride other than 1 here.
Value offset_at(const CpuKernel *k, int tensor, Place place) {
  int layout = k->layouts[tensor];
  Value steps = place.lanes->offset;
  if (HAS_BIT(k->recipe->tensors[tensor].dynamic_strides, place.dim))
    steps = ir_mul(k->b, steps, k->strides[layout][place.dim]);
  return ir_add(k->b, place.start->offsets[layout], steps);
}

static Value load(const CpuKernel *k, int tensor, Place place) {
  Builder *b = k->b;
  const KernelTensor *row = &k->recipe->tensors[tensor];
  Value buffer = k->buffers[tensor];
  if (!place.lanes || !HAS_BIT(row->varies, place.dim))
    return ir_widen(b, ir_load(b, buffer, place.start->offsets[k->layouts[tensor]], 1));
  Value offset = offset_at(k, tensor, place);
  if (k->staged[tensor].ptr && place.lanes->lanes >= k->plan->lanes && !place.lanes->is_new.ptr)
    return ir_load(b, k->staged[tensor],
                   ir_sub(b, offset, position_origin(k).offsets[k->layouts[tensor]]),
                   place.lanes->lanes);
  Value stored = ir_load(b, buffer, offset, place.lanes->lanes);
  int period = interleaved_lanes(k, place);
  if (period && row->element == ELEMENT_BF16)
    return bf16_widen_interleaved(b, stored, period);
  return in_lane_order(k, place, ir_widen(b, stored));
}

void load_tensors(const CpuKernel *k, TensorSet tensors, Place place, Env *env) {
  FOR_EACH_BIT(tensor, tensors)
    env->tensors[tensor] = load(k, tensor, place);
}

Value load_in_order(const CpuKernel *k, int tensor, const Position *from, Value offset, int lanes) {
  offset = ir_add(k->b, from->offsets[k->layouts[tensor]], offset);
  return ir_widen(k->b, ir_load(k->b, k->buffers[tensor], offset, lanes));
}

static Value narrow(const CpuKernel *k, Value value, int tensor, Place place) {
  Builder *b = k->b;
  const KernelTensor *row = &k->recipe->tensors[tensor];
  if (k->recipe->is_widened && row->element != ELEMENT_F64)
    value = ir_convert(b, value, ELEMENT_F32);
  if (row->element != ELEMENT_BF16)
    return ir_convert(b, in_memory_order(k, place, value), row->element);
  Rounding rounding = HAS_BIT(k->recipe->prologue.copies, tensor) ? ALREADY_ROUNDED : TIES_TO_EVEN;
  int period = interleaved_lanes(k, place);
  return period ? bf16_narrow_interleaved(b, value, period, rounding, b->style.guards_nan)
                : bf16_narrow(b, value, rounding, b->style.guards_nan);
}

static bool is_streamed(const CpuKernel *k, int tensor) {
  return k->is_streaming && tensor == k->plan->streamed_tensor;
}

void store_tensors(const CpuKernel *k, TensorSet tensors, Place place, const Env *env) {
  Builder *b = k->b;
  int lanes = place.lanes->lanes;
  FOR_EACH_BIT(tensor, tensors) {
    Element element = k->recipe->tensors[tensor].element;
    Value offset = offset_at(k, tensor, place);
    Value value = narrow(k, ir_broadcast(b, env->tensors[tensor], lanes), tensor, place);
    // In place, the lanes that are done already were computed from their own results.
    if (k->recipe->is_in_place && place.lanes->is_new.ptr)
      value =
          ir_select(b, place.lanes->is_new, value, ir_load(b, k->buffers[tensor], offset, lanes));
    MlirOperation store = ir_store(b, value, k->buffers[tensor], offset);
    if (is_streamed(k, tensor) && lanes * element_bytes(element) >= STREAM_ALIGNMENT) {
      mlirOperationSetAttributeByName(store, string_ref("nontemporal"), ir_bool_attribute(b, true));
      mlirOperationSetAttributeByName(store, string_ref("alignment"),
                                      ir_integer_attribute(b, 64, STREAM_ALIGNMENT));
    }
  }
}

Env load_terms(const CpuKernel *k, const Phase *phase, Place place, Env env) {
  load_tensors(k, phase->reads, place, &env);
  phase->formula(&env);
  return env;
}

Env absorb_tensors(const CpuKernel *k, int count, Place place, Env env) {
  const Phase *map = recipe_element_map(k->recipe);
  TensorSet tensors = absorbed_tensors(map, count);
  load_tensors(k, tensors, place, &env);
  if (count)
    map->absorb(&env);
  FOR_EACH_BIT(tensor, tensors)
    env.tensors[tensor] = NO_VALUE;
  return env;
}

TensorSet saved_tensors(const CpuKernel *k) {
  return k->plan->saves_prologue ? k->recipe->prologue.copies : 0;
}

void save_prologue(const CpuKernel *k, Place place, Env env) {
  FOR_EACH_BIT(copy, saved_tensors(k)) {
    k->recipe->prologue.formula(&env);
    env.tensors[copy] = env.tensors[0];
    store_tensors(k, BIT(copy), place, &env);
  }
}

Env map_elements(const CpuKernel *k, int absorbed, Place place, Env env) {
  const Phase *map = recipe_element_map(k->recipe);
  TensorSet reads = map->reads & ~absorbed_tensors(map, absorbed);
  FOR_EACH_BIT(copy, saved_tensors(k)) {
    env.tensors[0] = load(k, copy, place);
    reads &= ~(BIT(0) | k->recipe->prologue.reads);
  }
  load_tensors(k, reads, place, &env);
  map->formula(&env);
  store_tensors(k, map->writes & ~recipe_summed(k->recipe) & ~saved_tensors(k), place, &env);
  return env;
}

// Where short rows lie apart, that distance is counted in rows, and not in the gaps between them.
static Value fixed_way_ahead(const CpuKernel *k, int tensor) {
  Builder *b = k->b;
  const KernelTensor *row = &k->recipe->tensors[tensor];
  Value elements = ir_index(b, PREFETCH_BYTES / element_bytes(row->element));
  int dim = last_bit(row->dynamic_strides);
  if (dim == NO_DIM)
    return elements;
  Value length = kernel_count(k, row->varies & ~ALL_AXES(dim + 1));
  Value across = ir_mul(b, ir_ceil_div(b, elements, length), k->strides[k->layouts[tensor]][dim]);
  return ir_select(b, ir_less(b, length, ir_with(b, ir_mul, elements, 8)), across, elements);
}

static void prefetch(const CpuKernel *k, int tensor, const Sweep *sweep, const Position *at,
                     int dim, Value steps) {
  Builder *b = k->b;
  int layout = k->layouts[tensor];
  int bytes = element_bytes(k->recipe->tensors[tensor].element);
  bool is_written = HAS_BIT(recipe_written(k->recipe), tensor);
  Value ahead = dim == NO_DIM ? fixed_way_ahead(k, tensor) : k->strides[layout][dim];
  ahead = steps.ptr ? ir_mul(b, ahead, steps) : ahead;
  // A dynamic size that turns out small fetches the cache line at hand, which costs next to
  // nothing.
  ahead = ir_add(b, at->offsets[layout], ir_select(b, k->prefetches, ahead, ir_index(b, 0)));
  int done = 0;
  FOR_EACH_VECTOR(vector, *sweep) {
    for (int lane = 0; vector->lanes > 1 && lane < vector->lanes;
         lane += sweep->lanes, done += sweep->lanes) {
      if (done * bytes % CACHE_LINE_BYTES != 0)
        continue;
      Value offset = ir_with(b, ir_add, vector->offset, lane);
      ir_prefetch(b, k->buffers[tensor], ir_add(b, ahead, offset), is_written);
    }
  }
}

void prefetch_tensors(const CpuKernel *k, TensorSet tensors, const Sweep *sweep, const Position *at,
                      int dim, Value steps) {
  const KernelTensor *rows = k->recipe->tensors;
  // A tensor that is broadcast is small enough to stay in cache.
  FOR_EACH_BIT(tensor, static_value(k->prefetches) == 0 ? 0 : tensors)
    if (rows[tensor].varies == rows[0].varies && !is_streamed(k, tensor))
      prefetch(k, tensor, sweep, at, dim, steps);
}
