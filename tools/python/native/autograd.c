// The two passes of a kernel's autograd function. In Python, they would take longer than all of
// PyTorch's own small layer.
#include "tools/python/native/methods.h"
#include "tools/python/native/plans.h"
#include "tools/python/native/torch.h"

// The fields of a Tape, and what a forward pass notes.
enum { SAVED, KEPT, REREAD, WRT, HAS_SUM, PLANS, MAKE_PLAN, IN_PYTORCH };
enum { NOTED_TAPE, NOTED_KEPT, NOTED_CONTENTS };

static PyObject *tuple_with(PyObject *first, PyObject *const *items, Py_ssize_t count) {
  PyObject *tuple = PyTuple_New(count + (first != NULL));
  for (Py_ssize_t i = first ? -1 : 0, at = 0; tuple && i < count; i++)
    PyTuple_SetItem(tuple, at++, Py_NewRef(i < 0 ? first : items[i]));
  return tuple;
}

PyObject *record(const State *state, PyObject *plan, PyObject *operands) {
  PyObject *items[NormNumOperands];
  Py_ssize_t count = 0;
  for (; count < PyTuple_Size(operands) && count < NormNumOperands; count++)
    items[count] = PyTuple_GetItem(operands, count);
  PyObject *arguments = tuple_with(plan, items, count);
  PyObject *found = arguments ? PyObject_Call(state->torch.apply, arguments, NULL) : NULL;
  Py_XDECREF(arguments);
  PyObject *results = !found                      ? NULL
                      : PyTuple_CheckExact(found) ? PySequence_List(found)
                                                  : Py_BuildValue("[O]", found);
  Py_XDECREF(found);
  if (results || !PyErr_ExceptionMatches(PyExc_RuntimeError))
    return results;
  // Autograd can't save a tensor from inference mode, and PyTorch's own ops may not need to.
  PyObject *error[3];
  PyErr_Fetch(&error[0], &error[1], &error[2]);
  for (Py_ssize_t i = 0; !results && i < count; i++) {
    PyObject *answer =
        items[i] == Py_None ? NULL : PyObject_CallMethod(items[i], "is_inference", NULL);
    results = answer == Py_True ? PyUnicode_FromString("a tensor is from inference mode") : NULL;
    Py_XDECREF(answer);
  }
  PyErr_Restore(error[0], error[1], error[2]);
  if (results)
    PyErr_Clear();
  return results;
}

// A tuple with the bytes of each operand that the kernel reads again.
static PyObject *copy_contents(PyObject *module, PyObject *tape, PyObject *operands) {
  PyObject *contents = pick(PyTuple_GetItem(tape, REREAD), operands);
  for (Py_ssize_t i = 0; contents && i < PyTuple_Size(contents); i++) {
    PyObject *bytes = copy_bytes(module, PyTuple_GetItem(contents, i));
    if (!bytes || PyTuple_SetItem(contents, i, bytes) != 0)
      Py_CLEAR(contents);
  }
  return contents;
}

static bool note(PyObject *module, PyObject *context, PyObject *tape, PyObject *operands) {
  const State *state = PyModule_GetState(module);
  PyObject *saved = tape ? pick(PyTuple_GetItem(tape, SAVED), operands) : NULL;
  PyObject *kept = saved ? pick(PyTuple_GetItem(tape, KEPT), operands) : NULL;
  PyObject *contents = kept ? copy_contents(module, tape, operands) : NULL;
  PyObject *notes = contents ? PyTuple_Pack(3, tape, kept, contents) : NULL;
  bool ok = notes && PyObject_SetAttr(context, state->names[TO_SAVE], saved) == 0 &&
            PyObject_SetAttr(context, state->names[NOTES], notes) == 0;
  Py_XDECREF(notes);
  Py_XDECREF(contents);
  Py_XDECREF(kept);
  Py_XDECREF(saved);
  return ok;
}

