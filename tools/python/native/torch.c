// Reads PyTorch's tensors through DLPack, so that nothing here is built against PyTorch.
#include "tools/python/native/native.h"

#include <string.h>

enum { DL_CPU = 1, MOST_WORDS = 256 };

PyObject *use_torch(PyObject *module, PyObject *arguments) {
  State *state = PyModule_GetState(module);
  Torch torch = {0};
  PyObject *capsule = NULL;
  unsigned long long addresses[2] = {0};
  if (!PyArg_ParseTuple(arguments, "OOOKK", &torch.types[0], &torch.types[1], &capsule,
                        &addresses[0], &addresses[1]))
    return NULL;
  torch.exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  if (!torch.exchange)
    return NULL;
  if (torch.exchange->major_version != 1 || !torch.exchange->describe)
    return PyErr_Format(PyExc_ImportError, "this PyTorch has no DLPack 1 to read tensors with");
  memcpy((void *)&torch.get_num_threads, &addresses[0], sizeof torch.get_num_threads);
  memcpy((void *)&torch.parallel_for, &addresses[1], sizeof torch.parallel_for);
  Py_INCREF(torch.types[0]);
  Py_INCREF(torch.types[1]);
  state->torch = torch;
  Py_RETURN_NONE;
}

bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor) {
  const PyObject *type = (PyObject *)Py_TYPE(object);
  if (type != state->torch.types[0] && type != state->torch.types[1])
    return false;
  if (state->torch.exchange->describe(object, tensor) == 0)
    return tensor->device_type == DL_CPU && tensor->data;
  PyErr_Clear();
  return false;
}

PyObject *fingerprint(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  int64_t words[MOST_WORDS];
  Py_ssize_t used = 0;
  for (Py_ssize_t i = 1; i < count; i++) {
    DlTensor tensor = {0};
    bool is_absent = arguments[i] == Py_None;
    if ((!is_absent && !read_torch_tensor(state, arguments[i], &tensor)) ||
        used + 1 + 2 * (Py_ssize_t)tensor.rank > MOST_WORDS)
      Py_RETURN_NONE;
    PyObject *requires_grad = NULL;
    if (!is_absent && arguments[0] == Py_True) {
      requires_grad = PyObject_GetAttr(arguments[i], state->requires_grad);
      if (!requires_grad)
        return NULL;
    }
    words[used++] =
        tensor.rank << 17 | (requires_grad == Py_True) << 16 | tensor.code << 8 | tensor.bits;
    Py_XDECREF(requires_grad);
    for (int axis = 0; axis < tensor.rank; axis++) {
      words[used++] = tensor.sizes[axis];
      words[used++] = tensor.strides[axis];
    }
  }
  return PyBytes_FromStringAndSize((const char *)words, used * (Py_ssize_t)sizeof *words);
}
