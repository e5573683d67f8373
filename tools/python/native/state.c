#include "tools/python/native/state.h"

#include <string.h>

PyObject *raise_error(const State *state, NormError *error) {
  const char *text = normErrorMessage(error);
  PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
  if (message)
    PyErr_SetObject(state->error, message);
  Py_XDECREF(message);
  normErrorDestroy(error);
  return NULL;
}
