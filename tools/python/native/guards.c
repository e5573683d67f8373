// Checks a traced layer's guards and fetches its tensors, which would take Python longer than a
// small kernel.
#include "tools/python/native/dispatch.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

// The fields of a Site.
enum { GUARDS, PLACES, PLANS, MAKE_PLAN };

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

static int guards_hold(PyObject *guards) {
  int hold = guards ? 1 : -1;
  for (Py_ssize_t i = 0, size = guards ? PyTuple_Size(guards) : 0; hold > 0 && i < size; i++)
    hold = guard_holds(PyTuple_GetItem(guards, i));
  // A value that can't be read or compared has changed.
  if (hold >= 0 || !PyErr_ExceptionMatches(PyExc_Exception))
    return hold;
  PyErr_Clear();
  return 0;
}

// A call's tensors are its arguments, and then what is at the places.
static PyObject *run_site(const State *state, PyObject *site, PyObject *arguments) {
  PyObject *make_plan = PyTuple_GetItem(site, MAKE_PLAN);
  if (!make_plan)
    return NULL;
  PyObject *places = PyTuple_GetItem(site, PLACES), *items[MAX_CALL_TENSORS];
  Py_ssize_t given = PyTuple_Size(arguments), total = given + PyTuple_Size(places), used = 0;
  if (total > MAX_CALL_TENSORS)
    return PyUnicode_FromString("it has too many tensors");
  for (; used < total; used++) {
    items[used] = used < given ? Py_NewRef(PyTuple_GetItem(arguments, used))
                               : fetch(PyTuple_GetItem(places, used - given));
    if (!items[used])
      break;
  }
  PyObject *modes = used == total ? find_modes(&state->torch) : NULL;
  PyObject *outcome = modes ? dispatch(state, PyTuple_GetItem(site, PLANS), make_plan, modes,
                                       (Objects){items, used})
                            : NULL;
  Py_XDECREF(modes);
  for (Py_ssize_t i = 0; i < used; i++)
    Py_DECREF(items[i]);
  return outcome;
}

PyObject *run_sites(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  if (!state->torch.exchange || count != 2 || !PyTuple_Check(arguments[0]) ||
      !PyTuple_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "expected tuples of sites and of arguments");
  for (Py_ssize_t i = 0; i < PyTuple_Size(arguments[0]); i++) {
    PyObject *site = PyTuple_GetItem(arguments[0], i);
    int hold = guards_hold(PyTuple_GetItem(site, GUARDS));
    if (hold)
      return hold < 0 ? NULL : run_site(state, site, arguments[1]);
  }
  return Py_NewRef(Py_None);
}
