// The way from a layer and PyTorch's tensors to a kernel's results. On a small tensor, these steps
// would take Python longer than all of PyTorch's own op.
#include "tools/python/native/function.h"
#include "tools/python/native/layers.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

enum { MAX_WORDS = 256, NO_PICK = 255 };
// The first fields of a Plan.
enum { DETOUR, PICKS, NATIVE, KERNEL, RESULTS, EVENT };

// These two give -1 after an exception.
static int ask(PyObject *function) {
  PyObject *answer = PyObject_CallNoArgs(function);
  int holds = answer ? PyObject_IsTrue(answer) : -1;
  Py_XDECREF(answer);
  return holds;
}

static int find_watcher(const State *state) {
  const Torch *torch = &state->torch;
  PyObject *level = PyDict_GetItem(torch->forward_ad, state->names[CURRENT_LEVEL]);
  int found = !level || PyLong_AsLong(level) >= 0;
  for (Py_ssize_t i = 0; !found && i < PyTuple_Size(torch->watchers); i++)
    found = ask(PyTuple_GetItem(torch->watchers, i));
  return found;
}

// Tells apart types, sizes, strides and which need gradients. None if one is neither None nor a
// tensor that a kernel can read.
static PyObject *fingerprint(const State *state, PyObject *tensors) {
  int records = ask(state->torch.is_grad_enabled);
  int64_t words[MAX_WORDS];
  words[0] = records;
  Py_ssize_t used = 1;
  for (Py_ssize_t i = 0; records >= 0 && i < PyTuple_Size(tensors); i++) {
    PyObject *object = PyTuple_GetItem(tensors, i);
    DlTensor tensor = {0};
    bool is_usable = object == Py_None || read_torch_tensor(state, object, &tensor);
    if (!is_usable || used + 1 + 2 * (Py_ssize_t)tensor.rank > MAX_WORDS)
      return Py_NewRef(Py_None);
    for (int axis = 0; axis < tensor.rank; axis++) {
      words[used++] = tensor.sizes[axis];
      words[used++] = tensor.strides[axis];
    }
    PyObject *requires_grad = records && object != Py_None
                                  ? PyObject_GetAttr(object, state->names[REQUIRES_GRAD])
                                  : Py_NewRef(Py_False);
    if (!requires_grad)
      return NULL;
    words[used++] =
        tensor.rank << 17 | (requires_grad == Py_True) << 16 | tensor.code << 8 | tensor.bits;
    Py_DECREF(requires_grad);
  }
  return records < 0
             ? NULL
             : PyBytes_FromStringAndSize((const char *)words, used * (Py_ssize_t)sizeof *words);
}

// Gives a plan, or the reason why there is none.
static PyObject *find_plan(const State *state, PyObject *plans, PyObject *make_plan,
                           PyObject *layer, PyObject *tensors) {
  PyObject *print = fingerprint(state, tensors);
  PyObject *key = print && print != Py_None ? PyTuple_Pack(2, layer, print) : NULL;
  PyObject *plan = print == Py_None ? state->names[NOT_PLAIN]
                   : key            ? PyDict_GetItemWithError(plans, key)
                                    : NULL;
  Py_XINCREF(plan);
  if (!plan && !PyErr_Occurred()) {
    plan = PyObject_CallFunctionObjArgs(make_plan, layer, tensors, NULL);
    if (plan && PyDict_SetItem(plans, key, plan) != 0)
      Py_CLEAR(plan);
  }
  Py_XDECREF(key);
  Py_XDECREF(print);
  return plan;
}

static PyObject *pick(PyObject *picks, PyObject *tensors) {
  if (!picks || picks == Py_None)
    return picks ? Py_NewRef(tensors) : NULL;
  const unsigned char *indices = (const unsigned char *)PyBytes_AsString(picks);
  PyObject *picked = indices ? PyTuple_New(PyBytes_Size(picks)) : NULL;
  for (Py_ssize_t i = 0; picked && i < PyBytes_Size(picks); i++) {
    PyObject *item = indices[i] == NO_PICK ? Py_None : PyTuple_GetItem(tensors, indices[i]);
    if (!item || PyTuple_SetItem(picked, i, Py_NewRef(item)) != 0)
      Py_CLEAR(picked);
  }
  return picked;
}

typedef struct {
  void *of[MAX_TENSORS];
  int count;
} Addresses;

