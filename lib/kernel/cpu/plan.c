#include "lib/kernel/cpu/plan.h"

#include "lib/kernel/reduction.h"

Parallelism parallelism_of(const CpuMachine *machine) {
  if (machine->threads == 0 && machine->has_workgroups)
    return OVERSUBSCRIBED;
  return machine->threads == 1 ? SERIAL : THREADED;
}

// More than 32 cores seldom get more out of memory.
int most_threads(const CpuMachine *machine) {
  return parallelism_of(machine) == OVERSUBSCRIBED ? 32 : machine->threads;
}

static bool may_be_at_least(int64_t size, int64_t least) {
  return size == DYNAMIC_SIZE || size >= least;
}

static bool may_be_at_most(int64_t size, int64_t most) {
  return size == DYNAMIC_SIZE || size <= most;
}

static int64_t lesser(int64_t x, int64_t y) {
  return x < y ? x : y;
}

static int64_t last_size(const Recipe *recipe) {
  return recipe_count(recipe, dims_from(recipe, recipe->rank - 1));
}

// The bytes that are read and written for each element of the grid.
static int traffic_of(const Recipe *recipe) {
  int bytes = element_bytes(recipe->tensors[0].element);
  FOR_EACH_BIT(i, recipe_full_size(recipe, recipe_tensors(recipe) & ~BIT(0)))
    bytes += element_bytes(recipe->tensors[i].element);
  return bytes;
}

// A kernel with extra precision seldom runs, so it does without what buys speed with more code.
static bool favors_code_size(const Recipe *recipe) {
  return recipe->needs_extra_precision;
}

static bool writes_bytes(const Recipe *recipe, const Phase *phase) {
  FOR_EACH_BIT(tensor, phase->writes)
    if (is_quantized(recipe->tensors[tensor].element))
      return true;
  return false;
}

//===--- Rows and columns alike ---===//

// Vectors run along the last dimension, and in a map of fibers along the last kept one. A dynamic
// stride there would take a gather.
static bool needs_scalars(const Recipe *recipe) {
  for (const Phase *p = recipe->phases; p < recipe->phases + recipe->phase_count; p++) {
    int dim = p->kind == PHASE_MAP_FIBERS ? last_bit(recipe->kept) : recipe->rank - 1;
    FOR_EACH_BIT(tensor, p->reads | p->writes)
      if (dim >= 0 && HAS_BIT(recipe->tensors[tensor].dynamic_strides, dim))
        return true;
  }
  return false;
}

static void choose_vectors(const Recipe *recipe, const CpuTarget *target, Plan *plan) {
  int lanes = needs_scalars(recipe) ? 1 : target->vector_bits / 8 / element_bytes(recipe->element);
  plan->vector.lanes = lanes;
  // The loop over a dynamic row is as fast with fewer vectors, and leaves fewer over.
  bool is_dynamic_row = plan->structure == STRUCTURE_ROWS && last_size(recipe) == DYNAMIC_SIZE;
  plan->vector.unroll = lanes == 1                                   ? 1
                        : favors_code_size(recipe) || is_dynamic_row ? UNROLL / 2
                                                                     : UNROLL;
  // An overlap is one more step on any CPU, and gives tiles of one size. In place, a row that was
  // mapped twice would be read back as its own result.
  plan->vector.remainders[LOOP_ELEMENTS] = plan->vector.remainders[LOOP_TABLES] = REMAINDER_OVERLAP;
  plan->vector.remainders[LOOP_UPDATES] = REMAINDER_NARROW;
  plan->vector.remainders[LOOP_ROWS] = recipe->is_in_place ? REMAINDER_NARROW : REMAINDER_OVERLAP;
  // LLVM splits a wide vector into registers op by op, so the steps of their exponentials and of
  // their conversions overlap. And it narrows four registers to one of bytes in four steps, where
  // each alone takes as many.
  bool expands_f16 = target->lacks_f16 && recipe->tensors[0].element == ELEMENT_F16;
  for (int i = 0; i < recipe->phase_count; i++)
    plan->phases[i].joins_vectors = expands_f16 || recipe->phases[i].has_transcendental ||
                                    writes_bytes(recipe, &recipe->phases[i]);
}

