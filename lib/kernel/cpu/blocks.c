// Short static rows, a block at a time. A block has as many rows as a vector has lanes, and lies in
// one piece in every tensor.
//
// A reduction transposes the block, so that each lane has a row of its own. The map goes through it
// in the order of memory, and shuffles the rows' variables to match.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"

#include <string.h>

typedef struct {
  const CpuKernel *k;
  Position start;
  int rows;
  int length;
  // All that a tensor has in the block, once it has been loaded.
  Value whole[MAX_TENSORS];
} Block;

static Block block_at(const Tile *tile, const Lanes *at) {
  const CpuKernel *k = tile->k;
  Position start = position_moved(k, tile->task.origin, k->plan->tile_dim, at->offset);
  return (Block){k, start, at->lanes, (int)recipe_count(k->recipe, k->plan->inner)};
}

// Where a tensor has an element of the block, counted from where it has the first.
static int64_t offset_of(const Block *block, int tensor, int64_t element) {
  const CpuKernel *k = block->k;
  int64_t offset = 0;
  for (int dim = k->recipe->rank - 1; dim >= k->plan->tile_dim; dim--) {
    int64_t size = dim == k->plan->tile_dim ? block->rows : k->recipe->sizes[dim];
    Value stride = k->strides[k->layouts[tensor]][dim];
    offset += stride.ptr ? element % size * static_value(stride) : 0;
    element /= size;
  }
  return offset;
}

static Value load_piece(const Block *block, int tensor, int64_t offset, int lanes) {
  return load_in_order(block->k, tensor, &block->start, ir_index(block->k->b, offset), lanes);
}

static int extent_of(const Block *block, int tensor) {
  return (int)offset_of(block, tensor, (int64_t)block->rows * block->length - 1) + 1;
}

// A vector of every `step`th element of the block, from `first` on.
static Value pick(Block *block, int tensor, int first, int step) {
  int64_t offsets[MAX_LANES] = {0};
  bool is_one = true;
  bool is_piece = true;
  for (int lane = 0; lane < block->rows; lane++) {
    offsets[lane] = offset_of(block, tensor, first + (int64_t)lane * step);
    is_one &= offsets[lane] == offsets[0];
    is_piece &= offsets[lane] == offsets[0] + lane;
  }
  if (is_one || is_piece)
    return load_piece(block, tensor, offsets[0], is_one ? 1 : block->rows);
  Value *whole = &block->whole[tensor];
  if (!whole->ptr)
    *whole = load_piece(block, tensor, 0, extent_of(block, tensor));
  return ir_shuffle(block->k->b, *whole, *whole, offsets, block->rows);
}

//===--- Reductions ---===//

enum { MAX_SIDE = 4, MAX_SAMPLE = 8 };

// Loads `side` columns from `first` on, as squares that each fill 128 bits of a vector.
static void load_columns(Block *block, int tensor, int first, int side, Scope *columns) {
  Builder *b = block->k->b;
  if (side == 1 || extent_of(block, tensor) < block->rows * block->length) {
    for (int i = 0; i < side; i++)
      columns[i].tensors[tensor] = pick(block, tensor, first + i, block->length);
    return;
  }
  Value vectors[MAX_SIDE];
  for (int i = 0; i < side; i++) {
    Value pieces[MAX_LANES];
    for (int row = i; row < block->rows; row += side)
      pieces[row / side] = load_piece(block, tensor, (int64_t)row * block->length + first, side);
    vectors[i] = ir_concatenate(b, pieces, block->rows / side);
  }
  ir_transpose_squares(b, vectors, side);
  for (int i = 0; i < side; i++)
    columns[i].tensors[tensor] = vectors[i];
}

static void find_terms(Block *block, const Phase *phase, Scope scope, Pair (*terms)[MAX_TERMS]) {
  int side = 16 / element_bytes(block->k->recipe->element);
  side = side <= block->rows && side <= block->length ? side : 1;
  for (int done = 0; done < block->length; done += side) {
    int first = done + side <= block->length ? done : block->length - side;
    Scope columns[MAX_SIDE] = {scope, scope, scope, scope};
    FOR_EACH_BIT(tensor, phase->reads)
      load_columns(block, tensor, first, side, columns);
    for (int i = done - first; i < side; i++) {
      phase->formula(&columns[i]);
      for (int term = 0; term < phase->reduction.term_count; term++)
        terms[first + i][term].high =
            ir_broadcast(scope.b, columns[i].terms[term].high, block->rows);
    }
  }
}

