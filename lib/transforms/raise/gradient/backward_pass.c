#include "lib/transforms/raise/gradient/backward_pass.h"

#include "lib/support/inspect.h"
#include "lib/transforms/raise/gradient/grad_candidates.h"
#include "lib/transforms/raise/surroundings.h"

#include <stdlib.h>

// Each coefficient is a product of a few sizes and their inverses.
#define TOLERANCE 1e-12

// One try, with one tensor as the gradient of the output.
typedef struct {
  Lifter *lifter;
  const SpelledNorm *norm;
  MlirBlock block;
  // The symbol of sqrt(variance + epsilon), and (x - mean) over that.
  int deviation;
  Polynomial normalized;

  BackwardPass pass;
  // Invalid until the input's gradient shows it.
  Polynomial scale;
  // Whether something divides the gradient by the deviation.
  bool divides_grad;
  // What follows from the gradient, and for each of those tensors what is known of it.
  ValueSet tensors;
  struct {
    bool is_gradient;
    Operand of;
    bool has_addends;
    // Whether it is computed from the input's gradient.
    bool is_later;
    // Whether it is still read once the gradients are replaced.
    bool is_needed;
  } facts[MAX_WALK];
} Attempt;

//===--- The formulas of docs/ops.md ---===//

// `grad` may be absent.
static void start_lifting(Attempt *a, const LiftedParameter *grad) {
  Lifter *l = a->lifter;
  l->basis = (SizeBasis){.grad = grad->tensor, .grad_sizes = grad->sizes};
  lifter_start(l, a->norm->input);
  Polynomial one = polynomial_constant(1), mean, variance;
  Polynomial count = symbols_sum(&l->table, one, &a->norm->reduced);
  polynomial_is_constant(&count, &l->table.exact_count);
  symbols_statistics(&l->table, &a->norm->reduced, a->norm->subtract_mean, &mean, &variance);
  Polynomial epsilon = symbols_constant(&l->table, a->norm->epsilon, ELEMENT_F64);
  Polynomial root = symbols_function(&l->table, SYMBOL_SQRT, polynomial_add(variance, epsilon));
  a->deviation = polynomial_as_symbol(&root);
  a->normalized = polynomial_multiply(polynomial_subtract(polynomial_symbol(INPUT_SYMBOL, 1), mean),
                                      polynomial_symbol(a->deviation, -1));
  // The statistics go first, since a walk that came to them through later layers could get too
  // deep.
  lift(l, a->norm->root);
}

static Polynomial input_gradient(const Attempt *a, Polynomial scale) {
  Symbols *table = &a->lifter->table;
  Polynomial u = polynomial_multiply(polynomial_symbol(GRAD_SYMBOL, 1), scale);
  Polynomial along = symbols_mean(table, polynomial_multiply(u, a->normalized), &a->norm->reduced);
  if (a->norm->subtract_mean)
    u = polynomial_subtract(u, symbols_mean(table, u, &a->norm->reduced));
  return polynomial_multiply(polynomial_subtract(u, polynomial_multiply(a->normalized, along)),
                             polynomial_symbol(a->deviation, -1));
}

static Polynomial parameter_gradient(const Attempt *a, Operand of, const AxisParts *parts) {
  Polynomial term = polynomial_symbol(GRAD_SYMBOL, 1);
  if (of == OPERAND_SCALE)
    term = polynomial_multiply(term, a->normalized);
  AxisParts summed = parts_complement(parts, &a->lifter->sizes);
  return symbols_sum(&a->lifter->table, term, &summed);
}

//===--- The input's gradient ---===//

static bool is_full(const Attempt *a, const AxisParts *parts) {
  return parts_fill(parts, &a->lifter->sizes);
}

// The factor of symbol / deviation, in the term that has nothing else of the input or the gradient.
static Polynomial factor_of(const Attempt *a, const Polynomial *value, int symbol) {
  for (int i = 0; a->deviation >= 0 && i < value->count; i++) {
    Term term = value->terms[i];
    if (term.powers[symbol] != 1 || term.powers[a->deviation] != -1)
      continue;
    term.powers[symbol] = term.powers[a->deviation] = 0;
    Polynomial factor = polynomial_of_term(term);
    if (!(symbols_within(&a->lifter->table, &factor) & INPUT_AND_GRAD))
      return factor;
  }
  return INVALID_POLYNOMIAL;
}

