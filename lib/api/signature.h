// A function's Interface, made independent of the context so that any thread can check a call.
#ifndef NORM_API_SIGNATURE_H
#define NORM_API_SIGNATURE_H

#include "lib/api/compilation.h"
#include "lib/api/tensors.h"

typedef struct {
  // First, so that a caller's pointer is to the whole.
  NormSignature base;
  // Its types, locations and name die with the context.
  Interface interface;
  char *name;
  // These two have the arguments, and then the results.
  NormPort *ports;
  Description *types;
  // The location of each constraint, as it starts a message.
  Text *places;
} Signature;

// Gives those of the compilation's public functions, in order, and renames its symbols. Destroy
// them even after a failure.
bool signatures_create(const Compilation *compilation, Signature **signatures, int *count);
void signatures_destroy(Signature *signatures, int count);

// One evaluation of a function's size rules. It allocates only for a large function.
typedef struct {
  // One for each argument.
  Shape *shapes;
  // One for each step.
  int64_t *values;
  // As many words of 64 bits as were asked for.
  void *spare;
  void *allocated;
  _Alignas(int64_t) unsigned char room[4096];
} SizeEvaluation;

// False if memory runs out, and then it needs no deinitializing. It must not move.
bool evaluation_init(SizeEvaluation *evaluation, const Interface *interface, size_t spare_words);
void evaluation_deinit(SizeEvaluation *evaluation);
// Checks the arguments' types and sizes, and fills in the evaluation.
NormError *evaluate_sizes(const Signature *signature, const NormTensor *arguments, intptr_t count,
                          SizeEvaluation *evaluation);
// Gives a result's shape after that, if it is a valid one.
NormError *find_result_shape(const Interface *interface, const SizeEvaluation *evaluation,
                             int result, Shape *shape);

#endif
