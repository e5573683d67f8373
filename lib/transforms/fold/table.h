// Arithmetic on known tensors at compile time, and the constants that hold its results.
#ifndef NORM_TRANSFORMS_FOLD_TABLE_H
#define NORM_TRANSFORMS_FOLD_TABLE_H

#include "lib/builder/tensor.h"
#include "lib/transforms/fold/known.h"

// A known tensor that owns its elements. Start from `Table table = {0}`.
typedef struct {
  ConstantBuffer buffer;
  KnownTensor known;
} Table;

enum { MAX_TABLE_TERMS = 5 };
// The most elements that a splat or a broadcast is written out to.
enum { MAX_SPELLED_OUT = 1 << 20 };

typedef struct {
  // Gets one element of each term. The terms have one rank, and broadcast to each other.
  double (*formula)(const double *terms);
  const KnownTensor *terms[MAX_TABLE_TERMS];
  // Sizes to spell out even where no term varies, or null.
  const Shape *at_least;
  // Axes to add up along, for f64 tables only.
  AxisSet summed;
} TableSpec;

// Replaces a table, which may be among the terms, with the formula in f64 rounded to `element`.
// False if sizes disagree, an element is not finite or memory runs out.
bool table_compute(Table *table, MlirType element, TableSpec spec);
void table_deinit(Table *table);
// As known_reshape, but where axes merge that strides can't, as when channels are flattened with an
// image, it spells those axes out in `storage`.
bool known_reshape_or_copy(KnownTensor *known, Table *storage, MlirOperation op, Value to);
// Formulas for a TableSpec.
double first_term(const double *terms);
double product_of_terms(const double *terms);
double product_plus_term(const double *terms);

// Empties a table into an arith.constant that has only `axes`, which include all it varies along.
// It is a resource if `origin`, which may be null, is one.
Value ir_table(Builder *b, Table *table, AxisSet axes, const KnownTensor *origin);
// Likewise, broadcast to the type and sizes of `model`.
Value ir_table_like(Builder *b, Table *table, Value model, const KnownTensor *origin);

#endif
