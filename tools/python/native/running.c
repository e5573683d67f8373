// Updates a running statistic, which takes PyTorch two ops and several times as long.
#include "tools/python/native/methods.h"
#include "tools/python/native/torch.h"

enum { DL_FLOAT = 2 };

static bool read_floats(const State *state, PyObject *object, DlTensor *tensor) {
  return read_torch_tensor(state, object, tensor) && tensor->code == DL_FLOAT &&
         tensor->bits == 32 && tensor->rank == 1 && tensor->strides[0] == 1;
}

PyObject *blend(PyObject *module, PyObject *arguments) {
  PyObject *objects[2] = {0};
  double weights[2] = {0};
  if (!PyArg_ParseTuple(arguments, "OdOd", &objects[0], &weights[0], &objects[1], &weights[1]))
    return NULL;
  const State *state = PyModule_GetState(module);
  DlTensor running;
  DlTensor latest;
  if (!read_floats(state, objects[0], &running) || !read_floats(state, objects[1], &latest) ||
      running.sizes[0] != latest.sizes[0])
    return Py_NewRef(Py_False);
  float *values = running.data;
  for (int64_t i = 0; i < running.sizes[0]; i++)
    values[i] = (float)(weights[0] * values[i] + weights[1] * ((const float *)latest.data)[i]);
  return Py_NewRef(Py_True);
}
