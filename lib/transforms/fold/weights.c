#include "lib/transforms/fold/weights.h"

#include "lib/builder/arith.h"
#include "lib/match/uses.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"

#include <math.h>
#include <string.h>

// How many ops may lie between the norm and the product. The bound keeps the pass linear.
enum { MAX_LINKS = 8 };

static const char WRONG_AXIS[] = "its weights don't run along the norm's channels";
static const char NOT_PLAIN[] = "the norm does more than its weights could take over";
static const char NOT_FINITE[] = "its new weights or bias would not be finite";
static const char FAR_MEAN[] = "its rounding errors would grow too much with the norm's mean";

// A half type has few digits to spare, so its means must stay this many times nearer than max-mean.
enum { HALF_HEADROOM = 16 };

static bool is_half(Value value) {
  return !element_holds(float_in(value), ELEMENT_F32);
}

static bool linear_to_loops(KnownLinear *linear, const IndexedOperand *operand, int loop_count) {
  bool ok = true;
  for (Part part = 0; ok && part < PART_COUNT; part++)
    ok = known_to_loops(&linear->parts[part], operand, loop_count);
  return ok;
}

// Whether each element of the op's input becomes exactly one of its result.
static bool is_link(MlirOperation op, bool may_truncate) {
  BasicOp copy;
  if (!basic_op_read(&copy, op))
    return is_followed_reshape(op);
  return (copy.kind == BASIC_COPY || (may_truncate && copy.kind == BASIC_TRUNCATE)) &&
         copy.inputs[0].rank == copy.loop_count &&
         operand_loops(copy.inputs) == operand_loops(&copy.output);
}

// Carries the map across such an op, to its input or its result.
static bool cross_link(KnownLinear *linear, Table *storage, MlirOperation op, Value to) {
  BasicOp copy;
  bool is_copy = basic_op_read(&copy, op), is_forward = defining_op(to).ptr == op.ptr;
  bool ok =
      !is_copy || linear_to_loops(linear, is_forward ? copy.inputs : &copy.output, copy.loop_count);
  for (Part part = 0; ok && part < PART_COUNT; part++)
    ok = is_copy ? known_from_loops(&linear->parts[part], is_forward ? &copy.output : copy.inputs)
                 : known_reshape_or_copy(&linear->parts[part], &storage[part], op, to);
  return ok;
}

static bool is_less_precise(Value x, Value y) {
  return !element_holds(float_in(x), float_in(y));
}

static bool fits(const KnownTensor *known, Value tensor) {
  Shape shape = shape_of_value(tensor);
  AxisSet axes = known_axes(known);
  FOR_EACH_BIT(axis, axes)
    if (shape.sizes[axis] != DYNAMIC_SIZE && shape.sizes[axis] != known->shape.sizes[axis])
      return false;
  return true;
}

//===--- The product's new operands ---===//

// Everything that can fail is computed into this before any IR changes.
typedef struct {
  BasicOp product;
  int weights_index;
  KnownTensor old_weights;
  Table weights;
  // A known start of the accumulator becomes `start`. Any other is mapped at run time, by `slope`
  // if there is one, and `intercept`.
  KnownTensor old_start;
  Table start;
  Table slope;
  Table intercept;
  // In f64, whatever part of the linear map had to be recomputed on the way.
  Table parts[PART_COUNT];
} FoldPlan;

static void plan_deinit(FoldPlan *plan) {
  Table *tables[] = {&plan->weights, &plan->start, &plan->slope, &plan->intercept};
  for (int i = 0; i < COUNT_OF(tables); i++)
    table_deinit(tables[i]);
  for (Part part = 0; part < PART_COUNT; part++)
    table_deinit(&plan->parts[part]);
}

// The terms are an old weight, the slope, the new weight and the inverse deviation. A channel whose
// scale is tiny matters little, so it may lose as much as it would with a scale of 1.
static double loss_beyond_f16_rounding(const double *terms) {
  return fabs(terms[2] - terms[0] * terms[1]) -
         0x1p-11 * fabs(terms[0]) * fmax(fabs(terms[1]), terms[3]);
}

