// Follows the Plans of _plan.py.
#ifndef NORM_PYTHON_PLANS_H
#define NORM_PYTHON_PLANS_H

#include "tools/python/native/state.h"

// The fields of a Plan.
enum { NATIVE, KERNEL, RESULTS, EVENT, TAPE, PICKS, STEPS, START, FINISH };

// These give null after an exception. An outcome is a list of results, or a reason why there are
// none.

// The tensors at the positions that `picks` has as bytes. One that is out of range gives None.
PyObject *pick(PyObject *picks, PyObject *tensors);
// Allocates the results for operands that the plan was made for, and calls the kernel.
PyObject *compute(const State *state, PyObject *plan, PyObject *operands);
// The same, under autograd.
PyObject *record(const State *state, PyObject *plan, PyObject *operands);
// Finds or makes the plan for a key and such tensors, and gives its outcome.
PyObject *dispatch(const State *state, PyObject *plans, PyObject *make_plan, PyObject *key,
                   PyObject *tensors);

// Calls a function without arguments. -1 after an exception.
int ask(PyObject *function);

#endif
