#include "lib/kernel/cpu/sums.h"

#include "lib/builder/bf16.h"
#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"

// A thread has these arrays for each tensor in turn. Only a plan of rows needs the last.
typedef enum { TOTAL, COMPENSATION, BLOCK_PARTIALS } Array;

// An odd number of cache lines, so that neighbouring arrays don't compete for the same sets.
static Value padded_length(const CpuKernel *k, int tensor) {
  Builder *b = k->b;
  int per_line = CACHE_LINE_BYTES / element_bytes(k->recipe->element);
  Value lines =
      ir_with(b, ir_ceil_div, kernel_count(k, k->recipe->tensors[tensor].varies), per_line);
  Value odd = ir_with(b, ir_add, ir_sub(b, lines, ir_with(b, ir_rem, lines, 2)), 1);
  return ir_with(b, ir_mul, odd, per_line);
}

// Within a thread's share. With MAX_TENSORS, it is the length of that.
static Value start_of(const CpuKernel *k, int tensor) {
  TensorSet with_partials = k->plan->structure == STRUCTURE_ROWS ? k->plan->map.block_partials : 0;
  Value start = ir_index(k->b, 0);
  FOR_EACH_BIT(earlier, recipe_summed(k->recipe) & bits_below(tensor)) {
    int arrays = BLOCK_PARTIALS + HAS_BIT(with_partials, earlier);
    start = ir_add(k->b, start, ir_with(k->b, ir_mul, padded_length(k, earlier), arrays));
  }
  return start;
}

static Lanes in_array(const CpuKernel *k, int tensor, Array array, Lanes at) {
  Builder *b = k->b;
  Value start = start_of(k, tensor);
  start = ir_add(b, start, ir_with(b, ir_mul, padded_length(k, tensor), array));
  return lanes_after(b, at, ir_add(b, k->own_sums, start));
}

static Value zero(const CpuKernel *k, int lanes) {
  return ir_splat(k->b, k->recipe->element, lanes, 0);
}

Value sums_length(const CpuKernel *k, Value threads) {
  return ir_mul(k->b, threads, start_of(k, MAX_TENSORS));
}

void enter_sums(CpuKernel *k, Value sums, Value thread) {
  k->sums = sums;
  k->own_sums = ir_mul(k->b, thread, start_of(k, MAX_TENSORS));
}

void clear_sums(const CpuKernel *k) {
  int per_line = CACHE_LINE_BYTES / element_bytes(k->recipe->element);
  IR_FOR(k->b, line, .end = start_of(k, MAX_TENSORS), .step = per_line) {
    Value offset = ir_add(k->b, k->own_sums, line.index);
    ir_store(k->b, zero(k, per_line), k->sums, offset);
  }
}

void write_sums(const CpuKernel *k, Value sums, Value threads) {
  Builder *b = k->b;
  CpuKernel own = *k;
  FOR_EACH_BIT(tensor, recipe_summed(k->recipe)) {
    const KernelTensor *row = &k->recipe->tensors[tensor];
    IR_VECTORS(k, at, LOOP_UPDATES, kernel_count(k, row->varies)) {
      Value sum = zero(k, at->count);
      IR_FOR(b, thread, .end = threads, CARRY(sum)) {
        enter_sums(&own, sums, thread.index);
        Value total = load_lanes(b, sums, in_array(&own, tensor, TOTAL, *at));
        Value compensation = load_lanes(b, sums, in_array(&own, tensor, COMPENSATION, *at));
        sum = ir_add(b, sum, ir_add(b, total, compensation));
      }
      sum = row->element == ELEMENT_BF16 ? bf16_narrow(b, sum, TIES_TO_EVEN)
                                         : ir_convert(b, sum, row->element);
      store_lanes(b, sum, k->buffers[tensor], *at);
    }
  }
}

void add_to_sum(const CpuKernel *k, int tensor, Lanes at, Value term) {
  Builder *b = k->b;
  term = ir_combine_lanes(b, ir_add, term, at.count);
  Lanes total_at = in_array(k, tensor, TOTAL, at);
  Lanes compensation_at = in_array(k, tensor, COMPENSATION, at);
  Value total = load_lanes(b, k->sums, total_at);
  Value compensation = load_lanes(b, k->sums, compensation_at);
  add_compensated(b, term, &total, &compensation, true);
  store_lanes(b, total, k->sums, total_at);
  store_lanes(b, compensation, k->sums, compensation_at);
}

// In the order of memory, and zero in the idle lanes.
static Value addend_of(const CpuKernel *k, Lanes at, Value term) {
  return in_memory_order(k, at, fill_idle_lanes(k, at, term, zero(k, at.count)));
}

void add_to_sums(const CpuKernel *k, TensorSet tensors, Place place, const Env *env) {
  FOR_EACH_BIT(tensor, tensors) {
    Value addend = addend_of(k, place.at, env->tensors[tensor]);
    add_to_sum(k, tensor, lanes_in(k, tensor, place), addend);
  }
}

BlockPartials partials_in_scratch(const CpuKernel *k, int tensor, Value offset) {
  return (BlockPartials){k->sums, in_array(k, tensor, BLOCK_PARTIALS, one_lane(offset)).offset};
}

void add_to_partials(const CpuKernel *k, BlockPartials partials, Lanes at, Value term) {
  Value addend = addend_of(k, at, term);
  at = lanes_after(k->b, at, partials.start);
  Value sum = ir_add(k->b, load_lanes(k->b, partials.buffer, at), addend);
  store_lanes(k->b, sum, partials.buffer, at);
}

// Each is cleared as it is read, so that reading it twice does no harm.
void flush_partials(const CpuKernel *k, int tensor, BlockPartials partials, Value offset,
                    Value length) {
  Builder *b = k->b;
  IR_VECTORS(k, at, LOOP_TABLES, length) {
    Lanes own = lanes_after(b, *at, partials.start);
    Value term = load_lanes(b, partials.buffer, own);
    store_lanes(b, zero(k, at->count), partials.buffer, own);
    add_to_sum(k, tensor, lanes_after(b, *at, offset), term);
  }
}
