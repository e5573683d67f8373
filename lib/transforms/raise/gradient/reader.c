#include "lib/transforms/raise/gradient/reader.h"

#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

// These keep the work for one gradient constant, and the stack small.
enum { MAX_STEPS = 4000, MAX_DEPTH = 80 };

// Where a scalar is evaluated: in a structured op's body or, with a null one, outside.
typedef struct {
  const StructuredOp *structured;
  const Layout *loops;
} Scope;

static Polynomial read_scalar(Reader *r, Value scalar, Scope scope);

bool is_scale_of(const SpelledNorm *norm, Value tensor) {
  Value scale = norm->parameters[OPERAND_SCALE].tensor;
  return scale.ptr && source_of(scale).ptr == source_of(tensor).ptr;
}

static bool follows_from_grad(const Reader *r, MlirOperation op) {
  return descendants_find(&r->descendants, op) >= 0;
}

//===--- Arithmetic ---===//

// n and 1 / n, rounded as the program had to, are taken as exact.
static Polynomial constant_of(const Reader *r, double value, Element element) {
  const Grid *grid = &r->table.grid;
  RelativeSize count = sizes_count(&grid->space.sizes, grid->reduced);
  double exact[] = {count.factor, 1 / count.factor};
  // A program in f64 may have been written for f32.
  Element written = element == ELEMENT_F64 ? ELEMENT_F32 : element;
  for (int i = 0; !count.dynamic && element && isfinite(value) && i < COUNT_OF(exact); i++)
    if (value == element_round(written, exact[i]))
      return polynomial_constant(exact[i]);
  return polynomial_constant(value);
}

static Polynomial power(Atoms *table, Polynomial base, const Polynomial *exponent) {
  double value = 0;
  if (!polynomial_is_constant(exponent, &value) || value == 0 || fabs(value) > 4 ||
      2 * value != round(2 * value))
    return INVALID_POLYNOMIAL;
  if (value != round(value)) {
    base = atoms_sqrt(table, base);
    value *= 2;
  }
  base = value < 0 ? atoms_inverse(table, base) : base;
  Polynomial result = base;
  for (int more = (int)fabs(value) - 1; more > 0; more--)
    result = polynomial_multiply(result, base);
  return result;
}

static bool is_variance(const Reader *r, const Polynomial *value) {
  return polynomial_equal(value, &r->variance, ROUNDING_TOLERANCE);
}

// Whether each is the variance or zero, and not both are zero.
static bool are_sides_of_clamp(const Reader *r, const Polynomial *sides) {
  return (is_variance(r, &sides[0]) && (!sides[1].count || is_variance(r, &sides[1]))) ||
         (is_variance(r, &sides[1]) && !sides[0].count);
}

static Polynomial evaluate(Reader *r, ScalarFunction function, const Polynomial *a) {
  Atoms *table = &r->table;
  switch (function) {
  case FUNCTION_CAST:
    return a[0];
  case FUNCTION_ADD:
    return polynomial_add(a[0], a[1]);
  case FUNCTION_SUBTRACT:
    return polynomial_subtract(a[0], a[1]);
  case FUNCTION_MULTIPLY:
    // Zero times NaN or infinity is not zero.
    return a[0].count && a[1].count ? polynomial_multiply(a[0], a[1]) : INVALID_POLYNOMIAL;
  case FUNCTION_DIVIDE:
    return a[0].count ? polynomial_multiply(a[0], atoms_inverse(table, a[1])) : INVALID_POLYNOMIAL;
  case FUNCTION_FMA:
    return polynomial_add(evaluate(r, FUNCTION_MULTIPLY, a), a[2]);
  case FUNCTION_POWER:
    return power(table, a[0], &a[1]);
  case FUNCTION_NEGATE:
    return polynomial_scale(a[0], -1);
  case FUNCTION_RECIPROCAL:
    return atoms_inverse(table, a[0]);
  case FUNCTION_SQRT:
    return atoms_sqrt(table, a[0]);
  case FUNCTION_RSQRT:
    return atoms_inverse(table, atoms_sqrt(table, a[0]));
  case FUNCTION_MAXIMUM:
  case FUNCTION_MAXIMUM_NUMBER:
    return are_sides_of_clamp(r, a) ? r->variance : INVALID_POLYNOMIAL;
  default:
    return INVALID_POLYNOMIAL;
  }
}

