#include "lib/transforms/fuse/quantizer.h"

#include "lib/match/choices.h"
#include "lib/match/rounding.h"
#include "lib/match/uses.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"

#include <math.h>
#include <stdlib.h>

//===--- The cast to 8 bits ---===//

typedef struct {
  // The float that is cast, as a root for the lifter.
  Value operand;
  Element element;
  // As a tosa.cast to an integer does. It saturates too.
  bool rounds;
} ByteCast;

static bool read_byte_cast(Value result, ByteCast *cast) {
  StructuredOp structured;
  MlirOperation op = defining_op(result);
  Element element = element_in(result);
  if (!is_quantized(element) || !is_plain_tensor(result) || !structured_op_read(&structured, op) ||
      structured.reduced || mlirOperationGetNumResults(op) != 1)
    return false;
  op = structured.body.ptr ? defining_op(yielded_value(structured.body, 0)) : op;
  bool is_float = element_info(element)->kind == KIND_FLOAT;
  bool is_unsigned = op_is(op, "arith.fptoui");
  if (!is_unsigned && !op_is(op, "arith.fptosi") && function_of(op, &(int){0}) != FUNCTION_CAST)
    return false;
  *cast = (ByteCast){op_operand(op, 0), is_unsigned ? ELEMENT_UI8 : element,
                     !is_float && op_is(op, "tosa.cast")};
  Value truncated = cast->rounds ? rounded_toward_zero(cast->operand) : NO_VALUE;
  if (truncated.ptr)
    cast->operand = truncated;
  cast->rounds &= !truncated.ptr;
  bool is_inside = !structured.body.ptr || root_op(cast->operand).ptr == structured.op.ptr;
  return is_inside && float_in(cast->operand) &&
         mlirTypeEqual(scalar_of(type_of(result)),
                       element_type(mlirValueGetContext(result), element));
}

//===--- The scale ---===//

// coefficient * y^of_input * symbol^power, where the symbol is a parameter or a greatest magnitude.
typedef struct {
  double coefficient;
  int of_input;
  int symbol;
  int power;
} Monomial;

// A greatest magnitude counts as positive, which settles the guards against one of zero.
static bool multiply_into(const Symbols *table, const Polynomial *value, int exponent,
                          Monomial *product) {
  if (!value->is_valid || value->count != 1)
    return false;
  product->coefficient *= pow(value->terms[0].coefficient, exponent);
  FOR_EACH_BIT(index, polynomial_symbols(value)) {
    const Symbol *symbol = &table->symbols[index];
    int power = exponent * value->terms[0].powers[index];
    Monomial inner = {1, .symbol = -1};
    bool is_known = true;
    if (symbol->kind == SYMBOL_INPUT) {
      product->of_input += power;
    } else if (symbol->kind == SYMBOL_PARAMETER || symbol->kind == SYMBOL_GREATEST) {
      is_known = product->symbol < 0 || product->symbol == index;
      product->symbol = index;
      product->power += power;
    } else if (symbol->kind == SYMBOL_INVERSE) {
      is_known = multiply_into(table, &symbol->argument, -power, product);
    } else {
      is_known = (symbol->kind == SYMBOL_CHOICE || symbol->kind == SYMBOL_ABS) &&
                 multiply_into(table, &symbol->argument, 1, &inner) && !inner.of_input &&
                 inner.symbol >= 0 && table->symbols[inner.symbol].kind == SYMBOL_GREATEST;
      Polynomial branch = symbol->kind == SYMBOL_ABS
                              ? polynomial_scale(symbol->argument, copysign(1, inner.coefficient))
                              : symbol->arms[inner.coefficient < 0];
      is_known = is_known && multiply_into(table, &branch, power, product);
    }
    if (!is_known)
      return false;
  }
  return true;
}

static Monomial monomial_of(const Symbols *table, const Polynomial *value) {
  Monomial product = {1, .symbol = -1};
  return multiply_into(table, value, 1, &product) ? product : (Monomial){NAN, .symbol = -1};
}

