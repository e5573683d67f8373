// A linalg.generic whose body runs a recipe's formulas.
#ifndef NORM_KERNEL_LINALG_PHASE_OP_H
#define NORM_KERNEL_LINALG_PHASE_OP_H

#include "lib/builder/tensor.h"
#include "lib/kernel/recipe.h"

typedef struct {
  Builder *b;
  const Recipe *recipe;
  Value *tensors;
  // Of the grid, and of a variable's tensor, which has size 1 along the reduced dimensions.
  Extents grid;
  Extents fibers;
  // Null in a recipe without a reduction.
  Value fiber_length;
  Value variables[MAX_VARIABLES];
  // The maps of fibers that come before this phase get no op. Each op computes them for itself.
  const Phase *first_op;
} LinalgEmitter;

// An op under construction, with the handles of its inputs. Its first loops are the grid's.
typedef struct {
  Generic generic;
  int tensors[MAX_TENSORS];
  int variables[MAX_VARIABLES];
} PhaseOp;

void phase_op_add_inputs(const LinalgEmitter *e, PhaseOp *op, TensorSet reads, VariableSet uses);
// Gives the elements of the inputs.
Env phase_op_open(const LinalgEmitter *e, PhaseOp *op);

// For an op without a reduction, whose outputs are some variables and then some tensors.
void phase_op_add_outputs(const LinalgEmitter *e, PhaseOp *op, const Extents *extents,
                          VariableSet variables, TensorSet tensors);
void phase_op_close(LinalgEmitter *e, PhaseOp *op, const Env *env, VariableSet variables,
                    TensorSet tensors);

// In reduction.c. Emits the ops that give the variables which a reduction defines.
void emit_reduction(LinalgEmitter *e, const Phase *phase);

#endif