// A rounding is dropped only where it keeps the input's precision, and never that of a parameter.
static Polynomial rounded(const Reader *r, Polynomial value, Element element) {
  double constant = 0;
  if (!element)
    return INVALID_POLYNOMIAL;
  if (polynomial_is_constant(&value, &constant))
    return constant_of(r, element_round(element, constant), element);
  int index = polynomial_as_symbol(&value);
  Value tensor = index >= 0 ? r->table.atoms[index].tensor : NO_VALUE;
  return element_holds(element, float_of(type_of(tensor.ptr ? tensor : r->norm->input)))
             ? value
             : INVALID_POLYNOMIAL;
}

//===--- Scalars ---===//

static Polynomial read_operand(Reader *r, Scope scope, const IndexedOperand *operand) {
  if (!mlirTypeIsAShaped(type_of(operand->value)))
    return read_scalar(r, operand->value, (Scope){0});
  AxisSet axes = 0;
  if (!operand_axes(&r->table.grid, scope.loops, operand, &axes))
    return INVALID_POLYNOMIAL;
  // In TOSA a dynamic size of 1 broadcasts, so only one that is known to be full will do.
  if (!scope.structured->body.ptr) {
    RelativeSizes sizes = sizes_of(operand->value, r->norm->input);
    if (!size_is_known(sizes_count(&sizes, UINT64_MAX)))
      return INVALID_POLYNOMIAL;
  }
  Polynomial value = reader_read(r, operand->value, axes);
  // Such as the gradient of a residual branch, which is added on the way.
  bool is_foreign = !value.is_valid && float_of(type_of(operand->value)) &&
                    follows_from_grad(r, scope.structured->op) &&
                    !follows_from_grad(r, defining_op(operand->value));
  return is_foreign ? atoms_tensor(&r->table, operand->value, axes) : value;
}

// The gradient has the sizes of the input, so a program may take them from either.
static RelativeSize read_size(const Reader *r, Value integer) {
  Value input = r->norm->input, grad = r->table.atoms[GRAD_ATOM].tensor;
  RelativeSize size = size_of_integer(integer, input);
  if (size_is_known(size) || !grad.ptr)
    return size;
  Shape shapes[] = {shape_of_value(input), shape_of_value(grad)};
  return shape_equal(&shapes[0], &shapes[1]) ? size_of_integer(integer, grad) : size;
}

static bool is_integer(Value value, int64_t number) {
  int64_t constant = 0;
  return as_integer_constant(value, &constant) && constant == number;
}

static int64_t integer_attribute(MlirOperation op, const char *name) {
  return mlirIntegerAttrGetValueInt(op_attribute(op, name));
}

// The loop whose index the value is, or -1. torch-mlir writes `size == 1 ? 0 : index`.
static int loop_of_index(const Reader *r, Value index, Scope scope) {
  enum { EQUAL = 0 };
  MlirOperation op = defining_op(index);
  if (op_is(op, "linalg.index"))
    return mlirOperationGetParentOperation(op).ptr == scope.structured->op.ptr
               ? (int)integer_attribute(op, "dim")
               : -1;
  if (!op_is(op, "arith.select") || !is_integer(mlirOperationGetOperand(op, 1), 0) ||
      !op_is(defining_op(mlirOperationGetOperand(op, 2)), "linalg.index"))
    return -1;
  int loop = loop_of_index(r, mlirOperationGetOperand(op, 2), scope);
  MlirOperation compare = defining_op(mlirOperationGetOperand(op, 0));
  if (loop < 0 || !op_is(compare, "arith.cmpi") ||
      integer_attribute(compare, "predicate") != EQUAL ||
      !is_integer(mlirOperationGetOperand(compare, 1), 1))
    return -1;
  Value size = mlirOperationGetOperand(compare, 0);
  const IndexedOperand *result = &scope.structured->operands[scope.structured->input_count];
  RelativeSize own = size_of_integer(size, result->value);
  bool is_length = size_equal(read_size(r, size),
                              sizes_count(&r->table.grid.space.sizes, scope.loops->axes[loop]));
  FOR_EACH_BIT(axis, own.dynamic)
    is_length |= size_equal(own, (RelativeSize){1, BIT(axis)}) && result->loops[axis] == loop;
  return is_length ? loop : -1;
}

