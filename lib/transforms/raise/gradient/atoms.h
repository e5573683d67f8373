// The symbols of a backward pass's polynomials. Unlike those of lib/match, a mean may be that of
// any product, and over any axes.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_ATOMS_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_ATOMS_H

#include "lib/transforms/raise/gradient/grid.h"

typedef enum {
  // An element of a tensor that is not looked into.
  ATOM_TENSOR,
  // A dynamic size of the input.
  ATOM_SIZE,
  ATOM_MEAN,
  ATOM_SQRT,
} AtomKind;

typedef struct {
  AtomKind kind;
  // The grid's axes that it varies along.
  AxisSet axes;
  // The grid's axes that a mean is over, or the input's axis that has a size.
  AxisSet over;
  Value tensor;
  // Of a square root, or of a mean, where it is one product.
  Polynomial argument;
  // The atoms of ATOM_TENSOR that it is made of, as a bit set.
  uint64_t tensors;
} Atom;

// The norm's input, and the gradient of its output.
enum { INPUT_ATOM, GRAD_ATOM };
#define INPUT_AND_GRAD (BIT(INPUT_ATOM) | BIT(GRAD_ATOM))

typedef struct {
  Grid grid;
  int count;
  Atom atoms[MAX_SYMBOLS];
} Atoms;

void atoms_init(Atoms *table, const Grid *grid, Value grad);
// The atoms of ATOM_TENSOR that a value is made of, as a bit set.
uint64_t atoms_tensors(const Atoms *table, const Polynomial *value);
AxisSet atoms_axes(const Atoms *table, const Polynomial *value);

Polynomial atoms_tensor(Atoms *table, Value tensor, AxisSet axes);
Polynomial atoms_size(Atoms *table, RelativeSize size);
Polynomial atoms_mean(Atoms *table, Polynomial value, AxisSet over);
Polynomial atoms_sum(Atoms *table, Polynomial value, AxisSet over);
Polynomial atoms_sqrt(Atoms *table, Polynomial value);
Polynomial atoms_inverse(Atoms *table, Polynomial value);

Polynomial polynomial_subtract(Polynomial a, Polynomial b);

#endif
