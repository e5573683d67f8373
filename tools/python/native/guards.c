// Checks a traced layer's guards and fetches its tensors, which would take Python longer than a
// small kernel.
#include "tools/python/native/methods.h"

// A place starts with an owner and a name. What is missing is None.
static PyObject *fetch(PyObject *place) {
  PyObject *name = PyTuple_GetItem(place, 1);
  if (!name)
    return NULL;
  PyObject *owner = PyTuple_GetItem(place, 0);
  PyObject *found = PyDict_Check(owner) ? Py_XNewRef(PyDict_GetItemWithError(owner, name))
                                        : PyObject_GetAttr(owner, name);
  if (!found && PyErr_ExceptionMatches(PyExc_AttributeError))
    PyErr_Clear();
  return found || PyErr_Occurred() ? found : Py_NewRef(Py_None);
}

// -1 after an exception.
static int guard_holds(PyObject *guard) {
  PyObject *expected = PyTuple_GetItem(guard, 2);
  PyObject *found = expected ? fetch(guard) : NULL;
  // Each read of a class method makes a new object, which is equal to the last.
  int holds = found ? PyObject_RichCompareBool(found, expected, Py_EQ) : -1;
  Py_XDECREF(found);
  return holds;
}

PyObject *gather(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3 || !PyTuple_Check(arguments[0]) || !PyTuple_Check(arguments[1]) ||
      !PyTuple_Check(arguments[2]))
    return PyErr_Format(PyExc_TypeError, "expected tuples of guards, places and arguments");
  int hold = 1;
  for (Py_ssize_t i = 0, size = PyTuple_Size(arguments[0]); hold > 0 && i < size; i++)
    hold = guard_holds(PyTuple_GetItem(arguments[0], i));
  // A value that can't be read or compared has changed.
  if (hold < 0 && PyErr_ExceptionMatches(PyExc_Exception))
    PyErr_Clear();
  if (hold <= 0)
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
  Py_ssize_t given = PyTuple_Size(arguments[2]), total = given + PyTuple_Size(arguments[1]);
  PyObject *tensors = PyTuple_New(total);
  for (Py_ssize_t i = 0; tensors && i < total; i++) {
    PyObject *item = i < given ? Py_NewRef(PyTuple_GetItem(arguments[2], i))
                               : fetch(PyTuple_GetItem(arguments[1], i - given));
    if (!item || PyTuple_SetItem(tensors, i, item) != 0)
      Py_CLEAR(tensors);
  }
  return tensors;
}
