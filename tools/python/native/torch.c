// Reads PyTorch's tensors through DLPack, so that nothing here is built against PyTorch.
#include "tools/python/native/native.h"

#include <string.h>

enum { DL_CPU = 1 };

PyObject *use_torch(PyObject *module, PyObject *arguments) {
  State *state = PyModule_GetState(module);
  Torch torch = {0};
  PyObject *capsule = NULL;
  unsigned long long addresses[2] = {0};
  if (!PyArg_ParseTuple(arguments, "(OO)OKKOO!O!O!O", &torch.types[0], &torch.types[1], &capsule,
                        &addresses[0], &addresses[1], &torch.is_grad_enabled, &PyTuple_Type,
                        &torch.watchers, &PyDict_Type, &torch.forward_ad, &PyDict_Type,
                        &torch.plans, &torch.make_plan))
    return NULL;
  torch.exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  if (!torch.exchange)
    return NULL;
  if (torch.exchange->major_version != 1 || !torch.exchange->describe)
    return PyErr_Format(PyExc_ImportError, "this PyTorch has no DLPack 1 to read tensors with");
  memcpy((void *)&torch.get_num_threads, &addresses[0], sizeof torch.get_num_threads);
  memcpy((void *)&torch.parallel_for, &addresses[1], sizeof torch.parallel_for);
  // It keeps them all alive.
  Py_INCREF(arguments);
  state->torch = torch;
  Py_RETURN_NONE;
}

bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor) {
  const PyObject *type = (PyObject *)Py_TYPE(object);
  if (type != state->torch.types[0] && type != state->torch.types[1])
    return false;
  if (state->torch.exchange->describe(object, tensor) != 0) {
    PyErr_Clear();
    return false;
  }
  if (tensor->device_type != DL_CPU || !tensor->data)
    return false;
  tensor->data = (char *)tensor->data + tensor->byte_offset;
  return true;
}
