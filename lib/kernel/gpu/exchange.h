// How the members of a team combine their values: an all-reduce.
#ifndef NORM_KERNEL_GPU_EXCHANGE_H
#define NORM_KERNEL_GPU_EXCHANGE_H

#include "lib/kernel/gpu/team.h"
#include "lib/kernel/reduction.h"

// The high words, and then the low ones.
static inline Value *word(Accumulators *values, int i) {
  return i < MAX_ACCUMULATORS ? &values->high[i] : &values->low[i - MAX_ACCUMULATORS];
}

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a name.
#define FOR_EACH_WORD(i, values)                                                                   \
  for (int i = 0; (i) < 2 * MAX_ACCUMULATORS; (i)++)                                               \
    if (word(values, i)->ptr)
// NOLINTEND(bugprone-macro-parentheses)

// Values that are combined at the same time. Null ones are left out.
typedef struct {
  Accumulators values;
  const Combiner *combiners[MAX_ACCUMULATORS];
  // The other members may be left with anything.
  bool is_for_leader;
} Exchange;

// Until each value has one lane for each walk.
void combine_lanes(const Team *t, Exchange *exchange);
// Every invocation must get here. The members of a team all get the same bits.
void combine_over_team(const Team *t, Exchange *exchange);
// For the end of a loop's body, whose next turn uses the same workgroup memory again.
void end_exchanges(const Team *t);

#endif
