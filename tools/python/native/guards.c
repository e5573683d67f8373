// Checks the guards of _guards.py, which would take Python longer than a small kernel.
#include "tools/python/native/methods.h"

// -1 after an exception.
static int guard_holds(PyObject *guard, PyObject *attributes) {
  PyObject *expected = PyTuple_GetItem(guard, 2);
  if (!expected)
    return -1;
  PyObject *owner = PyTuple_GetItem(guard, 0);
  PyObject *name = PyTuple_GetItem(guard, 1);
  owner = owner == Py_None ? attributes : owner;
  PyObject *found = PyDict_CheckExact(owner) ? Py_XNewRef(PyDict_GetItemWithError(owner, name))
                                             : PyObject_GetAttr(owner, name);
  if (!found && PyErr_ExceptionMatches(PyExc_AttributeError))
    PyErr_Clear();
  if (!found)
    return PyErr_Occurred() ? -1 : expected == Py_None;
  // Each read of a class method makes a new object, which is equal to the last.
  int holds = PyObject_RichCompareBool(found, expected, Py_EQ);
  Py_DECREF(found);
  return holds;
}

PyObject *guards_hold(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 2 || !PyTuple_Check(arguments[0]))
    return PyErr_Format(PyExc_TypeError, "expected guards and a module's attributes");
  int hold = 1;
  for (Py_ssize_t i = 0, size = PyTuple_Size(arguments[0]); hold > 0 && i < size; i++)
    hold = guard_holds(PyTuple_GetItem(arguments[0], i), arguments[1]);
  if (hold < 0 && !PyErr_ExceptionMatches(PyExc_Exception))
    return NULL;
  // A value that can't be read or compared has changed.
  PyErr_Clear();
  return PyBool_FromLong(hold > 0);
}
