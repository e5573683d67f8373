// Finds the Plan of _plan.py that serves a call.
#ifndef NORM_PYTHON_PLANS_H
#define NORM_PYTHON_PLANS_H

#include "tools/python/native/state.h"

// Borrowed references.
typedef struct {
  PyObject *const *items;
  Py_ssize_t count;
} Objects;

// Gives a tuple of `first`, if there is one, and then the objects.
PyObject *pack(PyObject *first, Objects objects);

// Positions among tensors. One that is out of range stands for None.
typedef struct {
  uint8_t count;
  uint8_t positions[NormNumOperands];
} Picks;

// Fills `room`, which has NormNumOperands places.
Objects pick(const Picks *picks, Objects tensors, PyObject **room);

// What the backward pass needs. See _tape in _run.py.
typedef struct {
  Picks saved, kept, reread, wrt;
  int has_sum;
  PyObject *plans, *make_plan, *in_pytorch;
} Tape;

// The fields of a Plan. Between two calls, PyTorch pushes them out of the CPU's cache, so they
// stand together here and not in a dozen objects.
typedef struct {
  const NormLayerPlan *native;
  const NormFunction *kernel;
  PyObject *ways, *event, *steps, *finish;
  Picks operands;
  int counter, is_cumulative;
  bool records;
  Tape tape;
  // Of the tensors that it was made for.
  Py_ssize_t fingerprint_size;
  int64_t fingerprint[];
} Plan;

// Gives an entry, or the reason why there is no plan, or null after an exception. It keeps those
// that it makes in the dict `plans`.
PyObject *find_entry(const State *state, PyObject *plans, PyObject *make_plan, PyObject *key,
                     Objects tensors);
// It lives as long as the entry. Null after an exception.
const Plan *plan_of(PyObject *entry);

#endif
