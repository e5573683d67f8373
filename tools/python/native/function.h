// A compiled function as a Python object.
#ifndef NORM_PYTHON_FUNCTION_H
#define NORM_PYTHON_FUNCTION_H

#include "tools/python/native/state.h"

PyObject *function_type_create(PyObject *module);
// Takes the executable.
PyObject *function_create(const State *state, NormExecutable *executable,
                          const NormFunction *function);

enum { MAX_TENSORS = 20 };
typedef struct {
  void *of[MAX_TENSORS];
  int count;
} Addresses;
// As Function.call, for tensors that are known to have those types.
bool function_call_at(PyObject *self, PyObject *types, const Addresses *addresses);

#endif
