// The functions that module.c gives to Python. _native.pyi describes them.
#ifndef NORM_PYTHON_METHODS_H
#define NORM_PYTHON_METHODS_H

#include "tools/python/native/state.h"

PyObject *build_id(PyObject *module, PyObject *unused);
PyObject *run_sites(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *use_torch(PyObject *module, PyObject *arguments);
PyObject *plan_layer(PyObject *module, PyObject *arguments);
PyObject *match_layer(PyObject *module, PyObject *arguments);
PyObject *run_on_arrays(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *run_layer(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *forward(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *backward(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
