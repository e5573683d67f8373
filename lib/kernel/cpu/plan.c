#include "lib/kernel/cpu/plan.h"

static bool may_be_at_least(int64_t size, int64_t least) {
  return size == DYNAMIC_SIZE || size >= least;
}

static bool may_be_at_most(int64_t size, int64_t most) {
  return size == DYNAMIC_SIZE || size <= most;
}

static int64_t last_size(const Recipe *recipe) {
  return recipe_count(recipe, ALL_AXES(recipe->rank) & ~bits_below(recipe->rank - 1));
}

// The bytes that are read and written for each element of the grid.
static int traffic_of(const Recipe *recipe) {
  int bytes = element_bytes(recipe->tensors[0].element);
  FOR_EACH_BIT(i, recipe_tensors(recipe) & ~BIT(0))
    if (recipe_count(recipe, ALL_AXES(recipe->rank) & ~recipe->tensors[i].varies) == 1)
      bytes += element_bytes(recipe->tensors[i].element);
  return bytes;
}

static TensorSet read_by_reductions(const Recipe *recipe) {
  TensorSet tensors = 0;
  for (int i = 0; i < recipe->phase_count; i++)
    tensors |= recipe->phases[i].kind == PHASE_REDUCE ? recipe->phases[i].reads : 0;
  return tensors;
}

// The outermost dimension that leaves each of several threads a fair share, or else the longest.
static int choose_split(const Recipe *recipe, AxisSet candidates) {
  int longest = NO_DIM;
  FOR_EACH_BIT(dim, candidates) {
    if (may_be_at_least(recipe->sizes[dim], 32))
      return dim;
    if (longest == NO_DIM || recipe->sizes[dim] > recipe->sizes[longest])
      longest = dim;
  }
  return longest;
}

// Vectors run along the last dimension, and in a map of fibers along the last kept one.
static bool needs_scalars(const Recipe *recipe) {
  for (const Phase *p = recipe->phases; p < recipe->phases + recipe->phase_count; p++) {
    int dim = p->kind == PHASE_MAP_FIBERS ? last_bit(recipe->kept) : recipe->rank - 1;
    FOR_EACH_BIT(tensor, p->reads | p->writes)
      if (dim >= 0 && HAS_BIT(recipe->tensors[tensor].dynamic_strides, dim))
        return true;
  }
  return false;
}

// A chain of n equal terms may be off by n / 3 roundings of each. A widened recipe has digits to
// spare, and an f64 one that needs more can only keep its chains short. One that does without them
// must bear what noise.h lets pass.
static void choose_chains(const Recipe *recipe, Plan *plan) {
  plan->chain_length = plan->block_length = 64;
  if (recipe->needs_extra_precision) {
    plan->chain_length = plan->block_length = recipe->is_widened ? 4096 : 8;
  } else if (recipe->weights) {
    plan->chain_length = 32;
    plan->block_length = 16;
  }
}

// A kernel with extra digits seldom runs, so it does without what only buys speed with more code.
static bool favors_code_size(const Recipe *recipe) {
  return recipe->needs_extra_precision;
}

static Plan common_plan(const Recipe *recipe, const CpuTarget *target) {
  Plan plan = {.tile_dim = last_bit(recipe->kept), .split_dim = NO_DIM, .split_granule = 1};
  plan.lanes = needs_scalars(recipe) ? 1 : target->vector_bits / 8 / element_bytes(recipe->element);
  choose_chains(recipe, &plan);
  AxisSet before = bits_below(plan.tile_dim);
  plan.outer = recipe->kept & before;
  plan.height = recipe_reduced(recipe) & before;
  plan.inner = recipe_reduced(recipe) & ~plan.height;

  int traffic = traffic_of(recipe);
  // Waking a thread takes about as long as moving this much within the caches.
  plan.elements_per_thread = 96 * 1024 / traffic;
  TensorSet full = recipe_element_map(recipe)->writes & ~recipe_summed(recipe);
  plan.streamed_tensor = full ? next_bit(full, 0) : 0;
  int vector_bytes = plan.lanes * element_bytes(recipe->tensors[plan.streamed_tensor].element);
  if (full && vector_bytes >= STREAM_ALIGNMENT && !recipe->is_in_place)
    plan.streaming_elements = (target->streaming_bytes + traffic - 1) / traffic;
  // Hardware keeps up with a plain stream while it comes from a cache that others share too.
  bool is_foreseen = target->has_stream_prefetcher && !recipe_reduction_count(recipe, NULL);
  int64_t prefetch_bytes = is_foreseen ? target->streaming_bytes : target->last_level / 4;
  plan.prefetch_elements = plan.lanes > 1 ? prefetch_bytes / traffic : 0;
  if (favors_code_size(recipe))
    plan.streaming_elements = plan.prefetch_elements = 0;
  plan.unroll = plan.lanes == 1 ? 1 : favors_code_size(recipe) ? UNROLL / 2 : UNROLL;
  return plan;
}