// A sample of a quarter of the row can't be far from its mean. Adding in pairs makes the pivot of
// a constant row exact.
static Value find_pivot(const Block *block, Pair (*terms)[MAX_TERMS]) {
  Builder *b = block->k->b;
  int count = sweep_lanes(ir_index(b, block->length), block->length > 16 ? MAX_SAMPLE : 4);
  Value sample[MAX_SAMPLE] = {0};
  for (int i = 0; i < count; i++)
    sample[i] = terms[i][0].high;
  for (int half = count / 2; half >= 1; half /= 2)
    for (int i = 0; i < half; i++)
      sample[i] = ir_add(b, sample[i], sample[i + half]);
  return ir_with(b, ir_mul, sample[0], 1.0 / count);
}

void add_up_blocks(const Tile *tile, const Phase *phase) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Reduction *reduction = &phase->reduction;
  IR_SWEEP(b, sweep, tile->count, k->plan->lanes, .may_overlap = true) {
    FOR_EACH_VECTOR(at, sweep) {
      Block block = block_at(tile, at);
      Pair terms[MAX_BLOCK_LENGTH][MAX_TERMS] = {0};
      Scope scope = load_variables(k, &tile->tables, phase->uses, at->offset, at->lanes);
      find_terms(&block, phase, scope, terms);
      Value pivot = reduction->is_centered ? find_pivot(&block, terms) : NO_VALUE;
      if (pivot.ptr)
        store_table(k, pivot, tile->tables.of[reduction->pivot], at);
      // Two chains, so that the adds overlap.
      Value sums[2][MAX_SUMS];
      fill_values(sums[0], MAX_SUMS, empty_sum(k, at->lanes));
      fill_values(sums[1], MAX_SUMS, empty_sum(k, at->lanes));
      for (int column = 0; column < block.length; column++) {
        memcpy(scope.terms, terms[column], sizeof scope.terms);
        sums_add_terms(&scope, reduction, pivot, sums[column / 4 % 2]);
      }
      for (int sum = 0; sum < sum_count(reduction); sum++)
        store_table(k, ir_add(b, sums[0][sum], sums[1][sum]), tile_sum_table(tile, phase, sum), at);
    }
  }
}

//===--- The map ---===//

static Scope spread_variables(const Block *block, Scope scope, int first) {
  int64_t rows[MAX_LANES];
  for (int lane = 0; lane < block->rows; lane++)
    rows[lane] = (first + lane) / block->length;
  for (Value *v = scope.variables; v < scope.variables + MAX_VARIABLES; v++)
    if (v->ptr && lanes_of(type_of(*v)) > 1)
      *v = ir_shuffle(scope.b, *v, *v, rows, block->rows);
  return scope;
}

static void map_block(const Tile *tile, Block block, const Lanes *at) {
  const CpuKernel *k = tile->k;
  const Phase *map = recipe_element_map(k->recipe);
  Scope rows = load_variables(k, &tile->tables, map->uses, at->offset, at->lanes);
  rows = absorb_tensors(k, k->plan->absorbed, (Place){&tile->task.origin, k->plan->tile_dim, at},
                        rows);
  for (int first = 0; first < block.rows * block.length; first += block.rows) {
    Scope scope = spread_variables(&block, rows, first);
    FOR_EACH_BIT(tensor, map->reads & ~absorbed_tensors(map, k->plan->absorbed))
      scope.tensors[tensor] = pick(&block, tensor, first, 1);
    map->formula(&scope);
    Lanes piece = {ir_index(k->b, first), block.rows};
    store_tensors(k, map->writes, (Place){&block.start, k->recipe->rank - 1, &piece}, &scope);
  }
}

void map_blocks(const Tile *tile, const Tile *next) {
  (void)next;
  const CpuKernel *k = tile->k;
  const Plan *plan = k->plan;
  IR_NEST(k, above, plan->height, tile->task.extents, tile->task.origin) {
    Tile level = *tile;
    level.task.origin = above.at;
    // What all rows share is loaded here, so that LLVM can take its shuffles out of the loop.
    Block shared = block_at(&level, &(Lanes){ir_index(k->b, 0), 1});
    FOR_EACH_BIT(tensor, recipe_element_map(k->recipe)->reads)
      if (!HAS_BIT(k->recipe->tensors[tensor].varies, plan->tile_dim))
        shared.whole[tensor] = load_piece(&shared, tensor, 0, extent_of(&shared, tensor));
    IR_SWEEP(k->b, sweep, tile->count, plan->lanes, .may_overlap = !k->recipe->is_in_place) {
      FOR_EACH_VECTOR(at, sweep) {
        Block block = shared;
        block.start = block_at(&level, at).start;
        block.rows = at->lanes;
        map_block(&level, block, at);
      }
    }
  }
}
