#include "lib/match/lift.h"

#include "lib/builder/ir.h"
#include "lib/match/choices.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

// These keep the work for one root constant, and the stack small.
enum { MAX_STEPS = 1500, MAX_DEPTH = 96 };

static const char NO_SUCH_OP[] = "it has an op that no norm has";

// Where a scalar is evaluated: in a structured op's body at these loop indices, or with a null
// structured op, outside.
typedef struct {
  const StructuredOp *structured;
  const ElementIndex *loops;
} BodyScope;

static Polynomial lift_tensor(Lifter *l, MlirValue tensor, const ElementIndex *at);
static Polynomial lift_scalar(Lifter *l, MlirValue scalar, BodyScope scope);

static Polynomial blocked(Lifter *l, const char *obstacle) {
  if (!l->obstacle)
    l->obstacle = obstacle;
  return INVALID_POLYNOMIAL;
}

bool lifter_has_visited(const Lifter *l, MlirValue value) {
  for (int i = 0; i < l->visited_count; i++)
    if (l->visited[i].ptr == value.ptr)
      return true;
  return false;
}

static bool visit(Lifter *l, MlirValue value) {
  l->total_steps++;
  if (++l->steps > MAX_STEPS || l->depth > MAX_DEPTH || l->visited_count == MAX_VISITED)
    return false;
  if (!lifter_has_visited(l, value))
    l->visited[l->visited_count++] = value;
  return true;
}

// The input must be read at the element that the counters stand for. This settles where in its flat
// index a sum's counter lies.
static Polynomial read_input(Lifter *l, const ElementIndex *at) {
  RelativeSize stride = UNIT_SIZE;
  for (int i = at->count - 1; i >= 0; i--) {
    const Digit *digit = &at->digits[i];
    RelativeSize *base = &l->bases[digit->counter];
    if (!size_is_known(*base))
      *base = size_over(stride, digit->stride);
    if (!size_equal(size_times(*base, digit->stride), stride) || l->read_count == MAX_VISITED) {
      l->is_misaligned = true;
      return blocked(l, "a statistic is broadcast along other axes than it was taken over");
    }
    StrideRange range = {stride, size_times(stride, digit->size)};
    l->reads[l->read_count].counter = digit->counter;
    l->reads[l->read_count++].range = range;
    stride = range.high;
  }
  return polynomial_symbol(INPUT_SYMBOL, 1);
}

static bool depends_on_input(const Lifter *l, const Polynomial *value) {
  FOR_EACH_BIT(index, symbols_within(&l->table, value)) {
    SymbolKind kind = l->table.symbols[index].kind;
    if (kind < SYMBOL_SQRT && kind != SYMBOL_PARAMETER && kind != SYMBOL_SIZE)
      return true;
  }
  return false;
}

uint64_t lifter_gate_symbols(const Lifter *l) {
  uint64_t found = 0;
  for (int i = 0; l->gate.ptr && i < l->table.count; i++)
    found |= l->table.symbols[i].tensor.ptr == l->gate.ptr ? BIT(i) : 0;
  return found;
}

static bool loses_digits(const Lifter *l, const Polynomial *value, Element element) {
  bool holds_input = element_holds(element, float_of(type_of(l->input)));
  if (l->mode != LIFT_NEIGHBOURS || depends_on_input(l, value))
    return polynomial_symbols(value) && !holds_input;
  FOR_EACH_BIT(index, symbols_within(&l->table, value)) {
    const Symbol *symbol = &l->table.symbols[index];
    bool is_held =
        symbol->kind >= SYMBOL_SQRT ||
        (symbol->tensor.ptr && element_holds(element, float_of(type_of(symbol->tensor))));
    if (!is_held && (l->keeps_roundings || !holds_input))
      return true;
  }
  return false;
}

static Polynomial apply(Lifter *l, ScalarFunction function, const Polynomial *arguments, int arity,
                        MlirValue result) {
  Element element = float_of(type_of(result));
  for (int i = 0; i < arity; i++)
    if (!arguments[i].is_valid)
      return INVALID_POLYNOMIAL;
  // Not even a constant can be followed through the rounding of an integer or a small float.
  if (!element)
    return blocked(l, "a step has a type that no norm has");
  Polynomial value = symbols_apply(&l->table, function, arguments, element);
  if (!value.is_valid && function == FUNCTION_POWER)
    return blocked(l, "an exponent is not exactly 2 or 0.5");
  if (loses_digits(l, &value, element))
    return blocked(l, "a step is rounded to a narrower type than the input's");
  if (function == FUNCTION_SUBTRACT && polynomial_as_symbol(&arguments[0]) == INPUT_SYMBOL)
    l->subtracted = arguments[1];
  return value;
}