// Summing the next tile overwrites the variables of the first phase. It needs tiles of one size
// too, and in place the last is shorter.
static bool can_overlap_tiles(const Recipe *recipe) {
  const Phase *first = recipe->phases;
  return first->kind == PHASE_REDUCE && recipe_element_map(recipe)->writes &&
         !(first->defines & ~recipe->prescales & recipe_element_map(recipe)->uses) &&
         !recipe->is_in_place && !favors_code_size(recipe);
}

// The summed tensors that vary along all of `along`, and along none of `across`.
static TensorSet sums_that_vary(const Recipe *recipe, AxisSet along, AxisSet across) {
  TensorSet tensors = 0;
  FOR_EACH_BIT(tensor, recipe_summed(recipe))
    tensors |= (recipe->tensors[tensor].varies & (along | across)) == along ? BIT(tensor) : 0;
  return tensors;
}

static void interleave_bf16(const Recipe *recipe, Plan *plan) {
  if (recipe->tensors[0].element != ELEMENT_BF16 || plan->lanes == 1 || favors_code_size(recipe))
    return;
  plan->interleaves = true;
  plan->lanes *= 2;
  plan->unroll /= 2;
}

// The tables are on the stack, and a few rows don't pay for them.
static TensorSet choose_staged(const Recipe *recipe, const Plan *plan) {
  int64_t length = last_size(recipe);
  if (recipe->element != ELEMENT_F32 || plan->lanes == 1 || plan->maps_flat ||
      length == DYNAMIC_SIZE || length < plan->lanes ||
      !may_be_at_least(recipe_count(recipe, ALL_AXES(recipe->rank - 1)), 4))
    return 0;
  TensorSet staged = 0;
  FOR_EACH_BIT(tensor, recipe_element_map(recipe)->reads) {
    const KernelTensor *row = &recipe->tensors[tensor];
    int bytes = element_bytes(row->element);
    if (row->varies == BIT(recipe->rank - 1) && (bytes == 2 || (bytes == 4 && plan->interleaves)) &&
        (count_bits(staged) + 1) * length <= MAX_STAGED)
      staged |= BIT(tensor);
  }
  return staged;
}

// A sum along a row ends in adding up lanes, and a map along it leaves lanes idle. Both cost most
// on the shortest rows.
static void choose_blocks(const Recipe *recipe, Plan *plan) {
  int64_t length = recipe_count(recipe, plan->inner);
  bool has_reductions = recipe_reduction_count(recipe, NULL);
  bool may_suit = plan->lanes > 1 && length != DYNAMIC_SIZE && length <= MAX_SHORT_ROW &&
                  !(has_reductions && plan->height) &&
                  may_be_at_least(recipe_count(recipe, recipe->kept & ~plan->outer), plan->lanes);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    may_suit &= !(recipe->tensors[tensor].dynamic_strides & ~bits_below(plan->tile_dim));
  if (!may_suit)
    return;
  int64_t most = (recipe->phases[0].reduction.is_centered ? 3 : 2) * (int64_t)plan->lanes;
  plan->transposes_rows = has_reductions && length <= most;
  plan->maps_flat = !recipe_summed(recipe) && last_size(recipe) % plan->lanes != 0 &&
                    2 * last_size(recipe) <= 3 * (int64_t)plan->lanes;
}