// Whether some channel's new f16 weights are so small that they have lost digits.
static bool underflows(const FoldPlan *plan, const KnownTensor *slope,
                       const KnownTensor *inverse_deviation) {
  Table losses = {0};
  TableSpec spec = {loss_beyond_f16_rounding,
                    {&plan->old_weights, slope, &plan->weights.known, inverse_deviation},
                    .summed = ALL_AXES(slope->shape.rank) & ~known_axes(slope)};
  MlirContext context = mlirOperationGetContext(plan->product.operation);
  bool is_lossy = !table_compute(&losses, element_type(context, ELEMENT_F64), spec);
  for (int64_t i = 0; !is_lossy && i < losses.buffer.count; i++)
    is_lossy = constant_at(&losses.known.constant, i) > 0;
  table_deinit(&losses);
  return is_lossy;
}

static const char *plan_weights(FoldPlan *plan, const NormOp *op, int index,
                                const KnownLinear *over_loops) {
  const IndexedOperand *weights = &plan->product.inputs[index];
  if (!has_shape(type_of(weights->value)) || !known_of_value(weights->value, &plan->old_weights))
    return "its weights are not constant";
  KnownTensor slope = over_loops->parts[PART_SLOPE];
  KnownTensor inverse_deviation = over_loops->parts[PART_INVERSE_DEVIATION];
  if (!known_from_loops(&slope, weights) || !known_from_loops(&inverse_deviation, weights) ||
      !fits(&slope, weights->value))
    return WRONG_AXIS;
  if (is_less_precise(weights->value, op->results[RESULT_OUTPUT]))
    return "its weights are less precise than the norm's result";

  Shape shape = shape_of_value(weights->value);
  int64_t count = shape_is_within_limit(&shape) ? shape_count(&shape, ALL_AXES(shape.rank)) : 0;
  bool spells_out = !plan->old_weights.constant.bytes && count > 0 && count <= MAX_SPELLED_OUT;
  plan->weights_index = index;
  TableSpec scaled = {product_of_terms, {&plan->old_weights, &slope}, spells_out ? &shape : NULL};
  if (!table_compute(&plan->weights, scalar_of(type_of(weights->value)), scaled))
    return NOT_FINITE;
  return plan->weights.buffer.format == ELEMENT_F16 && underflows(plan, &slope, &inverse_deviation)
             ? "its new weights would be too small for f16"
             : NULL;
}

// `slope` is null for 1.
static const char *plan_start(FoldPlan *plan, const KnownTensor *slope,
                              const KnownTensor *intercept) {
  Value start = plan->product.output.value;
  if (!fits(intercept, start) || (slope && !fits(slope, start)))
    return WRONG_AXIS;
  bool is_finite;
  if (known_of_value(start, &plan->old_start)) {
    KnownTensor one = known_splat(intercept->shape.rank, 1);
    TableSpec mapped = {product_plus_term, {&plan->old_start, slope ? slope : &one, intercept}};
    is_finite = table_compute(&plan->start, scalar_of(type_of(start)), mapped);
  } else {
    MlirType wide = element_type(mlirValueGetContext(start),
                                 element_for_arithmetic(float_in(start), ELEMENT_F32));
    is_finite = table_compute(&plan->intercept, wide, (TableSpec){first_term, {intercept}}) &&
                (!slope || table_compute(&plan->slope, wide, (TableSpec){first_term, {slope}}));
  }
  return is_finite ? NULL : NOT_FINITE;
}

static int table_input(Builder *b, Generic *generic, Table *table) {
  if (!table->buffer.bytes)
    return generic_input(generic, NO_VALUE, NULL);
  AxisSet axes = known_axes(&table->known);
  int loops[MAX_RANK] = {0};
  int count = 0;
  FOR_EACH_BIT(axis, axes)
    loops[count++] = axis;
  return generic_input(generic, ir_table(b, table, axes, NULL), loops);
}