static Polynomial choose(Lifter *l, MlirOperation op, const Polynomial *arguments) {
  if (l->mode != LIFT_NEIGHBOURS)
    return blocked(l, NO_SUCH_OP);
  // Integers compare in their own way.
  MlirValue last = mlirOperationGetOperand(op, mlirOperationGetNumOperands(op) - 1);
  return float_of(type_of(last)) ? choice_of(&l->table, op, arguments) : INVALID_POLYNOMIAL;
}

// `splat_count` is the lifter's from before the arguments were lifted.
static Polynomial apply_op(Lifter *l, MlirOperation op, const Polynomial *arguments,
                           int splat_count) {
  int arity = 0;
  ScalarFunction function = function_of(op, &arity);
  MlirValue result = mlirOperationGetResult(op, 0);
  l->ignores_nan |= function == FUNCTION_MAXIMUM_NUMBER || function == FUNCTION_MINIMUM_NUMBER ||
                    (function == FUNCTION_CLAMP && ignores_nan(op));
  if (function >= FUNCTION_MINIMUM)
    return choose(l, op, arguments);
  if (l->mode == LIFT_NEIGHBOURS &&
      (function == FUNCTION_MAXIMUM || function == FUNCTION_MAXIMUM_NUMBER)) {
    Polynomial relu = apply(l, function, arguments, arity, result);
    return relu.is_valid ? relu : choose(l, op, arguments);
  }
  if (function == FUNCTION_RELU)
    l->ceiling = fmin(l->ceiling, ceiling_of_relu(op));
  if (l->mode != LIFT_SPLAT_ROOTS || l->splat_count == splat_count ||
      (function != FUNCTION_SQRT && function != FUNCTION_RSQRT) ||
      !polynomial_is_constant(arguments, &(double){0}))
    return apply(l, function, arguments, arity, result);
  Polynomial root = symbols_function(&l->table, SYMBOL_SQRT, arguments[0]);
  return apply(l, function == FUNCTION_SQRT ? FUNCTION_CAST : FUNCTION_RECIPROCAL, &root, 1,
               result);
}

// Of two different constants, it is 1 or 0. JAX's variance asks whether its count is positive.
static Polynomial lift_comparison(Lifter *l, MlirOperation compare, const Polynomial *sides) {
  double left = 0, right = 0;
  bool is_known = polynomial_is_constant(&sides[0], &left) &&
                  polynomial_is_constant(&sides[1], &right) && left != right;
  Polynomial value = is_known ? choice_of(&l->table, compare, sides) : choose(l, compare, sides);
  return value.is_valid ? value : blocked(l, NO_SUCH_OP);
}

static Polynomial lift_select_by_value(Lifter *l, MlirOperation select, BodyScope scope) {
  Polynomial arguments[3] = {lift_scalar(l, mlirOperationGetOperand(select, 0), scope)};
  double is_true = 0;
  if (polynomial_is_constant(&arguments[0], &is_true))
    return lift_scalar(l, mlirOperationGetOperand(select, is_true != 0 ? 1 : 2), scope);
  if (!arguments[0].is_valid || l->mode != LIFT_NEIGHBOURS)
    return INVALID_POLYNOMIAL;
  for (int i = 1; i < 3; i++)
    arguments[i] = lift_scalar(l, mlirOperationGetOperand(select, i), scope);
  return choose(l, select, arguments);
}

