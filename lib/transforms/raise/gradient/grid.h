// One shape of a norm's input, whose axes place every tensor of its backward pass. A tensor runs
// along some of them, in their order, so a reshape changes nothing.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_GRID_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_GRID_H

#include "lib/transforms/raise/formula.h"

typedef struct {
  InputSpace space;
  // Neither has an axis of size 1.
  AxisSet all;
  AxisSet reduced;
} Grid;

// The grid's axes that make up each axis of a tensor, or each loop of an op.
typedef struct {
  int rank;
  AxisSet axes[MAX_RANK];
} Layout;

// Splits the input's axes until the statistics and the parameters run along whole ones.
bool grid_init(Grid *grid, const SpelledNorm *norm);
bool grid_fits(const Grid *grid, Value tensor, AxisSet axes);
// Of a tensor that fits.
RelativeSizes grid_sizes_of(const Grid *grid, Value tensor, AxisSet axes);

// Places an op's loops, given the axes of its result. Those of a sum get the first axes that fit.
bool layout_of_loops(Layout *loops, const Grid *grid, const StructuredOp *structured, AxisSet axes);
// The axes that an operand runs along. False if it has them in another order.
bool operand_axes(const Grid *grid, const Layout *loops, const IndexedOperand *operand,
                  AxisSet *axes);
// Whether layouts hold across a reshape, which they need not if it has several dynamic sizes.
bool keeps_layout(const Grid *grid, MlirOperation reshape);

#endif