static Value map_start_at_run_time(Builder *b, FoldPlan *plan) {
  Value start = plan->product.output.value;
  Element wide = float_of(plan->intercept.buffer.element);
  Extents extents = ir_extents(b, start);
  Generic map = {.rank = extents.shape.rank};
  int old = generic_input(&map, start, NULL);
  int slope = table_input(b, &map, &plan->slope);
  int intercept = table_input(b, &map, &plan->intercept);
  generic_open_empty(b, &map, &extents, scalar_of(type_of(start)));
  Value mapped = ir_convert(b, generic_element(&map, old), wide);
  if (generic_element(&map, slope).ptr)
    mapped = ir_mul(b, mapped, generic_element(&map, slope));
  mapped = ir_add(b, mapped, generic_element(&map, intercept));
  return generic_yield(b, &map, ir_convert(b, mapped, float_in(start)));
}

// The old weights and start are left as they are, for whoever shares them.
static void carry_out(const Builder *at_norm, const NormOp *op, FoldPlan *plan) {
  const BasicOp *product = &plan->product;
  Builder b = builder_before(at_norm->rewriter, product->operation);
  Value weights = ir_table_like(&b, &plan->weights, product->inputs[plan->weights_index].value,
                                &plan->old_weights);
  Value start = plan->start.buffer.bytes
                    ? ir_table_like(&b, &plan->start, product->output.value, &plan->old_start)
                    : map_start_at_run_time(&b, plan);
  ir_set_operand(&b, product->operation, plan->weights_index, weights);
  ir_set_operand(&b, product->operation, product->input_count, start);
  mlirRewriterBaseSetInsertionPointBefore(b.rewriter, op->operation);
}

//===--- Into the op before ---===//

// The way from the norm's input up to a product.
typedef struct {
  Value value;
  // Applies to `value`, unless there is an obstacle.
  KnownLinear linear;
  const char *obstacle;
  // The adds of a constant on the way, whose constants the linear map has taken over.
  MlirOperation adds[MAX_LINKS];
  int summand_indices[MAX_LINKS];
  int add_count;
} Ascent;

static bool climb_add(Ascent *ascent, const BasicOp *add, Table *scratch) {
  for (int index = 0; index < 2; index++) {
    const IndexedOperand *summand = &add->inputs[index];
    KnownTensor bias;
    if (!mlirTypeEqual(type_of(summand->value), type_of(ascent->value)) ||
        memcmp(summand->loops, add->output.loops, sizeof summand->loops) != 0 ||
        !known_of_operand(&add->inputs[1 - index], add->loop_count, &bias) ||
        !known_from_loops(&bias, &add->output))
      continue;
    KnownTensor *parts = ascent->linear.parts;
    if (!ascent->obstacle) {
      MlirType f64 = element_type(mlirValueGetContext(ascent->value), ELEMENT_F64);
      TableSpec shifted = {product_plus_term, {&bias, &parts[PART_SLOPE], &parts[PART_INTERCEPT]}};
      ascent->obstacle = table_compute(scratch, f64, shifted) ? NULL : NOT_FINITE;
      parts[PART_INTERCEPT] = scratch->known;
    }
    ascent->adds[ascent->add_count] = add->operation;
    ascent->summand_indices[ascent->add_count++] = index;
    ascent->value = summand->value;
    return true;
  }
  return false;
}

// Goes on past an obstacle, since only finding a product makes that worth a remark.
static bool climb(Ascent *ascent, Table *storage) {
  MlirOperation op = defining_op(ascent->value);
  BasicOp add;
  if (basic_op_read(&add, op) && add.kind == BASIC_ADD)
    return climb_add(ascent, &add, &storage[PART_INTERCEPT]);
  if (!is_link(op, true))
    return false;
  ascent->value = op_operand(op, 0);
  if (!ascent->obstacle && !cross_link(&ascent->linear, storage, op, ascent->value))
    ascent->obstacle = WRONG_AXIS;
  return true;
}

