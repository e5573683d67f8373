// A function's signature, with an array for each of its arguments and results.
#ifndef NORM_RUN_CALL_H
#define NORM_RUN_CALL_H

#include "tools/common/array.h"

#include <norm/norm.h>

typedef struct {
  NormSignature *signature;
  int argument_count;
  int result_count;
  // They start empty, and the results follow the arguments in memory.
  Array *arguments;
  Array *results;
  // The same arrays as the library takes them, once the results are allocated.
  NormTensor *tensors;
} Call;

// These print the cause of a failure. A Call needs deinitializing even after one.
bool call_init(Call *call, MlirModule module, const char *function);
void call_deinit(Call *call);
// Checks that the arguments' sizes fit together, and allocates the results.
bool allocate_results(const Call *call);

Shape port_shape(const NormPort *port);

#endif
