#include "tools/python/native/function.h"

typedef struct {
  PyObject base;
  const State *state;
  NormExecutable *executable;
  const NormFunction *function;
} Function;

const NormFunction *function_of(const State *state, PyObject *object) {
  if (object && (PyObject *)Py_TYPE(object) == state->function_type)
    return ((Function *)object)->function;
  PyErr_Format(PyExc_TypeError, "expected a compiled function");
  return NULL;
}

void call_deinit(const Call *call) {
  if (call->tensors != call->few)
    PyMem_Free(call->tensors);
}

bool call_init(Call *call, PyObject *types) {
  call->tensors = call->few;
  call->count = 0;
  const int64_t *words = (const int64_t *)PyBytes_AsString(types);
  if (!words)
    return false;
  int64_t length = PyBytes_Size(types) / (int64_t)sizeof *words;
  Py_ssize_t count = 0;
  for (int64_t at = 0; at < length; at += 2 + words[at + 1], count++)
    if (at + 2 > length || words[at + 1] < 0 || words[at + 1] > length - at - 2)
      return PyErr_Format(PyExc_ValueError, "the types of a call are cut short");
  if (count > MAX_TENSORS)
    call->tensors = PyMem_Malloc((size_t)count * sizeof(NormTensor));
  if (!call->tensors)
    return PyErr_NoMemory();
  for (; call->count < count; words += 2 + words[1])
    call->tensors[call->count++] =
        normTensorDefaults((NormElementType)words[0], words[1], words + 2, NULL);
  return true;
}

static bool run(const Function *self, const Call *call, Py_ssize_t count) {
  Py_ssize_t arguments = normFunctionSignature(self->function)->numArguments;
  if (count != call->count || count < arguments)
    return PyErr_Format(PyExc_ValueError, "a call has %zd tensors and %zd types", count,
                        call->count);
  PyThreadState *thread = PyEval_SaveThread();
  NormError *error = normFunctionCall(self->function, call->tensors, arguments,
                                      call->tensors + arguments, count - arguments);
  PyEval_RestoreThread(thread);
  return !error || raise_error(self->state, error);
}

bool attach_array(PyObject *array, int flags, NormTensor *tensor, Py_buffer *buffer) {
  if (PyObject_GetBuffer(array, buffer, flags) != 0)
    return false;
  tensor->data = buffer->buf;
  size_t bytes = normElementBytes(tensor->elementType);
  for (intptr_t axis = 0; axis < tensor->rank; axis++)
    bytes *= (size_t)tensor->sizes[axis];
  return bytes == (size_t)buffer->len ||
         PyErr_Format(PyExc_ValueError, "an array has %zd bytes, where its type calls for %zu",
                      buffer->len, bytes);
}

static bool call_on_arrays(const Function *self, const Call *call, PyObject *const *arrays,
                           Py_ssize_t count) {
  Py_buffer *buffers = PyMem_Calloc((size_t)count, sizeof *buffers);
  if (!buffers)
    return PyErr_NoMemory();
  Py_ssize_t arguments = normFunctionSignature(self->function)->numArguments;
  bool ok = true;
  for (Py_ssize_t i = 0; ok && i < count && i < call->count; i++)
    ok = attach_array(arrays[i], i < arguments ? PyBUF_SIMPLE : PyBUF_WRITABLE, &call->tensors[i],
                      &buffers[i]);
  ok = ok && run(self, call, count);
  for (Py_ssize_t i = 0; i < count; i++)
    PyBuffer_Release(&buffers[i]);
  PyMem_Free(buffers);
  return ok;
}

static PyObject *call_function(PyObject *self, PyObject *const *objects, Py_ssize_t count) {
  Call call;
  bool ok = call_init(&call, count ? objects[0] : Py_None) &&
            call_on_arrays((Function *)self, &call, objects + 1, count - 1);
  call_deinit(&call);
  return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *find_result_sizes(const Function *self, const Call *call) {
  const NormSignature *signature = normFunctionSignature(self->function);
  Py_ssize_t total = 0;
  for (intptr_t i = 0; i < signature->numResults; i++)
    total += signature->results[i].rank;
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, total * (Py_ssize_t)sizeof(int64_t));
  int64_t **sizes = (int64_t **)PyMem_Malloc((size_t)signature->numResults * sizeof *sizes);
  NormError *error = NULL;
  if (bytes && sizes) {
    int64_t *next = (int64_t *)PyBytes_AsString(bytes);
    for (intptr_t i = 0; i < signature->numResults; next += signature->results[i++].rank)
      sizes[i] = next;
    error = normSignatureResultSizes(signature, call->tensors, call->count, sizes,
                                     signature->numResults);
  }
  bool ok = bytes && sizes && !error;
  PyMem_Free((void *)sizes);
  if (ok)
    return bytes;
  Py_XDECREF(bytes);
  return error ? raise_error(self->state, error) : PyErr_NoMemory();
}

static PyObject *result_sizes(PyObject *self, PyObject *types) {
  Call call;
  PyObject *result = call_init(&call, types) ? find_result_sizes((Function *)self, &call) : NULL;
  call_deinit(&call);
  return result;
}

static PyObject *list_ports(const NormPort *ports, intptr_t count) {
  PyObject *list = PyList_New(count);
  for (intptr_t i = 0; list && i < count; i++) {
    PyObject *port = Py_BuildValue("sin", ports[i].type, ports[i].elementType, ports[i].rank);
    if (!port || PyList_SetItem(list, i, port) != 0)
      Py_CLEAR(list);
  }
  return list;
}

static PyObject *signature(PyObject *self, PyObject *unused) {
  (void)unused;
  const NormSignature *own = normFunctionSignature(((Function *)self)->function);
  return Py_BuildValue("yNN", own->name, list_ports(own->arguments, own->numArguments),
                       list_ports(own->results, own->numResults));
}

static void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  normExecutableDestroy(((Function *)self)->executable);
  PyObject_Free(self);
  Py_DECREF(type);
}

// The type keeps the module alive, and with it the state.
PyObject *function_create(const State *state, NormExecutable *executable,
                          const NormFunction *function) {
  Function *self = PyObject_New(Function, (PyTypeObject *)state->function_type);
  if (!self) {
    normExecutableDestroy(executable);
    return NULL;
  }
  self->state = state;
  self->executable = executable;
  self->function = function;
  return &self->base;
}

PyObject *function_type_create(PyObject *module) {
  static const PyMethodDef METHODS[] = {
      {"call", (PyCFunction)(void (*)(void))call_function, METH_FASTCALL},
      {"result_sizes", result_sizes, METH_O},
      {"signature", signature, METH_NOARGS},
      {0},
  };
  PyType_Slot slots[] = {{Py_tp_methods, (void *)METHODS}, {Py_tp_dealloc, (void *)destroy}, {0}};
  PyType_Spec spec = {"norm_mlir._native.Function", sizeof(Function), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  return PyType_FromModuleAndSpec(module, &spec, NULL);
}
