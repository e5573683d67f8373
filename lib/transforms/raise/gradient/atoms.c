#include "lib/transforms/raise/gradient/atoms.h"

Polynomial polynomial_subtract(Polynomial a, Polynomial b) {
  return polynomial_add(a, polynomial_scale(b, -1));
}

static bool are_same(const Atom *a, const Atom *b) {
  return a->kind == b->kind && a->axes == b->axes && a->over == b->over &&
         a->tensor.ptr == b->tensor.ptr &&
         (a->kind < ATOM_MEAN || polynomial_equal(&a->argument, &b->argument, ROUNDING_TOLERANCE));
}

static Polynomial intern(Atoms *table, Atom atom) {
  int index = 0;
  while (index < table->count && !are_same(&table->atoms[index], &atom))
    index++;
  if (index == MAX_SYMBOLS)
    return INVALID_POLYNOMIAL;
  atom.tensors = atom.kind == ATOM_TENSOR ? BIT(index) : atoms_tensors(table, &atom.argument);
  if (index == table->count)
    table->atoms[table->count++] = atom;
  return polynomial_symbol(index, 1);
}

void atoms_init(Atoms *table, const Grid *grid, Value grad) {
  table->grid = *grid;
  table->count = 0;
  atoms_tensor(table, grid->space.input, grid->all);
  atoms_tensor(table, grad, grid->all);
}

uint64_t atoms_tensors(const Atoms *table, const Polynomial *value) {
  uint64_t tensors = 0;
  FOR_EACH_BIT(index, polynomial_symbols(value))
    tensors |= table->atoms[index].tensors;
  return tensors;
}

AxisSet atoms_axes(const Atoms *table, const Polynomial *value) {
  AxisSet axes = 0;
  FOR_EACH_BIT(index, polynomial_symbols(value))
    axes |= table->atoms[index].axes;
  return axes;
}

Polynomial atoms_tensor(Atoms *table, Value tensor, AxisSet axes) {
  return intern(table, (Atom){ATOM_TENSOR, axes, .tensor = tensor});
}

Polynomial atoms_size(Atoms *table, RelativeSize size) {
  Polynomial product = size_is_known(size) ? polynomial_constant(size.factor) : INVALID_POLYNOMIAL;
  FOR_EACH_BIT(axis, size.dynamic)
    product = polynomial_multiply(product, intern(table, (Atom){ATOM_SIZE, .over = BIT(axis)}));
  return product;
}

// A mean of a mean is one mean, if the other factors are constant along the inner one's axes. A
// statistic of the input stays whole beside other factors, as it does in the gradient's formula.
static void join_inner_mean(const Atoms *table, Polynomial *product, AxisSet *over) {
  uint64_t factors = polynomial_symbols(product);
  FOR_EACH_BIT(index, factors) {
    const Atom *inner = &table->atoms[index];
    if (inner->kind != ATOM_MEAN || product->terms[0].powers[index] != 1 ||
        (inner->over & (*over | atoms_axes(table, product))) ||
        (factors != BIT(index) && !HAS_BIT(inner->tensors, GRAD_ATOM)))
      continue;
    product->terms[0].powers[index] = 0;
    *product = polynomial_multiply(*product, inner->argument);
    *over |= inner->over;
    return;
  }
}

static Polynomial mean_of_term(Atoms *table, Term term, AxisSet over) {
  Term varying = {1};
  FOR_EACH_BIT(index, term_symbols(&term)) {
    if (table->atoms[index].axes & over) {
      varying.powers[index] = term.powers[index];
      term.powers[index] = 0;
    }
  }
  Polynomial product = polynomial_of_term(varying);
  over &= atoms_axes(table, &product);
  if (!over)
    return polynomial_of_term(term);
  join_inner_mean(table, &product, &over);
  Atom mean = {ATOM_MEAN, atoms_axes(table, &product) & ~over, over, .argument = product};
  return product.is_valid ? polynomial_multiply(polynomial_of_term(term), intern(table, mean))
                          : product;
}

Polynomial atoms_mean(Atoms *table, Polynomial value, AxisSet over) {
  Polynomial mean = value.is_valid ? polynomial_constant(0) : value;
  for (int i = 0; i < value.count; i++)
    mean = polynomial_add(mean, mean_of_term(table, value.terms[i], over));
  return mean;
}

Polynomial atoms_sum(Atoms *table, Polynomial value, AxisSet over) {
  Polynomial count = atoms_size(table, sizes_count(&table->grid.space.sizes, over));
  return polynomial_multiply(atoms_mean(table, value, over), count);
}

Polynomial atoms_sqrt(Atoms *table, Polynomial value) {
  return value.is_valid
             ? intern(table, (Atom){ATOM_SQRT, atoms_axes(table, &value), .argument = value})
             : value;
}

Polynomial atoms_inverse(Atoms *table, Polynomial value) {
  bool is_product = value.count == 1;
  FOR_EACH_BIT(index, polynomial_symbols(&value))
    is_product &= table->atoms[index].kind == ATOM_SIZE || table->atoms[index].kind == ATOM_SQRT;
  // JAX's derivative of a square root divides by the radicand.
  if (!is_product) {
    Polynomial root = atoms_sqrt(table, value);
    return polynomial_symbol(polynomial_as_symbol(&root), -2);
  }
  Term inverse = {1 / value.terms[0].coefficient};
  FOR_EACH_BIT(index, polynomial_symbols(&value))
    inverse.powers[index] = (int8_t)-value.terms[0].powers[index];
  return polynomial_of_term(inverse);
}
