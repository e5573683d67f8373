#include "lib/match/lift.h"

#include "dialect/op.h"
#include "lib/match/choices.h"
#include "lib/match/placement.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include "lib/match/rounding.h"
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>
#include <string.h>

// Keeps the stack small.
enum { MAX_LIFT_DEPTH = 96 };

static const char OTHER_AXES[] = "a statistic is broadcast along other axes than it was taken over";

// Where a scalar is evaluated: in a structured op's body at these loop indices, or with a null
// structured op, outside.
typedef struct {
  const StructuredOp *structured;
  const ElementIndex *loops;
} BodyScope;

static const ElementIndex ONLY_ELEMENT = {0};
#define OUTSIDE_BODIES ((BodyScope){NULL, &ONLY_ELEMENT})

static Polynomial lift_tensor(Lifter *l, MlirValue tensor, const ElementIndex *at);
static Polynomial lift_scalar(Lifter *l, MlirValue scalar, BodyScope scope);

static Polynomial blocked(Lifter *l, const char *obstacle) {
  if (!l->obstacle.text[0])
    l->obstacle = describe("%s", obstacle);
  return INVALID_POLYNOMIAL;
}

static Polynomial blocked_by(Lifter *l, MlirOperation op) {
  return blocked(l, describe("it has an op that no norm has: %s", op_name(op).data).text);
}

//===--- What has been lifted ---===//

static const Lifted *recall(const Lifter *l, MlirValue value, const ElementIndex *at) {
  for (int i = 0; i < l->count; i++)
    if (l->values[i].ptr == value.ptr && index_equal(&l->lifted[i].at, at))
      return &l->lifted[i];
  return NULL;
}

static Polynomial remember(Lifter *l, MlirValue value, const Lifted *lifted) {
  if (l->count == MAX_LIFTED)
    return INVALID_POLYNOMIAL;
  l->values[l->count] = value;
  l->lifted[l->count++] = *lifted;
  return lifted->value;
}

// Opaque tensors stay, since they need no symbol until they are met again.
static void forget_since(Lifter *l, int first) {
  int count = l->count;
  l->count = first;
  for (int i = first; i < count; i++) {
    if (l->lifted[i].is_opaque) {
      l->values[l->count] = l->values[i];
      memmove(&l->lifted[l->count++], &l->lifted[i], sizeof(Lifted));
    }
  }
}

static bool has_room(const Lifter *l) {
  return l->count < MAX_LIFTED && l->depth < MAX_LIFT_DEPTH;
}

bool lifter_has_visited(const Lifter *l, MlirValue value) {
  for (int i = 0; i < l->count; i++)
    if (l->values[i].ptr == value.ptr && !l->lifted[i].is_opaque)
      return true;
  return false;
}

uint64_t lifter_gate_symbols(const Lifter *l) {
  uint64_t found = 0;
  for (int i = 0; l->gate.ptr && i < l->table.count; i++)
    found |= l->table.symbols[i].tensor.ptr == l->gate.ptr ? BIT(i) : 0;
  return found;
}

//===--- Functions ---===//

static bool depends_on_input(const Lifter *l, const Polynomial *value) {
  return symbols_within(&l->table, value) & INPUT_AND_GRAD;
}

static bool loses_digits(const Lifter *l, const Polynomial *value, Element element) {
  int alone = polynomial_as_symbol(value);
  // A gradient op reads each tensor as it is, so a rounded one is another tensor.
  if (l->mode == LIFT_BACKWARD && alone >= 0 && l->table.symbols[alone].tensor.ptr)
    return !element_holds(element, float_in(l->table.symbols[alone].tensor));
  bool holds_input = element_holds(element, float_in(l->basis.input));
  if (l->mode != LIFT_NEIGHBOURS || depends_on_input(l, value))
    return polynomial_symbols(value) && !holds_input;
  FOR_EACH_BIT(index, symbols_within(&l->table, value)) {
    const Symbol *symbol = &l->table.symbols[index];
    bool is_held = symbol->kind >= SYMBOL_SQRT ||
                   (symbol->tensor.ptr && element_holds(element, float_in(symbol->tensor)));
    if (!is_held && (l->keeps_roundings || !holds_input))
      return true;
  }
  return false;
}