static bool find_producer(Ascent *ascent, FoldPlan *plan) {
  Value input = ascent->value;
  for (int links = 0;; links++) {
    if (!ascent->obstacle && is_less_precise(ascent->value, input))
      ascent->obstacle = "its result is less precise than the norm's";
    if (!ascent->obstacle && !only_reading_use(ascent->value).ptr)
      ascent->obstacle = "its result has other users";
    if (basic_op_read(&plan->product, defining_op(ascent->value)) &&
        plan->product.kind == BASIC_PRODUCT)
      return true;
    if (links == MAX_LINKS || !climb(ascent, plan->parts))
      return false;
  }
}

// (start + x . w) * slope + intercept = (start * slope + intercept) + x . (w * slope)
static const char *plan_producer(FoldPlan *plan, const NormOp *op, const KnownLinear *linear) {
  const BasicOp *product = &plan->product;
  if (op->operands[OPERAND_SKIP].ptr)
    return "the norm adds a skip to its result first";
  if (has_gate_at(op, GATE_AT_INPUT))
    return "the norm multiplies its result by a gate first";
  if (!is_plain_op(op, NORM_PARAMETERS | BIT(OPERAND_RESIDUAL) | BIT(OPERAND_GATE)))
    return NOT_PLAIN;
  if (is_less_precise(op->operands[OPERAND_INPUT], op->results[RESULT_OUTPUT]))
    return "its result is less precise than the norm's";
  KnownLinear over_loops = *linear;
  if (!linear_to_loops(&over_loops, &product->output, product->loop_count))
    return WRONG_AXIS;
  // The weights usually come second, but need not.
  const char *obstacle = plan_weights(plan, op, 1, &over_loops);
  KnownTensor first;
  if (obstacle && known_of_value(product->inputs[0].value, &first))
    obstacle = plan_weights(plan, op, 0, &over_loops);
  if (obstacle)
    return obstacle;
  if (is_half(product->inputs[plan->weights_index].value) && linear->headroom < HALF_HEADROOM)
    return FAR_MEAN;
  return plan_start(plan, &linear->parts[PART_SLOPE], &linear->parts[PART_INTERCEPT]);
}

WeightFold fold_into_producer(Builder *b, const NormOp *op, KnownLinear linear) {
  Ascent ascent = {op->operands[OPERAND_INPUT], linear};
  FoldPlan plan = {0};
  WeightFold fold = {0};
  if (find_producer(&ascent, &plan)) {
    fold.neighbour = plan.product.operation;
    fold.obstacle = ascent.obstacle ? ascent.obstacle : plan_producer(&plan, op, &ascent.linear);
  }
  if (has_folded(fold)) {
    carry_out(b, op, &plan);
    for (int i = 0; i < ascent.add_count; i++)
      ir_replace_op(b, ascent.adds[i], op_operand(ascent.adds[i], ascent.summand_indices[i]));
  }
  plan_deinit(&plan);
  return fold;
}

//===--- Into the op after ---===//

// Gives the index of the product's input that the norm's result becomes, or -1.
static int find_consumer(Value value, KnownLinear *linear, FoldPlan *plan, const char **obstacle) {
  BasicOp *product = &plan->product;
  for (int links = 0; links <= MAX_LINKS; links++) {
    MlirOpOperand use = only_reading_use(value);
    if (!use.ptr)
      return -1;
    MlirOperation user = mlirOpOperandGetOwner(use);
    int index = (int)mlirOpOperandGetOperandNumber(use);
    if (basic_op_read(product, user) && product->kind == BASIC_PRODUCT)
      return index < product->input_count ? index : -1;
    bool pads = op_is(user, "tensor.pad");
    if (!pads && !is_link(user, false))
      return -1;
    value = op_result(user, 0);
    if (pads)
      *obstacle = "its padding would get the norm's bias too";
    else if (!*obstacle && !cross_link(linear, plan->parts, user, value))
      *obstacle = WRONG_AXIS;
  }
  return -1;
}

// The sizes of the summed loops, as the weights give them, and 1 for the others.
static bool summed_sizes(const BasicOp *product, const IndexedOperand *weights, AxisSet summed,
                         Shape *sizes) {
  Shape shape = shape_of_value(weights->value);
  *sizes = known_splat(product->loop_count, 0).shape;
  for (int axis = 0; axis < weights->rank; axis++) {
    int loop = (int)weights->loops[axis];
    if (loop >= 0 && HAS_BIT(summed, loop))
      sizes->sizes[loop] = shape.sizes[axis];
  }
  return !(summed & ~operand_loops(weights)) && shape_is_within_limit(sizes) &&
         shape_count(sizes, summed) != DYNAMIC_SIZE;
}

