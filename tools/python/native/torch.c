#include "tools/python/native/torch.h"
#include "tools/python/native/methods.h"

#include <string.h>

enum { DL_CPU = 1 };

PyObject *use_torch(PyObject *module, PyObject *arguments) {
  State *state = PyModule_GetState(module);
  Torch torch = {0};
  PyObject *capsule = NULL, *calls = NULL;
  if (!PyArg_ParseTuple(arguments, "SO(OO)(HHH)(HH)OOOOOOO!O!O", &calls, &capsule, &torch.types[0],
                        &torch.types[1], &torch.watcher_keys[0], &torch.watcher_keys[1],
                        &torch.watcher_keys[2], &torch.autocast_keys[0], &torch.autocast_keys[1],
                        &torch.is_checkpointed, &torch.describe_modes, &torch.allocate,
                        &torch.apply, &torch.increment_version, &torch.run_watched, &PyDict_Type,
                        &torch.forward_ad, &PyDict_Type, &torch.profiler, &torch.event_type))
    return NULL;
  if (PyBytes_Size(calls) != sizeof torch.calls)
    return PyErr_Format(PyExc_TypeError, "expected the address of each of PyTorch's functions");
  memcpy(&torch.calls, PyBytes_AsString(calls), sizeof torch.calls);
  torch.exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  if (!torch.exchange)
    return NULL;
  if (torch.exchange->major_version != 1 || !torch.exchange->describe)
    return PyErr_Format(PyExc_ImportError, "this PyTorch has no DLPack 1 to read tensors with");
  // It keeps them all alive.
  Py_INCREF(arguments);
  state->torch = torch;
  return Py_NewRef(Py_None);
}

bool is_watched(const State *state) {
  const Torch *torch = &state->torch;
  PyObject *level = PyDict_GetItem(torch->forward_ad, state->names[CURRENT_LEVEL]);
  bool found = !level || PyLong_AsLong(level) >= 0 || torch->calls.has_function_mode();
  for (size_t i = 0; i < sizeof torch->watcher_keys / sizeof *torch->watcher_keys; i++)
    found = found || torch->calls.includes_key(torch->watcher_keys[i]);
  return found;
}

PyObject *find_modes(const Torch *torch) {
  PyObject *hooks = torch->calls.is_grad_enabled() ? PyObject_CallNoArgs(torch->is_checkpointed)
                                                   : Py_NewRef(Py_None);
  if (!hooks)
    return NULL;
  bool is_usual = hooks == Py_None && torch->calls.excludes_key(torch->autocast_keys[0]) &&
                  torch->calls.excludes_key(torch->autocast_keys[1]);
  Py_DECREF(hooks);
  return is_usual ? Py_NewRef(Py_None) : PyObject_CallNoArgs(torch->describe_modes);
}

bool describe_torch_tensor(const State *state, PyObject *object, DlTensor *tensor) {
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

// A storage can be freed or shrunk under its views, and that of a lazy zero has a size but no data.
static bool lies_in_storage(const TorchCalls *calls, void *handle, const DlTensor *tensor) {
  int64_t first = 0, bytes = 0;
  if (calls->get_storage_offset(handle, &first) != 0 ||
      calls->get_storage_size(handle, &bytes) != 0)
    return false;
  int64_t last = first;
  for (int axis = 0; axis < tensor->rank; axis++)
    last += (tensor->sizes[axis] - 1) * tensor->strides[axis];
  int64_t element = tensor->bits / 8;
  return (intptr_t)tensor->data != first * element && (last + 1) * element <= bytes;
}

bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor, int *autograd_bits) {
  if (!describe_torch_tensor(state, object, tensor))
    return false;
  PyObject *address = PyObject_GetAttr(object, state->names[CDATA]);
  void *implementation = address ? PyLong_AsVoidPtr(address) : NULL;
  Py_XDECREF(address);
  if (!implementation) {
    PyErr_Clear();
    return false;
  }
  const TorchCalls *calls = &state->torch.calls;
  if (autograd_bits)
    *autograd_bits =
        calls->is_inference((void *)&implementation) << 1 | calls->requires_grad(implementation);
  // DLPack has no flag for a lazy negation. The like flag for conjugation changes no real number.
  return !calls->is_neg((void *)&implementation) &&
         ((uintptr_t)tensor->data & (tensor->bits / 8U - 1)) == 0 &&
         lies_in_storage(calls, (void *)&implementation, tensor);
}

PyObject *copy_bytes(const State *state, PyObject *object) {
  DlTensor tensor;
  if (!read_torch_tensor(state, object, &tensor, NULL))
    return Py_NewRef(Py_None);
  int64_t count = 1;
  for (int axis = tensor.rank - 1; axis >= 0; count *= tensor.sizes[axis--])
    if (tensor.sizes[axis] != 1 && tensor.strides[axis] != count)
      return Py_NewRef(Py_None);
  return PyBytes_FromStringAndSize(tensor.data, count * (tensor.bits / 8));
}

bool increment(const State *state, PyObject *object, int64_t *count) {
  DlTensor tensor;
  if (!describe_torch_tensor(state, object, &tensor) || tensor.bits != 64)
    return PyErr_Format(PyExc_TypeError, "expected a count of batches");
  *count = (int64_t)++*(uint64_t *)tensor.data;
  PyObject *done = PyObject_CallFunction(state->torch.increment_version, "((O))", object);
  Py_XDECREF(done);
  return done != NULL;
}
