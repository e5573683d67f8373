// The way from a layer and PyTorch's tensors to a kernel's results. On a small tensor, these steps
// would take Python longer than all of PyTorch's own op.
#include "tools/python/native/plans.h"
#include "tools/python/native/function.h"
#include "tools/python/native/layers.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

enum { MAX_WORDS = 256 };

int ask(PyObject *function) {
  PyObject *answer = PyObject_CallNoArgs(function);
  int holds = answer ? PyObject_IsTrue(answer) : -1;
  Py_XDECREF(answer);
  return holds;
}

// -1 after an exception.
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
  bool records = state->torch.is_grad_enabled();
  int64_t words[MAX_WORDS];
  words[0] = records;
  Py_ssize_t used = 1;
  for (Py_ssize_t i = 0; i < PyTuple_Size(tensors); i++) {
    PyObject *object = PyTuple_GetItem(tensors, i);
    DlTensor tensor = {0};
    bool is_usable = object == Py_None ||

                     read_torch_tensor(state, object, &tensor);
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
  return PyBytes_FromStringAndSize((const char *)words, used * (Py_ssize_t)sizeof *words);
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

PyObject *pick(PyObject *picks, PyObject *tensors) {
  const unsigned char *indices = picks ? (const unsigned char *)PyBytes_AsString(picks) : NULL;
  Py_ssize_t count = indices ? PyBytes_Size(picks) : 0, available = PyTuple_Size(tensors);
  PyObject *picked = indices ? PyTuple_New(count) : NULL;
  for (Py_ssize_t i = 0; picked && i < count; i++)
    PyTuple_SetItem(
        picked, i,
        Py_NewRef(indices[i] < available ? PyTuple_GetItem(tensors, indices[i]) : Py_None));
  return picked;
}

typedef struct {
  const NormLayerPlan *plan;
  void *of[MAX_TENSORS];
  int count;
} Addresses;

// For a new tensor, or one that `fingerprint` has just accepted. None has no address.
static bool add_address(const State *state, PyObject *object, Addresses *addresses) {
  const NormLayerPlan *plan = addresses->plan;
  DlTensor tensor;
  if (object == Py_None)
    return true;
  if (addresses->count == plan->numOperands + plan->numResults ||
      !describe_torch_tensor(state, object, &tensor))
    return PyErr_Format(PyExc_TypeError, "a kernel needs plain tensors on the CPU");
  const NormTensor *planned = &plan->tensors[addresses->count];
  int64_t has = tensor.bits / 8, needs = (int64_t)normElementBytes(planned->elementType);
  for (int axis = 0; axis < tensor.rank; axis++)
    has *= tensor.sizes[axis];
  for (int axis = 0; axis < planned->rank; axis++)
    needs *= planned->sizes[axis];
  addresses->of[addresses->count++] = tensor.data;
  return has == needs || PyErr_Format(PyExc_TypeError, "a tensor does not have its plan's size");
}

// A way is the arguments to allocate with, or the position of an operand that is updated.
static bool add_result(const State *state, PyObject *way, PyObject *operands, PyObject *results,
                       Addresses *addresses) {
  if (!PyTuple_CheckExact(way)) {
    PyObject *operand = PyTuple_GetItem(operands, PyLong_AsSsize_t(way));
    return operand && add_address(state, operand, addresses);
  }
  PyObject *result = PyObject_Call(state->torch.allocate, way, NULL);
  bool ok = result && PyList_Append(results, result) == 0 && add_address(state, result, addresses);
  Py_XDECREF(result);
  return ok;
}

static PyObject *allocate_and_run(const State *state, PyObject *plan, PyObject *operands) {
  const NormLayerPlan *native = plan_in(PyTuple_GetItem(plan, NATIVE));
  PyObject *ways = native ? PyTuple_GetItem(plan, RESULTS) : NULL;
  PyObject *results = ways ? PyList_New(0) : NULL;
  Addresses addresses = {native};
  bool ok = results != NULL;
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(operands); i++)
    ok = add_address(state, PyTuple_GetItem(operands, i), &addresses);
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(ways); i++)
    ok = add_result(state, PyTuple_GetItem(ways, i), operands, results, &addresses);
  ok = ok && (addresses.count == native->numOperands + native->numResults ||
              PyErr_Format(PyExc_TypeError, "the plan has another number of tensors"));
  if (!ok || !run_plan(state, native, PyTuple_GetItem(plan, KERNEL), addresses.of))
    Py_CLEAR(results);
  return results;
}