// A shift and a mask widen the even and the odd elements of a vector of bf16, with no shuffle.
static void interleave_bf16(const Recipe *recipe, Plan *plan) {
  if (recipe->tensors[0].element != ELEMENT_BF16 || plan->vector.lanes == 1 ||
      favors_code_size(recipe))
    return;
  plan->vector.interleaves = true;
  plan->vector.lanes *= 2;
  plan->vector.unroll /= 2;
}

// A chain of n equal terms may be off by n / 3 roundings of each. A widened recipe has digits to
// spare, while an f64 one gets extra precision only from short chains. The f32 kernel of a recipe
// with weights must bear a small mean that the sample of noise.h misses.
static void choose_chain_lengths(const Recipe *recipe, Plan *plan) {
  plan->reduce.chain_length = plan->reduce.block_length = 64;
  if (recipe->needs_extra_precision) {
    plan->reduce.chain_length = plan->reduce.block_length = recipe->is_widened ? 4096 : 8;
  } else if (recipe->weights) {
    plan->reduce.chain_length = 32;
    plan->reduce.block_length = 16;
  }
}

static void choose_memory_hints(const Recipe *recipe, const CpuTarget *target,
                                Parallelism parallelism, Plan *plan) {
  int traffic = traffic_of(recipe);
  TensorSet full = recipe_element_map(recipe)->writes & ~recipe_summed(recipe);
  int streamed = plan->memory.streamed_tensor = full ? next_bit(full, 0) : 0;
  int vector_bytes = plan->vector.lanes * element_bytes(recipe->tensors[streamed].element);
  // One core can fill memory's bandwidth, but not that of the last cache.
  int64_t streaming_bytes = target->streaming_bytes;
  if (streaming_bytes && parallelism != SERIAL)
    streaming_bytes = target->last_level + 1;
  if (full && vector_bytes >= STREAM_ALIGNMENT && !recipe->is_in_place)
    plan->memory.streaming_elements = (streaming_bytes + traffic - 1) / traffic;
  // Other cores share the last cache, so a tensor past a quarter of it is likely to miss. A stream
  // prefetcher keeps up with a kernel that reads its tensors once, in order.
  bool is_one_stream = target->has_stream_prefetcher && !recipe_reduction_count(recipe, NULL);
  int64_t prefetch_bytes = is_one_stream ? target->streaming_bytes : target->last_level / 4;
  plan->memory.prefetch_elements = plan->vector.lanes > 1 ? prefetch_bytes / traffic : 0;
}

// The map then works in place, and can't take a row twice.
static void hold_costly_value(const Recipe *recipe, Plan *plan) {
  plan->reduce.holds_costly = recipe->costly_holder && !recipe->is_in_place &&
                              recipe->tensors[recipe->costly_holder].element == recipe->element;
  if (!plan->reduce.holds_costly)
    return;
  plan->vector.remainders[LOOP_ROWS] = REMAINDER_NARROW;
  plan->memory.streaming_elements = 0;
}

static Plan common_plan(Structure structure, const Recipe *recipe, const CpuTarget *target,
                        Parallelism parallelism) {
  Plan plan = {structure, last_bit(recipe->kept), .tile.granule = 1};
  plan.outer = recipe->kept & bits_below(plan.tile_dim);
  plan.height = recipe_reduced(recipe) & bits_below(plan.tile_dim);
  plan.inner = recipe_reduced(recipe) & ~plan.height;
  choose_vectors(recipe, target, &plan);
  choose_chain_lengths(recipe, &plan);
  if (!favors_code_size(recipe))
    choose_memory_hints(recipe, target, parallelism, &plan);
  hold_costly_value(recipe, &plan);
  return plan;
}

