#include "lib/transforms/raise/gradient/backward_pass.h"

#include "lib/support/inspect.h"
#include "lib/transforms/raise/gradient/grad_candidates.h"
#include "lib/transforms/raise/surroundings.h"

#include <stdlib.h>

// Each coefficient is a product of a few sizes and their inverses.
#define TOLERANCE 1e-12

// One try, with one tensor as the gradient of the output.
typedef struct {
  Reader reader;
  BackwardPass pass;
  // Invalid until the input's gradient shows it.
  Polynomial scale;
  // Whether something divides the gradient by the deviation.
  bool divides_grad;
  // For each of the reader's descendants. The tensor is null if it is no gradient.
  SpelledGradient found[MAX_DESCENDANTS];
  // Whether it is computed from the input's gradient.
  bool is_later[MAX_DESCENDANTS];
  // Whether it is still read once the gradients are replaced.
  bool is_needed[MAX_DESCENDANTS];
} Attempt;

//===--- The formulas of docs/ops.md ---===//

static Polynomial normalized(const Reader *r) {
  return polynomial_multiply(polynomial_subtract(polynomial_symbol(INPUT_ATOM, 1), r->mean),
                             r->inverse_deviation);
}

static Polynomial input_gradient(Reader *r, Polynomial scale) {
  AxisSet reduced = r->table.grid.reduced;
  Polynomial h = normalized(r);
  Polynomial u = polynomial_multiply(polynomial_symbol(GRAD_ATOM, 1), scale);
  Polynomial along = atoms_mean(&r->table, polynomial_multiply(u, h), reduced);
  if (r->norm->subtract_mean)
    u = polynomial_subtract(u, atoms_mean(&r->table, u, reduced));
  return polynomial_multiply(polynomial_subtract(u, polynomial_multiply(h, along)),
                             r->inverse_deviation);
}

static Polynomial parameter_gradient(Reader *r, Operand of, AxisSet axes) {
  Polynomial term = polynomial_symbol(GRAD_ATOM, 1);
  if (of == OPERAND_SCALE)
    term = polynomial_multiply(term, normalized(r));
  return atoms_sum(&r->table, term, r->table.grid.all & ~axes);
}

//===--- The input's gradient ---===//

// The factor of atom / deviation, in the term that has nothing else of the input or the gradient.
static Polynomial factor_of(const Reader *r, const Polynomial *value, int atom) {
  int deviation = last_bit(polynomial_symbols(&r->inverse_deviation));
  for (int i = 0; deviation >= 0 && i < value->count; i++) {
    Term term = value->terms[i];
    if (term.powers[atom] != 1 || term.powers[deviation] != -1)
      continue;
    term.powers[atom] = term.powers[deviation] = 0;
    Polynomial factor = polynomial_of_term(term);
    if (!(atoms_tensors(&r->table, &factor) & INPUT_AND_GRAD))
      return factor;
  }
  return INVALID_POLYNOMIAL;
}

// Whether a term is the gradient times a power of some deviation, with nothing else of the input.
// Every gradient of an input has one, right or wrong, and no gradient of a parameter does.
static bool has_direct_term(const Reader *r, const Polynomial *value) {
  for (int i = 0; value->is_valid && i < value->count; i++) {
    uint64_t kinds = 0;
    FOR_EACH_BIT(index, term_symbols(&value->terms[i]))
      if (HAS_BIT(r->table.atoms[index].tensors, INPUT_ATOM))
        kinds |= BIT(r->table.atoms[index].kind);
    if (value->terms[i].powers[GRAD_ATOM] && kinds == BIT(ATOM_SQRT))
      return true;
  }
  return false;
}

// The atom that a term is, if that is a tensor and its coefficient is 1.
static const Atom *tensor_of_term(const Reader *r, Term term) {
  Polynomial value = polynomial_of_term(term);
  int index = last_bit(term_symbols(&term));
  Polynomial atom = polynomial_symbol(index, 1);
  return index >= 0 && polynomial_equal(&value, &atom, TOLERANCE) &&
                 r->table.atoms[index].kind == ATOM_TENSOR
             ? &r->table.atoms[index]
             : NULL;
}

static LiftedParameter parameter_of_atom(const Grid *grid, const Atom *atom) {
  return (LiftedParameter){true, atom->tensor,
                           .parts = parts_of_axes(&grid->space.sizes, atom->axes),
                           .sizes = grid_sizes_of(grid, atom->tensor, atom->axes)};
}

static bool read_scale(const Reader *r, const Polynomial *factor, LiftedParameter *scale) {
  const Grid *grid = &r->table.grid;
  const LiftedParameter *forward = &r->norm->parameters[OPERAND_SCALE];
  const Atom *atom = tensor_of_term(r, factor->terms[0]);
  if (atom) {
    *scale = parameter_of_atom(grid, atom);
    // The next layer's backward pass ends with a product too, by one of its statistics.
    return is_scale_of(r->norm, atom->tensor) ||
           (atom->axes != grid->all && !is_made_of_sums(atom->tensor));
  }
  Polynomial one = polynomial_constant(1), constant = polynomial_constant(forward->constant);
  bool is_one = polynomial_equal(factor, &one, TOLERANCE);
  *scale = is_one ? (LiftedParameter){0} : *forward;
  return is_one || (forward->is_present && !forward->tensor.ptr &&
                    polynomial_equal(factor, &constant, TOLERANCE));
}

