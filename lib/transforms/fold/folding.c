#include "lib/transforms/fold/folding.h"

#include "dialect/view.h"
#include "lib/builder/arith.h"
#include "lib/kernel/norm/formulas.h"

#include <math.h>

bool has_given_statistics(const NormOp *op) {
  return op->operands[OPERAND_MEAN].ptr && !op->training;
}

static int input_rank(const NormOp *op) {
  return rank_of(op->operands[OPERAND_INPUT]);
}

// The axes of a parameter that broadcasts as in NumPy, and varies along `varying`.
static AxisSet trailing_axes(AxisSet varying, int rank) {
  return varying ? ALL_AXES(rank) & ~bits_below(next_bit(varying, 0)) : 0;
}

//===--- At compile time ---===//

void folding_deinit(Folding *folding) {
  table_deinit(&folding->slope);
  table_deinit(&folding->intercept);
  table_deinit(&folding->inverse_deviation);
  table_deinit(&folding->rounded_slope);
  table_deinit(&folding->rounded_intercept);
}

static bool refuse(Folding *folding, const char *obstacle) {
  folding->obstacle = describe("%s", obstacle);
  return false;
}

// Over the axes of the input.
static bool known_parameter(const NormOp *op, Operand operand, KnownTensor *known) {
  if (!op->operands[operand].ptr) {
    *known = known_splat(input_rank(op), operand == OPERAND_SCALE ? 1 : 0);
    return true;
  }
  if (!known_of_value(op->operands[operand], known))
    return false;
  int8_t axes[MAX_RANK] = {0};
  for (int dimension = 0; dimension < known->shape.rank; dimension++)
    axes[dimension] = (int8_t)norm_op_parameter_axis(op, known->shape.rank, dimension);
  return known_move_axes(known, axes, input_rank(op));
}

// The terms are a number, the variance, epsilon and its EpsilonAt.
static double over_deviation(const double *terms) {
  if (terms[3] == EPSILON_AT_VARIANCE)
    return terms[0] / sqrt(terms[1] + terms[2]);
  double deviation = sqrt(terms[1]);
  if (terms[3] == EPSILON_AT_DEVIATION)
    return terms[0] / (deviation + terms[2]);
  return terms[0] / (deviation < terms[2] ? terms[2] : deviation);
}

// The terms are the bias, the mean and the slope.
static double intercept_formula(const double *terms) {
  return terms[0] - terms[1] * terms[2];
}

static bool mean_is_near(Folding *folding, MlirType f64, const KnownTensor *parameters,
                         const KnownTensor *epsilon, double max_mean) {
  Table distances = {0};
  bool is_finite =
      table_compute(&distances, f64,
                    (TableSpec){over_deviation,
                                {&parameters[OPERAND_MEAN], &parameters[OPERAND_VARIANCE], epsilon,
                                 epsilon + 1}});
  double farthest = 0;
  for (int64_t i = 0; is_finite && i < distances.buffer.count; i++)
    farthest = fmax(farthest, fabs(constant_at(&distances.known.constant, i)));
  table_deinit(&distances);
  if (!is_finite)
    return refuse(folding, "its mean over its deviation is not finite");
  folding->linear.headroom = farthest > 0 ? max_mean / farthest : INFINITY;
  return farthest <= max_mean ||
         refuse(folding, describe("its mean is %g deviations from zero, and max-mean is %g",
                                  farthest, max_mean)
                             .text);
}

// Parameters along different axes would multiply out to something larger than any of them.
static bool linear_is_small(const NormOp *op) {
  LayerView view = layer_view(op);
  AxisSet all = 0;
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    all |= view.varies[operand];
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    if (view.varies[operand] == all)
      return true;
  return false;
}

// The sizes that the parameters broadcast to, of which a static one wins. False if two differ, as
// they can along a dynamic axis of the input. Without a builder, it sets only the shape.
static bool linear_extents(Builder *b, const NormOp *op, Extents *extents) {
  *extents = (Extents){known_splat(input_rank(op), 0).shape};
  FOR_EACH_BIT(operand, NORM_PARAMETERS) {
    Value parameter = op->operands[operand];
    Shape shape = parameter.ptr ? shape_of_value(parameter) : (Shape){0};
    for (int dimension = 0; dimension < shape.rank; dimension++) {
      int axis = norm_op_parameter_axis(op, shape.rank, dimension);
      int64_t size = shape.sizes[dimension], seen = extents->shape.sizes[axis];
      if (size == 1 || (size == DYNAMIC_SIZE && seen != 1))
        continue;
      if (seen != 1 && seen != DYNAMIC_SIZE && seen != size)
        return false;
      extents->shape.sizes[axis] = size;
      if (b && size == DYNAMIC_SIZE)
        extents->sizes[axis] = ir_dim(b, parameter, dimension);
    }
  }
  return true;
}