// The split is along the outermost dimension that leaves each of several threads a fair share, or
// else the longest. Parts of the last one are whole vectors of any width.
static void choose_threads(const Recipe *recipe, Parallelism parallelism, AxisSet candidates,
                           Plan *plan) {
  // Waking a thread takes about as long as moving 96 KiB within the caches. A worker that may share
  // its core with others must cost next to nothing.
  plan->threads.are_oversubscribed = parallelism == OVERSUBSCRIBED;
  plan->threads.min_elements =
      (parallelism == OVERSUBSCRIBED ? 512 : 96) * 1024 / traffic_of(recipe);
  int best = NO_DIM;
  FOR_EACH_BIT(dim, parallelism == SERIAL ? 0 : candidates)
    if (best == NO_DIM || (!may_be_at_least(recipe->sizes[best], 32) &&
                           may_be_at_least(recipe->sizes[dim], recipe->sizes[best] + 1)))
      best = dim;
  plan->threads.split_dim = best;
  plan->threads.split_granule = best != NO_DIM && best == recipe->rank - 1 ? 64 : 1;
}

// The first absorbable tensors, as long as they are invariant in a loop over `dims`.
static TensorSet absorbable_within(const Recipe *recipe, AxisSet dims) {
  TensorSet absorbable = recipe_element_map(recipe)->absorbable;
  FOR_EACH_BIT(tensor, absorbable)
    if (recipe->tensors[tensor].varies & dims)
      return absorbable & bits_below(tensor);
  return absorbable;
}

// The summed tensors that vary along all of `along`, and along none of `across`.
static TensorSet sums_that_vary(const Recipe *recipe, AxisSet along, AxisSet across) {
  TensorSet tensors = 0;
  FOR_EACH_BIT(tensor, recipe_summed(recipe))
    tensors |= (recipe->tensors[tensor].varies & (along | across)) == along ? BIT(tensor) : 0;
  return tensors;
}

//===--- Rows ---===//

// Rows of up to so many vectors count as short, but half types convert faster along a row.
static int64_t short_length(const Recipe *recipe, const Plan *plan, int64_t vectors) {
  bool is_half = element_bytes(recipe->tensors[0].element) == 2;
  return is_half ? lesser(vectors, 4) * plan->vector.lanes - 1 : vectors * plan->vector.lanes;
}

// Whether a tile has a vector of rows side by side, and each is all that its fiber has.
static bool has_groups_of_rows(const Recipe *recipe, const Plan *plan) {
  return plan->vector.lanes > 1 && !(recipe_reduction_count(recipe, NULL) && plan->height) &&
         may_be_at_least(recipe_count(recipe, recipe->kept & ~plan->outer), plan->vector.lanes);
}

// A reduction along a row ends in combining lanes, and a centered one starts with that too. So the
// shortest rows go across the lanes.
static int64_t choose_max_transposed(const Recipe *recipe, const Plan *plan) {
  if (!has_groups_of_rows(recipe, plan) || !recipe_reduction_count(recipe, NULL) ||
      !can_collapse(recipe, all_reductions(recipe).reads, plan->inner))
    return 0;
  int64_t length = recipe_count(recipe, plan->inner);
  if (plan->applies.max_inner)
    return plan->applies.max_inner;
  int64_t longest = short_length(recipe, plan, recipe->phases[0].reduction.is_centered ? 5 : 2);
  // The pivot is the mean of 32 bytes, which must be an eighth of the row.
  bool has_pivot = length <= 8 * 32 / element_bytes(recipe->element);
  return length != DYNAMIC_SIZE && length <= longest && has_pivot ? longest : 0;
}

// A map along a short row leaves lanes idle, unless the rows make one flat run.
static bool suits_flat_map(const Recipe *recipe, const Plan *plan) {
  int64_t length = recipe_count(recipe, plan->inner);
  int64_t lanes = plan->vector.lanes;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    if (recipe->tensors[tensor].dynamic_strides & ~bits_below(plan->tile_dim))
      return false;
  return has_groups_of_rows(recipe, plan) && !recipe_summed(recipe) && length != DYNAMIC_SIZE &&
         length <= 32 && last_size(recipe) % lanes != 0 && 2 * last_size(recipe) <= 3 * lanes;
}

