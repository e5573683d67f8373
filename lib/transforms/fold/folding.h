// The linear map x * slope + intercept that a norm with given statistics comes to.
#ifndef NORM_TRANSFORMS_FOLD_FOLDING_H
#define NORM_TRANSFORMS_FOLD_FOLDING_H

#include "lib/transforms/fold/table.h"
#include "lib/transforms/plain_op.h"

// The last two say what the norm's input is like, and so what rounding a weight will cost.
typedef enum { PART_SLOPE, PART_INTERCEPT, PART_MEAN, PART_INVERSE_DEVIATION, PART_COUNT } Part;

// The map of a norm with constant parameters, on its way from the norm to some weights.
typedef struct {
  // Each has the rank of the tensor that the map applies to.
  KnownTensor parts[PART_COUNT];
  // How many times the farthest mean fits into max-mean.
  double headroom;
} KnownLinear;

typedef struct {
  // Whether all parameters are constants, and so the tables are filled in.
  bool is_known;
  // A view of them.
  KnownLinear linear;
  Table slope;
  Table intercept;
  Table inverse_deviation;
  // In the type of the op's arithmetic.
  Table rounded_slope;
  Table rounded_intercept;
  // Why the op must stay as it is.
  Description obstacle;
} Folding;

// False, with an obstacle, if the op must stay. It needs folding_deinit either way.
bool folding_init(Folding *folding, const NormOp *op, double max_mean);
void folding_deinit(Folding *folding);
// In that order, and shaped to broadcast as in NumPy: constants if they are known, and else
// computed at run time.
void ir_slope_and_intercept(Builder *b, const NormOp *op, Folding *folding, Value linear[2]);

bool has_given_statistics(const NormOp *op);
// Adds an operand of the op to a generic whose loop 0 is axis `first_axis` of the op's input.
int parameter_input(Generic *generic, const NormOp *op, Operand operand, int first_axis);

#endif
