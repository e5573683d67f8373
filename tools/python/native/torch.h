// Reads PyTorch's tensors through DLPack, so that nothing here is built against PyTorch.
#ifndef NORM_PYTHON_TORCH_H
#define NORM_PYTHON_TORCH_H

#include "tools/python/native/state.h"

// These two give false, with no exception, for any object but a plain tensor on the CPU. The second
// also checks that its memory is all there, is aligned, and holds its values as they are.
bool describe_torch_tensor(const State *state, PyObject *object, DlTensor *tensor);
bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor);

// Its elements as bytes, or None unless it is contiguous and a kernel could read it.
PyObject *copy_bytes(PyObject *module, PyObject *object);

#endif