static Plan plan_rows(const Recipe *recipe, const CpuTarget *target, bool is_threaded) {
  Plan plan = common_plan(recipe, target);
  plan.structure = STRUCTURE_ROWS;
  choose_blocks(recipe, &plan);
  bool has_blocks = plan.transposes_rows || plan.maps_flat;
  if (is_threaded)
    plan.split_dim = choose_split(recipe, plan.height | (has_blocks ? 0 : plan.inner));
  int last = recipe->rank - 1;
  plan.absorbed = absorbable_within(recipe, plan.maps_flat ? plan.inner : BIT(last));
  if (plan.split_dim == last)
    plan.split_granule = 64;

  plan.saves_prologue = recipe->prologue.formula && recipe->prologue.copies &&
                        !recipe->is_in_place && recipe->phases[0].kind == PHASE_REDUCE &&
                        !has_blocks;
  TensorSet walked =
      read_by_reductions(recipe) | (plan.saves_prologue ? recipe->prologue.copies : 0);
  plan.run = ALL_AXES(recipe->rank) & ~bits_below(last);
  for (int dim = last - 1;
       dim > plan.tile_dim && dim + 1 != plan.split_dim &&
       recipe_is_uniform(recipe, walked, ALL_AXES(recipe->rank) & ~bits_below(dim));
       dim--)
    plan.run = ALL_AXES(recipe->rank) & ~bits_below(dim);

  if (!has_blocks)
    interleave_bf16(recipe, &plan);

  plan.staged = choose_staged(recipe, &plan);
  plan.register_sums = sums_that_vary(recipe, 0, ALL_AXES(recipe->rank) & ~bits_below(last));
  plan.block_partials =
      plan.height ? 0 : sums_that_vary(recipe, plan.inner, recipe->kept & ~plan.outer);

  plan.tile_granule = 1;
  if (recipe_reduction_count(recipe, NULL)) {
    // Two tiles, the parameters and what is prefetched share the first cache.
    plan.tile_span = plan.height | plan.inner;
    plan.tile_elements = target->level1 / 4 / traffic_of(recipe);
    // Dynamic sizes cost more for each tile, unless that is one static row.
    int64_t span = recipe_count(recipe, plan.tile_span);
    if (recipe_count(recipe, ALL_AXES(recipe->rank) & ~plan.outer) == DYNAMIC_SIZE &&
        may_be_at_most(span, plan.tile_elements / 2))
      plan.tile_elements *= 2;
    plan.max_tile = plan.maps_flat ? 128 : 64;
    // Hardware does not foresee the jumps down a height, and they leave cache lines part written.
    if (plan.height && plan.lanes > 1) {
      plan.prefetch_elements = target->level2 / traffic_of(recipe);
      plan.streaming_elements = 0;
    }
    // A pipeline sweeps the last dimension alone, and needs a few tiles to pay for its start.
    int64_t elements = recipe_count(recipe, ALL_AXES(recipe->rank));
    plan.is_pipelined = can_overlap_tiles(recipe) && plan.lanes > 1 && !has_blocks &&
                        may_be_at_least(last_size(recipe), (int64_t)plan.unroll * plan.lanes) &&
                        may_be_at_least(recipe_count(recipe, recipe->kept), 4) &&
                        may_be_at_least(elements, 4 * plan.tile_elements);
    // Short rows are bound by the steps for each tile, whose wide vectors need many fibers.
    if (target->vector_bits >= 512 && !plan.height && !has_blocks &&
        !may_be_at_least(last_size(recipe), (int64_t)plan.unroll * plan.lanes))
      plan.tile_elements *= 4;
  } else {
    plan.tile_elements = plan.max_tile = 1024;
  }
  if (plan.block_partials && plan.max_tile > plan.chain_length)
    plan.max_tile = plan.chain_length;
  if (plan.maps_flat)
    plan.streaming_elements = plan.prefetch_elements = 0;
  return plan;
}

// For a dynamic length that turns out to be under two vectors.
static Plan for_short_rows(Plan plan) {
  plan.max_inner = 2 * plan.lanes - 1;
  plan.lanes /= 2;
  plan.unroll = 1;
  plan.is_pipelined = false;
  plan.streaming_elements = 0;
  plan.prefetch_elements = 0;
  return plan;
}

