// Several reductions of each fiber in one linalg.generic, as the lanes of a last, parallel loop.
// The op then has one result and one combining op, which upstream's transforms ask of a reduction.
#ifndef NORM_KERNEL_LINALG_LANES_H
#define NORM_KERNEL_LINALG_LANES_H

#include "lib/kernel/linalg/phase_op.h"

// The most that reduction.c needs, for two centered terms of a dynamic length.
enum { MAX_LANE_RESULTS = 56 };

// Tensors with an element for each fiber and no reduced axes, or their elements in an op's body.
typedef struct {
  Value values[MAX_LANE_RESULTS];
  int count;
} LaneResults;

// Some lanes of an op. Each picks one of several values, and has a factor of its own.
typedef struct {
  double choices[MAX_LANE_RESULTS];
  double factors[MAX_LANE_RESULTS];
  int count;
} LaneTable;

void add_lane(LaneTable *table, int choice, double factor);

typedef struct {
  const Phase *phase;
  LaneTable table;
  // The results' element type. `list_values` takes any magnitudes that the combiner asks for.
  MlirType type;
  const Combiner *combiner;
  // Sets the values that the lanes pick from, given the phase's terms and the earlier results.
  void (*list_values)(const void *context, const Pair *terms, const LaneResults *earlier,
                      Pair *values);
  // If there is one, it turns a lane's value, times its factor, into the results' type. Otherwise
  // the value's high word has that type.
  Value (*convert)(const void *context, Pair value);
  const void *context;
} LaneReduction;

// Appends a tensor for each lane to `results`.
void reduce_lanes(const LinalgEmitter *e, const LaneReduction *reduction, LaneResults *results);

// Adds the results to an op's inputs, and returns the handle of the first.
int add_lane_inputs(const LinalgEmitter *e, PhaseOp *op, const LaneResults *results);
LaneResults lane_elements(const PhaseOp *op, int first_handle, int count);

#endif