// A broadcast to dynamic sizes.
static Polynomial read_extract(Reader *r, MlirOperation op, Scope scope) {
  IndexedOperand operand = {mlirOperationGetOperand(op, 0)};
  if (!is_plain_tensor(operand.value) || is_in_linalg_body(defining_op(operand.value)))
    return INVALID_POLYNOMIAL;
  if (element_count(operand.value) == 1)
    return reader_read(r, operand.value, 0);
  if (!scope.structured)
    return INVALID_POLYNOMIAL;
  Shape shape = shape_of_value(operand.value);
  for (; operand.rank < shape.rank; operand.rank++) {
    int loop = loop_of_index(r, mlirOperationGetOperand(op, 1 + operand.rank), scope);
    if (loop < 0 && shape.sizes[operand.rank] != 1)
      return INVALID_POLYNOMIAL;
    operand.loops[operand.rank] = (int8_t)(loop < 0 ? CONSTANT_INDEX : loop);
  }
  // Anything but a statistic that is spread over the whole input might be a slice.
  const Grid *grid = &r->table.grid;
  Polynomial value = read_operand(r, scope, &operand);
  bool is_statistic = (atoms_tensors(&r->table, &value) & INPUT_AND_GRAD) &&
                      atoms_axes(&r->table, &value) != grid->all;
  return is_statistic && grid_fits(grid, mlirOperationGetResult(scope.structured->op, 0), grid->all)
             ? value
             : INVALID_POLYNOMIAL;
}

// JAX's derivative of max(0, variance) asks which side was taken. Where the variance is zero, the
// answer multiplies x - mean, which is zero too.
static Polynomial read_comparison(Reader *r, MlirOperation op, Scope scope) {
  enum { ORDERED_EQUAL = 1 };
  if (integer_attribute(op, "predicate") != ORDERED_EQUAL)
    return INVALID_POLYNOMIAL;
  Polynomial sides[2];
  for (int i = 0; i < 2; i++) {
    sides[i] = read_scalar(r, mlirOperationGetOperand(op, i), scope);
    if (!sides[i].is_valid)
      return INVALID_POLYNOMIAL;
  }
  return are_sides_of_clamp(r, sides) ? polynomial_constant(sides[0].count && sides[1].count)
                                      : INVALID_POLYNOMIAL;
}

// Of an op in a body, or of a structured op that has none.
static Polynomial read_function(Reader *r, MlirOperation op, Scope scope) {
  int arity = 0;
  ScalarFunction function = function_of(op, &arity);
  bool is_whole = scope.structured && scope.structured->op.ptr == op.ptr;
  Polynomial arguments[3] = {0};
  for (int i = 0; i < arity; i++) {
    arguments[i] = is_whole ? read_operand(r, scope, &scope.structured->operands[i])
                            : read_scalar(r, mlirOperationGetOperand(op, i), scope);
    if (!arguments[i].is_valid)
      return INVALID_POLYNOMIAL;
  }
  return rounded(r, evaluate(r, function, arguments),
                 float_of(type_of(mlirOperationGetResult(op, 0))));
}

static Polynomial read_scalar_op(Reader *r, MlirOperation op, Scope scope) {
  Value result = mlirOperationGetResult(op, 0);
  Element element = float_of(type_of(result));
  int64_t integer = 0;
  Constant constant;
  if (as_integer_constant(result, &integer))
    return polynomial_constant((double)integer);
  if (constant_of_value(result, &constant))
    return constant_of(r, constant_at(&constant, 0), element);
  if (op_is(op, "tensor.extract"))
    return read_extract(r, op, scope);
  if (op_is(op, "arith.cmpf"))
    return read_comparison(r, op, scope);
  if (op_is(op, "arith.select")) {
    Polynomial condition = read_scalar(r, mlirOperationGetOperand(op, 0), scope);
    return polynomial_is_constant(&condition, &(double){0})
               ? read_scalar(r, mlirOperationGetOperand(op, condition.count ? 1 : 2), scope)
               : INVALID_POLYNOMIAL;
  }
  if (op_is(op, "arith.sitofp") || op_is(op, "arith.uitofp"))
    return rounded(r, atoms_size(&r->table, read_size(r, mlirOperationGetOperand(op, 0))), element);
  return read_function(r, op, scope);
}