// select(x > y, x, y) and its relatives give NaN for a NaN in one operand only, so they count as a
// maximum that keeps NaN only where the other is a constant.
static Polynomial lift_select(Lifter *l, MlirOperation select, BodyScope scope) {
  MlirValue condition = mlirOperationGetOperand(select, 0);
  MlirOperation compare = defining_op(condition);
  if (!op_is(compare, "arith.cmpf"))
    return lift_select_by_value(l, select, scope);
  if (!visit(l, condition))
    return INVALID_POLYNOMIAL;
  Polynomial sides[2], arguments[3];
  Polynomial *arms = &arguments[1];
  for (int i = 0; i < 2; i++)
    sides[i] = lift_scalar(l, mlirOperationGetOperand(compare, i), scope);
  for (int i = 0; i < 2; i++) {
    MlirValue arm = mlirOperationGetOperand(select, 1 + i);
    int side = arm.ptr == mlirOperationGetOperand(compare, 1).ptr;
    arms[i] = arm.ptr == mlirOperationGetOperand(compare, side).ptr ? sides[side]
                                                                    : lift_scalar(l, arm, scope);
  }
  int64_t predicate = mlirIntegerAttrGetValueInt(op_attribute(compare, "predicate"));
  int first = tests_less(predicate);
  Polynomial value = INVALID_POLYNOMIAL;
  if ((first || tests_greater(predicate)) && polynomial_equal(&arms[0], &sides[first], 0) &&
      polynomial_equal(&arms[1], &sides[1 - first], 0)) {
    bool keeps_nan = polynomial_symbols(&arms[predicate >= UGT ? 0 : 1]);
    value = apply(l, keeps_nan ? FUNCTION_MAXIMUM : FUNCTION_MAXIMUM_NUMBER, arms, 2,
                  mlirOperationGetResult(select, 0));
  }
  if (value.is_valid)
    return value;
  // ONNX's Clip of a variance to 0 or more also bounds it by the type's largest number, which only
  // changes one that has overflowed.
  double bound = 0;
  if (first && polynomial_equal(&arms[0], &sides[0], 0) &&
      polynomial_equal(&arms[1], &sides[1], 0) && polynomial_is_constant(&arms[0], &bound) &&
      bound >= element_largest(float_of(type_of(mlirOperationGetOperand(compare, 0)))) &&
      symbols_is_variance(&l->table, &arms[1]))
    return arms[1];
  arguments[0] = choose(l, compare, sides);
  return choose(l, select, arguments);
}

static Polynomial lift_operand(Lifter *l, BodyScope scope, intptr_t index) {
  const IndexedOperand *operand = &scope.structured->operands[index];
  if (!mlirTypeIsAShaped(type_of(operand->value)))
    return lift_scalar(l, operand->value, (BodyScope){0});
  ElementIndex at = index_of_operand(scope.loops, operand);
  // In TOSA a dynamic size of 1 broadcasts, so only one that is known to be full will do.
  RelativeSizes sizes =
      scope.structured->body.ptr ? (RelativeSizes){0} : sizes_of(operand->value, l->input);
  for (int axis = 0; axis < sizes.rank; axis++)
    if (!size_equal(sizes.sizes[axis], index_axis_size(&at, axis)))
      return blocked(l, "a dynamic size of a TOSA operand may be 1");
  return lift_tensor(l, operand->value, &at);
}

static Polynomial lift_scalar_op(Lifter *l, MlirOperation op, BodyScope scope) {
  MlirValue result = mlirOperationGetResult(op, 0);
  int64_t integer = 0;
  if (as_integer_constant(result, &integer))
    return polynomial_constant((double)integer);
  if (op_is(op, "arith.constant") && mlirAttributeIsAFloat(op_attribute(op, "value")))
    return polynomial_constant(mlirFloatAttrGetValueDouble(op_attribute(op, "value")));
  if (op_is(op, "arith.select"))
    return lift_select(l, op, scope);
  if (op_is(op, "tensor.extract") && is_scalar_step(op)) {
    MlirValue tensor = mlirOperationGetOperand(op, 0);
    Polynomial value = lift_tensor(l, tensor, &(ElementIndex){0});
    // A tensor that is defined inside a body can't be a parameter.
    return polynomial_symbols(&value) && is_in_linalg_body(defining_op(tensor))
               ? blocked(l, NO_SUCH_OP)
               : value;
  }
  MlirOperation bound = upper_bound_of_relu(op);
  if (bound.ptr && visit(l, mlirOperationGetResult(bound, 0))) {
    Polynomial value = lift_scalar(l, mlirOperationGetOperand(bound, 0), scope);
    l->ceiling = fmin(l->ceiling, ceiling_of_relu(bound));
    return apply(l, FUNCTION_RELU, &value, 1, result);
  }
  if (op_is(op, "arith.sitofp") || op_is(op, "arith.uitofp")) {
    MlirValue source = mlirOperationGetOperand(op, 0);
    Polynomial value = symbols_size(&l->table, size_of_integer(source, l->input));
    if (!value.is_valid && op_is(op, "arith.sitofp"))
      value = lift_scalar(l, source, scope);
    return apply(l, FUNCTION_CAST, &value, 1, result);
  }
  int arity = 0;
  if (!function_of(op, &arity))
    return blocked(l, NO_SUCH_OP);
  Polynomial arguments[3] = {0};
  int splat_count = l->splat_count;
  for (int i = 0; i < arity; i++)
    arguments[i] = lift_scalar(l, mlirOperationGetOperand(op, i), scope);
  return op_is(op, "arith.cmpf") ? lift_comparison(l, op, arguments)
                                 : apply_op(l, op, arguments, splat_count);
}

