#include "lib/kernel/cpu/plan.h"

static bool may_be_at_least(int64_t size, int64_t least) {
  return size == DYNAMIC_SIZE || size >= least;
}

static bool may_be_at_most(int64_t size, int64_t most) {
  return size == DYNAMIC_SIZE || size <= most;
}

static int64_t last_size(const Problem *problem) {
  return problem_count(problem, ALL_AXES(problem->rank) & ~bits_below(problem->rank - 1));
}

// The outermost dimension that leaves each of several threads a fair share, or else the longest.
static int choose_split(const Problem *problem, AxisSet candidates) {
  int longest = NO_AXIS;
  FOR_EACH_BIT(dim, candidates) {
    if (may_be_at_least(problem->sizes[dim], 32))
      return dim;
    if (longest == NO_AXIS || problem->sizes[dim] > problem->sizes[longest])
      longest = dim;
  }
  return longest;
}

static Plan common_plan(const Problem *problem, const Target *target) {
  Plan plan = {.tile_dim = last_bit(problem->kept), .split_dim = NO_AXIS, .split_granule = 1};
  plan.lanes = target->vector_bits / 8 / element_bytes(problem->element);
  AxisSet before = bits_below(plan.tile_dim);
  plan.outer = problem->kept & before;
  plan.height = problem_reduced(problem) & before;
  plan.inner = problem_reduced(problem) & ~plan.height;

  int traffic = problem_traffic(problem);
  // Waking a thread takes about as long as moving this much within the caches.
  plan.elements_per_thread = 96 * 1024 / traffic;
  // Bypassing the caches saves reading the output in, but the next op would miss it there.
  if (target->is_x86 && plan.lanes * element_bytes(problem->results[RESULT_OUTPUT]) >= 16)
    plan.streaming_elements = target->last_level / traffic + 1;
  // Hardware keeps up with a plain stream while it comes from a cache that others share too.
  plan.prefetch_elements = target->last_level / 4 / traffic;
  plan.unroll = UNROLL;
  return plan;
}

static Plan plan_rows(const Problem *problem, const Target *target, bool is_threaded) {
  Plan plan = common_plan(problem, target);
  plan.structure = STRUCTURE_ROWS;
  if (is_threaded)
    plan.split_dim = choose_split(problem, plan.height | plan.inner);
  int last = problem->rank - 1;
  if (plan.split_dim == last)
    plan.split_granule = 64;

  plan.run = ALL_AXES(problem->rank) & ~bits_below(last);
  for (int dim = last - 1;
       dim > plan.tile_dim && dim + 1 != plan.split_dim &&
       problem_is_uniform(problem, OPERAND_SKIP, ALL_AXES(problem->rank) & ~bits_below(dim));
       dim--)
    plan.run = ALL_AXES(problem->rank) & ~bits_below(dim);

  if (problem->operands[OPERAND_INPUT] == ELEMENT_BF16) {
    plan.interleaves = true;
    plan.lanes *= 2;
    plan.unroll /= 2;
  }

  plan.tile_granule = 1;
  if (problem->source == STATISTICS_COMPUTED) {
    // Two tiles, the parameters and what is prefetched share the first cache.
    plan.tile_span = plan.height | plan.inner;
    plan.tile_elements = target->level1 / 4 / problem_traffic(problem);
    // Dynamic sizes cost more for each tile, unless that is one static row.
    int64_t span = problem_count(problem, plan.tile_span);
    if (problem_count(problem, ALL_AXES(problem->rank) & ~plan.outer) == DYNAMIC_SIZE &&
        may_be_at_most(span, plan.tile_elements / 2))
      plan.tile_elements *= 2;
    plan.max_tile = 64;
    // Hardware does not foresee the jumps down a height, and they leave cache lines part written.
    if (plan.height) {
      plan.prefetch_elements = target->level2 / problem_traffic(problem);
      plan.streaming_elements = 0;
    }
    // A pipeline sweeps the last dimension alone, and needs a few tiles to pay for its start.
    int64_t elements = problem_count(problem, ALL_AXES(problem->rank));
    plan.is_pipelined = may_be_at_least(last_size(problem), (int64_t)plan.unroll * plan.lanes) &&
                        may_be_at_least(problem_count(problem, problem->kept), 4) &&
                        may_be_at_least(elements, 4 * plan.tile_elements);
  } else {
    plan.tile_elements = plan.max_tile = 1024;
  }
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

static bool is_tabulable(const Problem *problem, const Plan *plan, Operand operand) {
  return !(problem->varies[operand] & plan->height) && plan->height;
}

// Whether every operand that is read along with the input can be walked as one across `dims`.
static bool streams_are_uniform(const Problem *problem, const Plan *plan, AxisSet dims) {
  return problem_is_uniform(problem, OPERAND_SKIP, dims) &&
         problem_is_uniform(problem, OPERAND_RESIDUAL, dims) &&
         (plan->tabulates_scale || problem_is_uniform(problem, OPERAND_SCALE, dims)) &&
         (plan->tabulates_bias || problem_is_uniform(problem, OPERAND_BIAS, dims));
}

static Plan plan_columns(const Problem *problem, const Target *target, bool is_threaded) {
  Plan plan = common_plan(problem, target);
  plan.structure = STRUCTURE_COLUMNS;
  if (is_threaded)
    plan.split_dim = choose_split(problem, plan.height);
  plan.tile_span = plan.inner;
  plan.tile_elements = plan.max_tile = MAX_COLUMNS;
  plan.tile_granule = plan.inner ? 1 : 16;

  // Rows this short waste lanes. Columns pay for their tables once, so they need the height.
  plan.max_inner = 4 * plan.lanes - 1;
  plan.min_height = plan.inner ? 16 : 1;

  plan.tabulates_scale = is_tabulable(problem, &plan, OPERAND_SCALE);
  plan.tabulates_bias = plan.tabulates_scale && is_tabulable(problem, &plan, OPERAND_BIAS);
  int above = plan.tile_dim - 1;
  plan.folds_lines =
      above >= 0 && HAS_BIT(plan.height, above) &&
      streams_are_uniform(problem, &plan, ALL_AXES(problem->rank) & ~ALL_AXES(above));
  return plan;
}

int plan_kernel(const Problem *problem, const Target *target, bool is_threaded,
                Plan plans[MAX_PLANS]) {
  Plan columns = plan_columns(problem, target, is_threaded);
  int64_t members = problem_count(problem, columns.inner);
  int64_t height = problem_count(problem, columns.height);
  bool may_suit = count_bits(columns.inner) <= 1 && may_be_at_most(members, columns.max_inner) &&
                  may_be_at_least(height, columns.min_height) &&
                  streams_are_uniform(problem, &columns,
                                      ALL_AXES(problem->rank) & ~bits_below(columns.tile_dim));
  int count = 0;
  if (may_suit || !columns.inner)
    plans[count++] = columns;
  if (!columns.inner || (may_suit && members != DYNAMIC_SIZE && height != DYNAMIC_SIZE))
    return count;

  Plan rows = plan_rows(problem, target, is_threaded);
  // Where columns take nearly all the short rows, the few that are left need no plan of their own.
  if (last_size(problem) == DYNAMIC_SIZE && !may_suit) {
    plans[count++] = for_short_rows(rows);
    rows.fills_vector = true;
  }
  plans[count++] = rows;
  return count;
}
