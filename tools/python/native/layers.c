#include "tools/python/native/layers.h"
#include "tools/python/native/function.h"
#include "tools/python/native/methods.h"

#include <stddef.h>
#include <string.h>

static const char CAPSULE[] = "NormLayerPlan";

// The fields of a NormOpSpec that Python has in a dict, by their formats for PyArg_Parse.
#define FIELD(name, field, format) {name, offsetof(NormOpSpec, field), format}
static const struct {
  const char *name;
  size_t offset;
  const char *format;
} FIELDS[] = {
    FIELD("kind", kind, "i"),
    FIELD("channel_axis", channelAxis, "L"),
    FIELD("num_groups", numGroups, "L"),
    FIELD("epsilon", epsilon, "d"),
    FIELD("epsilon_at", epsilonAt, "i"),
    FIELD("momentum", momentum, "d"),
    FIELD("activation", activation, "i"),
    FIELD("gate_activation", gateActivation, "i"),
    FIELD("gate_at", gateAt, "i"),
    FIELD("negative_slope", negativeSlope, "d"),
    FIELD("subtract_mean", subtractMean, "b"),
    FIELD("training", training, "b"),
    FIELD("unbiased", unbiased, "b"),
    FIELD("return_statistics", returnStatistics, "b"),
    FIELD("return_sum", returnSum, "b"),
    FIELD("dtype", outputType, "i"),
    FIELD("sum_dtype", sumType, "i"),
};
enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

static bool read_fields(PyObject *dict, NormOpSpec *spec) {
  for (int i = 0; i < FIELD_COUNT; i++) {
    PyObject *value = PyDict_GetItemString(dict, FIELDS[i].name);
    if (value && !PyArg_Parse(value, FIELDS[i].format, (char *)spec + FIELDS[i].offset))
      return false;
  }
  return true;
}

static PyObject *write_fields(const NormOpSpec *spec) {
  PyObject *dict = PyDict_New();
  for (int i = 0; dict && i < FIELD_COUNT; i++) {
    const void *field = (const char *)spec + FIELDS[i].offset;
    char format = *FIELDS[i].format;
    PyObject *value = format == 'd'   ? PyFloat_FromDouble(*(const double *)field)
                      : format == 'L' ? PyLong_FromLongLong(*(const int64_t *)field)
                      : format == 'i' ? PyLong_FromLong(*(const int *)field)
                                      : PyBool_FromLong(*(const bool *)field);
    if (!value || PyDict_SetItemString(dict, FIELDS[i].name, value) != 0)
      Py_CLEAR(dict);
    Py_XDECREF(value);
  }
  return dict;
}

static PyObject *tuple_of(const int64_t *words, intptr_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (intptr_t i = 0; tuple && i < count; i++) {
    PyObject *word = PyLong_FromLongLong(words[i]);
    if (!word || PyTuple_SetItem(tuple, i, word) != 0)
      Py_CLEAR(tuple);
  }
  return tuple;
}

// Takes the item, and drops the list if that fails.
static void append(PyObject **list, PyObject *item) {
  if (!item || PyList_Append(*list, item) != 0)
    Py_CLEAR(*list);
  Py_XDECREF(item);
}