static Polynomial read_scalar(Reader *r, Value scalar, Scope scope) {
  if (++r->steps > MAX_STEPS || r->depth > MAX_DEPTH)
    return INVALID_POLYNOMIAL;
  const StructuredOp *structured = scope.structured;
  Polynomial value = INVALID_POLYNOMIAL;
  r->depth++;
  if (mlirValueIsAOpResult(scalar)) {
    value = read_scalar_op(r, defining_op(scalar), scope);
  } else if (structured && mlirBlockEqual(mlirBlockArgumentGetOwner(scalar), structured->body)) {
    intptr_t index = mlirBlockArgumentGetArgNumber(scalar);
    // A sum's running total is no element of its operand.
    if (index < structured->input_count || !structured->reduced)
      value = read_operand(r, scope, &structured->operands[index]);
  }
  r->depth--;
  return value;
}

//===--- Tensors ---===//

// What a body adds to its running total, which must start from zero.
static Polynomial read_summand(Reader *r, Scope scope) {
  const StructuredOp *structured = scope.structured;
  if (!structured->body.ptr)
    return read_function(r, structured->op, scope);
  MlirOperation add = defining_op(yielded_value(structured->body, 0));
  Polynomial start = read_operand(r, scope, &structured->operands[structured->input_count]);
  if (!op_is(add, "arith.addf") || !start.is_valid || start.count)
    return INVALID_POLYNOMIAL;
  Value total = mlirBlockGetArgument(structured->body, structured->input_count);
  for (int side = 0; side < 2; side++)
    if (mlirOperationGetOperand(add, side).ptr == total.ptr)
      return read_scalar(r, mlirOperationGetOperand(add, 1 - side), scope);
  return INVALID_POLYNOMIAL;
}

static Polynomial read_sum(Reader *r, Scope scope, Element element) {
  AxisSet over = 0;
  FOR_EACH_BIT(loop, scope.structured->reduced)
    over |= scope.loops->axes[loop];
  Polynomial summand = read_summand(r, scope);
  // Nothing ties the length of such a sum to the input's size.
  if (sizes_count(&r->table.grid.space.sizes, over & ~atoms_axes(&r->table, &summand)).dynamic)
    return INVALID_POLYNOMIAL;
  return rounded(r, atoms_sum(&r->table, summand, over), element);
}

// Two norms whose outputs are added share the sum of their gradient, so one may find it in the
// other's op.
static Polynomial read_bias_gradient(Reader *r, const NormOp *op, AxisSet axes) {
  const Grid *grid = &r->table.grid;
  Shape own = shape_of_value(r->norm->input);
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  Shape grad = shape_of_value(op->operands[OPERAND_GRAD]);
  if (op->activation || op->operands[OPERAND_GATE].ptr || norm_op_is_per_group(op, OPERAND_BIAS) ||
      !shape_equal(&own, &input) || !shape_equal(&own, &grad))
    return INVALID_POLYNOMIAL;
  LiftedParameter bias = parameter_of_operand(op, OPERAND_BIAS);
  AxisParts parts = parts_of_axes(&grid->space.sizes, axes);
  if (!parts_equal(&parts, &bias.parts))
    return INVALID_POLYNOMIAL;
  Polynomial terms = reader_read(r, op->operands[OPERAND_GRAD], grid->all);
  return rounded(r, atoms_sum(&r->table, terms, grid->all & ~axes), float_of(type_of(bias.tensor)));
}