// Whether a term is the gradient times a power of some deviation, with nothing else of the input.
// Every gradient of an input has one, right or wrong, and no gradient of a parameter does.
static bool has_direct_term(const Symbols *table, const Polynomial *value) {
  for (int i = 0; value->is_valid && i < value->count; i++) {
    uint64_t kinds = 0;
    FOR_EACH_BIT(index, term_symbols(&value->terms[i]))
      if (HAS_BIT(symbols_within(table, (Polynomial[]){polynomial_symbol(index, 1)}), INPUT_SYMBOL))
        kinds |= BIT(table->symbols[index].kind);
    if (value->terms[i].powers[GRAD_SYMBOL] && kinds == BIT(SYMBOL_SQRT))
      return true;
  }
  return false;
}

// The symbol that a term is, if that is a tensor and its coefficient is 1.
static const Symbol *tensor_of_term(const Attempt *a, Term term) {
  Polynomial value = polynomial_of_term(term);
  int index = last_bit(term_symbols(&term));
  Polynomial alone = polynomial_symbol(index, 1);
  return polynomial_equal(&value, &alone, TOLERANCE) && a->lifter->table.symbols[index].tensor.ptr
             ? &a->lifter->table.symbols[index]
             : NULL;
}

static bool read_scale(const Attempt *a, const Polynomial *factor, LiftedParameter *scale) {
  const LiftedParameter *forward = &a->norm->parameters[OPERAND_SCALE];
  const Symbol *symbol = tensor_of_term(a, factor->terms[0]);
  if (symbol) {
    *scale = parameter_of_symbol(symbol);
    // The next layer's backward pass ends with a product too, by one of its statistics.
    return is_scale_of(a->norm, symbol->tensor) ||
           (!is_full(a, &symbol->parts) && !is_made_of_sums(symbol->tensor));
  }
  Polynomial one = polynomial_constant(1), constant = polynomial_constant(forward->constant);
  bool is_one = polynomial_equal(factor, &one, TOLERANCE);
  *scale = is_one ? (LiftedParameter){0} : *forward;
  return is_one || (forward->is_present && !forward->tensor.ptr &&
                    polynomial_equal(factor, &constant, TOLERANCE));
}

// Sets the gradient's addends.
static bool match_input_gradient(Attempt *a, SpelledGradient *gradient) {
  Polynomial value = lift(a->lifter, gradient->tensor);
  Polynomial factor = factor_of(a, &value, GRAD_SYMBOL);
  LiftedParameter scale;
  a->divides_grad |= has_direct_term(&a->lifter->table, &value);
  if (!factor.is_valid || !read_scale(a, &factor, &scale) ||
      (a->scale.is_valid && !polynomial_equal(&factor, &a->scale, TOLERANCE)))
    return false;
  Polynomial own = polynomial_constant(0);
  for (int i = 0; i < value.count; i++) {
    const Symbol *addend = tensor_of_term(a, value.terms[i]);
    if (addend && is_full(a, &addend->parts) && gradient->addend_count < MAX_ADDENDS)
      gradient->addends[gradient->addend_count++] = parameter_of_symbol(addend);
    else
      own = polynomial_add(own, polynomial_of_term(value.terms[i]));
  }
  Polynomial expected = input_gradient(a, factor);
  if (!value.is_valid || !polynomial_equal(&own, &expected, TOLERANCE))
    return false;
  a->scale = factor;
  a->pass.norm.parameters[OPERAND_SCALE] = scale;
  return true;
}

// A reshape or a narrowing cast of a gradient is still that gradient, and may spare the op a cast.
static bool keeps_gradient(MlirOperation user, Value gradient) {
  Element from = float_in(gradient);
  return is_plain_reshape(user) || (is_cast(user) && from != ELEMENT_F64 &&
                                    element_holds(from, float_in(op_result(user, 0))));
}

