#include "lib/kernel/linalg/lanes.h"

void add_lane(LaneTable *table, int choice, double factor) {
  table->choices[table->count] = choice;
  table->factors[table->count++] = factor;
}

int add_lane_inputs(const LinalgEmitter *e, PhaseOp *op, const LaneResults *results) {
  int loops[MAX_RANK];
  extents_without(&e->grid, recipe_reduced(e->recipe), loops);
  int first = op->generic.count;
  for (int i = 0; i < results->count; i++)
    generic_input(&op->generic, results->values[i], loops);
  return first;
}

LaneResults lane_elements(const PhaseOp *op, int first_handle, int count) {
  LaneResults elements = {.count = count};
  for (int i = 0; i < count; i++)
    elements.values[i] = generic_element(&op->generic, first_handle + i);
  return elements;
}

// A constant with a number for each lane, or no input at all if they are the same.
static int table_input(const LinalgEmitter *e, PhaseOp *op, const double *numbers, int count) {
  Builder *b = e->b;
  MlirType element = ir_float_type(b, e->recipe->element);
  MlirAttribute entries[MAX_LANE_RESULTS];
  bool varies = false;
  for (int i = 0; i < count; i++) {
    entries[i] = mlirFloatAttrDoubleGet(b->context, element, numbers[i]);
    varies |= numbers[i] != numbers[0];
  }
  if (!varies)
    return -1;
  MlirType type = shape_tensor_type(&(Shape){1, {count}}, element);
  Value table = ir_attribute_constant(b, mlirDenseElementsAttrGet(type, count, entries));
  return generic_input(&op->generic, table, &e->recipe->rank);
}

static Value lane_of(Builder *b, Value lanes, const Extents *fibers, int lane) {
  int rank = fibers->shape.rank;
  // MLIR 22 takes any slice of a dimension of size 0 to be out of bounds.
  for (int axis = 0; axis < rank; axis++)
    if (fibers->shape.sizes[axis] == 0)
      return ir_empty(b, fibers, scalar_of(type_of(lanes)));
  Extents offsets = {.shape.rank = rank + 1};
  offsets.shape.sizes[rank] = lane;
  Extents sizes = *fibers;
  sizes.shape.sizes[sizes.shape.rank++] = 1;
  return ir_part_as(b, lanes, &offsets, &sizes,
                    shape_tensor_type(&fibers->shape, scalar_of(type_of(lanes))));
}

// One op for `count` lanes from `first` on. A single lane needs no loop.
static void reduce_some(const LinalgEmitter *e, const LaneReduction *r, int first, int count,
                        const LaneResults *earlier, Value *results) {
  Builder *b = e->b;
  const double *choices = r->table.choices + first;
  const double *factors = r->table.factors + first;
  int loops[MAX_RANK];
  Extents fibers = extents_without(&e->grid, recipe_reduced(e->recipe), loops);
  Extents lanes = fibers;
  if (count > 1) {
    loops[lanes.shape.rank] = e->recipe->rank;
    lanes.shape.sizes[lanes.shape.rank++] = count;
  }
  PhaseOp op = {{.rank = e->recipe->rank + (count > 1), .reduced = recipe_reduced(e->recipe)}};
  AxisSet unspanned = recipe_reduced(e->recipe);
  FOR_EACH_BIT(tensor, r->phase->reads)
    unspanned &= ~e->recipe->tensors[tensor].varies;
  // Linalg takes each loop's length from an operand, and the first tensor has them all.
  phase_op_add_inputs(e, &op, r->phase->reads | (unspanned ? BIT(0) : 0), r->phase->uses);
  int earlier_input = add_lane_inputs(e, &op, earlier);
  int choice_input = table_input(e, &op, choices, count);
  int factor_input = table_input(e, &op, factors, count);
  Value start = ir_fill(b, ir_empty(b, &lanes, r->type), r->combiner->identity);
  int output = generic_output(&op.generic, start, loops);

  Env env = phase_op_open(e, &op);
  r->phase->formula(&env);
  LaneResults elements = lane_elements(&op, earlier_input, earlier->count);
  Pair values[MAX_LANE_RESULTS];
  r->list_values(r->context, env.terms, &elements, values);
  Pair picked = values[(int)choices[0]];
  for (int lane = 1; lane < count; lane++) {
    if (choices[lane] == choices[lane - 1])
      continue;
    Pair own = values[(int)choices[lane]];
    Value is_own = ir_with(b, ir_equal, generic_element(&op.generic, choice_input), choices[lane]);
    picked.high = ir_select(b, is_own, own.high, picked.high);
    picked.low = own.low.ptr ? ir_select(b, is_own, own.low, picked.low) : NO_VALUE;
  }
  Value factor = generic_element(&op.generic, factor_input);
  if (!factor.ptr && factors[0] != 1)
    factor = ir_constant_like(b, picked.high, factors[0]);
  picked = pair_scale(b, picked, factor);
  Value value = r->convert ? r->convert(r->context, picked) : picked.high;
  value = r->combiner->combine(b, value, generic_element(&op.generic, output));
  generic_close(b, &op.generic, &value);
  for (int lane = 0; lane < count; lane++)
    results[lane] = count > 1 ? lane_of(b, value, &fibers, lane) : value;
}

void reduce_lanes(const LinalgEmitter *e, const LaneReduction *reduction, LaneResults *results) {
  int count = reduction->table.count;
  // A grid of the highest rank has no room for another loop.
  int together = e->recipe->rank < MAX_RANK ? count : 1;
  for (int first = 0; first < count; first += together)
    reduce_some(e, reduction, first, together, results, &results->values[results->count + first]);
  results->count += count;
}