// An interchange pays for a dynamic length, and for parameters that vary along a static one. It
// pays most for their sums, where a row would wait for the stores of the one before.
static bool suits_interchange(const Recipe *recipe, const Plan *plan) {
  TensorSet summed = recipe_summed(recipe);
  if (plan->vector.lanes == 1 || count_bits(plan->inner) > 1 ||
      count_bits(summed) > MAX_INTERCHANGED_SUMS ||
      summed != sums_that_vary(recipe, 0, recipe->kept & ~plan->outer))
    return false;
  if (plan->applies.max_inner)
    return true;
  int64_t length = last_size(recipe);
  bool has_parameters =
      absorbable_within(recipe, plan->inner) != recipe_element_map(recipe)->absorbable;
  int vectors = !summed || length % plan->vector.lanes ? 5 : 2;
  return (summed || has_parameters) && !plan->height && length != DYNAMIC_SIZE &&
         length <= short_length(recipe, plan, vectors);
}

// As many of the last dimensions as can be collapsed, so that short planes leave one remainder.
static AxisSet choose_run(const Recipe *recipe, const Plan *plan) {
  TensorSet walked =
      all_reductions(recipe).reads | (plan->reduce.saves_prologue ? recipe->prologue.copies : 0);
  int first = recipe->rank - 1;
  while (first - 1 > plan->tile_dim && first != plan->threads.split_dim &&
         can_collapse(recipe, walked, dims_from(recipe, first - 1)))
    first--;
  return dims_from(recipe, first);
}

// Parameters of a half type are widened, and others put in interleaved order, once and not for each
// row. A few rows don't pay for that, and the tables may take 32 KiB of the stack.
static TensorSet choose_staged(const Recipe *recipe, const Plan *plan) {
  AxisSet last = dims_from(recipe, recipe->rank - 1);
  int64_t length = recipe_count(recipe, last);
  if (recipe->element != ELEMENT_F32 || plan->vector.lanes == 1 ||
      plan->map.order != ORDER_BY_ROW || length == DYNAMIC_SIZE || length < plan->vector.lanes ||
      !may_be_at_least(recipe_count(recipe, ALL_AXES(recipe->rank) & ~last), 4))
    return 0;
  TensorSet staged = 0;
  FOR_EACH_BIT(tensor, recipe_element_map(recipe)->reads) {
    const KernelTensor *row = &recipe->tensors[tensor];
    int bytes = element_bytes(row->element);
    if (row->varies == last && (bytes == 2 || (bytes == 4 && plan->vector.interleaves)) &&
        (count_bits(staged) + 1) * length <= 8192)
      staged |= BIT(tensor);
  }
  return staged;
}

// Reducing the next tile overwrites the variables of the first phase, so the map can't use those.
// It needs tiles of one size too, as those of a single row are.
static bool can_pipeline(const Recipe *recipe, const Plan *plan) {
  const Phase *first = recipe->phases;
  const Phase *map = recipe_element_map(recipe);
  bool has_equal_tiles = plan->vector.remainders[LOOP_ROWS] != REMAINDER_NARROW ||
                         recipe_count(recipe, plan->tile.span) > plan->tile.elements / 2;
  return first->kind == PHASE_REDUCE && map->writes &&
         !(first->defines & ~recipe->prescales & map->uses) && has_equal_tiles &&
         !favors_code_size(recipe);
}