static Polynomial apply(Lifter *l, ScalarFunction function, const Polynomial *arguments, int arity,
                        MlirValue result) {
  Element element = float_in(result);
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

// JAX's derivative of max(0, variance) asks which side was taken. Take the variance to be positive:
// where it is zero, the answer multiplies x - mean, which is zero too.
static Polynomial equals_variance(Lifter *l, const Polynomial *sides) {
  bool is_same = polynomial_equal(&sides[0], &sides[1], ROUNDING_TOLERANCE);
  for (int i = 0; i < 2; i++)
    if (symbols_is_variance(&l->table, &sides[i]) &&
        (is_same || (sides[!i].is_valid && !sides[!i].count)))
      return polynomial_constant(is_same);
  return INVALID_POLYNOMIAL;
}

static Polynomial choose(Lifter *l, MlirOperation op, const Polynomial *arguments) {
  enum { ORDERED_EQUAL = 1 };
  if (l->mode == LIFT_BACKWARD && op_is(op, "arith.cmpf") &&
      op_integer(op, "predicate") == ORDERED_EQUAL)
    return equals_variance(l, arguments);
  // Integers compare in their own way.
  MlirValue last = op_operand(op, mlirOperationGetNumOperands(op) - 1);
  Polynomial value = float_in(last) ? choice_of(&l->table, op, arguments) : INVALID_POLYNOMIAL;
  return value.is_valid ? value : blocked_by(l, op);
}

// `splat_count` is the lifter's from before the arguments were lifted.
static Polynomial apply_op(Lifter *l, MlirOperation op, const Polynomial *arguments,
                           int splat_count) {
  int arity = 0;
  ScalarFunction function = function_of(op, &arity);
  MlirValue result = op_result(op, 0);
  l->ignores_nan |= function == FUNCTION_MAXIMUM_NUMBER || function == FUNCTION_MINIMUM_NUMBER ||
                    (function == FUNCTION_CLAMP && ignores_nan(op));
  if (function == FUNCTION_ROUNDING_STEP || (function == FUNCTION_ROUND && !l->quantizes_to))
    return blocked_by(l, op);
  if (function >= FUNCTION_MAXIMUM)
    return choose(l, op, arguments);
  if (l->mode != LIFT_SPLAT_ROOTS || l->splat_count == splat_count ||
      (function != FUNCTION_SQRT && function != FUNCTION_RSQRT) ||
      !polynomial_is_constant(arguments, &(double){0}))
    return apply(l, function, arguments, arity, result);
  Polynomial root[3] = {symbols_function(&l->table, SYMBOL_SQRT, arguments[0])};
  return apply(l, function == FUNCTION_SQRT ? FUNCTION_CAST : FUNCTION_RECIPROCAL, root, 1, result);
}

//===--- Scalars ---===//

// `may_repeat` is for an operand whose dynamic size of 1 would broadcast. Only sizes that are known
// to be the loops' will do then.
static Polynomial lift_indexed(Lifter *l, const IndexedOperand *operand, const ElementIndex *loops,
                               bool may_repeat) {
  if (!mlirTypeIsAShaped(type_of(operand->value)))
    return lift_scalar(l, operand->value, OUTSIDE_BODIES);
  ElementIndex at = index_of_operand(loops, operand);
  RelativeSizes sizes =
      may_repeat && !at.is_lost ? basis_sizes(&l->basis, operand->value) : (RelativeSizes){0};
  for (int axis = 0; axis < sizes.rank; axis++)
    if (!size_equal(sizes.sizes[axis], index_axis_size(&at, axis)))
      return blocked(l, "an operand's size may differ from the input's, as when a dynamic size of "
                        "1 is broadcast; give it a static size, or take its size from the input");
  return lift_tensor(l, operand->value, &at);
}

static Polynomial lift_operand(Lifter *l, BodyScope scope, intptr_t index) {
  return lift_indexed(l, &scope.structured->operands[index], scope.loops,
                      !scope.structured->body.ptr);
}

static Polynomial lift_extract(Lifter *l, MlirOperation op, BodyScope scope) {
  if (is_scalar_step(op)) {
    MlirValue tensor = op_operand(op, 0);
    Polynomial value = lift_tensor(l, tensor, &ONLY_ELEMENT);
    // A tensor that is defined inside a body can't be a parameter.
    return polynomial_symbols(&value) && is_in_linalg_body(defining_op(tensor)) ? blocked_by(l, op)
                                                                                : value;
  }
  BroadcastExtract extract;
  bool is_broadcast = scope.structured && broadcast_extract_read(&extract, op) &&
                      mlirBlockEqual(mlirOperationGetBlock(op), scope.structured->body);
  for (int axis = 0; is_broadcast && axis < extract.source.rank; axis++)
    is_broadcast = !extract.guards[axis].ptr ||
                   size_equal(basis_integer(&l->basis, extract.guards[axis]),
                              index_axis_size(scope.loops, extract.source.loops[axis]));
  return is_broadcast ? lift_indexed(l, &extract.source, scope.loops, true) : blocked_by(l, op);
}

static Polynomial lift_scalar_op(Lifter *l, MlirOperation op, BodyScope scope) {
  MlirValue result = op_result(op, 0);
  int64_t integer = 0;
  if (as_integer_constant(result, &integer))
    return polynomial_constant((double)integer);
  if (op_is(op, "arith.constant") && mlirAttributeIsAFloat(op_attribute(op, "value")))
    return symbols_constant(&l->table, mlirFloatAttrGetValueDouble(op_attribute(op, "value")),
                            float_in(result));
  if (op_is(op, "tensor.extract"))
    return lift_extract(l, op, scope);
  if (op_is(op, "arith.sitofp") || op_is(op, "arith.uitofp")) {
    MlirValue source = op_operand(op, 0);
    Polynomial value = symbols_size(&l->table, basis_integer(&l->basis, source));
    bool is_zero_point = l->quantizes_to && element_in(source) == ELEMENT_I8;
    // A byte has the sign of the type that it is the zero point of.
    if (is_zero_point && op_is(op, "arith.sitofp") != (l->quantizes_to == ELEMENT_I8))
      return blocked_by(l, op);
    if (!value.is_valid && (is_zero_point || op_is(op, "arith.sitofp")))
      value = lift_scalar(l, source, scope);
    return apply(l, FUNCTION_CAST, &value, 1, result);
  }
  int arity = 0;
  if (!function_of(op, &arity))
    return blocked_by(l, op);
  // A quantizer gives a NaN the zero point.
  if (l->quantizes_to && element_info(l->quantizes_to)->kind != KIND_FLOAT &&
      replaces_nan_before_rounding(op))
    return lift_scalar(l, op_operand(op, 1), scope);
  Polynomial arguments[3] = {0};
  int splat_count = l->splat_count;
  for (int i = 0; i < arity; i++) {
    arguments[i] = lift_scalar(l, op_operand(op, i), scope);
    // The arm that is not taken may be NaN, as where JAX's variance has no elements.
    if (i == 0 && op_is(op, "arith.select") && polynomial_is_constant(arguments, &(double){0}))
      return lift_scalar(l, op_operand(op, arguments[0].count ? 1 : 2), scope);
  }
  return apply_op(l, op, arguments, splat_count);
}

static Polynomial lift_argument(Lifter *l, MlirValue argument, BodyScope scope) {
  if (!scope.structured ||
      !mlirBlockEqual(mlirBlockArgumentGetOwner(argument), scope.structured->body))
    return blocked(l, "its epsilon or another scalar is not a constant");
  intptr_t index = mlirBlockArgumentGetArgNumber(argument);
  // A reduction's running total is no element of its operand.
  return index < scope.structured->input_count || !scope.structured->reduced
             ? lift_operand(l, scope, index)
             : INVALID_POLYNOMIAL;
}

static Polynomial lift_scalar(Lifter *l, MlirValue scalar, BodyScope scope) {
  const Lifted *known = recall(l, scalar, scope.loops);
  if (known || !has_room(l))
    return known ? known->value : INVALID_POLYNOMIAL;
  l->depth++;
  Polynomial value = mlirValueIsAOpResult(scalar) ? lift_scalar_op(l, defining_op(scalar), scope)
                                                  : lift_argument(l, scalar, scope);
  l->depth--;
  return remember(l, scalar, &(Lifted){*scope.loops, .value = value});
}

//===--- Tensors ---===//

// For a structured op without a body.
static Polynomial lift_function(Lifter *l, BodyScope scope) {
  Polynomial arguments[3] = {0};
  int splat_count = l->splat_count;
  for (int i = 0; i < scope.structured->input_count; i++)
    arguments[i] = lift_operand(l, scope, i);
  return apply_op(l, scope.structured->op, arguments, splat_count);
}

// What a linalg body adds to its running total: one value, or the product of two.
static Polynomial lift_summand(Lifter *l, BodyScope scope, int result) {
  const StructuredOp *structured = scope.structured;
  MlirOperation add = defining_op(yielded_value(structured->body, result));
  int count = op_is(add, "math.fma") ? 2 : op_is(add, "arith.addf");
  if (!count || mlirBlockGetNumArguments(structured->body) != structured->operand_count)
    return blocked(l, "a reduction is not a sum");
  MlirValue total = mlirBlockGetArgument(structured->body, structured->input_count + result);
  bool is_total_first = count == 1 && op_operand(add, 0).ptr == total.ptr;
  if (!is_total_first && op_operand(add, count).ptr != total.ptr)
    return blocked(l, "a reduction is not a sum");
  Polynomial factors[2];
  for (int i = 0; i < count; i++)
    factors[i] = lift_scalar(l, op_operand(add, i + is_total_first), scope);
  return count == 1 ? factors[0] : apply(l, FUNCTION_MULTIPLY, factors, 2, total);
}

static Polynomial lift_reduction(Lifter *l, const StructuredOp *structured, int result,
                                 ElementIndex *loops) {
  BodyScope scope = {structured, loops};
  MlirValue maximized = l->quantizes_to ? maximized_value(structured, result) : (MlirValue){0};
  if (!maximized.ptr && op_is(structured->op, "tosa.reduce_max"))
    return blocked(l, "a reduction is not a sum");
  Polynomial terms[2] = {structured->body.ptr && !maximized.ptr
                             ? lift_operand(l, scope, structured->input_count + result)
                             : polynomial_constant(0)};
  AxisParts summed = {0};
  FOR_EACH_BIT(loop, structured->reduced) {
    StrideRange range = place_reduced_loop(&l->basis, &l->dead_ends, structured, loop);
    if (!size_is_known(range.low) || loops->is_lost || loops->count == MAX_DIGITS)
      return INVALID_POLYNOMIAL;
    if (!size_is_known(range.high))
      return blocked(l, "the length of a sum is not known; take its size from the input");
    for (const Digit *digit = loops->digits; digit < loops->digits + loops->count; digit++)
      if (!ranges_are_independent(
              range, (StrideRange){digit->stride, size_times(digit->stride, digit->size)}))
        return blocked(l, OTHER_AXES);
    if (!parts_add(&summed, range))
      return INVALID_POLYNOMIAL;
    loops->digits[loops->count++] = (Digit){range.low, size_over(range.high, range.low), loop};
  }
  terms[1] = !structured->body.ptr ? lift_function(l, scope)
             : maximized.ptr       ? lift_scalar(l, maximized, scope)
                                   : lift_summand(l, scope, result);
  if (maximized.ptr)
    return symbols_greatest(&l->table, &terms[1], summed);
  terms[1] = symbols_sum(&l->table, terms[1], &summed);
  return apply(l, FUNCTION_ADD, terms, 2, op_result(structured->op, result));
}

// Two norms whose outputs are added share the sum of their gradient, so one may find that sum in
// the other's gradient op.
static Polynomial lift_bias_gradient(Lifter *l, const NormOp *op, const ElementIndex *at) {
  MlirValue grad = op->operands[OPERAND_GRAD];
  Shape shapes[] = {shape_of_value(op->operands[OPERAND_INPUT]), shape_of_value(grad)};
  ElementIndex whole;
  AxisParts kept;
  if (op->activation || op->operands[OPERAND_GATE].ptr || norm_op_is_per_group(op, OPERAND_BIAS) ||
      !shape_equal(&shapes[0], &shapes[1]) || !place_tensor(&l->basis, grad, &l->all, &whole) ||
      !parts_of_index(&kept, at))
    return INVALID_POLYNOMIAL;
  RelativeSizes sizes = index_sizes(&whole, shapes[1].rank);
  AxisParts summed = parts_of_axes(&sizes, norm_op_summed_axes(op, RESULT_BIAS_GRAD));
  AxisParts rest = parts_complement(&summed, &sizes);
  if (!parts_equal(&kept, &rest))
    return INVALID_POLYNOMIAL;
  Polynomial sum = symbols_sum(&l->table, lift_tensor(l, grad, &whole), &summed);
  return apply(l, FUNCTION_CAST, &sum, 1, op->results[RESULT_BIAS_GRAD]);
}

// Sums, and ops between tensors as large as the input, which lead into the layers before it.
static bool is_earlier_layer(const Lifter *l, const StructuredOp *structured,
                             const ElementIndex *at) {
  bool is_large = size_equal(index_count(at), sizes_count(&l->sizes, UINT64_MAX));
  return (structured->reduced || (structured->input_count > 1 && is_large && !l->gate.ptr)) &&
         precedes_basis(&l->basis, structured->op);
}

static Polynomial lift_producer(Lifter *l, MlirValue tensor, const ElementIndex *at) {
  MlirOperation op = defining_op(tensor);
  Constant constant;
  if (constant_of_value(tensor, &constant) && (!constant.bytes || element_count(tensor) == 1))
    return symbols_constant(&l->table, constant_at(&constant, 0), float_in(tensor));
  if (is_scalar_step(op))
    return lift_scalar(l, op_operand(op, 0), OUTSIDE_BODIES);
  if (is_plain_reshape(op)) {
    ElementIndex source = place_source(&l->basis, op, at);
    Polynomial value = lift_tensor(l, op_operand(op, 0), &source);
    return value.is_valid || !source.is_lost ? value : blocked(l, "a reshape can't be followed");
  }
  MlirValue rounded = l->quantizes_to ? rounded_to_even(tensor) : (MlirValue){0};
  if (rounded.ptr)
    return symbols_function(&l->table, SYMBOL_ROUND, lift_tensor(l, rounded, at));
  NormOp norm;
  if (l->mode == LIFT_BACKWARD && op.ptr && norm_op_match_any(op, &norm) &&
      norm.results[RESULT_BIAS_GRAD].ptr == tensor.ptr)
    return lift_bias_gradient(l, &norm, at);
  StructuredOp structured;
  if (!structured_op_read(&structured, op) || is_earlier_layer(l, &structured, at))
    return INVALID_POLYNOMIAL;
  int result = (int)mlirOpResultGetResultNumber(tensor);
  ElementIndex loops = index_of_loops(at, structured_result(&structured, tensor));
  BodyScope scope = {&structured, &loops};
  if (structured.reduced)
    return lift_reduction(l, &structured, result, &loops);
  return structured.body.ptr ? lift_scalar(l, yielded_value(structured.body, result), scope)
                             : lift_function(l, scope);
}

// What has no part in the formula that is looked for.
static bool is_foreign(const Lifter *l, uint64_t direct, uint64_t within) {
  bool may_end =
      l->ends_at_next_layer && HAS_BIT(direct, INPUT_SYMBOL) && !HAS_BIT(within, GRAD_SYMBOL);
  FOR_EACH_BIT(index, within) {
    const Symbol *symbol = &l->table.symbols[index];
    if (l->mode == LIFT_BACKWARD ? symbol->kind > SYMBOL_INVERSE
                                 : symbol->kind == SYMBOL_MEAN_PRODUCT)
      return true;
    if (may_end && HAS_BIT(direct, index) && symbol->kind == SYMBOL_PARAMETER &&
        parts_fill(&symbol->parts, &l->sizes))
      return true;
  }
  return false;
}

// Arithmetic on parameters alone is left to the ops that do it, but for the square root of a given
// variance.
static bool is_worth_keeping(const Lifter *l, const Polynomial *value) {
  const Symbols *table = &l->table;
  uint64_t direct = polynomial_symbols(value), within = symbols_within(table, value);
  int alone = polynomial_as_symbol(value);
  if (!value->is_valid || is_foreign(l, direct, within))
    return false;
  if (l->mode == LIFT_PARAMETERS || !(direct & ~symbols_of_kind(table, SYMBOL_SIZE)) ||
      (within & INPUT_AND_GRAD) || (alone >= 0 && table->symbols[alone].kind == SYMBOL_PARAMETER))
    return true;
  if (l->mode == LIFT_NEIGHBOURS || l->mode == LIFT_BACKWARD)
    return within & lifter_gate_symbols(l);
  return (alone >= 0 ? within : direct) & symbols_of_kind(table, SYMBOL_SQRT);
}

// Invalid if the tensor is to be a parameter. Sets `sum` if it is another one plus a constant.
static Polynomial look_into(Lifter *l, MlirValue tensor, const ElementIndex *at, Polynomial *sum) {
  int first = l->count;
  int symbol_count = l->table.count;
  bool had_obstacle = l->obstacle.text[0];
  Polynomial subtracted = l->subtracted;
  l->depth++;
  Polynomial value = lift_producer(l, tensor, at);
  l->depth--;
  l->splat_count += polynomial_is_constant(&value, &(double){0}) && rank_of(tensor) > 0;
  if (is_worth_keeping(l, &value))
    return remember(l, tensor, &(Lifted){*at, .value = value});

  forget_since(l, first);
  if (index_is_in_order(at, sizes_count(&l->sizes, UINT64_MAX)))
    value_set_add(&l->dead_ends, tensor);
  l->subtracted = subtracted;
  if (!had_obstacle && precedes_basis(&l->basis, defining_op(tensor)))
    l->obstacle.text[0] = 0;
  Polynomial rest = polynomial_without_constant(value);
  if (polynomial_as_symbol(&rest) >= 0)
    *sum = value;
  else
    l->table.count = symbol_count;
  return remember(l, tensor, &(Lifted){*at, .is_opaque = true});
}

static Polynomial lift_tensor(Lifter *l, MlirValue tensor, const ElementIndex *at) {
  if (tensor.ptr == l->basis.input.ptr || tensor.ptr == l->basis.grad.ptr) {
    if (index_is_in_order(at, sizes_count(&l->sizes, UINT64_MAX)))
      return polynomial_symbol(tensor.ptr == l->basis.input.ptr ? INPUT_SYMBOL : GRAD_SYMBOL, 1);
    l->is_misaligned = true;
    return blocked(l, at->is_lost ? "a reshape can't be followed" : OTHER_AXES);
  }
  const Lifted *known = recall(l, tensor, at);
  Symbol parameter = {SYMBOL_PARAMETER, .tensor = tensor};
  Polynomial value = known ? known->value : INVALID_POLYNOMIAL;
  if (!known && has_room(l) && tensor.ptr != l->gate.ptr && tensor.ptr != l->leaf.ptr)
    value = look_into(l, tensor, at, &parameter.argument);
  // A root that is a parameter would only fill the table.
  bool is_number = float_in(tensor) || (l->quantizes_to && is_quantized(element_in(tensor)));
  if (value.is_valid || l->depth == 0 || !is_number || !parts_of_index(&parameter.parts, at))
    return value;
  parameter.sizes = index_sizes(at, rank_of(tensor));
  return symbols_intern(&l->table, &parameter);
}

//===--- Roots ---===//

Lifter *lifter_create(LiftMode mode) {
  Lifter *l = malloc(sizeof *l);
  if (l) {
    memset(l, 0, offsetof(Lifter, table.symbols));
    l->mode = mode;
  }
  return l;
}

void lifter_start(Lifter *l, MlirValue input) {
  l->basis.input = input;
  l->sizes = sizes_of(input, input);
  l->all = parts_complement(&(AxisParts){0}, &l->sizes);
  l->obstacle.text[0] = 0;
  l->subtracted = INVALID_POLYNOMIAL;
  l->table.ceiling = INFINITY;
  l->ignores_nan = false;
  l->table.count = l->count = 0;
  l->dead_ends = (ValueSet){0};
  symbols_intern(&l->table, &(Symbol){SYMBOL_INPUT, 0, l->all, input, l->sizes});
  symbols_intern(&l->table, &(Symbol){SYMBOL_GRAD, 0, l->all, l->basis.grad, l->basis.grad_sizes});
}

MlirOperation root_op(MlirValue root) {
  MlirOperation op = mlirTypeIsAShaped(type_of(root)) ? defining_op(root) : owner_of(root);
  return is_in_linalg_body(op) ? mlirOperationGetParentOperation(op) : op;
}

MlirValue root_tensor(MlirValue root) {
  return mlirTypeIsAShaped(type_of(root)) ? root : op_result(root_op(root), 0);
}

Polynomial lift_along(Lifter *l, MlirValue root, const AxisParts *parts) {
  MlirValue tensor = root_tensor(root);
  ElementIndex at;
  bool is_placed = place_tensor(&l->basis, tensor, parts, &at);
  l->is_misaligned = !is_placed && is_plain_tensor(tensor);
  if (is_placed && tensor.ptr == root.ptr)
    return lift_tensor(l, root, &at);
  StructuredOp structured;
  if (!is_placed || !structured_op_read(&structured, root_op(root)))
    return INVALID_POLYNOMIAL;
  ElementIndex loops = index_of_loops(&at, structured_result(&structured, tensor));
  return lift_scalar(l, root, (BodyScope){&structured, &loops});
}

Polynomial lift(Lifter *l, MlirValue root) {
  return lift_along(l, root, &l->all);
}

Polynomial lift_anew(Lifter *l, MlirValue input, MlirValue root) {
  lifter_start(l, input);
  return lift(l, root);
}

bool lift_line(Lifter *l, MlirValue input, MlirValue root, double *slope, double *offset) {
  Polynomial value = lift_anew(l, input, root), with, without;
  return polynomial_split(&value, INPUT_SYMBOL, 1, &with, &without) &&
         polynomial_is_constant(&with, slope) && polynomial_is_constant(&without, offset);
}
