// What an op requires of its operands' sizes, and the sizes of its results. The verifier, the
// rewrites, the lowerings and lib/sizes all read them here.
#ifndef NORM_DIALECT_SIZES_H
#define NORM_DIALECT_SIZES_H

#include "dialect/view.h"
#include "lib/builder/tensor.h"

// A dimension of an operand or a destination has the size of an axis of the input, which is a
// multiple of `groups`. For the input itself, only the latter says anything. With NO_AXIS, the size
// is `groups` itself.
typedef struct {
  // OPERAND_COUNT for a destination.
  Operand operand;
  const char *name;
  Value tensor;
  int dimension;
  int input_axis;
  int64_t groups;
} SizeRequirement;

typedef struct {
  SizeRequirement items[(OPERAND_COUNT + MAX_RESULTS) * MAX_RANK];
  int count;
} SizeRequirements;

// In the order of the operands, leaving out the unranked ones. The input must be ranked, and no
// operand may have a higher rank.
SizeRequirements norm_op_size_requirements(const NormOp *op);

// A result has the shape of an operand, but a computed statistic has size 1 on the reduced axes,
// and on a group norm one value for each group.
typedef struct {
  Operand operand;
  bool is_computed_statistic;
} ResultSource;

ResultSource norm_op_result_source(const NormOp *op, Result result);
// A computed statistic keeps the type that it has, or else gets the narrowest that is allowed.
Element norm_op_result_element(const NormOp *op, Result result);
// A computed statistic needs a ranked input.
MlirType norm_op_result_type(const NormOp *op, Result result);

// These take a ranked op.

// Whether the types prove all that the op requires.
bool norm_op_needs_no_checks(const NormOp *op);
// Emits a cf.assert for each requirement that the types leave open.
void ir_check_sizes(Builder *b, const NormOp *op);
// Reads the operands and destinations alone, so it can be emitted before the op.
Extents ir_result_extents(Builder *b, const NormOp *op, Result result);
Extents ir_view_extents(Builder *b, const NormOp *op, const LayerView *view);

#endif
