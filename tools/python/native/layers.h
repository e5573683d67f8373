// The library's plans of layers, which Python holds in capsules.
#ifndef NORM_PYTHON_LAYERS_H
#define NORM_PYTHON_LAYERS_H

#include "tools/python/native/state.h"

// Null after an exception.
const NormLayerPlan *plan_in(PyObject *capsule);
// Without the GIL. False after an exception.
bool run_plan(const State *state, const NormLayerPlan *plan, const NormFunction *kernel,
              void *const *data, const double *momentum);

#endif
