// print-plans FILE [threaded]: the CPU plans of each norm op, for a fixed AVX2 machine.
#include "dialect/dialect.h"
#include "lib/builder/dialects.h"
#include "lib/kernel/cpu/plan.h"
#include "lib/kernel/norm/recipes.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <stdio.h>

static const CpuTarget TARGET = {.vector_bits = 256,
                                 .is_x86 = true,
                                 .level1 = 32 << 10,
                                 .level2 = 1 << 20,
                                 .last_level = 32 << 20,
                                 .streaming_bytes = (32 << 20) + 1};

// Each dimension as its size and a letter: outer, height, tile or inner.
static void print_dims(const Recipe *recipe, const Plan *plan) {
  for (int dim = 0; dim < recipe->rank; dim++) {
    char role = HAS_BIT(plan->outer, dim)    ? 'o'
                : HAS_BIT(plan->height, dim) ? 'h'
                : HAS_BIT(plan->inner, dim)  ? 'i'
                                             : 't';
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      printf(" ?%c", role);
    else
      printf(" %" PRId64 "%c", recipe->sizes[dim], role);
  }
}

static void print_if(const char *name, int64_t value) {
  if (value)
    printf(" %s=%" PRId64, name, value);
}

static void print_plan(const Recipe *recipe, const Plan *plan) {
  bool is_rows = plan->structure == STRUCTURE_ROWS;
  printf("%s", is_rows ? "rows" : "columns");
  print_dims(recipe, plan);
  printf(" vectors=%dx%d", plan->vector.unroll, plan->vector.lanes);
  print_if("tile", plan->tile.elements);
  print_if("run", is_rows ? count_bits(plan->reduce.run) : 0);
  print_if("max-inner", is_rows || plan->inner ? plan->applies.max_inner : 0);
  print_if("absorbed", is_rows ? 0 : count_bits(plan->map.absorbed));
  print_if("staged", count_bits(plan->map.staged));
  print_if("stream", plan->memory.streaming_elements);
  print_if("prefetch", plan->memory.prefetch_elements);
  if (plan->threads.split_dim != NO_DIM)
    printf(" split=%d/%" PRId64, plan->threads.split_dim, plan->threads.split_granule);
  printf("%s%s%s%s", plan->tile.is_pipelined ? " pipelined" : "",
         plan->vector.interleaves ? " interleaved" : "",
         plan->vector.joins_stripes ? " joined" : "",
         plan->vector.remainders[LOOP_ELEMENTS] == REMAINDER_OVERLAP_ALWAYS ? " full" : "");
  printf("%s%s%s%s\n", plan->reduce.saves_prologue ? " saves" : "",
         plan->reduce.holds_costly ? " holds" : "",
         plan->reduce.max_transposed ? " transposed" : "",
         (const char *[]){"", " interchanged", " flat"}[plan->map.order]);
}

static MlirWalkResult print_op(MlirOperation operation, void *is_threaded) {
  NormOp op;
  if (!norm_op_match_any(operation, &op))
    return MlirWalkResultAdvance;
  MlirStringRef name = symbol_name(mlirOperationGetParentOperation(operation));
  printf("@%.*s\n", (int)name.length, name.data);
  LayerView view = layer_view(&op);
  Recipe recipe = recipe_of_op(&op, &view);
  recipe = recipe_in_single_words(&recipe, false);
  AxisSet joined[MAX_DIMS];
  recipe_simplify(&recipe, joined);
  Plan plans[MAX_PLANS];
  int count = plan_kernel(&recipe, &TARGET, *(bool *)is_threaded, plans);
  for (int i = 0; i < count; i++)
    print_plan(&recipe, &plans[i]);
  return MlirWalkResultAdvance;
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 1;
  MlirContext context = mlirContextCreate();
  load_gpu_dialects(context);
  bridge_load_dialect(context, &NORM_DIALECT);
  MlirModule module = mlirModuleCreateParseFromFile(context, string_ref(argv[1]));
  if (!mlirModuleIsNull(module)) {
    mlirOperationWalk(mlirModuleGetOperation(module), print_op, &(bool){argc > 2},
                      MlirWalkPreOrder);
    mlirModuleDestroy(module);
  }
  mlirContextDestroy(context);
  return mlirModuleIsNull(module);
}