PyObject *compute(const State *state, PyObject *plan, PyObject *operands) {
  if (PyDict_GetItem(state->torch.profiler, state->names[IS_PROFILER_ENABLED]) != Py_True)
    return allocate_and_run(state, plan, operands);
  PyObject *event =
      PyObject_CallFunction(state->torch.event_type, "O", PyTuple_GetItem(plan, EVENT));
  PyObject *entered = event ? PyObject_CallMethod(event, "__enter__", NULL) : NULL;
  PyObject *results = entered ? allocate_and_run(state, plan, operands) : NULL;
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

// A step is a position, and a function that replaces the operand there.
static PyObject *operands_of(PyObject *plan, PyObject *tensors) {
  PyObject *operands = pick(PyTuple_GetItem(plan, PICKS), tensors);
  PyObject *steps = PyTuple_GetItem(plan, STEPS);
  for (Py_ssize_t i = 0; operands && i < PyTuple_Size(steps); i++) {
    PyObject *step = PyTuple_GetItem(steps, i);
    Py_ssize_t role = PyLong_AsSsize_t(PyTuple_GetItem(step, 0));
    PyObject *old = PyTuple_GetItem(operands, role);
    PyObject *made = old ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(step, 1), old, NULL) : NULL;
    if (!made || PyTuple_SetItem(operands, role, made) != 0)
      Py_CLEAR(operands);
  }
  return operands;
}

static PyObject *follow(const State *state, PyObject *plan, PyObject *tensors) {
  PyObject *finish = PyTuple_GetItem(plan, FINISH);
  PyObject *start = finish ? PyTuple_GetItem(plan, START) : NULL;
  PyObject *started = start && start != Py_None ? PyObject_CallFunctionObjArgs(start, tensors, NULL)
                                                : Py_XNewRef(start);
  PyObject *operands = started ? operands_of(plan, tensors) : NULL;
  Py_XDECREF(started);
  PyObject *results =
      operands ? (PyTuple_GetItem(plan, TAPE) == Py_None ? compute : record)(state, plan, operands)
               : NULL;
  Py_XDECREF(operands);
  if (!results || finish == Py_None || !PyList_Check(results))
    return results;
  PyObject *finished = PyObject_CallFunctionObjArgs(finish, tensors, results, NULL);
  Py_DECREF(results);
  return finished;
}

static PyObject *dispatch_unwatched(const State *state, PyObject *plans, PyObject *make_plan,
                                    PyObject *key, PyObject *tensors) {
  PyObject *plan = find_plan(state, plans, make_plan, key, tensors);
  if (!plan || !PyTuple_Check(plan))
    return plan;
  PyObject *results = follow(state, plan, tensors);
  Py_DECREF(plan);
  return results;
}

PyObject *dispatch(const State *state, PyObject *plans, PyObject *make_plan, PyObject *key,
                   PyObject *tensors) {
  int watcher = find_watcher(state);
  return watcher < 0 ? NULL
         : watcher   ? PyObject_CallFunctionObjArgs(state->torch.run_watched, plans, make_plan, key,
                                                    tensors, NULL)
                     : dispatch_unwatched(state, plans, make_plan, key, tensors);
}

PyObject *run_layer(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (!state->torch.exchange || count < 4 || !PyDict_Check(arguments[0]) ||
      !PyTuple_Check(arguments[3]))
    return PyErr_Format(PyExc_TypeError,
                        "expected plans, their maker, a key and a tuple of tensors");
  return (count == 4 ? dispatch : dispatch_unwatched)(state, arguments[0], arguments[1],
                                                      arguments[2], arguments[3]);
}
