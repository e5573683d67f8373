// Whoever compiles these ops may add a reduction's terms in one long chain, so the sums are f64,
// and compensated where the arithmetic is f64 too.
#include "lib/kernel/linalg/generics.h"

#include "lib/builder/arith.h"
#include "lib/builder/tensor.h"
#include "lib/kernel/moments.h"

_Static_assert(MAX_TENSORS + MAX_VARIABLES + 2 * MAX_SUMS + 1 <= MAX_GENERIC_OPERANDS,
               "one op can take every tensor, variable and sum");

typedef struct {
  Builder *b;
  const Recipe *recipe;
  Value *tensors;
  // Of the grid, and of a variable's tensor, which has size 1 along the reduced dimensions.
  Extents grid;
  Extents fibers;
  Value variables[MAX_VARIABLES];
  // The maps of fibers that come before this phase get no op. Each op computes them for itself.
  const Phase *first_op;
} LinalgEmitter;

// An op under construction, with the handles of its inputs.
typedef struct {
  Generic generic;
  int tensors[MAX_TENSORS];
  int variables[MAX_VARIABLES];
} PhaseOp;

static void add_inputs(const LinalgEmitter *e, PhaseOp *op, TensorSet reads, VariableSet uses) {
  for (const Phase *inlined = e->recipe->phases; inlined < e->first_op; inlined++)
    reads |= inlined->reads;
  for (int i = 0; i < MAX_TENSORS; i++) {
    Value tensor = HAS_BIT(reads, i) ? e->tensors[i] : NO_VALUE;
    op->tensors[i] = i == 0 ? generic_input(&op->generic, tensor, NULL)
                            : generic_broadcast_input(&op->generic, tensor);
  }
  for (int i = 0; i < MAX_VARIABLES; i++)
    op->variables[i] =
        generic_broadcast_input(&op->generic, HAS_BIT(uses, i) ? e->variables[i] : NO_VALUE);
}

static void add_output(const LinalgEmitter *e, PhaseOp *op, const Extents *extents,
                       Element element) {
  generic_output(&op->generic, ir_empty(e->b, extents, ir_float_type(e->b, element)), NULL);
}

static Scope open_body(const LinalgEmitter *e, PhaseOp *op) {
  generic_open(e->b, &op->generic);
  Scope scope = {e->b, e->recipe};
  for (int i = 0; i < MAX_TENSORS; i++)
    if (op->tensors[i] >= 0)
      scope.tensors[i] = ir_widen(e->b, generic_element(&op->generic, op->tensors[i]), scope.style);
  for (int i = 0; i < MAX_VARIABLES; i++)
    scope.variables[i] = generic_element(&op->generic, op->variables[i]);
  for (const Phase *inlined = e->recipe->phases; inlined < e->first_op; inlined++)
    inlined->formula(&scope);
  return scope;
}

// Yields some variables and then some tensors, which are the op's outputs in that order.
static void close_body(LinalgEmitter *e, PhaseOp *op, const Scope *scope, VariableSet variables,
                       TensorSet tensors) {
  Value values[MAX_VARIABLES + MAX_TENSORS];
  Value *next = values;
  FOR_EACH_BIT(i, variables)
    *next++ = ir_convert(e->b, scope->variables[i], e->recipe->element);
  FOR_EACH_BIT(i, tensors)
    *next++ = ir_convert(e->b, scope->tensors[i], e->recipe->tensors[i].element);
  generic_close(e->b, &op->generic, values);
  next = values;
  FOR_EACH_BIT(i, variables)
    e->variables[i] = *next++;
  FOR_EACH_BIT(i, tensors)
    e->tensors[i] = *next++;
}

// A reduction's sums, as tensors without the reduced axes. Upstream's tiling and vectorization
// expect that of a reduction.
typedef struct {
  Extents extents;
  int loops[MAX_RANK];
  Value share;
  // The sum of term 0, whose mean is the pivot of the other sums. Null until it is known.
  Value total;
  Value sums[MAX_SUMS];
} Sums;

enum { SUM_OF_FIRST_TERM = 1 };

// One op, for the sums in the bit set `wanted`.
static void add_up(const LinalgEmitter *e, const Phase *phase, uint64_t wanted, Sums *s) {
  Builder *b = e->b;
  const Reduction *reduction = &phase->reduction;
  Value zeros = ir_fill(b, ir_empty(b, &s->extents, ir_float_type(b, ELEMENT_F64)), 0);
  int outputs_per_sum = e->recipe->element == ELEMENT_F64 ? 2 : 1;
  PhaseOp op = {{.rank = e->recipe->rank, .reduced = recipe_reduced(e->recipe)}};
  add_inputs(e, &op, phase->reads, phase->uses);
  int total = generic_input(&op.generic, s->total, s->loops);
  int output_count = outputs_per_sum * count_bits(wanted);
  for (int i = 0; i < output_count; i++)
    generic_output(&op.generic, zeros, s->loops);

  Scope scope = open_body(e, &op);
  phase->formula(&scope);
  Value *terms = scope.terms;
  for (int i = 0; i < reduction->term_count; i++)
    terms[i] = ir_convert(b, terms[i], ELEMENT_F64);
  if (s->total.ptr)
    terms[0] = ir_sub(b, terms[0], ir_mul(b, generic_element(&op.generic, total), s->share));
  Value values[2 * MAX_SUMS] = {0};
  for (int i = 0; i < output_count; i++)
    values[i] = generic_element(&op.generic, op.generic.input_count + i);
  Value *next = values;
  FOR_EACH_BIT(sum, wanted) {
    Value term = terms[term_of_sum(reduction, sum)];
    term = sum_is_product(reduction, sum) ? ir_mul(b, terms[0], term) : term;
    if (outputs_per_sum == 2)
      add_compensated(b, term, &next[0], &next[1], !s->total.ptr);
    else
      next[0] = ir_add(b, next[0], term);
    next += outputs_per_sum;
  }
  generic_close(b, &op.generic, values);
  next = values;
  FOR_EACH_BIT(sum, wanted) {
    s->sums[sum] = *next;
    next += outputs_per_sum;
  }
}