static Polynomial lift_scalar(Lifter *l, MlirValue scalar, BodyScope scope) {
  if (!visit(l, scalar))
    return INVALID_POLYNOMIAL;
  Polynomial value = INVALID_POLYNOMIAL;
  l->depth++;
  if (mlirValueIsAOpResult(scalar)) {
    value = lift_scalar_op(l, defining_op(scalar), scope);
  } else if (scope.structured &&
             mlirBlockEqual(mlirBlockArgumentGetOwner(scalar), scope.structured->body)) {
    intptr_t index = mlirBlockArgumentGetArgNumber(scalar);
    // A reduction's running total is no element of its operand.
    if (index < scope.structured->input_count || !scope.structured->reduced)
      value = lift_operand(l, scope, index);
  } else {
    blocked(l, "its epsilon or another scalar is not a constant");
  }
  l->depth--;
  return value;
}

static RelativeSize loop_size(const Lifter *l, const StructuredOp *structured, int loop) {
  for (const IndexedOperand *operand = structured->operands;
       operand < structured->operands + structured->input_count; operand++) {
    for (int axis = 0; axis < operand->rank; axis++) {
      RelativeSize size = operand->loops[axis] == loop
                              ? sizes_of(operand->value, l->input).sizes[axis]
                              : UNKNOWN_SIZE;
      if (size_is_known(size))
        return size;
    }
  }
  return UNKNOWN_SIZE;
}

static Polynomial lift_tosa_function(Lifter *l, BodyScope scope) {
  const StructuredOp *structured = scope.structured;
  Polynomial arguments[3] = {0};
  int splat_count = l->splat_count;
  for (int i = 0; i < structured->input_count; i++)
    arguments[i] = lift_operand(l, scope, i);
  return apply_op(l, structured->op, arguments, splat_count);
}

// What a linalg body adds to its running total: one value, or the product of two. Returns how many,
// which is 0 if that is not what it does.
static int summand_of(Lifter *l, const StructuredOp *structured, int result, MlirValue factors[2]) {
  MlirValue yielded = yielded_value(structured->body, result);
  MlirOperation add = defining_op(yielded);
  int count = op_is(add, "math.fma") ? 2 : op_is(add, "arith.addf");
  if (!count || mlirBlockGetNumArguments(structured->body) != structured->operand_count ||
      !visit(l, yielded))
    return 0;
  MlirValue total = mlirBlockGetArgument(structured->body, structured->input_count + result);
  bool is_total_first = count == 1 && mlirOperationGetOperand(add, 0).ptr == total.ptr;
  for (int i = 0; i < count; i++)
    factors[i] = mlirOperationGetOperand(add, i + is_total_first);
  return is_total_first || mlirOperationGetOperand(add, count).ptr == total.ptr ? count : 0;
}

// Every read inside a sum must take the summed range from the sum's own counter, or a later one.
static Polynomial close_sum(Lifter *l, const Polynomial *summand, Digit digit, int first_read,
                            int first_counter) {
  StrideRange range = {l->bases[digit.counter], size_times(l->bases[digit.counter], digit.size)};
  if (!size_is_known(range.high))
    return INVALID_POLYNOMIAL;
  for (int i = first_read; i < l->read_count; i++)
    if (l->reads[i].counter < first_counter && ranges_overlap(l->reads[i].range, range))
      return blocked(l, "a statistic is broadcast along other axes than it was taken over");
  return symbols_sum(&l->table, summand, range);
}

