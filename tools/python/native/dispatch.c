#include "tools/python/native/dispatch.h"
#include "tools/python/native/function.h"
#include "tools/python/native/layers.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

typedef struct {
  const NormLayerPlan *plan;
  void *of[MAX_TENSORS];
  int count;
} Addresses;

// For a new tensor, or one whose fingerprint has just been taken. None has no address.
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
static bool add_result(const State *state, PyObject *way, Objects operands, PyObject *results,
                       Addresses *addresses) {
  if (!PyTuple_CheckExact(way)) {
    size_t position = PyLong_AsSize_t(way);
    return position < (size_t)operands.count
               ? add_address(state, operands.items[position], addresses)
               : PyErr_Format(PyExc_TypeError, "the plan updates an operand that is not there") !=
                     NULL;
  }
  PyObject *result = PyObject_Call(state->torch.allocate, way, NULL);
  bool ok = result && PyList_Append(results, result) == 0 && add_address(state, result, addresses);
  Py_XDECREF(result);
  return ok;
}

static PyObject *allocate_and_run(const State *state, const Plan *plan, Objects operands) {
  double momentum = plan->is_cumulative ? PyFloat_AsDouble(operands.items[--operands.count]) : 0;
  PyObject *results = PyList_New(0);
  Addresses addresses = {plan->native};
  bool ok = results != NULL;
  for (Py_ssize_t i = 0; ok && i < operands.count; i++)
    ok = add_address(state, operands.items[i], &addresses);
  for (Py_ssize_t i = 0, count = PyTuple_Size(plan->ways); ok && i < count; i++)
    ok = add_result(state, PyTuple_GetItem(plan->ways, i), operands, results, &addresses);
  ok = ok && (addresses.count == plan->native->numOperands + plan->native->numResults ||
              PyErr_Format(PyExc_TypeError, "the plan has another number of tensors"));
  if (!ok || !run_plan(state, plan->native, plan->kernel, addresses.of,
                       plan->is_cumulative ? &momentum : NULL))
    Py_CLEAR(results);
  return results;
}

PyObject *compute(const State *state, const Plan *plan, Objects operands) {
  if (PyDict_GetItem(state->torch.profiler, state->names[IS_PROFILER_ENABLED]) != Py_True)
    return allocate_and_run(state, plan, operands);
  PyObject *event = PyObject_CallFunction(state->torch.event_type, "O", plan->event);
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

// The same as `compute`, under autograd.
static PyObject *record(const State *state, PyObject *entry, Objects operands) {
  PyObject *arguments = pack(entry, operands);
  PyObject *found = arguments ? PyObject_Call(state->torch.apply, arguments, NULL) : NULL;
  Py_XDECREF(arguments);
  PyObject *results = !found                      ? NULL
                      : PyTuple_CheckExact(found) ? PySequence_List(found)
                                                  : PyList_New(1);
  if (results && !PyTuple_CheckExact(found))
    PyList_SetItem(results, 0, Py_NewRef(found));
  Py_XDECREF(found);
  return results;
}

// A step is a position, and a function that replaces the operand there. `made` owns what they give.
static bool take_steps(const Plan *plan, PyObject **operands, PyObject **made) {
  for (Py_ssize_t i = 0, count = PyTuple_Size(plan->steps); i < count; i++) {
    PyObject *step = PyTuple_GetItem(plan->steps, i);
    size_t role = PyLong_AsSize_t(PyTuple_GetItem(step, 0));
    if (role >= plan->operands.count)
      return PyErr_Format(PyExc_TypeError, "the plan replaces an operand that is not there");
    operands[role] = PyObject_CallFunctionObjArgs(PyTuple_GetItem(step, 1), operands[role], NULL);
    Py_XDECREF(made[role]);
    made[role] = operands[role];
    if (!made[role])
      return false;
  }
  return true;
}

// As in PyTorch, the batch is counted first, since a checkpoint may stop the call once it has
// saved.
static bool count_batch(const State *state, const Plan *plan, Objects tensors,
                        PyObject **momentum) {
  int64_t count = 0;
  if (plan->counter >= tensors.count)
    return true;
  return increment(state, tensors.items[plan->counter], &count) &&
         (!plan->is_cumulative || (*momentum = PyFloat_FromDouble(1 - 1 / (double)count)));
}

static PyObject *follow(const State *state, PyObject *entry, Objects tensors) {
  const Plan *plan = plan_of(entry);
  PyObject *room[NormNumOperands + 1], *made[NormNumOperands + 1] = {0}, *results = NULL;
  Objects operands = pick(&plan->operands, tensors, room);
  if (count_batch(state, plan, tensors, &made[operands.count]) && take_steps(plan, room, made)) {
    room[operands.count] = made[operands.count];
    Objects all = {room, operands.count + (made[operands.count] != NULL)};
    results = plan->records ? record(state, entry, all) : compute(state, plan, all);
  }
  for (int i = 0; i <= operands.count; i++)
    Py_XDECREF(made[i]);
  return !results || plan->finish == Py_None
             ? results
             : PyObject_CallFunction(plan->finish, "NN", pack(NULL, tensors), results);
}

static PyObject *dispatch_unwatched(const State *state, PyObject *plans, PyObject *make_plan,
                                    PyObject *key, Objects tensors) {
  PyObject *entry = find_entry(state, plans, make_plan, key, tensors);
  if (!entry || !PyTuple_CheckExact(entry))
    return entry;
  PyObject *results = follow(state, entry, tensors);
  Py_DECREF(entry);
  return results;
}

PyObject *dispatch(const State *state, PyObject *plans, PyObject *make_plan, PyObject *key,
                   Objects tensors) {
  return is_watched(state) ? PyObject_CallFunction(state->torch.run_watched, "OOON", plans,
                                                   make_plan, key, pack(NULL, tensors))
                           : dispatch_unwatched(state, plans, make_plan, key, tensors);
}

PyObject *run_layer(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (!state->torch.exchange || count < 4 || !PyDict_Check(arguments[0]) ||
      !PyTuple_Check(arguments[3]) || PyTuple_Size(arguments[3]) > MAX_CALL_TENSORS)
    return PyErr_Format(PyExc_TypeError,
                        "expected plans, their maker, a key and a tuple of tensors");
  PyObject *items[MAX_CALL_TENSORS];
  Objects tensors = {items, PyTuple_Size(arguments[3])};
  for (Py_ssize_t i = 0; i < tensors.count; i++)
    items[i] = PyTuple_GetItem(arguments[3], i);
  return (count == 4 ? dispatch : dispatch_unwatched)(state, arguments[0], arguments[1],
                                                      arguments[2], tensors);
}