static void destroy_plan(PyObject *capsule) {
  normLayerPlanDestroy(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *describe_plan(NormLayerPlan *plan) {
  PyObject *capsule = PyCapsule_New(plan, CAPSULE, destroy_plan);
  if (!capsule) {
    normLayerPlanDestroy(plan);
    return NULL;
  }
  PyObject *list = PyList_New(0);
  for (intptr_t i = 0; list && i < plan->numOperands + plan->numResults; i++) {
    const NormTensor *t = &plan->tensors[i];
    append(&list, Py_BuildValue("iNN", t->elementType, tuple_of(t->sizes, t->rank),
                                tuple_of(t->strides, t->rank)));
  }
  return Py_BuildValue("NsN", capsule, plan->source, list);
}

PyObject *plan_layer(PyObject *module, PyObject *arguments) {
  const State *state = PyModule_GetState(module);
  PyObject *fields = NULL, *axes = NULL, *wrt = NULL, *types = NULL, *strides = NULL;
  int kind = 0;
  if (!PyArg_ParseTuple(arguments, "iO!OSSS", &kind, &PyDict_Type, &fields, &axes, &wrt, &types,
                        &strides))
    return NULL;
  NormLayer layer = normLayerDefaults((NormOpKind)kind, (NormTensor){0});
  if (axes != Py_None) {
    layer.op.axes = (const int64_t *)PyBytes_AsString(axes);
    layer.op.numAxes = PyBytes_Size(axes) / (Py_ssize_t)sizeof(int64_t);
  }
  layer.numWrt = PyBytes_Size(wrt) / (Py_ssize_t)sizeof(NormOperand);
  layer.wrt = layer.numWrt ? (const NormOperand *)PyBytes_AsString(wrt) : NULL;
  Call call;
  bool ok = call_init(&call, types) && !PyErr_Occurred() && read_fields(fields, &layer.op);
  for (Py_ssize_t i = 0; ok && i < call.count && i < NormNumOperands; i++)
    layer.operands[i] = call.tensors[i];
  call_deinit(&call);
  if (!ok)
    return NULL;
  if (PyBytes_Size(strides) == layer.operands[0].rank * (Py_ssize_t)sizeof(int64_t))
    layer.operands[0].strides = (const int64_t *)PyBytes_AsString(strides);
  NormLayerPlan *plan = NULL;
  NormError *error = normLayerPlanCreate(state->layers, &layer, &plan);
  return error ? raise_error(state, error) : describe_plan(plan);
}

PyObject *match_layer(PyObject *module, PyObject *arguments) {
  const State *state = PyModule_GetState(module);
  const char *source = NULL;
  if (!PyArg_ParseTuple(arguments, "s", &source))
    return NULL;
  NormLayer layer;
  NormOrigin origins[NormNumOperands];
  NormError *error = normLayerMatch(state->layers, source, &layer, origins);
  if (error)
    return raise_error(state, error);
  PyObject *list = PyList_New(0);
  for (int i = 0; list && i < NormNumOperands; i++) {
    const NormTensor *t = &layer.operands[i];
    append(&list, t->elementType ? Py_BuildValue("nddN", origins[i].argument, origins[i].factor,
                                                 origins[i].offset, tuple_of(t->sizes, t->rank))
                                 : Py_NewRef(Py_None));
  }
  return Py_BuildValue("NNN", write_fields(&layer.op), tuple_of(layer.op.axes, layer.op.numAxes),
                       list);
}

const NormLayerPlan *plan_in(PyObject *capsule) {
  return capsule ? PyCapsule_GetPointer(capsule, CAPSULE) : NULL;
}

bool run_plan(const State *state, const NormLayerPlan *plan, const NormFunction *kernel,
              void *const *data, const double *momentum) {
  PyThreadState *thread = PyEval_SaveThread();
  NormError *error = normLayerPlanRun(plan, kernel, data, momentum);
  PyEval_RestoreThread(thread);
  return !error || raise_error(state, error);
}

PyObject *run_on_arrays(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  const State *state = PyModule_GetState(module);
  const NormLayerPlan *plan = plan_in(count >= 2 ? arguments[0] : Py_None);
  const NormFunction *kernel = plan ? function_of(state, arguments[1]) : NULL;
  if (!kernel)
    return NULL;
  Py_buffer buffers[MAX_TENSORS] = {0};
  void *data[MAX_TENSORS];
  bool ok = count - 2 == plan->numOperands + plan->numResults ||
            PyErr_Format(PyExc_TypeError, "the plan has another number of tensors");
  Py_ssize_t used = 0;
  for (; ok && used < count - 2; used++) {
    NormTensor tensor = plan->tensors[used];
    int flags = used < plan->numOperands ? PyBUF_STRIDES : PyBUF_STRIDES | PyBUF_WRITABLE;
    ok = attach_array(arguments[2 + used], flags, &tensor, &buffers[used]);
    data[used] = tensor.data;
  }
  ok = ok && run_plan(state, plan, kernel, data, NULL);
  for (Py_ssize_t i = 0; i < used; i++)
    PyBuffer_Release(&buffers[i]);
  return ok ? Py_NewRef(Py_None) : NULL;
}