static bool match_input_gradient(Attempt *a, Value tensor, SpelledGradient *gradient) {
  Reader *r = &a->reader;
  AxisSet all = r->table.grid.all;
  Polynomial value = reader_read(r, tensor, all);
  Polynomial factor = factor_of(r, &value, GRAD_ATOM);
  LiftedParameter scale;
  a->divides_grad |= has_direct_term(r, &value);
  if (!factor.is_valid || !read_scale(r, &factor, &scale) ||
      (a->scale.is_valid && !polynomial_equal(&factor, &a->scale, TOLERANCE)))
    return false;
  SpelledGradient found = {tensor, OPERAND_INPUT, all};
  Polynomial own = polynomial_constant(0);
  for (int i = 0; i < value.count; i++) {
    const Atom *addend = tensor_of_term(r, value.terms[i]);
    if (addend && addend->axes == all && found.addend_count < MAX_ADDENDS)
      found.addends[found.addend_count++] = addend->tensor;
    else
      own = polynomial_add(own, polynomial_of_term(value.terms[i]));
  }
  Polynomial expected = input_gradient(r, factor);
  if (!polynomial_equal(&own, &expected, TOLERANCE))
    return false;
  *gradient = found;
  a->scale = factor;
  a->pass.norm.parameters[OPERAND_SCALE] = scale;
  return true;
}

// A reshape or a narrowing cast of a gradient is still that gradient, and may spare the op a cast.
static bool may_extend(const SpelledGradient *gradient, MlirOperation user) {
  Element from = float_of(type_of(gradient->tensor));
  return gradient->tensor.ptr && !gradient->addend_count &&
         (is_plain_reshape(user) ||
          (is_cast(user) && from != ELEMENT_F64 &&
           element_holds(from, float_of(type_of(mlirOperationGetResult(user, 0))))));
}

static void find_input_gradients(Attempt *a) {
  const Descendants *list = &a->reader.descendants;
  for (int i = 0; i < list->count; i++) {
    MlirOperation op = defining_op(list->values[i]);
    for (intptr_t operand = 0; operand < mlirOperationGetNumOperands(op); operand++) {
      int from = descendants_find(list, defining_op(mlirOperationGetOperand(op, operand)));
      a->is_later[i] |=
          from >= 0 &&
          (a->is_later[from] || (a->found[from].tensor.ptr && !may_extend(&a->found[from], op)));
    }
    if (!a->is_later[i])
      match_input_gradient(a, list->values[i], &a->found[i]);
  }
}

//===--- The parameters' gradients ---===//

// Among the ops of a backward pass, the search for the norm may stop short of its scale or bias.
static void complete_parameters(Reader *r, SpelledNorm *norm) {
  const Grid *grid = &r->table.grid;
  LiftedParameter *parameters = norm->parameters;
  // With one row, it may even have taken the gradient for the scale.
  bool is_one_row = grid->reduced == grid->all;
  if (is_one_row && parameters[OPERAND_SCALE].tensor.ptr)
    parameters[OPERAND_SCALE] = (LiftedParameter){0};
  Descendants list;
  descendants_init(&list, norm->input, mlirOperationGetBlock(norm->root.op));
  for (int i = 0; i < list.count; i++) {
    if (parameters[OPERAND_SCALE].is_present && parameters[OPERAND_BIAS].is_present)
      return;
    Polynomial y = reader_read(r, list.values[i], grid->all);
    Polynomial parts[OPERAND_COUNT] = {[OPERAND_SCALE] = factor_of(r, &y, INPUT_ATOM)};
    parts[OPERAND_BIAS] =
        polynomial_subtract(y, polynomial_multiply(normalized(r), parts[OPERAND_SCALE]));
    if (!parts[OPERAND_BIAS].is_valid || parts[OPERAND_BIAS].count > 1 ||
        (is_one_row && is_summed(list.values[i])))
      continue;
    FOR_EACH_BIT(of, SCALE_AND_BIAS) {
      const Atom *atom = parts[of].count ? tensor_of_term(r, parts[of].terms[0]) : NULL;
      if (atom && (is_one_row || atom->axes != grid->all) && !parameters[of].is_present)
        parameters[of] = parameter_of_atom(grid, atom);
    }
  }
}

static bool accumulates(Value tensor) {
  Value start = linalg_destination(tensor);
  return start.ptr && op_is(defining_op(start), "linalg.fill");
}

