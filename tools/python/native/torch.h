// Reads PyTorch's tensors and modes through what it has lent, so that nothing here is built against
// PyTorch.
#ifndef NORM_PYTHON_TORCH_H
#define NORM_PYTHON_TORCH_H

#include "tools/python/native/state.h"

// Whether anything records PyTorch's ops, and would not see a kernel.
bool is_watched(const State *state);
// A key for the state of autocast and of checkpoints, which a trace depends on. None if both are
// off, and null after an exception.
PyObject *find_modes(const Torch *torch);

// These two give false, with no exception, for any object but a plain tensor on the CPU. The second
// also checks that its memory is all there, is aligned, and holds its values as they are. It can
// give two bits: whether it is from inference mode, and whether it needs a gradient.
bool describe_torch_tensor(const State *state, PyObject *object, DlTensor *tensor);
bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor, int *autograd_bits);

// Its elements as bytes, or None unless it is contiguous and a kernel could read it.
PyObject *copy_bytes(const State *state, PyObject *object);

// Adds 1 to a lone int64, and gives its new value. False after an exception.
bool increment(const State *state, PyObject *object, int64_t *count);

#endif
