// What a kernel computes, with all that does not matter to it taken out: which op it was, axes of
// size 1, and the bounds between neighbouring axes that every operand treats alike.
#ifndef NORM_KERNEL_PROBLEM_H
#define NORM_KERNEL_PROBLEM_H

#include "dialect/view.h"

// One more for the dimension of size 1 that stands in where no axis is kept.
enum { MAX_DIMS = MAX_RANK + 1 };

typedef enum { STATISTICS_NONE, STATISTICS_GIVEN, STATISTICS_COMPUTED } StatisticsSource;

// Equal bytes mean equal kernels.
typedef struct {
  int rank;
  int64_t sizes[MAX_DIMS];
  // The dimensions along which the statistics differ, never none. For scale_shift, those along
  // which the scale or the bias does.
  AxisSet kept;
  AxisSet varies[OPERAND_COUNT];
  // ELEMENT_NONE where absent.
  Element operands[OPERAND_COUNT];
  Element results[RESULT_COUNT];
  // The type of the arithmetic.
  Element element;

  StatisticsSource source;
  Activation activation;
  double epsilon;
  bool subtract_mean;
  // The mean and variance operands and results are a batch norm's running values.
  bool updates_running;
  bool unbiased;
  double momentum;
} Problem;

// Sets `axes[d]` to the axes of the view that make up dimension d.
void problem_init(Problem *problem, const NormOp *op, const LayerView *view,
                  AxisSet axes[MAX_DIMS]);

AxisSet problem_reduced(const Problem *problem);
// DYNAMIC_SIZE if any of the dimensions is.
int64_t problem_count(const Problem *problem, AxisSet dims);
// Whether an operand varies along all of the dimensions or none, so that they can be walked as one.
bool problem_is_uniform(const Problem *problem, Operand operand, AxisSet dims);
// The bytes that are read and written for each element of the input.
int problem_traffic(const Problem *problem);

#endif