PyObject *forward(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  if (count < 3)
    return PyErr_Format(PyExc_TypeError, "expected a context, a plan and operands");
  PyObject *operands = tuple_with(NULL, arguments + 2, count - 2);
  bool ok = operands && note(module, arguments[0], PyTuple_GetItem(arguments[1], TAPE), operands);
  PyObject *results = ok ? compute(PyModule_GetState(module), arguments[1], operands) : NULL;
  PyObject *found = !results                    ? NULL
                    : PyList_Size(results) == 1 ? Py_NewRef(PyList_GetItem(results, 0))
                                                : PyList_AsTuple(results);
  Py_XDECREF(results);
  Py_XDECREF(operands);
  return found;
}

// Puts items at the positions that `roles` has as bytes, after `first`.
static bool scatter(PyObject *items, PyObject *roles, PyObject **all, int first) {
  const unsigned char *positions = (const unsigned char *)PyBytes_AsString(roles);
  for (Py_ssize_t i = 0; positions && i < PyBytes_Size(roles); i++) {
    PyObject *item = PyList_Check(items) ? PyList_GetItem(items, i) : PyTuple_GetItem(items, i);
    if (!item || positions[i] >= NormOperandGrad)
      return PyErr_Format(PyExc_ValueError, "a tape does not fit its tensors");
    all[first + positions[i]] = item;
  }
  return positions != NULL;
}

// The kernels have no second derivative, and need the parameters that the forward pass had.
static PyObject *find_gradients(PyObject *module, PyObject *notes, PyObject *operands) {
  const State *state = PyModule_GetState(module);
  PyObject *tape = PyTuple_GetItem(notes, NOTED_TAPE),
           *earlier = PyTuple_GetItem(notes, NOTED_CONTENTS);
  PyObject *contents = copy_contents(module, tape, operands);
  int is_same = contents ? PyObject_RichCompareBool(contents, earlier, Py_EQ) : -1;
  Py_XDECREF(contents);
  if (is_same < 0)
    return NULL;
  if (is_same && !state->torch.is_grad_enabled()) {

    PyObject *found = dispatch(state, PyTuple_GetItem(tape, PLANS),
                               PyTuple_GetItem(tape, MAKE_PLAN), Py_None, operands);
    if (!found || PyList_Check(found))
      return found;
    Py_DECREF(found);
  }
  return PyObject_CallFunctionObjArgs(PyTuple_GetItem(tape, IN_PYTORCH), operands,
                                      is_same ? Py_None : earlier, NULL);
}

PyObject *backward(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (count < 2)
    return PyErr_Format(PyExc_TypeError, "expected a context and gradients");
  PyObject *notes = PyObject_GetAttr(arguments[0], state->names[NOTES]);
  PyObject *saved = notes ? PyObject_GetAttr(arguments[0], state->names[SAVED_TENSORS]) : NULL;
  PyObject *tape = saved ? PyTuple_GetItem(notes, NOTED_TAPE) : NULL;
  PyObject *all[NormNumOperands], *gradients[1 + NormOperandGrad];
  for (int i = 0; i <= NormOperandGrad; i++)
    all[i] = gradients[i] = Py_None;
  all[NormOperandGrad] = arguments[1];
  all[NormOperandSumGrad] = arguments[count - 1];
  bool ok = tape && scatter(saved, PyTuple_GetItem(tape, SAVED), all, 0) &&
            scatter(PyTuple_GetItem(notes, NOTED_KEPT), PyTuple_GetItem(tape, KEPT), all, 0);
  PyObject *operands =
      ok ? tuple_with(NULL, all, NormNumOperands - (PyTuple_GetItem(tape, HAS_SUM) != Py_True))
         : NULL;
  PyObject *found = operands ? find_gradients(module, notes, operands) : NULL;
  // Autograd allows more gradients than there were arguments, as long as they are None.
  ok = found && scatter(found, PyTuple_GetItem(tape, WRT), gradients, 1);
  PyObject *result = ok ? tuple_with(NULL, gradients, 1 + NormOperandGrad) : NULL;
  Py_XDECREF(found);
  Py_XDECREF(operands);
  Py_XDECREF(saved);
  Py_XDECREF(notes);
  return result;
}
