#include "lib/kernel/cpu/sums.h"

#include "lib/builder/arith.h"
#include "lib/builder/bf16.h"
#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"

// A thread has these arrays for each tensor in turn.
typedef enum { TOTAL, COMPENSATION, BLOCK_PARTIALS } Part;

static Value length_of(const CpuKernel *k, int tensor) {
  return kernel_count(k, k->recipe->tensors[tensor].varies);
}

// An odd number of cache lines, so that neighbouring arrays don't compete for the same sets.
static Value padded_length(const CpuKernel *k, int tensor) {
  Builder *b = k->b;
  int per_line = CACHE_LINE_BYTES / element_bytes(k->recipe->element);
  Value lines = ir_with(b, ir_ceil_div, length_of(k, tensor), per_line);
  Value odd = ir_with(b, ir_add, ir_sub(b, lines, ir_with(b, ir_rem, lines, 2)), 1);
  return ir_with(b, ir_mul, odd, per_line);
}

static int part_count(const CpuKernel *k, int tensor) {
  return BLOCK_PARTIALS +
         (k->plan->structure == STRUCTURE_ROWS && HAS_BIT(k->plan->block_partials, tensor));
}

// Within a thread's share. With MAX_TENSORS, it is the length of that.
static Value start_of(const CpuKernel *k, int tensor) {
  Value start = ir_index(k->b, 0);
  FOR_EACH_BIT(earlier, recipe_summed(k->recipe) & bits_below(tensor))
    start = ir_add(k->b, start,
                   ir_with(k->b, ir_mul, padded_length(k, earlier), part_count(k, earlier)));
  return start;
}

static Value place_of(const CpuKernel *k, int tensor, Part part, Value offset) {
  Builder *b = k->b;
  Value start = start_of(k, tensor);
  start = ir_add(b, start, ir_with(b, ir_mul, padded_length(k, tensor), part));
  return ir_add(b, ir_add(b, k->own_sums, start), offset);
}

static Value zero(const CpuKernel *k, int lanes) {
  return ir_constant(k->b, ir_lanes_type(ir_float_type(k->b, k->recipe->element), lanes), 0);
}

Value allocate_sums(const CpuKernel *k, Value threads) {
  if (!recipe_summed(k->recipe))
    return NO_VALUE;
  Value length = ir_mul(k->b, threads, start_of(k, MAX_TENSORS));
  return ir_alloc_flat(k->b, length, ir_float_type(k->b, k->recipe->element));
}

void enter_sums(CpuKernel *k, Value sums, Value thread) {
  k->sums = sums;
  k->own_sums = ir_mul(k->b, thread, start_of(k, MAX_TENSORS));
}

void clear_sums(const CpuKernel *k) {
  Builder *b = k->b;
  int lanes = CACHE_LINE_BYTES / element_bytes(k->recipe->element);
  lanes = k->plan->lanes < lanes ? k->plan->lanes : lanes;
  IR_FOR(b, loop, .end = start_of(k, MAX_TENSORS), .step = lanes) {
    Value offset = ir_add(b, k->own_sums, loop.index);
    ir_store(b, zero(k, lanes), k->sums, offset);
  }
}

static Value sum_of_threads(const CpuKernel *k, Value sums, Value threads, int tensor,
                            const Lanes *at) {
  Builder *b = k->b;
  Value sum = zero(k, at->lanes);
  IR_FOR(b, thread, .end = threads, CARRY(sum)) {
    CpuKernel own = *k;
    enter_sums(&own, sums, thread.index);
    Value total = ir_load(b, sums, place_of(&own, tensor, TOTAL, at->offset), at->lanes);
    Value compensation =
        ir_load(b, sums, place_of(&own, tensor, COMPENSATION, at->offset), at->lanes);
    sum = ir_add(b, sum, ir_add(b, total, compensation));
  }
  return sum;
}

void write_sums(const CpuKernel *k, Value sums, Value threads) {
  Builder *b = k->b;
  FOR_EACH_BIT(tensor, recipe_summed(k->recipe)) {
    Element element = k->recipe->tensors[tensor].element;
    IR_SWEEP(b, sweep, length_of(k, tensor), sums.ptr ? k->plan->lanes : 1) {
      FOR_EACH_VECTOR(at, sweep) {
        Value sum = sums.ptr ? sum_of_threads(k, sums, threads, tensor, at) : zero(k, 1);
        sum = element == ELEMENT_BF16 ? bf16_narrow(b, sum, TIES_TO_EVEN, true)
                                      : ir_convert(b, sum, element);
        ir_store(b, sum, k->buffers[tensor], at->offset);
      }
    }
  }
}

Value term_at(const CpuKernel *k, int tensor, Place place, const Env *env) {
  Value term = ir_broadcast(k->b, env->tensors[tensor], place.lanes->lanes);
  return only_new_lanes(k->b, place.lanes, in_memory_order(k, place, term));
}

void add_to_sum(const CpuKernel *k, int tensor, Value offset, Value term) {
  Builder *b = k->b;
  Value total_at = place_of(k, tensor, TOTAL, offset);
  Value compensation_at = place_of(k, tensor, COMPENSATION, offset);
  Value total = ir_load(b, k->sums, total_at, lanes_of(type_of(term)));
  Value compensation = ir_load(b, k->sums, compensation_at, lanes_of(type_of(term)));
  add_compensated(b, term, &total, &compensation, true);
  ir_store(b, total, k->sums, total_at);
  ir_store(b, compensation, k->sums, compensation_at);
}

void add_to_sums(const CpuKernel *k, TensorSet tensors, Place place, const Env *env) {
  FOR_EACH_BIT(tensor, tensors) {
    Value term = term_at(k, tensor, place, env);
    if (HAS_BIT(k->recipe->tensors[tensor].varies, place.dim))
      add_to_sum(k, tensor, offset_at(k, tensor, place), term);
    else
      add_to_sum(k, tensor, place.start->offsets[k->layouts[tensor]], ir_lane_sum(k->b, term));
  }
}

BlockPartials partials_in_scratch(const CpuKernel *k, int tensor, Value offset) {
  return (BlockPartials){k->sums, place_of(k, tensor, BLOCK_PARTIALS, offset)};
}

void add_to_partials(const CpuKernel *k, BlockPartials partials, const Lanes *at, Value term) {
  Builder *b = k->b;
  Value offset = ir_add(b, partials.start, at->offset);
  ir_store(b, ir_add(b, ir_load(b, partials.buffer, offset, at->lanes), term), partials.buffer,
           offset);
}

// Where vectors overlap, the second finds zeros.
void flush_partials(const CpuKernel *k, int tensor, BlockPartials partials, Value offset,
                    Value length) {
  Builder *b = k->b;
  IR_SWEEP(b, sweep, length, k->plan->lanes, .may_overlap = true) {
    FOR_EACH_VECTOR(at, sweep) {
      Value own = ir_add(b, partials.start, at->offset);
      Value term = ir_load(b, partials.buffer, own, at->lanes);
      ir_store(b, zero(k, at->lanes), partials.buffer, own);
      add_to_sum(k, tensor, ir_add(b, offset, at->offset), term);
    }
  }
}
