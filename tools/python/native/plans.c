#include "tools/python/native/plans.h"
#include "tools/python/native/function.h"
#include "tools/python/native/layers.h"
#include "tools/python/native/torch.h"

#include <stddef.h>
#include <string.h>

enum { MAX_WORDS = 256 };

PyObject *pack(PyObject *first, Objects objects) {
  PyObject *tuple = PyTuple_New(objects.count + (first != NULL));
  for (Py_ssize_t i = first ? -1 : 0, at = 0; tuple && i < objects.count; i++)
    PyTuple_SetItem(tuple, at++, Py_NewRef(i < 0 ? first : objects.items[i]));
  return tuple;
}

Objects pick(const Picks *picks, Objects tensors, PyObject **room) {
  for (int i = 0; i < picks->count; i++)
    room[i] = picks->positions[i] < tensors.count ? tensors.items[picks->positions[i]] : Py_None;
  return (Objects){room, picks->count};
}

// Tells apart types, sizes, strides and what autograd sees. Gives its size in bytes, or 0 if a
// tensor is neither None nor one that a kernel can read.
static Py_ssize_t take_fingerprint(const State *state, Objects tensors, int64_t *words) {
  bool records = state->torch.calls.is_grad_enabled();
  words[0] = records;
  Py_ssize_t used = 1;
  for (Py_ssize_t i = 0; i < tensors.count; i++) {
    DlTensor tensor = {0};
    int autograd_bits = 0;
    bool is_usable =
        tensors.items[i] == Py_None ||
        read_torch_tensor(state, tensors.items[i], &tensor, records ? &autograd_bits : NULL);
    if (!is_usable || used + 1 + 2 * (Py_ssize_t)tensor.rank > MAX_WORDS)
      return 0;
    for (int axis = 0; axis < tensor.rank; axis++) {
      words[used++] = tensor.sizes[axis];
      words[used++] = tensor.strides[axis];
    }
    words[used++] = tensor.rank << 18 | autograd_bits << 16 | tensor.code << 8 | tensor.bits;
  }
  return used * (Py_ssize_t)sizeof *words;
}

static int read_picks(PyObject *bytes, void *place) {
  Picks *picks = place;
  Py_ssize_t count = PyBytes_Size(bytes);
  if (count < 0 || count > NormNumOperands)
    return PyErr_Format(PyExc_TypeError, "expected positions as bytes") != NULL;
  picks->count = (uint8_t)count;
  memcpy(picks->positions, PyBytes_AsString(bytes), (size_t)count);
  return true;
}

static bool read_plan(const State *state, PyObject *tuple, Plan *plan) {
  PyObject *native = NULL, *kernel = NULL, *tape = NULL;
  Tape *t = &plan->tape;
  if (!PyArg_ParseTuple(tuple, "OOO!OOO&O!ipO", &native, &kernel, &PyTuple_Type, &plan->ways,
                        &plan->event, &tape, read_picks, &plan->operands, &PyTuple_Type,
                        &plan->steps, &plan->counter, &plan->is_cumulative, &plan->finish))
    return false;
  plan->native = plan_in(native);
  plan->kernel = function_of(state, kernel);
  plan->records = tape != Py_None;
  return plan->native && plan->kernel &&
         (!plan->records ||
          PyArg_ParseTuple(tape, "O&O&O&O&pO!OO", read_picks, &t->saved, read_picks, &t->kept,
                           read_picks, &t->reread, read_picks, &t->wrt, &t->has_sum, &PyDict_Type,
                           &t->plans, &t->make_plan, &t->in_pytorch));
}

// An entry is a Plan as bytes, and the tuple that it borrows from.
static PyObject *make_entry(const State *state, PyObject *make_plan, PyObject *key, Objects tensors,
                            PyObject *fingerprint) {
  PyObject *made = PyObject_CallFunction(make_plan, "ON", key, pack(NULL, tensors));
  if (!made || !PyTuple_Check(made))
    return made;
  Plan plan = {.fingerprint_size = PyBytes_Size(fingerprint)};
  PyObject *bytes =
      read_plan(state, made, &plan)
          ? PyBytes_FromStringAndSize((const char *)&plan, offsetof(Plan, fingerprint))
          : NULL;
  PyBytes_Concat(&bytes, fingerprint);
  return Py_BuildValue("NN", bytes, made);
}

const Plan *plan_of(PyObject *entry) {
  PyObject *bytes = entry ? PyTuple_GetItem(entry, 0) : NULL;
  return bytes ? (const Plan *)PyBytes_AsString(bytes) : NULL;
}

PyObject *find_entry(const State *state, PyObject *plans, PyObject *make_plan, PyObject *key,
                     Objects tensors) {
  int64_t words[MAX_WORDS];
  Py_ssize_t size = take_fingerprint(state, tensors, words);
  if (!size)
    return Py_NewRef(state->names[NOT_PLAIN]);
  // Under the key alone is the latest entry, which usually serves again.
  PyObject *entry = PyDict_GetItemWithError(plans, key);
  const Plan *latest = plan_of(entry);
  if (latest && latest->fingerprint_size == size &&
      !memcmp(latest->fingerprint, words, (size_t)size))
    return Py_NewRef(entry);
  PyObject *fingerprint =
      PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize((const char *)words, size);
  PyObject *full_key = fingerprint ? PyTuple_Pack(2, key, fingerprint) : NULL;
  entry = full_key ? Py_XNewRef(PyDict_GetItemWithError(plans, full_key)) : NULL;
  if (!entry && !PyErr_Occurred())
    entry = make_entry(state, make_plan, key, tensors, fingerprint);
  if (entry && (PyDict_SetItem(plans, full_key, entry) != 0 ||
                (PyTuple_CheckExact(entry) && PyDict_SetItem(plans, key, entry) != 0)))
    Py_CLEAR(entry);
  Py_XDECREF(full_key);
  Py_XDECREF(fingerprint);
  return entry;
}
