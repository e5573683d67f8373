#include "lib/kernel/cpu/lane_sums.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"

enum { MAX_WAITING_LANES = 8 };

LaneSums lane_sums_open(const Tile *tile, Value table, int lanes, double factor) {
  const Recipe *recipe = tile->k->recipe;
  LaneSums sums = {tile, table, factor};
  sums.lanes = lanes < MAX_WAITING_LANES ? lanes : MAX_WAITING_LANES;
  // Rows of a dynamic length may be too long for a tile to have several.
  if (lanes > 1 && sums.lanes <= tile->schedule->capacity &&
      recipe_count(recipe, recipe_reduced(recipe)) != DYNAMIC_SIZE)
    sums.waiting = borrow_table(tile->k, tile->schedule->capacity * MAX_WAITING_LANES);
  return sums;
}

static void store_sums(const LaneSums *sums, Value value, const Lanes *at) {
  const CpuKernel *k = sums->tile->k;
  store_table(k, sums->factor == 1 ? value : ir_with(k->b, ir_mul, value, sums->factor),
              sums->table, at);
}

void lane_sums_put(const LaneSums *sums, Value row, Value vector) {
  const CpuKernel *k = sums->tile->k;
  Builder *b = k->b;
  if (!sums->waiting.ptr) {
    store_sums(sums, ir_lane_sum(b, vector), &(Lanes){row, 1});
    return;
  }
  for (int half = lanes_of(type_of(vector)) / 2; half >= sums->lanes; half /= 2) {
    Value low = ir_slice(b, vector, vector, 0, half);
    vector = ir_add(b, low, ir_slice(b, vector, vector, half, half));
  }
  store_table(k, vector, sums->waiting,
              &(Lanes){ir_with(b, ir_mul, row, sums->lanes), sums->lanes});
}

void lane_sums_close(const LaneSums *sums) {
  const CpuKernel *k = sums->tile->k;
  Builder *b = k->b;
  if (!sums->waiting.ptr)
    return;
  IR_SWEEP(b, sweep, sums->tile->count, sums->lanes, .may_overlap = true) {
    FOR_EACH_VECTOR(at, sweep) {
      Value vectors[MAX_WAITING_LANES] = {0};
      for (int i = 0; i < at->lanes; i++) {
        Value offset = ir_with(b, ir_mul, ir_with(b, ir_add, at->offset, i), sums->lanes);
        vectors[i] = load_table(k, sums->waiting, offset, sums->lanes);
      }
      store_sums(sums, at->lanes > 1 ? ir_lane_sums(b, vectors) : ir_lane_sum(b, vectors[0]), at);
    }
  }
}
