// The threads that compiled code runs on: the library's own, or PyTorch's.
#ifndef NORM_PYTHON_THREADS_H
#define NORM_PYTHON_THREADS_H

#include "tools/python/native/state.h"

// Call it again in the child of a fork.
bool threads_init(State *state);

#endif