static Polynomial lift_sum(Lifter *l, const StructuredOp *structured, int result,
                           ElementIndex *loops) {
  MlirValue factors[2] = {0};
  int factor_count = structured->body.ptr ? summand_of(l, structured, result, factors) : 0;
  if (structured->body.ptr && !factor_count)
    return blocked(l, "a reduction is not a sum");
  BodyScope scope = {structured, loops};
  Polynomial terms[2] = {structured->body.ptr
                             ? lift_operand(l, scope, structured->input_count + result)
                             : polynomial_constant(0)};

  int first_digit = loops->count;
  int first_counter = l->counter_count;
  int first_read = l->read_count;
  FOR_EACH_BIT(loop, structured->reduced) {
    RelativeSize size = loop_size(l, structured, loop);
    if (!size_is_known(size) || loops->count == MAX_DIGITS || l->counter_count == MAX_COUNTERS)
      return blocked(l, "the length of a sum is not known");
    l->bases[l->counter_count] = UNKNOWN_SIZE;
    loops->digits[loops->count++] = (Digit){UNIT_SIZE, size, l->counter_count++, loop};
  }
  terms[1] =
      structured->body.ptr ? lift_scalar(l, factors[0], scope) : lift_tosa_function(l, scope);
  if (factor_count == 2)
    terms[1] = apply(l, FUNCTION_MULTIPLY,
                     (Polynomial[]){terms[1], lift_scalar(l, factors[1], scope)}, 2, factors[1]);
  for (int i = first_digit; i < loops->count; i++)
    terms[1] = close_sum(l, &terms[1], loops->digits[i], first_read, first_counter);
  return apply(l, FUNCTION_ADD, terms, 2, mlirOperationGetResult(structured->op, result));
}

// Such an op can't depend on the input.
static bool precedes_input(const Lifter *l, MlirOperation op) {
  MlirOperation input = defining_op(l->input);
  return op.ptr && input.ptr && op.ptr != input.ptr &&
         mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(input)) &&
         mlirOperationIsBeforeInBlock(op, input);
}

// Sums, and ops between tensors as large as the input, which lead into the layers before it.
static bool is_earlier_layer(const Lifter *l, const StructuredOp *structured,
                             const ElementIndex *at) {
  ElementIndex flat = index_flattened(at);
  bool is_large = size_equal(index_axis_size(&flat, 0), sizes_count(&l->sizes, UINT64_MAX));
  return (structured->reduced || (structured->input_count > 1 && is_large && !l->gate.ptr)) &&
         precedes_input(l, structured->op);
}

static Polynomial lift_producer(Lifter *l, MlirValue tensor, const ElementIndex *at) {
  MlirOperation op = defining_op(tensor);
  Constant constant;
  if (constant_of_value(tensor, &constant) && (!constant.bytes || element_count(tensor) == 1))
    return polynomial_constant(constant_at(&constant, 0));
  if (is_scalar_step(op))
    return lift_scalar(l, mlirOperationGetOperand(op, 0), (BodyScope){0});
  if (is_plain_reshape(op)) {
    MlirValue source = mlirOperationGetOperand(op, 0);
    RelativeSizes sizes = sizes_of(source, l->input);
    ElementIndex reshaped = *at;
    bool follows = op_is(op, "tensor.cast") || index_reshaped(&reshaped, at, &sizes);
    return follows ? lift_tensor(l, source, &reshaped) : blocked(l, "a reshape can't be followed");
  }
  StructuredOp structured;
  if (!structured_op_read(&structured, op) || is_earlier_layer(l, &structured, at))
    return INVALID_POLYNOMIAL;
  int result = (int)mlirOpResultGetResultNumber(tensor);
  ElementIndex loops = index_of_loops(at, &structured.operands[structured.input_count + result]);
  if (structured.reduced)
    return lift_sum(l, &structured, result, &loops);
  if (!structured.body.ptr)
    return lift_tosa_function(l, (BodyScope){&structured, &loops});
  MlirValue yielded = yielded_value(structured.body, result);
  return lift_scalar(l, yielded, (BodyScope){&structured, &loops});
}

