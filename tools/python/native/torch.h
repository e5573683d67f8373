// Reads PyTorch's tensors and modes through what it has lent, so that nothing here is built against
// PyTorch.
#ifndef NORM_PYTHON_TORCH_H
#define NORM_PYTHON_TORCH_H

#include "tools/python/native/state.h"

// Whether anything records PyTorch's ops, and would not see a kernel.
bool is_watched(const State *state);
// A key for the state of autocast and of checkpoints, which a trace depends on. None if both are
// off.
PyObject *find_modes(const Torch *torch);

// These two give false, with no exception, for any object but a plain tensor on the CPU. The second
// also checks that its memory is all there, is aligned, and holds its values as they are.
bool describe_torch_tensor(const State *state, PyObject *object, DlTensor *tensor);
bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor, bool *requires_grad);

// Its elements as bytes, or None unless it is contiguous and a kernel could read it.
PyObject *copy_bytes(const State *state, PyObject *object);

// Adds 1 to a lone int64, as `add_` would. False after an exception.
bool increment(const State *state, PyObject *object);

#endif