// After folding, the product sums terms of the mean's size and not the deviation's, so its rounding
// error grows. That is harmless only if the norm's own result was rounded more coarsely.
static double headroom_for_sum(const NormOp *op, const BasicOp *product, int64_t term_count) {
  if (is_half(product->output.value))
    return HALF_HEADROOM;
  return is_half(op->results[RESULT_OUTPUT]) ? 1 : fmin(sqrt((double)term_count), HALF_HEADROOM);
}

// The terms are an old weight, the intercept, the slope, the new weight and the mean. The new
// weight is rounded, so the bias makes up for that rounding error times the mean.
static double share_of_bias(const double *terms) {
  return terms[0] * terms[1] + (terms[0] * terms[2] - terms[3]) * terms[4];
}

// start + (x * slope + intercept) . w = (start + intercept . w) + x . (w * slope)
static const char *plan_consumer(FoldPlan *plan, const NormOp *op, KnownLinear linear,
                                 int input_index) {
  const BasicOp *product = &plan->product;
  const IndexedOperand *weights = &product->inputs[1 - input_index];
  const KnownTensor *parts = linear.parts;
  if (op->activation || op->operands[OPERAND_RESIDUAL].ptr || op->operands[OPERAND_SKIP].ptr)
    return "the norm has an activation, a residual or a skip";
  if (!is_plain_op(op, NORM_PARAMETERS))
    return NOT_PLAIN;
  if (is_less_precise(op->results[RESULT_OUTPUT], op->operands[OPERAND_INPUT]))
    return "it would read the norm's input rounded to a narrower type";
  if (!linear_to_loops(&linear, &product->inputs[input_index], product->loop_count) ||
      known_axes(&parts[PART_INTERCEPT]) & ~operand_loops(weights))
    return WRONG_AXIS;
  const char *obstacle = plan_weights(plan, op, 1 - input_index, &linear);
  if (obstacle)
    return obstacle;

  AxisSet summed = ALL_AXES(product->loop_count) & ~operand_loops(&product->output);
  KnownTensor old = plan->old_weights;
  KnownTensor rounded = plan->weights.known;
  Shape sizes;
  if (!known_to_loops(&old, weights, product->loop_count) ||
      !known_to_loops(&rounded, weights, product->loop_count) ||
      !summed_sizes(product, weights, summed, &sizes))
    return "its weights don't fix how many terms it adds up";
  if (linear.headroom < headroom_for_sum(op, product, shape_count(&sizes, summed)))
    return FAR_MEAN;
  MlirType f64 = element_type(mlirValueGetContext(weights->value), ELEMENT_F64);
  TableSpec shares = {
      share_of_bias,
      {&old, &parts[PART_INTERCEPT], &parts[PART_SLOPE], &rounded, &parts[PART_MEAN]},
      &sizes,
      summed};
  if (!table_compute(&plan->parts[PART_INTERCEPT], f64, shares))
    return NOT_FINITE;
  KnownTensor bias = plan->parts[PART_INTERCEPT].known;
  return known_from_loops(&bias, &product->output) ? plan_start(plan, NULL, &bias) : WRONG_AXIS;
}

WeightFold fold_into_consumer(Builder *b, const NormOp *op, KnownLinear linear) {
  FoldPlan plan = {0};
  const char *obstacle = NULL;
  int input_index = find_consumer(op->results[RESULT_OUTPUT], &linear, &plan, &obstacle);
  if (input_index < 0)
    return (WeightFold){0};
  WeightFold fold = {plan.product.operation,
                     obstacle ? obstacle : plan_consumer(&plan, op, linear, input_index)};
  if (has_folded(fold))
    carry_out(b, op, &plan);
  plan_deinit(&plan);
  return fold;
}
