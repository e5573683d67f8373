// One pass over each fiber, as a few levels of short reductions.
#ifndef NORM_KERNEL_LINALG_BLOCKS_H
#define NORM_KERNEL_LINALG_BLOCKS_H

#include "lib/kernel/linalg/phase_op.h"

typedef struct {
  const Phase *phase;
  // Runs after the phase's formula, and sets each of the variables `totals` to what the element
  // adds to it. They may also be among `uses`, which adds to what the phase uses.
  void (*list_terms)(Env *env, const Reduction *reduction);
  VariableSet totals;
  VariableSet uses;
  const Combiner *combiner;
  // Whether the totals have low words.
  bool is_double_word;
} Pass;

// Each sets the emitter's variables `totals`. The second takes only the first element of a fiber.
void reduce_fibers(LinalgEmitter *e, const Pass *pass);
void reduce_first_elements(LinalgEmitter *e, const Pass *pass);

#endif