// Whether every tensor that is read or written for each element can be walked as one across `dims`.
static bool streams_are_uniform(const Recipe *recipe, const Plan *plan, AxisSet dims) {
  const Phase *map = recipe_element_map(recipe);
  TensorSet mapped =
      (map->reads | map->writes) & ~absorbed_tensors(map, plan->absorbed) & ~plan->block_partials;
  return recipe_is_uniform(recipe, read_by_reductions(recipe) | mapped, dims);
}

// The tables are on the stack. A tile narrower than a page would leave memory half read.
static int64_t most_columns(const Recipe *recipe) {
  VariableSet variables = phases_together(recipe->phases, recipe_element_map(recipe)).defines;
  bool has_many_tables =
      count_bits(variables & ~recipe->prescales) + count_bits(recipe_summed(recipe)) > 6;
  return has_many_tables ? 4096 / element_bytes(recipe->element) : MAX_COLUMNS;
}

static Plan plan_columns(const Recipe *recipe, const CpuTarget *target, bool is_threaded) {
  Plan plan = common_plan(recipe, target);
  plan.structure = STRUCTURE_COLUMNS;
  if (is_threaded)
    plan.split_dim = choose_split(recipe, plan.height);
  plan.tile_span = plan.inner;
  plan.tile_elements = plan.max_tile = most_columns(recipe);
  plan.block_partials =
      plan.height ? sums_that_vary(recipe, (recipe->kept & ~plan.outer) | plan.inner, plan.height)
                  : 0;

  // Rows this short waste lanes. Columns pay for their tables once, so they need the height.
  plan.max_inner = 4 * plan.lanes - 1;

  if (plan.max_inner >= MAX_SHORT_ROW && recipe->weights && recipe_reduction_count(recipe, NULL))
    plan.max_inner = MAX_SHORT_ROW - 1;
  plan.min_height = plan.inner ? 16 : 1;
  plan.max_inner_if_low = last_size(recipe) == DYNAMIC_SIZE ? plan.lanes - 1 : 0;

  // The tables are interleaved too, so every stripe must be whole vectors.
  int64_t width = recipe_count(recipe, ALL_AXES(recipe->rank) & ~bits_below(plan.tile_dim));
  if (plan.height && width != DYNAMIC_SIZE && width % (2 * (int64_t)plan.lanes) == 0 &&
      (!plan.inner || width <= plan.tile_elements))
    interleave_bf16(recipe, &plan);
  plan.tile_granule = plan.inner ? 1 : plan.lanes > 16 ? plan.lanes : 16;

  plan.absorbed = plan.height ? absorbable_within(recipe, plan.height) : 0;

  int above = plan.tile_dim - 1;
  plan.joins_stripes =
      plan.lanes > 1 && above >= 0 && HAS_BIT(plan.height, above) &&
      streams_are_uniform(recipe, &plan, ALL_AXES(recipe->rank) & ~ALL_AXES(above));
  return plan;
}

int plan_kernel(const Recipe *recipe, const CpuTarget *target, bool is_threaded,
                Plan plans[MAX_PLANS]) {
  Plan columns = plan_columns(recipe, target, is_threaded);
  int64_t members = recipe_count(recipe, columns.inner);
  int64_t height = recipe_count(recipe, columns.height);
  bool may_suit =
      columns.lanes > 1 && count_bits(columns.inner) <= 1 &&
      may_be_at_most(members, columns.max_inner) && may_be_at_least(height, columns.min_height) &&
      streams_are_uniform(recipe, &columns, ALL_AXES(recipe->rank) & ~bits_below(columns.tile_dim));
  int count = 0;
  if (may_suit || !columns.inner)
    plans[count++] = columns;
  if (!columns.inner || (may_suit && members != DYNAMIC_SIZE && height != DYNAMIC_SIZE))
    return count;

  Plan rows = plan_rows(recipe, target, is_threaded);
  // Where columns take nearly all the short rows, the few that are left need no plan of their own.
  if (last_size(recipe) == DYNAMIC_SIZE && !may_suit && rows.lanes > 1 &&
      !favors_code_size(recipe)) {
    plans[count++] = for_short_rows(rows);
    rows.fills_vector = true;
  }
  plans[count++] = rows;
  return count;
}