// For a new result, or a tensor that `fingerprint` has just accepted. None has no address.
static bool add_address(const State *state, PyObject *object, Addresses *addresses) {
  DlTensor tensor;
  if (object == Py_None)
    return true;
  if (addresses->count == MAX_TENSORS || !describe_torch_tensor(state, object, &tensor))
    return PyErr_Format(PyExc_TypeError, "a kernel needs plain tensors on the CPU");
  addresses->of[addresses->count++] = tensor.data;
  return true;
}

// A way is an allocator and the operand to call it with. Without one, that operand is updated.
static bool add_result(const State *state, PyObject *way, PyObject *tensors, PyObject *results,
                       Addresses *addresses) {
  PyObject *index = PyTuple_GetItem(way, 1);
  PyObject *like = index ? PyTuple_GetItem(tensors, PyLong_AsSsize_t(index)) : NULL;
  if (!like || PyTuple_GetItem(way, 0) == Py_None)
    return like && add_address(state, like, addresses);
  PyObject *result = PyObject_CallFunctionObjArgs(PyTuple_GetItem(way, 0), like, NULL);
  bool ok = result && PyList_Append(results, result) == 0 && add_address(state, result, addresses);
  Py_XDECREF(result);
  return ok;
}

static PyObject *allocate_and_run(const State *state, PyObject *plan, PyObject *tensors) {
  const NormLayerPlan *native = plan_in(PyTuple_GetItem(plan, NATIVE));
  PyObject *ways = native ? PyTuple_GetItem(plan, RESULTS) : NULL;
  PyObject *results = ways ? PyList_New(0) : NULL;
  Addresses addresses = {0};
  bool ok = results != NULL;
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(tensors); i++)
    ok = add_address(state, PyTuple_GetItem(tensors, i), &addresses);
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(ways); i++)
    ok = add_result(state, PyTuple_GetItem(ways, i), tensors, results, &addresses);
  ok = ok && (addresses.count == native->numOperands + native->numResults ||
              PyErr_Format(PyExc_TypeError, "the plan has another number of tensors"));
  if (!ok || !run_plan(state, native, PyTuple_GetItem(plan, KERNEL), addresses.of))
    Py_CLEAR(results);
  return results;
}

static PyObject *compute(const State *state, PyObject *plan, PyObject *tensors) {
  if (PyDict_GetItem(state->torch.profiler, state->names[IS_PROFILER_ENABLED]) != Py_True)
    return allocate_and_run(state, plan, tensors);
  PyObject *event =
      PyObject_CallFunction(state->torch.event_type, "O", PyTuple_GetItem(plan, EVENT));
  PyObject *entered = event ? PyObject_CallMethod(event, "__enter__", NULL) : NULL;
  PyObject *results = entered ? allocate_and_run(state, plan, tensors) : NULL;
  // After a failure, the event ends with its object.
  PyObject *left =
      results ? PyObject_CallMethod(event, "__exit__", "OOO", Py_None, Py_None, Py_None) : NULL;
  if (!left)
    Py_CLEAR(results);
  Py_XDECREF(left);
  Py_XDECREF(entered);
  Py_XDECREF(event);
  return results;
}

PyObject *compute_plan(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (!state->torch.exchange || count != 2 || !PyTuple_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "expected a plan and a tuple of tensors");
  return compute(state, arguments[0], arguments[1]);
}

PyObject *run_layer(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (!state->torch.exchange || count < 4 || !PyDict_Check(arguments[0]) ||
      !PyTuple_Check(arguments[3]))
    return PyErr_Format(PyExc_TypeError,
                        "expected plans, their maker, a key and a tuple of tensors");
  int watcher = count == 4 ? find_watcher(state) : 0;
  if (watcher)
    return watcher < 0
               ? NULL
               : PyObject_CallFunctionObjArgs(state->torch.run_watched, arguments[0], arguments[1],
                                              arguments[2], arguments[3], NULL);
  PyObject *plan = find_plan(state, arguments[0], arguments[1], arguments[2], arguments[3]);
  if (!plan || !PyTuple_Check(plan))
    return plan;
  PyObject *tensors = pick(PyTuple_GetItem(plan, PICKS), arguments[3]);
  PyObject *detour = tensors ? PyTuple_GetItem(plan, DETOUR) : NULL;
  PyObject *results = !detour ? NULL
                      : detour == Py_None
                          ? compute(state, plan, tensors)
                          : PyObject_CallFunctionObjArgs(detour, plan, tensors, NULL);
  Py_XDECREF(tensors);
  Py_DECREF(plan);
  return results;
}
