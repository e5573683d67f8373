// The way from a layer and PyTorch's tensors to a kernel's results. On a small tensor, these steps
// would take Python longer than all of PyTorch's own op.
#ifndef NORM_PYTHON_DISPATCH_H
#define NORM_PYTHON_DISPATCH_H

#include "tools/python/native/plans.h"

enum { MAX_CALL_TENSORS = 64 };

// These give null after an exception.

// Allocates the results for operands that the plan was made for, and calls the kernel. If the
// plan is cumulative, a momentum follows the operands.
PyObject *compute(const State *state, const Plan *plan, Objects operands);
// Finds or makes the plan for a key and such tensors, and follows it. Gives a list of results, or
// the reason why there are none.
PyObject *dispatch(const State *state, PyObject *plans, PyObject *make_plan, PyObject *key,
                   Objects tensors);

#endif