static void add_up_all(const LinalgEmitter *e, const Phase *phase, Sums *s) {
  uint64_t rest = bits_below(sum_count(&phase->reduction));
  if (phase->reduction.is_centered) {
    add_up(e, phase, BIT(SUM_OF_FIRST_TERM), s);
    s->total = s->sums[SUM_OF_FIRST_TERM];
    s->sums[SUM_OF_FIRST_TERM] = NO_VALUE;
    // An f64 mean of narrower values needs no correction.
    if (e->recipe->element == ELEMENT_F64)
      add_up(e, phase, BIT(SUM_OF_FIRST_TERM), s);
    rest &= ~BIT(SUM_OF_FIRST_TERM);
  }
  add_up(e, phase, rest, s);
}

// The variance stays f64 for the maps in the same op.
static void finish_moments(Scope *scope, const Reduction *reduction, Value total, const Value *sums,
                           Value share) {
  Builder *b = scope->b;
  Value mean = total.ptr ? ir_mul(b, total, share) : NO_VALUE;
  set_moments(b, reduction, mean, sums, share, scope->variables);
  if (!mean.ptr || sums[SUM_OF_FIRST_TERM].ptr)
    return;
  FloatPair pair = split_float(b, mean, scope->recipe->element);
  scope->variables[reduction->pivot] = pair.hi;
  scope->variables[reduction->means[0]] = pair.lo;
}

// Emits a reduction, and one op for its moments and the maps of fibers that follow it.
static void emit_reduction(LinalgEmitter *e, const Phase *phase) {
  Builder *b = e->b;
  const Recipe *recipe = e->recipe;
  Value length = ir_count(b, &e->grid, recipe_reduced(recipe));
  Sums s = {.share = share_of_one(b, length, ELEMENT_F64)};
  s.extents = extents_without(&e->grid, recipe_reduced(recipe), s.loops);
  add_up_all(e, phase, &s);

  const Phase *end = after_fiber_maps(phase + 1);
  Phase all = phases_together(phase + 1, end);
  VariableSet needed = (phase->defines | all.defines) & recipe_used_from(recipe, end);
  PhaseOp op = {{.rank = recipe->rank}};
  add_inputs(e, &op, all.reads, all.uses);
  int total = generic_input(&op.generic, s.total, s.loops);
  int handles[MAX_SUMS];
  for (int sum = MAX_SUMS - 1; sum >= 0; sum--)
    handles[sum] = generic_input(&op.generic, s.sums[sum], s.loops);
  for (int i = count_bits(needed); i > 0; i--)
    add_output(e, &op, &e->fibers, recipe->element);
  FOR_EACH_BIT(tensor, all.writes)
    add_output(e, &op, &e->fibers, recipe->tensors[tensor].element);

  Scope scope = open_body(e, &op);
  scope.fiber_length = length;
  Value sums[MAX_SUMS];
  for (int sum = 0; sum < MAX_SUMS; sum++)
    sums[sum] = generic_element(&op.generic, handles[sum]);
  finish_moments(&scope, &phase->reduction, generic_element(&op.generic, total), sums, s.share);
  for (const Phase *map = phase + 1; map < end; map++)
    map->formula(&scope);
  close_body(e, &op, &scope, needed, all.writes);
}

static void emit_element_map(LinalgEmitter *e, const Phase *phase) {
  PhaseOp op = {{.rank = e->recipe->rank}};
  add_inputs(e, &op, phase->reads, phase->uses);
  FOR_EACH_BIT(tensor, phase->writes)
    add_output(e, &op, &e->grid, e->recipe->tensors[tensor].element);
  Scope scope = open_body(e, &op);
  phase->formula(&scope);
  close_body(e, &op, &scope, 0, phase->writes);
}

// As an op of its own, which is how front ends write it and how --norm-raise knows it.
static void emit_prelude(LinalgEmitter *e) {
  const Prelude *prelude = &e->recipe->prelude;
  emit_element_map(e, &(Phase){.formula = prelude->formula, BIT(0) | prelude->reads, BIT(0)});
  FOR_EACH_BIT(tensor, prelude->reads)
    e->tensors[tensor] = NO_VALUE;
  FOR_EACH_BIT(tensor, prelude->copies)
    e->tensors[tensor] = e->tensors[0];
}

void emit_linalg(Builder *b, const Recipe *recipe, Value tensors[MAX_TENSORS]) {
  LinalgEmitter e = {b, recipe, tensors, ir_extents(b, tensors[0]), .first_op = recipe->phases};
  e.fibers = extents_reduced(&e.grid, recipe_reduced(recipe));
  Phase map = *recipe_element_map(recipe);
  if (recipe->prelude.reads) {
    emit_prelude(&e);
    map.writes &= ~recipe->prelude.copies;
  }
  e.first_op = after_fiber_maps(recipe->phases);
  for (const Phase *phase = e.first_op; phase->kind == PHASE_REDUCE;
       phase = after_fiber_maps(phase + 1))
    emit_reduction(&e, phase);
  emit_element_map(&e, &map);
}
