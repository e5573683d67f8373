// A compiled function as a Python object.
#include "tools/python/native/native.h"

typedef struct {
  PyObject base;
  const State *state;
  NormExecutable *executable;
  const NormFunction *function;
} Function;

// The tensors of a call.
typedef struct {
  NormTensor *tensors;
  // `obj` is null in those that hold no buffer.
  Py_buffer *buffers;
  Py_ssize_t count;
} Call;

static void call_deinit(const Call *call) {
  for (Py_ssize_t i = 0; i < call->count; i++)
    PyBuffer_Release(&call->buffers[i]);
  PyMem_Free(call->tensors);
}

// `types` has each tensor's element type, rank and sizes. Deinitialize even after a failure.
static bool call_init(Call *call, PyObject *types) {
  *call = (Call){0};
  const int64_t *words = (const int64_t *)PyBytes_AsString(types);
  if (!words)
    return false;
  int64_t length = PyBytes_Size(types) / (int64_t)sizeof *words;
  Py_ssize_t count = 0;
  for (int64_t at = 0; at < length; at += 2 + words[at + 1], count++)
    if (at + 2 > length || words[at + 1] < 0 || words[at + 1] > length - at - 2)
      return PyErr_Format(PyExc_ValueError, "the types of a call are cut short");
  call->tensors = PyMem_Malloc((size_t)count * (sizeof(NormTensor) + sizeof(Py_buffer)));
  if (!call->tensors)
    return PyErr_NoMemory();
  call->buffers = (Py_buffer *)(call->tensors + count);
  for (; call->count < count; words += 2 + words[1], call->count++) {
    call->tensors[call->count] =
        normTensorDefaults((NormElementType)words[0], words[1], words + 2, NULL);
    call->buffers[call->count].obj = NULL;
  }
  return true;
}

// How many bytes lie between its first element and its last.
static uint64_t extent_of(const DlTensor *tensor) {
  uint64_t elements = 1;
  for (int axis = 0; axis < tensor->rank; axis++)
    elements += (uint64_t)(tensor->sizes[axis] - 1) * (uint64_t)tensor->strides[axis];
  return elements * tensor->bits / 8;
}

static bool attach(const State *state, PyObject *object, bool is_written, NormTensor *tensor,
                   Py_buffer *buffer) {
  uint64_t bytes = 0;
  DlTensor view;
  if (read_torch_tensor(state, object, &view)) {
    tensor->data = (char *)view.data + view.byte_offset;
    bytes = extent_of(&view);
  } else if (PyObject_GetBuffer(object, buffer, is_written ? PyBUF_WRITABLE : PyBUF_SIMPLE) == 0) {
    tensor->data = buffer->buf;
    bytes = (uint64_t)buffer->len;
  } else {
    return false;
  }
  uint64_t expected = normElementBytes(tensor->elementType);
  for (intptr_t axis = 0; axis < tensor->rank; axis++)
    expected *= (uint64_t)tensor->sizes[axis];
  return bytes == expected ||
         PyErr_Format(PyExc_ValueError, "a tensor has %llu bytes, where its type calls for %llu",
                      (unsigned long long)bytes, (unsigned long long)expected);
}

static PyObject *run(const Function *self, const Call *call, PyObject *const *objects,
                     Py_ssize_t object_count) {
  Py_ssize_t arguments = normFunctionSignature(self->function)->numArguments;
  Py_ssize_t count = 0;
  for (Py_ssize_t i = 0; i < object_count; i++) {
    if (objects[i] == Py_None)
      continue;
    if (count < call->count && !attach(self->state, objects[i], count >= arguments,
                                       &call->tensors[count], &call->buffers[count]))
      return NULL;
    count++;
  }
  if (count != call->count || count < arguments)
    return PyErr_Format(PyExc_ValueError, "a call has %zd tensors and %zd types", count,
                        call->count);
  PyThreadState *thread = PyEval_SaveThread();
  NormError *error = normFunctionCall(self->function, call->tensors, arguments,
                                      call->tensors + arguments, count - arguments);
  PyEval_RestoreThread(thread);
  return error ? raise_error(self->state, error) : Py_NewRef(Py_None);
}

PyObject *function_call(PyObject *self, PyObject *const *objects, Py_ssize_t count) {
  Call call;
  PyObject *result = call_init(&call, count ? objects[0] : Py_None)
                         ? run((Function *)self, &call, objects + 1, count - 1)
                         : NULL;
  call_deinit(&call);
  return result;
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
      {"call", (PyCFunction)(void (*)(void))function_call, METH_FASTCALL},
      {"result_sizes", result_sizes, METH_O},
      {"signature", signature, METH_NOARGS},
      {0},
  };
  PyType_Slot slots[] = {{Py_tp_methods, (void *)METHODS}, {Py_tp_dealloc, (void *)destroy}, {0}};
  PyType_Spec spec = {"norm_mlir._native.Function", sizeof(Function), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  return PyType_FromModuleAndSpec(module, &spec, NULL);
}
