#include "lib/kernel/gpu/running_sums.h"

#include "lib/kernel/gpu/access.h"
#include "lib/kernel/gpu/exchange.h"

static const Reduction *reduction_of(const Team *t) {
  return &t->job->sums->phases->reduction;
}

static Accumulators zeros(const Team *t) {
  return start_accumulators(t->b, reduction_of(t), t->recipe->element, t->geometry->width,
                            t->b->style.is_double_word);
}

static Accumulators load_totals(const Team *t, RunningSums sums, Value step) {
  int width = t->geometry->width;
  Value offset = ir_with(t->b, ir_mul, step, width);
  FOR_EACH_WORD(i, &sums)
    *word(&sums, i) = load_aligned(t->b, *word(&sums, i), offset, width);
  return sums;
}

static void store_totals(const Team *t, RunningSums sums, Value step, Accumulators totals) {
  Value offset = ir_with(t->b, ir_mul, step, t->geometry->width);
  FOR_EACH_WORD(i, &sums)
    store_aligned(t->b, *word(&totals, i), *word(&sums, i), offset);
}

RunningSums start_running_sums(const Team *t) {
  Builder *b = t->b;
  RunningSums sums = zeros(t);
  FOR_EACH_WORD(i, &sums)
    *word(&sums, i) = private_buffer(t, "totals", t->recipe->element);
  IR_FOR(b, step, .end = ir_index(b, t->geometry->steps), .unrolls = true)
    store_totals(t, sums, step.index, zeros(t));
  return sums;
}

void add_row(Team *t, const RunningSums *sums, const Env *env) {
  TensorSet writes = recipe_element_map(t->recipe)->writes & t->job->writes;
  Env own = *env;
  own.recipe = t->job->sums;
  IR_IF(t->b, in_range, t->is_in_range) {
    IR_EACH_STEP(t, loop, .carried = {0}) {
      Env item = evaluate_phase(t, own.recipe->phases, own);
      write_tensors(t, writes, &item);
      Accumulators totals = load_totals(t, *sums, loop.index);
      accumulate_terms(&item, reduction_of(t), NO_VALUE, &totals);
      store_totals(t, *sums, loop.index, totals);
    }
  }
  store_tile(t, writes);
}

// Teams and members trade places.
void write_running_sums(const Team *t, const RunningSums *sums) {
  Builder *b = t->b;
  const Phase *phase = t->job->sums->phases;
  Team column = *t;
  column.geometry = &t->bound->split;
  column.member = t->team;
  column.member_stride = t->geometry->fields[GEOMETRY_TEAM_SIZE];
  column.part = workgroup_index(b);
  Value rows = part_length(b, column.geometry, column.part);
  Pair reciprocal = pair_reciprocal(b, (Pair){length_as_float(b, rows, t->recipe->element)});
  IR_FOR(b, step, .end = ir_index(b, t->geometry->steps), .unrolls = true) {
    Exchange totals = {
        load_totals(t, *sums, step.index), {&COMBINE_SUM, &COMBINE_SUM}, .is_for_leader = true};
    combine_over_team(&column, &totals);
    end_exchanges(&column);
    column.is_in_range = ir_less(b, column.part, column.geometry->fields[GEOMETRY_PARTS]);
    move_to_walk(&column, ir_add(b, t->member, ir_mul(b, step.index, column.member_stride)));
    IR_IF(b, leader, is_leader(&column)) {
      Env env = {b, t->job->sums};
      finalize_reduction(&env, &phase->reduction, NO_VALUE, &totals.values, reciprocal);
      write_partials(&column, phase, env.variables);
    }
  }
}