static void choose_row_tiles(const Recipe *recipe, const CpuTarget *target, bool are_short,
                             Plan *plan) {
  // Two tiles, the parameters and what is prefetched share the first cache.
  plan->tile.span = plan->height | plan->inner;
  plan->tile.elements = target->level1 / 4 / traffic_of(recipe);
  plan->tile.max_fibers = plan->map.order == ORDER_BY_ROW ? 64 : 128;
  // Dynamic sizes cost more for each tile, unless that is one static row.
  if (recipe_count(recipe, ALL_AXES(recipe->rank) & ~plan->outer) == DYNAMIC_SIZE &&
      may_be_at_most(recipe_count(recipe, plan->tile.span), plan->tile.elements / 2))
    plan->tile.elements *= 2;
  // A pipeline reads and writes memory at the same time, as a copy does. It needs rows that fill
  // the unrolled loop, and a few tiles to pay for its start.
  bool fills_loop =
      may_be_at_least(last_size(recipe), (int64_t)plan->vector.unroll * plan->vector.lanes);
  plan->tile.is_pipelined =
      can_pipeline(recipe, plan) && plan->vector.lanes > 1 && !are_short && fills_loop &&
      may_be_at_least(recipe_count(recipe, recipe->kept), 4) &&
      may_be_at_least(recipe_count(recipe, ALL_AXES(recipe->rank)), 4 * plan->tile.elements);
  // Other rows spend their time in the maps of fibers, whose wide vectors need many fibers.
  if (target->vector_bits >= 512 && !plan->height && !are_short && !fills_loop)
    plan->tile.elements *= 4;
  // No hardware prefetches the strides down a height.
  if (plan->height && plan->vector.lanes > 1)
    plan->memory.prefetch_elements = target->level2 / traffic_of(recipe);
}

static void choose_row_reductions(const Recipe *recipe, Plan *plan) {
  int64_t length = recipe_count(recipe, recipe_reduced(recipe));
  if (plan->applies.max_inner && recipe_reduced(recipe) == BIT(recipe->rank - 1))
    length = plan->applies.max_inner;
  plan->reduce.longest_row = length;
  // The mean of m of n values is within sqrt(n / m - 1) deviations of the mean of all, and one
  // outlier moves it by less than sqrt(n) / m. Either seldom calls for a second pass.
  plan->reduce.sample_size = length == DYNAMIC_SIZE ? 16
                             : length <= 16         ? 4
                             : length <= 192        ? 8
                             : length <= 1024       ? 16
                                                    : 32;
  // Several chains hide the latency of an add. A pipeline has the map for that, and a second term
  // has its own adds and needs the registers. Short rows overlap with one another.
  for (int i = 0; i < recipe->phase_count; i++) {
    int chains = UNROLL / (plan->tile.is_pipelined ? 2 : 1) / (plan->vector.interleaves ? 2 : 1);
    chains = (int)lesser(chains, plan->vector.unroll);
    chains = chains > 1 && recipe->phases[i].reduction.term_count > 1 ? chains / 2 : chains;
    while (chains > 1 && !may_be_at_least(length, (int64_t)4 * chains * plan->vector.lanes))
      chains /= 2;
    plan->phases[i].chains = chains;
  }
}

// For a dynamic length that turns out to be a few vectors, of 256 bits at most. Those of 128 bits
// and scalars serve the lengths that don't fill one. A smooth activation soon needs joined vectors.
static void limit_to_short_rows(const Recipe *recipe, Plan *plan) {
  int narrow = 16 / element_bytes(recipe->element);
  plan->vector.lanes = (int)lesser(plan->vector.lanes, 2 * (int64_t)narrow);
  plan->vector.widths = narrow | 1;
  plan->vector.remainders[LOOP_ELEMENTS] = REMAINDER_OVERLAP_ALWAYS;
  bool is_smooth = recipe_element_map(recipe)->has_transcendental;
  plan->applies.max_inner = short_length(recipe, plan, is_smooth ? 4 : 6);
}