// Whether it is the greatest magnitude over the type's largest value, to the power of `sign`.
static bool is_found_scale(const Lifter *l, Monomial value, int sign, const AxisParts *fiber,
                           Element element) {
  double error = fabs(value.coefficient * pow(element_largest(element), sign) - 1);
  return value.symbol >= 0 && value.power == sign &&
         l->table.symbols[value.symbol].kind == SYMBOL_GREATEST &&
         parts_equal(&l->table.symbols[value.symbol].parts, fiber) &&
         error <= element_info(float_in(l->basis.input))->constant_tolerance / 2;
}

// Lists the tensors that have the scale which the op finds. For a fiber of zeros that is 1, and a
// program without a guard has 0 and then casts NaN.
static void list_found_scales(Lifter *l, const NormOp *op, const AxisParts *fiber, Quantizer *q) {
  AxisParts kept = parts_complement(fiber, &l->sizes);
  ValueSet later =
      descendants_of(l->basis.input, mlirOperationGetBlock(op->operation), THROUGH_REDUCTIONS);
  for (int i = 0; i < later.count && q->found_count < MAX_SCALE_COPIES; i++) {
    if (!float_in(later.values[i]) || !is_defined_after(later.values[i], l->basis.input))
      continue;
    Polynomial value = lift_along(l, later.values[i], &kept);
    Monomial scale = monomial_of(&l->table, &value);
    if (scale.of_input || !is_found_scale(l, scale, 1, fiber, q->element))
      continue;
    bool is_guarded = symbols_within(&l->table, &value) & symbols_of_kind(&l->table, SYMBOL_CHOICE);
    if (!is_guarded || value_at(&l->table, &value, scale.symbol, 0) == 1)
      q->found[q->found_count++] = later.values[i];
  }
}

static const char *read_scale(Lifter *l, const NormOp *op, const Polynomial *quotient,
                              Quantizer *q) {
  Monomial steps = monomial_of(&l->table, quotient);
  const Symbol *symbol = steps.symbol < 0 ? NULL : &l->table.symbols[steps.symbol];
  bool is_found = symbols_within(&l->table, quotient) & symbols_of_kind(&l->table, SYMBOL_GREATEST);
  AxisParts fiber;
  if (is_found && (steps.of_input != 1 || !fiber_of(op, &l->sizes, &fiber) ||
                   !is_found_scale(l, steps, -1, &fiber, q->element)))
    return "the scale after it is not just the greatest magnitude of the elements that share their "
           "statistics, over the type's largest value";
  if (is_found && (q->element == ELEMENT_UI8 || q->zero_point.is_present))
    return "the quantization after it finds a scale, but is not symmetric about zero";
  if (is_found) {
    list_found_scales(l, op, &fiber, q);
    return NULL;
  }
  if (steps.of_input != 1 || !isnormal((float)steps.coefficient) ||
      (symbol && abs(steps.power) != 1))
    return "what is cast to 8 bits after it is not its output over a scale";
  q->factor = 1 / steps.coefficient;
  q->is_inverted = steps.power > 0;
  q->scale = symbol ? parameter_of_symbol(symbol) : (LiftedParameter){true, .constant = q->factor};
  return symbol && !float_in(symbol->tensor) ? "the scale after it is no float" : NULL;
}

//===--- The clamp, the zero point and the rounding ---===//

static bool read_zero_point(const Lifter *l, const Polynomial *value, Quantizer *q) {
  LiftedParameter *zero = &q->zero_point;
  if (!parameter_of(l, value, 0, zero))
    return false;
  if (zero->tensor.ptr)
    return element_in(zero->tensor) == element_in(q->result);
  bool is_float = element_info(q->element)->kind == KIND_FLOAT;
  return zero->constant ==
             (is_float ? element_round(q->element, zero->constant) : round(zero->constant)) &&
         zero->constant >= element_lowest(q->element) &&
         zero->constant <= element_largest(q->element);
}