static void find_input_gradients(Attempt *a) {
  for (int i = 0; i < a->tensors.count; i++) {
    MlirOperation op = defining_op(a->tensors.values[i]);
    for (intptr_t operand = 0; operand < mlirOperationGetNumOperands(op); operand++) {
      int from = value_set_find(&a->tensors, op_operand(op, operand));
      a->facts[i].is_later |=
          from >= 0 &&
          (a->facts[from].is_later || a->facts[from].has_addends ||
           (a->facts[from].is_gradient && !keeps_gradient(op, a->tensors.values[from])));
    }
    SpelledGradient gradient = {a->tensors.values[i]};
    a->facts[i].is_gradient = !a->facts[i].is_later && match_input_gradient(a, &gradient);
    a->facts[i].has_addends = a->facts[i].is_gradient && gradient.addend_count;
  }
}

//===--- The parameters' gradients ---===//

// Among the ops of a backward pass, the search for the norm may stop short of its scale or bias.
static void complete_parameters(Attempt *a, LiftedParameter *parameters) {
  // With one row, that search may even have taken the gradient for the scale.
  bool is_one_row = is_full(a, &a->norm->reduced);
  if (is_one_row && parameters[OPERAND_SCALE].tensor.ptr)
    parameters[OPERAND_SCALE] = (LiftedParameter){0};
  ValueSet later = descendants_of(a->norm->input, a->block, THROUGH_REDUCTIONS);
  for (int i = 0; i < later.count; i++) {
    if (parameters[OPERAND_SCALE].is_present && parameters[OPERAND_BIAS].is_present)
      return;
    Polynomial y = lift(a->lifter, later.values[i]);
    Polynomial parts[OPERAND_COUNT] = {[OPERAND_SCALE] = factor_of(a, &y, INPUT_SYMBOL)};
    parts[OPERAND_BIAS] =
        polynomial_subtract(y, polynomial_multiply(a->normalized, parts[OPERAND_SCALE]));
    if (!parts[OPERAND_BIAS].is_valid || parts[OPERAND_BIAS].count > 1 ||
        (is_one_row && is_summed(later.values[i])))
      continue;
    FOR_EACH_BIT(of, SCALE_AND_BIAS) {
      const Symbol *symbol = parts[of].count ? tensor_of_term(a, parts[of].terms[0]) : NULL;
      if (symbol && (is_one_row || !is_full(a, &symbol->parts)) && !parameters[of].is_present)
        parameters[of] = parameter_of_symbol(symbol);
    }
  }
}

static bool accumulates(Value tensor) {
  Value start = linalg_destination(tensor);
  return start.ptr && op_is(defining_op(start), "linalg.fill");
}

static void find_parameter_gradients(Attempt *a, Operand of) {
  const LiftedParameter *parameter = &a->pass.norm.parameters[of];
  if (!parameter->tensor.ptr)
    return;
  Polynomial expected = parameter_gradient(a, of, &parameter->parts);
  for (int i = 0; i < a->tensors.count; i++) {
    Value tensor = a->tensors.values[i];
    // With one row, each copy of the gradient would pass for the bias's.
    if (a->facts[i].is_later ||
        (of == OPERAND_BIAS && is_full(a, &parameter->parts) && !accumulates(tensor)))
      continue;
    Polynomial value = lift_along(a->lifter, tensor, &parameter->parts);
    if (polynomial_equal(&value, &expected, TOLERANCE)) {
      a->facts[i].is_gradient = true;
      a->facts[i].of = of;
    }
  }
}

//===--- What to replace ---===//

// Returns the operands that have a gradient, as a bit set.
static uint64_t keep_needed_gradients(Attempt *a) {
  BackwardPass *pass = &a->pass;
  uint64_t wrt = 0;
  for (int i = a->tensors.count - 1; i >= 0 && i < MAX_WALK; i--) {
    Value tensor = a->tensors.values[i];
    FOR_EACH_USE(use, tensor) {
      MlirOperation op = ancestor_in(a->block, mlirOpOperandGetOwner(use));
      int user = op.ptr && mlirOperationGetNumResults(op) == 1
                     ? value_set_find(&a->tensors, op_result(op, 0))
                     : -1;
      a->facts[i].is_needed |=
          user < 0 || (a->facts[user].is_needed && !a->facts[user].is_gradient);
    }
    if (!a->facts[i].is_needed || !a->facts[i].is_gradient)
      continue;
    if (pass->gradient_count == MAX_GRADIENTS)
      return 0;
    SpelledGradient *gradient = &pass->gradients[pass->gradient_count++];
    *gradient = (SpelledGradient){tensor, basis_sizes(&a->lifter->basis, tensor), a->facts[i].of};
    if (a->facts[i].has_addends && !match_input_gradient(a, gradient))
      return 0;
    wrt |= BIT(gradient->of);
  }
  return wrt;
}