static Plan plan_rows(const Recipe *recipe, const CpuTarget *target, Parallelism parallelism,
                      bool is_short) {
  Plan plan = common_plan(STRUCTURE_ROWS, recipe, target, parallelism);
  AxisSet last = dims_from(recipe, recipe->rank - 1);
  if (is_short)
    limit_to_short_rows(recipe, &plan);
  plan.reduce.max_transposed = choose_max_transposed(recipe, &plan);
  if (suits_flat_map(recipe, &plan))
    plan.map.order = ORDER_FLAT;
  else if (suits_interchange(recipe, &plan))
    plan.map.order = ORDER_INTERCHANGED;
  bool are_short = is_short || plan.reduce.max_transposed || plan.map.order != ORDER_BY_ROW;
  choose_threads(recipe, parallelism, plan.height | (are_short ? 0 : plan.inner), &plan);
  // A returned sum must be stored anyway, and the map then reads one tensor in place of several.
  plan.reduce.saves_prologue = recipe->prologue.formula && recipe->prologue.copies &&
                               !recipe->is_in_place && recipe->phases[0].kind == PHASE_REDUCE &&
                               !are_short;
  plan.reduce.run = choose_run(recipe, &plan);
  plan.reduce.holds_costly &= !are_short;
  if (!are_short)
    interleave_bf16(recipe, &plan);
  plan.vector.widths |= plan.vector.lanes;
  plan.reduce.widths = plan.reduce.max_transposed ? plan.vector.lanes : plan.vector.widths;

  plan.map.absorbed = absorbable_within(recipe, plan.map.order == ORDER_FLAT ? plan.inner : last);
  plan.map.staged = choose_staged(recipe, &plan);
  plan.map.register_sums = sums_that_vary(recipe, 0, last);
  // Those of a run go to partials too, so that they can be compensated in vectors.
  if (!plan.height && plan.map.order == ORDER_BY_ROW)
    plan.map.block_partials =
        sums_that_vary(recipe, plan.inner, recipe->kept & ~plan.outer) |
        sums_that_vary(recipe, dims_from(recipe, plan.tile_dim) & ~last, last);

  // With no reduction nothing is read twice, and a tile only bounds the tables.
  plan.tile.elements = plan.tile.max_fibers = 1024;
  if (recipe_reduction_count(recipe, NULL))
    choose_row_tiles(recipe, target, are_short, &plan);
  // The partials that rows share are flushed between tiles, so a tile must fit in a chain.
  if (plan.map.block_partials & ~plan.map.register_sums)
    plan.tile.max_fibers = lesser(plan.tile.max_fibers, plan.reduce.chain_length);
  // These maps are bound by their own instructions.
  if (plan.map.order != ORDER_BY_ROW || is_short)
    plan.memory.streaming_elements = plan.memory.prefetch_elements = 0;
  choose_row_reductions(recipe, &plan);
  return plan;
}

//===--- Columns ---===//

// Whether one loop can walk the dimensions from `first` on, in all that it reads and writes.
static bool can_collapse_from(const Recipe *recipe, const Plan *plan, int first) {
  const Phase *map = recipe_element_map(recipe);
  TensorSet mapped = (map->reads | map->writes) & ~plan->map.absorbed & ~plan->map.block_partials;
  return can_collapse(recipe, all_reductions(recipe).reads | mapped, dims_from(recipe, first));
}

static void choose_column_vectors(const Recipe *recipe, const CpuTarget *target, Plan *plan) {
  // The tables are interleaved too, so every stripe must be whole vectors. Else bf16 is at least
  // narrowed two registers at a time.
  int64_t width = recipe_count(recipe, dims_from(recipe, plan->tile_dim));
  if (plan->height && width != DYNAMIC_SIZE && width % (2 * (int64_t)plan->vector.lanes) == 0 &&
      (!plan->inner || width <= plan->tile.elements))
    interleave_bf16(recipe, plan);
  else if (recipe->tensors[0].element == ELEMENT_BF16)
    plan->phases[recipe->phase_count - 1].joins_vectors = true;
  // Each vector in flight has its own accumulators, which may take half of the registers.
  int registers = target->is_x86 && target->vector_bits < 512 ? 8 : 16;
  for (int i = 0; i < recipe->phase_count; i++) {
    int each = accumulator_count(&recipe->phases[i].reduction) * (plan->vector.interleaves ? 2 : 1);
    plan->phases[i].chains = (int)lesser(plan->vector.unroll, each ? registers / each : 1);
  }
}

