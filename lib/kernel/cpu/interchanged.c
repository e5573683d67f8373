// The map of short rows with its loops interchanged: a few vectors go down all the rows of a tile
// before the next do. What the rows share then stays in registers, as do their sums, and a tile
// pays only once for finding its way through a dynamic length.
#include "lib/kernel/cpu/tile.h"

static void map_strip(const Tile *tile, Position start, Piece rows, const Sweep *sweep) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Phase *map = recipe_element_map(k->recipe);
  int dim = k->recipe->rank - 1;
  TensorSet summed = recipe_summed(k->recipe);
  TensorSet shared = 0;
  FOR_EACH_BIT(tensor, map->reads & ~k->plan->map.absorbed)
    shared |= HAS_BIT(k->recipe->tensors[tensor].varies, k->plan->tile_dim) ? 0 : BIT(tensor);
  Env envs[UNROLL];
  // The sums of vector i are in the order of their tensors, from i * count_bits(summed) on.
  Value sums[UNROLL * MAX_INTERCHANGED_SUMS] = {0};
  Value *sum = sums;
  for (int i = 0; i < sweep->count; i++) {
    envs[i] = (Env){b, k->recipe};
    load_tensors(k, shared, (Place){&start, dim, sweep->vectors[i]}, &envs[i]);
    FOR_EACH_BIT(tensor, summed)
      *sum++ = identity_of(k, &COMBINE_SUM, sweep->vectors[i].count);
  }
  IR_FOR(b, loop, rows.start, ir_add(b, rows.start, rows.length), CARRY(sums)) {
    Position row = position_moved(k, start, k->plan->tile_dim, loop.index);
    Env own = load_variables(k, &tile->tables, map->uses, one_lane(loop.index));
    own = absorb_tensors(k, k->plan->map.absorbed, (Place){&row}, own);
    sum = sums;
    for (int i = 0; i < sweep->count; i++) {
      FOR_EACH_BIT(tensor, shared)
        own.tensors[tensor] = envs[i].tensors[tensor];
      Env env = map_elements(k, (Place){&row, dim, sweep->vectors[i]}, own);
      FOR_EACH_BIT(tensor, summed) {
        *sum = ir_add(b, *sum, env.tensors[tensor]);
        sum++;
      }
    }
  }
  sum = sums;
  for (int i = 0; i < sweep->count; i++) {
    FOR_EACH_BIT(tensor, summed)
      envs[i].tensors[tensor] = *sum++;
    add_to_sums(k, summed, (Place){&start, dim, sweep->vectors[i]}, &envs[i]);
  }
}

void map_interchanged(const Tile *tile) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Task *task = &tile->task;
  int dim = k->recipe->rank - 1;
  Value length = task->extents[dim];
  // The sums in registers are chains, and so take only a block of rows.
  int64_t block =
      recipe_summed(k->recipe) ? k->plan->reduce.chain_length : tile->schedule->capacity;
  bool joins = phase_plan(k, recipe_element_map(k->recipe))->joins_vectors;
  IR_FOR(b, blocks, task->first_new, tile->count, block) {
    Piece rows = {blocks.index,
                  ir_with(b, ir_min, ir_sub(b, tile->count, blocks.index), (double)block)};
    IR_NEST(k, above, k->plan->height, task->extents, task->origin)
      IR_FOR_EACH_WIDTH(k, lanes, length, k->plan->vector.widths)
        IR_SWEEP(k, sweep, LOOP_ELEMENTS, length, lanes > 1 ? k->plan->vector.unroll : 0, joins,
                 .lanes = lanes, .shifts = true)
          map_strip(tile, above.at, rows, &sweep);
  }
}