bool folding_init(Folding *folding, const NormOp *op, double max_mean) {
  *folding = (Folding){0};
  if (!has_given_statistics(op))
    return refuse(folding, "it computes its statistics from the input");
  if (!linear_is_small(op))
    return refuse(folding, "its parameters run along different axes");
  if (!linear_extents(NULL, op, &(Extents){0}))
    return refuse(folding, "its parameters differ in size");

  KnownTensor parameters[OPERAND_COUNT] = {0};
  uint64_t known = 0;
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    if (known_parameter(op, operand, &parameters[operand]))
      known |= BIT(operand);
  MlirContext context = mlirOperationGetContext(op->operation);
  MlirType f64 = element_type(context, ELEMENT_F64);
  KnownTensor epsilon[] = {known_splat(input_rank(op), op->epsilon),
                           known_splat(input_rank(op), op->epsilon_at)};
  if (!HAS_BIT(known, OPERAND_MEAN) || !HAS_BIT(known, OPERAND_VARIANCE))
    return isinf(max_mean) ||
           refuse(folding, "its statistics are not constant, so its mean may exceed max-mean");
  if (!mean_is_near(folding, f64, parameters, epsilon, max_mean))
    return false;
  folding->is_known = known == NORM_PARAMETERS;
  if (!folding->is_known)
    return true;

  MlirType rounded = element_type(context, arithmetic_of(op));
  const KnownTensor *slope = &folding->slope.known;
  const KnownTensor *intercept = &folding->intercept.known;
  TableSpec slope_spec = {
      over_deviation,
      {&parameters[OPERAND_SCALE], &parameters[OPERAND_VARIANCE], epsilon, epsilon + 1}};
  TableSpec intercept_spec = {intercept_formula,
                              {&parameters[OPERAND_BIAS], &parameters[OPERAND_MEAN], slope}};
  KnownTensor one = known_splat(input_rank(op), 1);
  TableSpec inverse_spec = {over_deviation,
                            {&one, &parameters[OPERAND_VARIANCE], epsilon, epsilon + 1}};
  if (!table_compute(&folding->slope, f64, slope_spec) ||
      !table_compute(&folding->intercept, f64, intercept_spec) ||
      !table_compute(&folding->inverse_deviation, f64, inverse_spec) ||
      !table_compute(&folding->rounded_slope, rounded, (TableSpec){first_term, {slope}}) ||
      !table_compute(&folding->rounded_intercept, rounded, (TableSpec){first_term, {intercept}}))
    return refuse(folding, "its folded constants would not be finite");
  KnownTensor *parts = folding->linear.parts;
  parts[PART_SLOPE] = *slope;
  parts[PART_INTERCEPT] = *intercept;
  parts[PART_MEAN] = parameters[OPERAND_MEAN];
  parts[PART_INVERSE_DEVIATION] = folding->inverse_deviation.known;
  return true;
}

//===--- At run time ---===//

int parameter_input(Generic *generic, const NormOp *op, Operand operand, int first_axis) {
  Value parameter = op->operands[operand];
  Shape shape = parameter.ptr ? shape_of_value(parameter) : (Shape){0};
  int loops[MAX_RANK] = {0};
  for (int dimension = 0; dimension < shape.rank; dimension++)
    loops[dimension] = shape.sizes[dimension] == 1
                           ? CONSTANT_ZERO
                           : norm_op_parameter_axis(op, shape.rank, dimension) - first_axis;
  return generic_input(generic, parameter, loops);
}

// One generic over the parameters gives the slope and the intercept, in that order.
static void compute_linear(Builder *b, const NormOp *op, Value linear[2]) {
  LayerView view = layer_view(op);
  AxisSet varying = 0;
  Element wide = arithmetic_of(op);
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    if (op->operands[operand].ptr) {
      varying |= view.varies[operand];
      wide = element_for_arithmetic(wide, float_in(op->operands[operand]));
    }
  // An epsilon that f32 would lose must still keep a channel without variance finite.
  if (op->epsilon > 0 && !isnormal((float)op->epsilon))
    wide = ELEMENT_F64;
  Generic generic = {.rank = count_bits(trailing_axes(varying, view.shape.rank))};
  int first_axis = view.shape.rank - generic.rank;
  Extents extents;
  linear_extents(b, op, &extents);
  extents = extents_without(&extents, ALL_AXES(first_axis), (int[MAX_RANK]){0});
  int handles[OPERAND_COUNT] = {0};
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    handles[operand] = parameter_input(&generic, op, operand, first_axis);
  for (int i = 0; i < 2; i++)
    generic_output(&generic, ir_empty(b, &extents, ir_element_type(b, arithmetic_of(op))), NULL);
  generic_open(b, &generic);
  Value at[OPERAND_COUNT] = {0};
  FOR_EACH_BIT(operand, NORM_PARAMETERS)
    at[operand] = ir_convert(b, generic_element(&generic, handles[operand]), wide);
  Value epsilon = ir_constant_like(b, at[OPERAND_VARIANCE], op->epsilon);
  Value deviation = op->epsilon_at == EPSILON_AT_VARIANCE
                        ? ir_unary(b, "math.sqrt", ir_add(b, at[OPERAND_VARIANCE], epsilon))
                        : formula_outer_divisor(b, at[OPERAND_VARIANCE], epsilon, op->epsilon_at);
  Value scale = at[OPERAND_SCALE].ptr ? at[OPERAND_SCALE] : ir_constant_like(b, deviation, 1);
  Value slope = ir_div(b, scale, deviation);
  Value shift = ir_mul(b, at[OPERAND_MEAN], slope);
  Value intercept =
      at[OPERAND_BIAS].ptr ? ir_sub(b, at[OPERAND_BIAS], shift) : ir_unary(b, "arith.negf", shift);
  linear[0] = ir_convert(b, slope, arithmetic_of(op));
  linear[1] = ir_convert(b, intercept, arithmetic_of(op));
  generic_close(b, &generic, linear);
}

//===--- As operands ---===//

static Value rounded_parameter(Builder *b, Table *table) {
  AxisSet axes = trailing_axes(known_axes(&table->known), table->known.shape.rank);
  return ir_table(b, table, axes, NULL);
}

void ir_slope_and_intercept(Builder *b, const NormOp *op, Folding *folding, Value linear[2]) {
  if (folding->is_known) {
    linear[0] = rounded_parameter(b, &folding->rounded_slope);
    linear[1] = rounded_parameter(b, &folding->rounded_intercept);
  } else {
    compute_linear(b, op, linear);
  }
}
