// A linalg.generic whose body runs a recipe's formulas.
#ifndef NORM_KERNEL_LINALG_PHASE_OP_H
#define NORM_KERNEL_LINALG_PHASE_OP_H

#include "lib/kernel/linalg/domain.h"

typedef struct {
  Builder *b;
  const Recipe *recipe;
  Value *tensors;
  // Of the grid, and of what a map of fibers gives, which has size 1 along the reduced dimensions.
  Extents grid;
  Extents fibers;
  // Null in a recipe without a reduction.
  Value fiber_length;
  // One that comes straight from a reduction lacks the reduced dimensions.
  Value variables[MAX_VARIABLES];
  // The maps of fibers that come before this phase get no op. Each op computes them for itself.
  const Phase *first_op;
} LinalgEmitter;

// The loops of the grid or of the fibers, with some tensors and variables as inputs.
Domain domain_of(const LinalgEmitter *e, const Extents *loops, TensorSet reads, VariableSet uses);

// An op under construction, with the handles of its inputs.
typedef struct {
  Generic generic;
  int handles[INPUT_COUNT];
} PhaseOp;

// The op reduces the loops `reduced`. Add its outputs before opening it.
PhaseOp phase_op_over(const Domain *domain, AxisSet reduced);
// Gives the elements of the inputs.
Env phase_op_open(const LinalgEmitter *e, PhaseOp *op);

// An op without a reduction, which defines and writes what `phase` does.
Env map_open(const LinalgEmitter *e, PhaseOp *op, const Extents *loops, const Phase *phase);
void map_close(LinalgEmitter *e, PhaseOp *op, const Env *env, const Phase *phase);

// In reduction.c. Emits the ops that give the variables which a reduction defines.
void emit_reduction(LinalgEmitter *e, const Phase *phase);

#endif