static Polynomial read_producer(Reader *r, Value tensor, AxisSet axes) {
  const Grid *grid = &r->table.grid;
  MlirOperation op = defining_op(tensor);
  Element element = float_of(type_of(tensor));
  Constant constant;
  if (constant_of_value(tensor, &constant) && (!constant.bytes || element_count(tensor) == 1))
    return constant_of(r, constant_at(&constant, 0), element);
  if (is_scalar_step(op))
    return read_scalar(r, mlirOperationGetOperand(op, 0), (Scope){0});
  if (is_plain_reshape(op))
    return keeps_layout(grid, op) ? reader_read(r, mlirOperationGetOperand(op, 0), axes)
                                  : INVALID_POLYNOMIAL;
  NormOp other;
  if (op.ptr && norm_op_match_any(op, &other) && other.results[RESULT_BIAS_GRAD].ptr == tensor.ptr)
    return read_bias_gradient(r, &other, axes);
  StructuredOp structured;
  Layout loops;
  if (!structured_op_read(&structured, op) || mlirOperationGetNumResults(op) != 1 ||
      !layout_of_loops(&loops, grid, &structured, axes))
    return INVALID_POLYNOMIAL;
  Scope scope = {&structured, &loops};
  if (structured.reduced)
    return read_sum(r, scope, element);
  return structured.body.ptr ? read_scalar(r, yielded_value(structured.body, 0), scope)
                             : read_function(r, op, scope);
}

// Arithmetic on parameters alone is left to the ops that do it. A large tensor that owes nothing to
// the gradient is no parameter, which ends a walk into another layer early.
static Polynomial or_parameter(Reader *r, Polynomial value, Value tensor, AxisSet axes) {
  uint64_t tensors = atoms_tensors(&r->table, &value);
  int index = polynomial_as_symbol(&value);
  if (follows_from_grad(r, defining_op(tensor)) ||
      (value.is_valid && (!tensors || tensors & INPUT_AND_GRAD ||
                          (index >= 0 && r->table.atoms[index].kind == ATOM_TENSOR))))
    return value;
  const Grid *grid = &r->table.grid;
  bool is_small = axes != grid->all || grid->reduced == grid->all || is_scale_of(r->norm, tensor);
  return is_small && float_of(type_of(tensor)) ? atoms_tensor(&r->table, tensor, axes)
                                               : INVALID_POLYNOMIAL;
}

Polynomial reader_read(Reader *r, Value tensor, AxisSet axes) {
  for (int i = 0; i < r->reading_count; i++)
    if (r->readings[i].tensor.ptr == tensor.ptr && r->readings[i].axes == axes)
      return r->readings[i].value;
  if (++r->steps > MAX_STEPS || r->depth > MAX_DEPTH || !grid_fits(&r->table.grid, tensor, axes))
    return INVALID_POLYNOMIAL;
  for (int atom = INPUT_ATOM; atom <= GRAD_ATOM; atom++)
    if (r->table.atoms[atom].tensor.ptr == tensor.ptr)
      return axes == r->table.grid.all ? polynomial_symbol(atom, 1) : INVALID_POLYNOMIAL;
  r->depth++;
  Polynomial value = or_parameter(r, read_producer(r, tensor, axes), tensor, axes);
  r->depth--;
  if (r->reading_count < MAX_READINGS) {
    r->readings[r->reading_count].tensor = tensor;
    r->readings[r->reading_count].axes = axes;
    r->readings[r->reading_count++].value = value;
  }
  return value;
}

void reader_init(Reader *r, const SpelledNorm *norm, const Grid *grid, Value grad) {
  Atoms *table = &r->table;
  atoms_init(table, grid, grad);
  r->norm = norm;
  r->descendants.count = r->reading_count = r->steps = r->depth = 0;
  if (grad.ptr)
    descendants_init(&r->descendants, grad, mlirOperationGetBlock(norm->root.op));
  Polynomial x = polynomial_symbol(INPUT_ATOM, 1);
  r->mean = norm->subtract_mean ? atoms_mean(table, x, grid->reduced) : polynomial_constant(0);
  Polynomial centred = polynomial_subtract(x, r->mean);
  r->variance = atoms_mean(table, polynomial_multiply(centred, centred), grid->reduced);
  Polynomial padded = polynomial_add(r->variance, constant_of(r, norm->epsilon, ELEMENT_F64));
  r->inverse_deviation = atoms_inverse(table, atoms_sqrt(table, padded));
  // A walk that came to the statistics by way of later layers could run out of depth among them.
  if (grad.ptr)
    reader_read(r, root_tensor(norm->root), grid->all);
}
