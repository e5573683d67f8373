#include "lib/kernel/cpu/slow_path.h"

#include "lib/builder/vector.h"

#include <math.h>

Value first_map_needs_prescale(const Tile *tile) {
  const CpuKernel *k = tile->k;
  const Phase *map = k->with_prescales->phases;
  Value needs = ir_bool(k->b, false);
  if (map->kind != PHASE_MAP_FIBERS || !(map->defines & k->with_prescales->prescales))
    return needs;
  IR_VECTORS(k, at, LOOP_TABLES, tile->count, CARRY(needs)) {
    Env env = {k->b, k->recipe};
    load_tensors(k, map->reads, (Place){&tile->task.origin, k->plan->tile_dim, *at}, &env);
    needs = ir_or(k->b, needs, ir_any_lane(k->b, map->needs_prescale(&env)));
  }
  return needs;
}

// Leaves the greatest magnitude of each fiber's first term in the table of its prescale.
static void find_magnitudes(Tile tile, int index) {
  CpuKernel k = *tile.k;
  Recipe recipe = *k.recipe;
  Phase *phase = &recipe.phases[index];
  phase->defines = BIT(phase->reduction.prescale);
  phase->uses &= ~phase->defines;
  phase->reduction = (Reduction){1, &COMBINE_MAX_MAGNITUDE, {phase->reduction.prescale}};
  k.recipe = &recipe;
  k.plan = (Plan[]){compact_plan(*k.plan)};
  tile.k = &k;
  tile_reduce(&tile, phase, ir_bool(k.b, false));
}

// The prescale is 1 for a fiber that holds an infinity or a NaN, and for one whose moments the
// tables hold and are sound. The same loops then give it the same bits again.
static void reduce_prescaled(const Tile *tile, const Phase *phase, bool has_moments) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Reduction *reduction = &phase->reduction;
  find_magnitudes(*tile, (int)(phase - k->recipe->phases));
  Value is_due = ir_bool(b, !has_moments);
  IR_VECTORS(k, at, LOOP_UPDATES, tile->count, CARRY(is_due)) {
    Env env = load_variables(k, &tile->tables, phase->defines, *at);
    Value magnitude = env.variables[reduction->prescale];
    Value needs = ir_with(b, ir_less, magnitude, INFINITY);
    needs = has_moments ? ir_and(b, needs, moments_need_prescale(&env, reduction)) : needs;
    Value one = ir_constant_like(b, magnitude, 1);
    store_lanes(b, ir_select(b, needs, prescale_for(b, reduction, magnitude), one),
                tile->tables.of[reduction->prescale], *at);
    is_due = ir_or(b, is_due, ir_any_lane(b, needs));
  }
  IR_IF(b, due, is_due)
    tile_reduce(tile, phase, ir_bool(b, false));
}

void tile_finish_prescaled(Tile tile, const Phase *from) {
  CpuKernel k = *tile.k;
  Recipe recipe = *k.with_prescales;
  Phase *first = recipe.phases + (from - k.recipe->phases);
  FOR_EACH_BIT(prescale, phases_from(&recipe, first).defines & recipe.prescales)
    tile.tables.of[prescale] = allocate_table(&k, tile.schedule->capacity);
  k.recipe = &recipe;
  k.prefetches = ir_bool(k.b, false);
  tile.k = &k;
  int split_dim = k.plan->threads.split_dim;
  if (split_dim != NO_DIM)
    tile.task.extents[split_dim] = k.sizes[split_dim];
  for (Phase *phase = first; phase < recipe_element_map(&recipe); phase++) {
    if (has_prescale(&recipe, &phase->reduction)) {
      phase->uses |= BIT(phase->reduction.prescale);
      reduce_prescaled(&tile, phase, phase == first);
    } else if (phase->kind == PHASE_REDUCE) {
      tile_reduce(&tile, phase, ir_bool(k.b, false));
    } else if (phase == first || phase[-1].kind == PHASE_REDUCE) {
      tile_map_fibers(&tile, phase);
    }
  }
  k.plan = (Plan[]){compact_plan(*k.plan)};
  if (recipe_element_map(&recipe)->writes)
    tile_map_elements(&tile, NULL);
}

// The mean of no elements comes out as NaN.
void map_empty_fibers(const CpuKernel *k) {
  const Recipe *recipe = k->recipe;
  const Phase *end = recipe_element_map(recipe);
  if (!phases_together(recipe->phases, end).writes)
    return;
  IR_NEST(k, fiber, recipe->kept, k->sizes, k->origin) {
    Env env = {k->b, recipe};
    for (const Phase *phase = recipe->phases; phase < end; phase++) {
      if (phase->kind == PHASE_REDUCE) {
        Accumulators none = start_chain(k, phase, 1);
        Pair reciprocal = {ir_splat(k->b, recipe->element, 1, INFINITY)};
        finalize_reduction(&env, &phase->reduction, none.high[0], &none, reciprocal);
      } else {
        env = evaluate_at(k, phase, (Place){&fiber.at}, env);
        store_tensors(k, phase->writes, (Place){&fiber.at}, &env);
      }
    }
  }
}
