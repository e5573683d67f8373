// A compiled function as a Python object.
#ifndef NORM_PYTHON_FUNCTION_H
#define NORM_PYTHON_FUNCTION_H

#include "tools/python/native/state.h"

PyObject *function_type_create(PyObject *module);
// Takes the executable.
PyObject *function_create(const State *state, NormExecutable *executable,
                          const NormFunction *function);

// Null after an exception.
const NormFunction *function_of(const State *state, PyObject *object);

enum { MAX_TENSORS = 20 };

// The tensors of a call. Most calls need no allocation.
typedef struct {
  NormTensor *tensors;
  Py_ssize_t count;
  NormTensor few[MAX_TENSORS];
} Call;

// `types` has each tensor's element type, rank and sizes. Deinitialize even after a failure.
bool call_init(Call *call, PyObject *types);
void call_deinit(const Call *call);
// Points the tensor at the array, which must have its size. Release the buffer even after a
// failure.
bool attach_array(PyObject *array, int flags, NormTensor *tensor, Py_buffer *buffer);

#endif