static Plan plan_columns(const Recipe *recipe, const CpuTarget *target, Parallelism parallelism) {
  Plan plan = common_plan(STRUCTURE_COLUMNS, recipe, target, parallelism);
  int lanes = plan.vector.lanes;
  choose_threads(recipe, parallelism, plan.height, &plan);
  // The tables are on the stack, but a tile narrower than a page would leave memory half read.
  VariableSet variables = phases_from(recipe, recipe->phases).defines & ~recipe->prescales;
  bool has_many_tables = count_bits(variables) + count_bits(recipe_summed(recipe)) > 6;
  plan.tile.elements = plan.tile.max_fibers =
      has_many_tables ? 4096 / element_bytes(recipe->element) : 1024;
  plan.tile.span = plan.inner;

  // Rows under four vectors waste lanes. A gradient has more tables, which the longer of those rows
  // don't pay for. Columns fill their tables once for the whole height, so they need some.
  plan.applies.max_inner = 4 * lanes - 1;
  if (recipe->weights && recipe_reduction_count(recipe, NULL))
    plan.applies.max_inner = lesser(plan.applies.max_inner, 31);
  plan.applies.min_height = plan.inner ? 16 : 1;
  // But a dynamic row under one vector would run in scalars.
  int row_lanes = recipe->tensors[0].element == ELEMENT_BF16 ? 2 * lanes : lanes;
  plan.applies.max_inner_if_low = last_size(recipe) == DYNAMIC_SIZE ? row_lanes - 1 : 0;

  choose_column_vectors(recipe, target, &plan);
  // Tiles start at whole vectors and cache lines.
  plan.tile.granule = plan.inner ? 1 : plan.vector.lanes > 16 ? plan.vector.lanes : 16;

  if (plan.height) {
    plan.map.absorbed = absorbable_within(recipe, plan.height);
    plan.map.block_partials =
        sums_that_vary(recipe, dims_from(recipe, plan.tile_dim), plan.height) |
        sums_that_vary(recipe, recipe->kept & ~plan.outer, plan.height | plan.inner);
  }
  // Two stripes share the loads from the tables. With vectors of a cache line, the second stream of
  // memory costs more than that saves, and a wide vector of bytes needs the registers.
  plan.map.pairs_stripes = target->vector_bits < 8 * CACHE_LINE_BYTES &&
                           !favors_code_size(recipe) &&
                           !writes_bytes(recipe, recipe_element_map(recipe));
  // With few channels last, one vector can then span several pixels.
  int above = plan.tile_dim - 1;
  bool has_stripes = lanes > 1 && above >= 0 && HAS_BIT(plan.height, above);
  plan.vector.joins_stripes = has_stripes && can_collapse_from(recipe, &plan, above);
  // No hardware prefetches the strides down a block.
  if (has_stripes && !favors_code_size(recipe) && !recipe->tensors[0].dynamic_strides)
    plan.memory.block_prefetch_elements = target->level2 / traffic_of(recipe);
  return plan;
}

Plan compact_plan(Plan plan) {
  plan.vector.unroll = 0;
  plan.map.pairs_stripes = false;
  for (int i = 0; i < MAX_PHASES; i++)
    plan.phases[i] = (PhasePlan){1};
  return plan;
}

int plan_kernel(const Recipe *recipe, const CpuTarget *target, Parallelism parallelism,
                Plan plans[MAX_PLANS]) {
  Plan columns = plan_columns(recipe, target, parallelism);
  int64_t members = recipe_count(recipe, columns.inner);
  int64_t height = recipe_count(recipe, columns.height);
  bool may_apply = columns.vector.lanes > 1 && count_bits(columns.inner) <= 1 &&
                   may_be_at_most(members, columns.applies.max_inner) &&
                   may_be_at_least(height, columns.applies.min_height) &&
                   can_collapse_from(recipe, &columns, columns.tile_dim);
  int count = 0;
  if (may_apply || !columns.inner)
    plans[count++] = columns;
  if (!columns.inner || (may_apply && members != DYNAMIC_SIZE && height != DYNAMIC_SIZE))
    return count;

  Plan rows = plan_rows(recipe, target, parallelism, false);
  // Where columns take nearly all the short rows, the few that are left need no plan of their own.
  if (last_size(recipe) == DYNAMIC_SIZE && !may_apply && rows.vector.lanes > 1 &&
      !favors_code_size(recipe)) {
    plans[count++] = plan_rows(recipe, target, parallelism, true);
    rows.vector.remainders[LOOP_ELEMENTS] = REMAINDER_OVERLAP_ALWAYS;
  }
  plans[count++] = rows;
  return count;
}
