// The two passes of a kernel's autograd function. In Python, they would take longer than all of
// PyTorch's own small layer.
#include "tools/python/native/dispatch.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

// What a forward pass notes. The kept operands come last.
enum { NOTED_ENTRY, NOTED_CONTENTS, NOTED_KEPT };

// A tuple with the bytes of each operand that the kernel reads again.
static PyObject *copy_contents(const State *state, const Tape *tape, Objects operands) {
  PyObject *room[NormNumOperands];
  Objects reread = pick(&tape->reread, operands, room);
  PyObject *contents = PyTuple_New(reread.count);
  for (Py_ssize_t i = 0; contents && i < reread.count; i++) {
    PyObject *bytes = copy_bytes(state, reread.items[i]);
    if (!bytes || PyTuple_SetItem(contents, i, bytes) != 0)
      Py_CLEAR(contents);
  }
  return contents;
}

static bool note(const State *state, PyObject *context, PyObject *entry, const Tape *tape,
                 Objects operands) {
  PyObject *room[NOTED_KEPT + NormNumOperands];
  PyObject *saved = pack(NULL, pick(&tape->saved, operands, room));
  PyObject *contents = saved ? copy_contents(state, tape, operands) : NULL;
  room[NOTED_ENTRY] = entry;
  room[NOTED_CONTENTS] = contents;
  Objects all = {room, NOTED_KEPT + pick(&tape->kept, operands, room + NOTED_KEPT).count};
  PyObject *notes = contents ? pack(NULL, all) : NULL;
  bool ok = notes && PyObject_SetAttr(context, state->names[TO_SAVE], saved) == 0 &&
            PyObject_SetAttr(context, state->names[NOTES], notes) == 0;
  Py_XDECREF(notes);
  Py_XDECREF(contents);
  Py_XDECREF(saved);
  return ok;
}

PyObject *forward(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (count < 3)
    return PyErr_Format(PyExc_TypeError, "expected a context, an entry and operands");
  const Plan *plan = plan_of(arguments[1]);
  Objects operands = {arguments + 2, count - 2};
  bool ok = plan && note(state, arguments[0], arguments[1], &plan->tape, operands);
  PyObject *results = ok ? compute(state, plan, operands) : NULL;
  PyObject *found = !results                    ? NULL
                    : PyList_Size(results) == 1 ? Py_NewRef(PyList_GetItem(results, 0))
                                                : PyList_AsTuple(results);
  Py_XDECREF(results);
  return found;
}

// Undoes `pick`, for the items of a list or a tuple from `first` on.
static bool scatter(PyObject *items, Py_ssize_t first, const Picks *roles, PyObject **all) {
  for (int i = 0; i < roles->count; i++) {
    PyObject *item =
        (PyList_CheckExact(items) ? PyList_GetItem : PyTuple_GetItem)(items, first + i);
    if (!item || roles->positions[i] >= NormOperandGrad)
      return PyErr_Format(PyExc_ValueError, "a tape does not fit its tensors");
    all[roles->positions[i]] = item;
  }
  return true;
}

// The kernels have no second derivative, and need the parameters that the forward pass had.
static PyObject *find_gradients(const State *state, const Tape *tape, PyObject *earlier,
                                Objects operands) {
  PyObject *contents = copy_contents(state, tape, operands);
  int is_same = contents ? PyObject_RichCompareBool(contents, earlier, Py_EQ) : -1;
  Py_XDECREF(contents);
  if (is_same < 0)
    return NULL;
  if (is_same && !state->torch.calls.is_grad_enabled()) {
    PyObject *found = dispatch(state, tape->plans, tape->make_plan, Py_None, operands);
    if (!found || PyList_CheckExact(found))
      return found;
    Py_DECREF(found);
  }
  return PyObject_CallFunction(tape->in_pytorch, "NO", pack(NULL, operands),
                               is_same ? Py_None : earlier);
}

PyObject *backward(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (count < 2)
    return PyErr_Format(PyExc_TypeError, "expected a context and gradients");
  PyObject *notes = PyObject_GetAttr(arguments[0], state->names[NOTES]);
  const Plan *plan = notes ? plan_of(PyTuple_GetItem(notes, NOTED_ENTRY)) : NULL;
  PyObject *saved = plan ? PyObject_GetAttr(arguments[0], state->names[SAVED_TENSORS]) : NULL;
  PyObject *all[NormNumOperands], *gradients[NormNumOperands], *found = NULL, *result = NULL;
  for (int i = 0; i < NormNumOperands; i++)
    all[i] = gradients[i] = Py_None;
  all[NormOperandGrad] = arguments[1];
  all[NormOperandSumGrad] = arguments[count - 1];
  if (saved && scatter(saved, 0, &plan->tape.saved, all) &&
      scatter(notes, NOTED_KEPT, &plan->tape.kept, all))
    found = find_gradients(state, &plan->tape, PyTuple_GetItem(notes, NOTED_CONTENTS),
                           (Objects){all, NormNumOperands - !plan->tape.has_sum});
  if (found && scatter(found, 0, &plan->tape.wrt, gradients))
    result = pack(Py_None, (Objects){gradients, plan->operands.count + plan->is_cumulative});
  Py_XDECREF(found);
  Py_XDECREF(saved);
  Py_XDECREF(notes);
  return result;
}