static void find_parameter_gradients(Attempt *a, Operand of) {
  Reader *r = &a->reader;
  const LiftedParameter *parameter = &a->pass.norm.parameters[of];
  AxisSet axes = 0;
  if (!parameter->tensor.ptr || !parts_axes(&parameter->parts, &r->table.grid.space.sizes, &axes))
    return;
  Polynomial expected = parameter_gradient(r, of, axes);
  for (int i = 0; i < r->descendants.count; i++) {
    Value tensor = r->descendants.values[i];
    // With one row, each copy of the gradient would pass for the bias's.
    if (a->is_later[i] || (of == OPERAND_BIAS && axes == r->table.grid.all && !accumulates(tensor)))
      continue;
    Polynomial value = reader_read(r, tensor, axes);
    if (polynomial_equal(&value, &expected, TOLERANCE))
      a->found[i] = (SpelledGradient){tensor, of, axes};
  }
}

//===--- What to replace ---===//

// Returns the operands that have a gradient, as a bit set.
static uint64_t keep_needed_gradients(Attempt *a, MlirBlock block) {
  const Descendants *list = &a->reader.descendants;
  BackwardPass *pass = &a->pass;
  uint64_t wrt = 0;
  for (int i = list->count - 1; i >= 0 && i < MAX_DESCENDANTS; i--) {
    FOR_EACH_USE(use, list->values[i]) {
      int user = descendants_find(list, user_in_block(use, block));
      a->is_needed[i] |= user < 0 || (a->is_needed[user] && !a->found[user].tensor.ptr);
    }
    if (!a->is_needed[i] || !a->found[i].tensor.ptr)
      continue;
    if (pass->gradient_count == MAX_GRADIENTS)
      return 0;
    pass->gradients[pass->gradient_count++] = a->found[i];
    wrt |= BIT(a->found[i].of);
  }
  return wrt;
}

// Whether a product of the gradient and the input would stay.
static bool leaves_product(Attempt *a) {
  Reader *r = &a->reader;
  for (int i = 0; i < r->descendants.count; i++) {
    if (!a->is_needed[i] || a->found[i].tensor.ptr)
      continue;
    Polynomial value = reader_read(r, r->descendants.values[i], r->table.grid.all);
    if (value.is_valid && (atoms_tensors(&r->table, &value) & INPUT_AND_GRAD) == INPUT_AND_GRAD)
      return true;
  }
  return false;
}

static bool find_place(BackwardPass *pass, MlirBlock block) {
  pass->place = defining_op(pass->gradients[0].tensor);
  for (int i = 0; i < pass->gradient_count; i++) {
    FOR_EACH_USE(use, pass->gradients[i].tensor) {
      MlirOperation user = user_in_block(use, block);
      if (user.ptr && mlirOperationIsBeforeInBlock(user, pass->place))
        pass->place = user;
    }
  }
  bool is_ready = is_defined_before(pass->grad, pass->place) &&
                  is_defined_before(pass->norm.input, pass->place);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS) {
    Value tensor = pass->norm.parameters[operand].tensor;
    is_ready &= !tensor.ptr || is_defined_before(tensor, pass->place);
  }
  return is_ready;
}

// Returns how many operands have a gradient.
static int attempt(Attempt *a, const SpelledNorm *norm, const Grid *grid, Value grad,
                   const char **why_not) {
  MlirBlock block = mlirOperationGetBlock(norm->root.op);
  reader_init(&a->reader, norm, grid, grad);
  a->pass = (BackwardPass){*norm, *grid, grad};
  a->scale = INVALID_POLYNOMIAL;
  a->divides_grad = false;
  for (int i = 0; i < a->reader.descendants.count; i++) {
    a->found[i].tensor = NO_VALUE;
    a->is_later[i] = a->is_needed[i] = false;
  }
  find_input_gradients(a);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    find_parameter_gradients(a, operand);
  uint64_t wrt = keep_needed_gradients(a, block);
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
  if (find_place(&a->pass, block))
    return count_bits(wrt);
  *why_not = "one of its results is used before all of its operands are there";
  return 0;
}

bool find_backward_pass(const SpelledNorm *norm, BackwardPass *pass, const char **why_not) {
  Grid grid;
  *why_not = NULL;
  Attempt *a = grid_init(&grid, norm) ? malloc(sizeof *a) : NULL;
  if (!a)
    return false;
  SpelledNorm whole = *norm;
  reader_init(&a->reader, &whole, &grid, NO_VALUE);
  // Only in one row does the scale look like a gradient. Else a forward pass is spared the work.
  bool is_one_row = grid.reduced == grid.all;
  if (is_one_row)
    complete_parameters(&a->reader, &whole);
  Candidates candidates = grad_candidates(&a->reader);
  if (candidates.count && !is_one_row)
    complete_parameters(&a->reader, &whole);
  int best = 0;
  for (int i = 0; i < candidates.count; i++) {
    Value grad = candidates.values[i];
    int count = attempt(a, &whole, &grid, grad, why_not);
    // An earlier gradient leaves fewer ops.
    if (count > best || (count && count == best && defining_op(pass->grad).ptr &&
                         is_defined_before(grad, defining_op(pass->grad)))) {
      *pass = a->pass;
      best = count;
    }
  }
  free(a);
  return best > 0;
}
