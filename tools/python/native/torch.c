#include "tools/python/native/torch.h"
#include "tools/python/native/methods.h"

#include <string.h>

enum { DL_CPU = 1 };

PyObject *use_torch(PyObject *module, PyObject *arguments) {
  State *state = PyModule_GetState(module);
  Torch torch = {0};
  PyObject *capsule = NULL;
  unsigned long long addresses[5] = {0};
  if (!PyArg_ParseTuple(arguments, "(OO)O(KKKKK)OOOOOOO!OO!O!O", &torch.types[0], &torch.types[1],
                        &capsule, &addresses[0], &addresses[1], &addresses[2], &addresses[3],
                        &addresses[4], &torch.is_neg, &torch.is_autocasting, &torch.is_checkpointed,
                        &torch.describe_modes, &torch.allocate, &torch.apply, &PyTuple_Type,
                        &torch.watchers, &torch.run_watched, &PyDict_Type, &torch.forward_ad,
                        &PyDict_Type, &torch.profiler, &torch.event_type))
    return NULL;
  torch.exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  if (!torch.exchange)
    return NULL;
  if (torch.exchange->major_version != 1 || !torch.exchange->describe)
    return PyErr_Format(PyExc_ImportError, "this PyTorch has no DLPack 1 to read tensors with");
  memcpy((void *)&torch.get_num_threads, &addresses[0], sizeof torch.get_num_threads);
  memcpy((void *)&torch.parallel_for, &addresses[1], sizeof torch.parallel_for);
  memcpy((void *)&torch.get_storage_offset, &addresses[2], sizeof torch.get_storage_offset);
  memcpy((void *)&torch.get_storage_size, &addresses[3], sizeof torch.get_storage_size);
  memcpy((void *)&torch.is_grad_enabled, &addresses[4], sizeof torch.is_grad_enabled);
  // It keeps them all alive.
  Py_INCREF(arguments);
  state->torch = torch;
  return Py_NewRef(Py_None);
}

static bool is_plain(const State *state, PyObject *object) {
  const PyObject *type = (PyObject *)Py_TYPE(object);
  return type == state->torch.types[0] || type == state->torch.types[1];
}

bool describe_torch_tensor(const State *state, PyObject *object, DlTensor *tensor) {
  if (!is_plain(state, object))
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

// DLPack has no flag for this. The like flag for conjugation changes no real number.
static bool is_lazily_negated(const State *state, PyObject *object) {
  PyObject *answer = PyObject_CallFunctionObjArgs(state->torch.is_neg, object, NULL);
  bool is_negated = answer != Py_False;
  if (!answer)
    PyErr_Clear();
  Py_XDECREF(answer);
  return is_negated;
}

// A storage can be freed or shrunk under its views, and that of a lazy zero has a size but no data.
static bool lies_in_storage(const State *state, PyObject *object, const DlTensor *tensor) {
  PyObject *address = PyObject_GetAttr(object, state->names[CDATA]);
  void *implementation = address ? PyLong_AsVoidPtr(address) : NULL;
  Py_XDECREF(address);
  if (!implementation) {
    PyErr_Clear();
    return false;
  }
  int64_t first = 0;
  int64_t bytes = 0;
  if (state->torch.get_storage_offset((void *)&implementation, &first) != 0 ||
      state->torch.get_storage_size((void *)&implementation, &bytes) != 0)
    return false;
  int64_t last = first;
  for (int axis = 0; axis < tensor->rank; axis++)
    last += (tensor->sizes[axis] - 1) * tensor->strides[axis];
  int64_t element = tensor->bits / 8;
  return (intptr_t)tensor->data != first * element && (last + 1) * element <= bytes;
}

bool read_torch_tensor(const State *state, PyObject *object, DlTensor *tensor) {
  // Asking for the flag releases the GIL, so it comes before the pointers into the tensor.
  return is_plain(state, object) && !is_lazily_negated(state, object) &&
         describe_torch_tensor(state, object, tensor) &&
         ((uintptr_t)tensor->data & (tensor->bits / 8U - 1)) == 0 &&
         lies_in_storage(state, object, tensor);
}

PyObject *copy_bytes(PyObject *module, PyObject *object) {
  DlTensor tensor;
  if (!read_torch_tensor(PyModule_GetState(module), object, &tensor))
    return Py_NewRef(Py_None);
  int64_t count = 1;
  for (int axis = tensor.rank - 1; axis >= 0; count *= tensor.sizes[axis--])
    if (tensor.sizes[axis] != 1 && tensor.strides[axis] != count)
      return Py_NewRef(Py_None);
  return PyBytes_FromStringAndSize(tensor.data, count * (tensor.bits / 8));
}
