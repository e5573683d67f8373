// The way from a layer and its tensors to a kernel's results. On a small tensor, these steps would
// take Python longer than all of PyTorch's own op.
#include "tools/python/native/function.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

enum { MAX_WORDS = 256, MAX_PLANS = 4096 };
// The first fields of a Plan.
enum { DETOUR, KERNEL, TYPES, RESULTS };

// These two give -1 after an exception.
static int ask(PyObject *function) {
  PyObject *answer = PyObject_CallNoArgs(function);
  int holds = answer ? PyObject_IsTrue(answer) : -1;
  Py_XDECREF(answer);
  return holds;
}

static int find_watcher(const State *state) {
  const Torch *torch = &state->torch;
  PyObject *level =
      torch->exchange ? PyDict_GetItem(torch->forward_ad, state->current_level) : NULL;
  int found = !level || PyLong_AsLong(level) >= 0;
  for (Py_ssize_t i = 0; !found && i < PyTuple_Size(torch->watchers); i++)
    found = ask(PyTuple_GetItem(torch->watchers, i));
  return found;
}

PyObject *is_watched(PyObject *module, PyObject *unused) {
  (void)unused;
  int found = find_watcher(PyModule_GetState(module));
  return found < 0 ? NULL : PyBool_FromLong(found);
}

static bool add_address(const DlTensor *tensor, Addresses *addresses) {
  if (addresses->count == MAX_TENSORS)
    return false;
  addresses->of[addresses->count++] = tensor->data;
  return true;
}

// For a new result, or a tensor that `fingerprint` has just accepted. None has no address.
static bool require_address(const State *state, PyObject *object, Addresses *addresses) {
  DlTensor tensor;
  return object == Py_None ||
         (describe_torch_tensor(state, object, &tensor) && add_address(&tensor, addresses)) ||
         PyErr_Format(PyExc_TypeError, "a kernel needs plain tensors on the CPU");
}

// Tells apart types, sizes, strides and which need gradients. None if one is neither None nor a
// tensor that a kernel can read.
static PyObject *fingerprint(const State *state, PyObject *tensors, Addresses *addresses) {
  int records = ask(state->torch.is_grad_enabled);
  int64_t words[MAX_WORDS];
  Py_ssize_t used = 0;
  for (Py_ssize_t i = 0; records >= 0 && i < PyTuple_Size(tensors); i++) {
    PyObject *object = PyTuple_GetItem(tensors, i);
    DlTensor tensor = {0};
    bool is_usable = object == Py_None ||
                     (read_torch_tensor(state, object, &tensor) && add_address(&tensor, addresses));
    if (!is_usable || used + 1 + 2 * (Py_ssize_t)tensor.rank > MAX_WORDS)
      return Py_NewRef(Py_None);
    PyObject *requires_grad = records && object != Py_None
                                  ? PyObject_GetAttr(object, state->requires_grad)
                                  : Py_NewRef(Py_False);
    if (!requires_grad)
      return NULL;
    words[used++] =
        tensor.rank << 17 | (requires_grad == Py_True) << 16 | tensor.code << 8 | tensor.bits;
    Py_DECREF(requires_grad);
    for (int axis = 0; axis < tensor.rank; axis++) {
      words[used++] = tensor.sizes[axis];
      words[used++] = tensor.strides[axis];
    }
  }
  return records < 0
             ? NULL
             : PyBytes_FromStringAndSize((const char *)words, used * (Py_ssize_t)sizeof *words);
}

static PyObject *plan_under(const Torch *torch, PyObject *key, PyObject *layer, PyObject *tensors) {
  PyObject *plan = PyDict_GetItemWithError(torch->plans, key);
  if (plan || PyErr_Occurred())
    return Py_XNewRef(plan);
  if (PyDict_Size(torch->plans) >= MAX_PLANS)
    PyDict_Clear(torch->plans);
  plan = PyObject_CallFunctionObjArgs(torch->make_plan, layer, tensors, NULL);
  if (plan && PyDict_SetItem(torch->plans, key, plan) != 0)
    Py_CLEAR(plan);
  return plan;
}

static PyObject *find_plan(const State *state, PyObject *layer, PyObject *tensors,
                           Addresses *addresses) {
  PyObject *print = fingerprint(state, tensors, addresses);
  if (!print || print == Py_None)
    return print;
  PyObject *key = PyTuple_Pack(2, layer, print);
  PyObject *plan = key ? plan_under(&state->torch, key, layer, tensors) : NULL;
  Py_XDECREF(key);
  Py_DECREF(print);
  return plan;
}

static PyObject *allocate_result(PyObject *how, PyObject *tensors) {
  PyObject *index = PyTuple_GetItem(how, 1);
  PyObject *like = index ? PyTuple_GetItem(tensors, PyLong_AsSsize_t(index)) : NULL;
  return like ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(how, 0), like, NULL) : NULL;
}

// Takes the addresses of the tensors, and adds those of the results.
static PyObject *compute(const State *state, PyObject *plan, PyObject *tensors,
                         Addresses *addresses) {
  PyObject *ways = PyTuple_GetItem(plan, RESULTS);
  if (!ways)
    return NULL;
  PyObject *kernel = PyTuple_GetItem(plan, KERNEL);
  if ((PyObject *)Py_TYPE(kernel) != state->function_type)
    return PyErr_Format(PyExc_TypeError, "the plan has no kernel");
  Py_ssize_t count = PyTuple_Size(ways);
  PyObject *results = PyTuple_New(count);
  for (Py_ssize_t i = 0; results && i < count; i++) {
    PyObject *result = allocate_result(PyTuple_GetItem(ways, i), tensors);
    if (!result || PyTuple_SetItem(results, i, result) != 0 ||
        !require_address(state, result, addresses))
      Py_CLEAR(results);
  }
  if (results && !function_call_at(kernel, PyTuple_GetItem(plan, TYPES), addresses))
    Py_CLEAR(results);
  return results;
}

static bool has_two_tuples(PyObject *const *arguments, Py_ssize_t count) {
  return (count == 2 && PyTuple_Check(arguments[0]) && PyTuple_Check(arguments[1])) ||
         PyErr_Format(PyExc_TypeError, "expected two tuples");
}

PyObject *compute_plan(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  Addresses addresses = {0};
  bool ok = has_two_tuples(arguments, count);
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(arguments[1]); i++)
    ok = require_address(state, PyTuple_GetItem(arguments[1], i), &addresses);
  return ok ? compute(state, arguments[0], arguments[1], &addresses) : NULL;
}

PyObject *run_layer(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  int watcher = has_two_tuples(arguments, count) ? find_watcher(state) : -1;
  if (watcher)
    return watcher < 0 ? NULL : Py_NewRef(Py_None);
  Addresses addresses = {0};
  PyObject *plan = find_plan(state, arguments[0], arguments[1], &addresses);
  if (!plan || plan == Py_None)
    return plan;
  PyObject *detour = PyTuple_GetItem(plan, DETOUR);
  PyObject *results = NULL;
  if (detour == Py_None)
    results = compute(state, plan, arguments[1], &addresses);
  else if (detour)
    results = PyObject_CallFunctionObjArgs(detour, plan, arguments[1], NULL);
  Py_DECREF(plan);
  return results;
}