// Whether a product of the gradient and the input would stay.
static bool leaves_product(Attempt *a) {
  for (int i = 0; i < a->tensors.count; i++) {
    if (!a->facts[i].is_needed || a->facts[i].is_gradient)
      continue;
    Polynomial value = lift(a->lifter, a->tensors.values[i]);
    if (value.is_valid &&
        (symbols_within(&a->lifter->table, &value) & INPUT_AND_GRAD) == INPUT_AND_GRAD)
      return true;
  }
  return false;
}

static bool find_place(BackwardPass *pass, MlirBlock block) {
  pass->place = defining_op(pass->gradients[0].tensor);
  for (int i = 0; i < pass->gradient_count; i++) {
    FOR_EACH_USE(use, pass->gradients[i].tensor) {
      MlirOperation user = ancestor_in(block, mlirOpOperandGetOwner(use));
      if (user.ptr && mlirOperationIsBeforeInBlock(user, pass->place))
        pass->place = user;
    }
  }
  bool is_ready = is_defined_before(pass->grad.tensor, pass->place) &&
                  is_defined_before(pass->norm.input, pass->place);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    is_ready &= is_defined_before(pass->norm.parameters[operand].tensor, pass->place);
  return is_ready;
}

// Returns how many operands have a gradient.
static int attempt(Attempt *a, const LiftedParameter *grad, const char **why_not) {
  *a = (Attempt){a->lifter, a->norm, a->block, .pass = {*a->norm, *grad},
                 .tensors = descendants_of(grad->tensor, a->block, THROUGH_REDUCTIONS)};
  start_lifting(a, grad);
  find_input_gradients(a);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    find_parameter_gradients(a, operand);
  uint64_t wrt = keep_needed_gradients(a);
  // An op for the parameters alone would only add work to a backward pass that stays.
  if (!a->scale.is_valid &&
      (a->divides_grad || (HAS_BIT(wrt, OPERAND_SCALE) && leaves_product(a)))) {
    *why_not = "what it gives for the input is not the gradient of this norm";
    return 0;
  }
  // A sum of the gradient alone needs no norm.
  if (!(wrt & ~BIT(OPERAND_BIAS)))
    return 0;
  if (!HAS_BIT(wrt, OPERAND_BIAS))
    a->pass.norm.parameters[OPERAND_BIAS] = (LiftedParameter){0};
  if (find_place(&a->pass, a->block))
    return count_bits(wrt);
  *why_not = "one of its results is used before all of its operands are there";
  return 0;
}

bool find_backward_pass(const SpelledNorm *norm, BackwardPass *pass, const char **why_not) {
  SpelledNorm whole = *norm;
  bool is_usual = norm->reduced.count && !norm->epsilon_at && !norm->is_rescaled;
  Attempt a = {is_usual ? lifter_create(LIFT_BACKWARD) : NULL, &whole,
               mlirOperationGetBlock(root_op(norm->root))};
  *why_not = NULL;
  if (!a.lifter)
    return false;
  start_lifting(&a, &(LiftedParameter){0});
  // With one row, the scale is as large as a gradient, so it must be known first. Else the search
  // for it waits, since most norms have no backward pass.
  bool is_one_row = is_full(&a, &norm->reduced);
  if (is_one_row)
    complete_parameters(&a, whole.parameters);
  a.lifter->ends_at_next_layer = true;
  start_lifting(&a, &(LiftedParameter){0});
  GradCandidates candidates;
  find_grad_candidates(a.lifter, &whole, &candidates);
  if (candidates.count && !is_one_row)
    complete_parameters(&a, whole.parameters);
  int best = 0;
  for (const LiftedParameter *grad = candidates.tensors;
       grad < candidates.tensors + candidates.count; grad++) {
    int count = attempt(&a, grad, why_not);
    // An earlier gradient leaves fewer ops.
    if (count > best ||
        (count && count == best && is_defined_after(pass->grad.tensor, grad->tensor))) {
      *pass = a.pass;
      best = count;
    }
  }
  free(a.lifter);
  return best > 0;
}