// Arithmetic on parameters alone is left to the ops that do it, but for the square root of a
// variance.
static bool is_worth_keeping(const Lifter *l, const Polynomial *value) {
  uint64_t symbols = polynomial_symbols(value);
  int alone = polynomial_as_symbol(value);
  if (!value->is_valid)
    return false;
  if (l->mode == LIFT_PARAMETERS || !(symbols & ~symbols_of_kind(&l->table, SYMBOL_SIZE)) ||
      depends_on_input(l, value))
    return true;
  if (l->mode == LIFT_NEIGHBOURS)
    return (alone >= 0 && l->table.symbols[alone].kind == SYMBOL_PARAMETER) ||
           (symbols_within(&l->table, value) & lifter_gate_symbols(l));
  return alone >= 0 || (symbols & symbols_of_kind(&l->table, SYMBOL_SQRT));
}

static Polynomial lift_tensor(Lifter *l, MlirValue tensor, const ElementIndex *at) {
  if (tensor.ptr == l->input.ptr)
    return read_input(l, at);
  int visited_count = l->visited_count;
  int symbol_count = l->table.count;
  const char *obstacle = l->obstacle;
  Polynomial subtracted = l->subtracted;
  l->depth++;
  bool is_leaf = tensor.ptr == l->gate.ptr || tensor.ptr == l->leaf.ptr;
  Polynomial value =
      !is_leaf && visit(l, tensor) ? lift_producer(l, tensor, at) : INVALID_POLYNOMIAL;
  l->depth--;
  l->splat_count += polynomial_is_constant(&value, &(double){0}) && shape_of_value(tensor).rank > 0;
  if (is_worth_keeping(l, &value))
    return value;

  l->visited_count = visited_count;
  l->subtracted = subtracted;
  if (precedes_input(l, defining_op(tensor)))
    l->obstacle = obstacle;
  Symbol parameter = {SYMBOL_PARAMETER, .tensor = tensor};
  // Only a parameter plus a constant is of further interest.
  Polynomial rest = polynomial_add(value, polynomial_constant(-polynomial_constant_term(&value)));
  if (polynomial_as_symbol(&rest) >= 0)
    parameter.argument = value;
  else
    l->table.count = symbol_count;
  if (!float_of(type_of(tensor)) || !parts_of_index(&parameter.parts, at))
    return INVALID_POLYNOMIAL;
  parameter.sizes.rank = shape_of_value(tensor).rank;
  for (int axis = 0; axis < parameter.sizes.rank; axis++)
    parameter.sizes.sizes[axis] = index_axis_size(at, axis);
  return symbols_intern(&l->table, &parameter);
}

MlirValue root_tensor(Root root) {
  return mlirTypeIsAShaped(type_of(root.value)) ? root.value : mlirOperationGetResult(root.op, 0);
}

static void start_lifting(Lifter *l, MlirValue input) {
  l->input = input;
  l->sizes = sizes_of(input, input);
  l->obstacle = NULL;
  l->is_misaligned = l->ignores_nan = false;
  l->subtracted = INVALID_POLYNOMIAL;
  l->ceiling = INFINITY;
  l->table.count = l->visited_count = l->steps = l->depth = l->read_count = 0;
  l->bases[0] = UNIT_SIZE;
  l->counter_count = 1;
  symbols_intern(&l->table, &(Symbol){SYMBOL_INPUT});
}

Polynomial lift_along(Lifter *l, MlirValue input, MlirValue tensor, StrideRange range) {
  start_lifting(l, input);
  ElementIndex flat = {1, {{range.low, size_over(range.high, range.low)}}};
  RelativeSizes sizes = sizes_of(tensor, input);
  ElementIndex at;
  return index_reshaped(&at, &flat, &sizes) ? lift_tensor(l, tensor, &at) : INVALID_POLYNOMIAL;
}

Polynomial lift(Lifter *l, MlirValue input, Root root) {
  start_lifting(l, input);
  if (!is_plain_tensor(root_tensor(root)))
    return INVALID_POLYNOMIAL;

  RelativeSizes sizes = sizes_of(root_tensor(root), input);
  ElementIndex at;
  l->is_misaligned = !index_in_order(&at, &sizes, sizes_count(&l->sizes, ALL_AXES(l->sizes.rank)));
  if (l->is_misaligned)
    return INVALID_POLYNOMIAL;
  if (mlirTypeIsAShaped(type_of(root.value)))
    return lift_tensor(l, root.value, &at);
  StructuredOp structured;
  if (!structured_op_read(&structured, root.op))
    return INVALID_POLYNOMIAL;
  ElementIndex loops = index_of_loops(&at, &structured.operands[structured.input_count]);
  return lift_scalar(l, root.value, (BodyScope){&structured, &loops});
}
