// Tensors whose elements are known at compile time. Reshapes, transposes and broadcasts only change
// strides, so nothing is copied until arithmetic is done.
#ifndef NORM_TRANSFORMS_FOLD_KNOWN_H
#define NORM_TRANSFORMS_FOLD_KNOWN_H

#include "lib/builder/tensor.h"
#include "lib/match/basic_op.h"
#include "lib/support/constants.h"

typedef struct {
  Constant constant;
  // Static. Size 1 and stride 0 mark an axis along which the tensor is the same, however long.
  Shape shape;
  int64_t strides[MAX_RANK];
} Known;

Known known_splat(int rank, double value);
// Sees through the reshapes, casts, transposes, broadcasts and fills of a constant.
bool known_of_value(Value value, Known *known);
bool known_of_operand(const IndexedOperand *operand, int loop_count, Known *over_loops);
AxisSet known_axes(const Known *known);

// These re-index in place. They fail if strides can't express the result.
// Axis i becomes axis targets[i] of `rank`; a negative target drops it.
bool known_move_axes(Known *known, const int8_t *targets, int rank);
bool known_to_loops(Known *known, const IndexedOperand *operand, int loop_count);
bool known_from_loops(Known *known, const IndexedOperand *operand);
// Whether the op is a reshape that a known tensor can be carried through.
bool is_followed_reshape(MlirOperation op);

// A known tensor that owns its elements. Start from `Table table = {0}`.
typedef struct {
  ConstantBuffer buffer;
  Known known;
} Table;

enum { MAX_TERMS = 4 };
// The most elements that a splat or a broadcast is written out to.
enum { MAX_SPELLED_OUT = 1 << 20 };

typedef struct {
  // Gets one element of each term. The terms have one rank, and broadcast to each other.
  double (*formula)(const double *terms);
  const Known *terms[MAX_TERMS];
  // Sizes to spell out even where no term varies, or null.
  const Shape *at_least;
  // Axes to add up along, for f64 tables only.
  AxisSet summed;
} TableSpec;

// Replaces a table, which may be among the terms, with the formula in f64 rounded to `element`.
// False if sizes disagree, an element is not finite or memory runs out.
bool table_compute(Table *table, MlirType element, TableSpec spec);
void table_deinit(Table *table);
// Re-indexes from one end of such a reshape to the other, `to`. Where axes merge that strides
// can't, as when channels are flattened with an image, it spells those axes out in `storage`.
bool known_reshape_or_copy(Known *known, Table *storage, MlirOperation op, Value to);
// Formulas for a TableSpec.
double first_term(const double *terms);
double product_of_terms(const double *terms);
double product_plus_term(const double *terms);

// Empties a table into an arith.constant that has only `axes`, which include all it varies along.
// It is a resource if `origin`, which may be null, is one.
Value ir_table(Builder *b, Table *table, AxisSet axes, const Known *origin);
// Likewise, broadcast to the type and sizes of `model`.
Value ir_table_like(Builder *b, Table *table, Value model, const Known *origin);

#endif