// Gives the reason why it is no quantizer, or null.
static const char *read_formula(Lifter *l, const NormOp *op, const ByteCast *cast, Quantizer *q) {
  bool is_float = element_info(q->element)->kind == KIND_FLOAT;
  double least = element_lowest(q->element), most = element_largest(q->element);
  Polynomial value = lift(l, cast->operand);
  if (!HAS_BIT(symbols_within(&l->table, &value), INPUT_SYMBOL))
    return "a step before its cast to 8 bits is no scaling, clamp or rounding to nearest even";
  if (l->ignores_nan)
    return "the clamp after it turns a NaN into one of its bounds";
  Interval clamp = strip_clamps(&l->table, &value);
  if (op_is(defining_op(q->result), "tosa.cast") && !is_float)
    clamp = (Interval){fmax(clamp.least, least), fmin(clamp.most, most)};

  Polynomial quotient = polynomial_constant(0), zero_point = quotient;
  for (int i = 0; i < value.count; i++) {
    Polynomial term = polynomial_of_term(value.terms[i]);
    Polynomial *sum =
        HAS_BIT(symbols_within(&l->table, &term), INPUT_SYMBOL) ? &quotient : &zero_point;
    *sum = polynomial_add(*sum, term);
  }
  int rounded = polynomial_as_symbol(&quotient);
  bool is_rounded = rounded >= 0 && l->table.symbols[rounded].kind == SYMBOL_ROUND;
  // A clamp to whole numbers may come before the rounding too.
  if (is_rounded && !zero_point.count && !is_float) {
    quotient = l->table.symbols[rounded].argument;
    Interval inner = strip_clamps(&l->table, &quotient);
    clamp = (Interval){fmax(clamp.least, inner.least), fmin(clamp.most, inner.most)};
  } else if (is_rounded) {
    quotient = l->table.symbols[rounded].argument;
  }
  if (is_float ? is_rounded : !is_rounded && (!cast->rounds || zero_point.count))
    return "the quantization after it does not round to nearest even, or not before it adds its "
           "zero point";
  if (!read_zero_point(l, &zero_point, q))
    return "the zero point after it is not a value of the 8-bit type";
  const char *why_not = read_scale(l, op, &quotient, q);
  // Nothing exceeds the range that its own greatest magnitude gives.
  bool saturates = q->scale.is_present ? clamp.least == least && clamp.most == most
                                       : clamp.least <= -most && clamp.most >= most;
  return why_not || saturates ? why_not
                              : "the clamp after it is not to the range of the 8-bit type";
}

//===--- The search ---===//

static const char *obstacle_to(const NormOp *op, const Quantizer *q) {
  InputSpace space = space_of(op);
  Value replaced[1 + MAX_SCALE_COPIES] = {q->result};
  for (int i = 0; i < q->found_count; i++)
    replaced[1 + i] = q->found[i];
  if (!is_read_only_for(op->results[RESULT_OUTPUT], replaced, 1 + q->found_count))
    return "its float output, or a step of the quantization after it, has other users";
  if (!space_has_whole_axes(&space, &q->scale) || !space_has_whole_axes(&space, &q->zero_point))
    return "the scale after it runs along part of an axis";
  NormOp fused = *op;
  fused.output_element = q->element;
  return arithmetic_of(&fused) == arithmetic_of(op) ? NULL
                                                    : "only its output makes it compute in f64";
}

bool find_quantizer(const NormOp *op, Quantizer *q, const char **why_not) {
  Value y = op->results[RESULT_OUTPUT];
  *why_not = NULL;
  if (!is_plain_op(op, KNOWN_OPERANDS) || !sizes_are_known((RelativeSizes[]){space_of(op).sizes}))
    return false;
  ValueSet later = descendants_of(y, mlirOperationGetBlock(op->operation), THROUGH_ELEMENTWISE_OPS);
  ByteCast cast = {0};
  int first = 0;
  while (first < later.count && !read_byte_cast(later.values[first], &cast))
    first++;
  Lifter *l = first < later.count ? lifter_create(LIFT_NEIGHBOURS) : NULL;
  if (!l)
    return false;
  *q = (Quantizer){later.values[first], cast.element};
  l->quantizes_to = cast.element;
  lifter_start(l, y);
  *why_not = read_formula(l, op, &cast, q);
  *why_not = *why_not ? *why_not : obstacle_to(op, q);
  free(l);
  return !*why_not;
}
