// The module, and compiling.
#include "tools/python/native/function.h"
#include "tools/python/native/methods.h"
#include "tools/python/native/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Collects what the library writes, without the GIL.
typedef struct {
  FILE *stream;
  char *data;
  size_t size;
} Output;

static bool output_open(Output *output) {
  output->stream = open_memstream(&output->data, &output->size);
  return output->stream || PyErr_NoMemory();
}

static void output_write(MlirStringRef chunk, void *output) {
  fwrite(chunk.data, 1, chunk.length, ((Output *)output)->stream);
}

// Gives bytes.
static PyObject *output_close(Output *output) {
  bool ok = !ferror(output->stream);
  ok &= fclose(output->stream) == 0;
  PyObject *bytes =
      ok ? PyBytes_FromStringAndSize(output->data, (Py_ssize_t)output->size) : PyErr_NoMemory();
  free(output->data);
  return bytes;
}

// It makes an executable, or else writes the code.
static NormError *build(const NormSource *source, const NormCompileOptions *options,
                        NormExecutable **executable, Output *code) {
  PyThreadState *thread = PyEval_SaveThread();
  NormProgram *program = NULL;
  NormError *error = normProgramLoad(source, &program);
  if (!error)
    error = executable ? normCompile(normProgramModule(program), options, executable)
                       : normWriteCode(normProgramModule(program), options, output_write, code);
  normProgramDestroy(program);
  PyEval_RestoreThread(thread);
  return error;
}

// Takes the executable.
static PyObject *main_function(const State *state, NormExecutable *executable) {
  intptr_t count = normExecutableNumFunctions(executable);
  const NormFunction *function = count == 1 ? normExecutableFunction(executable, 0)
                                            : normExecutableFindFunction(executable, "main");
  if (function)
    return function_create(state, executable, function);
  PyErr_Format(state->error,
               "error: none of the %zd public functions is 'main'; give `function`, such as '%s'",
               count, normFunctionSignature(normExecutableFunction(executable, 0))->name);
  normExecutableDestroy(executable);
  return NULL;
}

static PyObject *compile(PyObject *module, PyObject *arguments) {
  const State *state = PyModule_GetState(module);
  NormSource source = normSourceDefaults();
  NormCompileOptions options = normCompileOptionsDefaults();
  PyObject *given = NULL;
  int is_path = false;
  int optimizes = false;
  if (!PyArg_ParseTuple(arguments, "Spzpi", &given, &is_path, &options.function, &optimizes,
                        &options.lowering.threads))
    return NULL;
  const char *bytes = PyBytes_AsString(given);
  source.path = is_path ? bytes : NULL;
  source.bytes = is_path ? NULL : bytes;
  source.size = is_path ? 0 : (size_t)PyBytes_Size(given);
  Output warnings;
  if (!output_open(&warnings))
    return NULL;
  source.report = output_write;
  source.reportData = &warnings;
  NormOptimizeOptions optimize = normOptimizeOptionsDefaults();
  options.optimize = optimizes ? &optimize : NULL;
  options.threadPool = &state->own_threads;
  NormExecutable *executable = NULL;
  NormError *error = build(&source, &options, &executable, NULL);
  PyObject *text = output_close(&warnings);
  PyObject *function = error ? raise_error(state, error) : main_function(state, executable);
  return Py_BuildValue("NN", function, text);
}

// Writes the code of a kernel, or loads it if it is given.
static PyObject *kernel(PyObject *module, PyObject *arguments) {
  const State *state = PyModule_GetState(module);
  NormSource source = normSourceDefaults();
  NormCompileOptions options = normCompileOptionsDefaults();
  const char *text = NULL;
  PyObject *given = NULL;
  int is_for_torch = false;
  if (!PyArg_ParseTuple(arguments, "si|Sp", &text, &options.lowering.threads, &given,
                        &is_for_torch))
    return NULL;
  source.bytes = text;
  source.size = strlen(text);
  options.threadPool = is_for_torch ? &state->torch_threads : &state->own_threads;
  if (given) {
    options.code = PyBytes_AsString(given);
    options.codeSize = (size_t)PyBytes_Size(given);
    NormExecutable *executable = NULL;
    NormError *error = build(&source, &options, &executable, NULL);
    return error ? raise_error(state, error) : main_function(state, executable);
  }
  Output output;
  if (!output_open(&output))
    return NULL;
  NormError *error = build(&source, &options, NULL, &output);
  PyObject *code = output_close(&output);
  if (!error)
    return code;
  Py_XDECREF(code);
  return raise_error(state, error);
}

static PyObject *describe_host(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  Output host;
  if (!output_open(&host))
    return NULL;
  normDescribeHost(output_write, &host);
  return output_close(&host);
}

static PyObject *after_fork(PyObject *module, PyObject *unused) {
  (void)unused;
  return threads_init(PyModule_GetState(module)) ? Py_NewRef(Py_None) : NULL;
}

static int fill_module(PyObject *module) {
  State *state = PyModule_GetState(module);
  state->error = PyErr_NewExceptionWithDoc(
      "norm_mlir.Error", "A program or a call is wrong. The message has MLIR's diagnostics.",
      PyExc_RuntimeError, NULL);
  bool ok = PyModule_AddObjectRef(module, "Error", state->error) == 0 && threads_init(state) &&
            PyModule_AddStringConstant(module, "version", normVersion()) == 0;
  static const char *const NAMES[NAME_COUNT] = {
      "_current_level",
      "_cdata",
      "_is_profiler_enabled",
      "to_save",
      "saved_tensors",
      "notes",
      "an argument or a parameter is not a plain tensor with elements in a CPU's memory"};
  for (int i = 0; ok && i < NAME_COUNT; i++)
    ok = (state->names[i] = PyUnicode_InternFromString(NAMES[i])) != NULL;
  NormError *error = ok ? normLayerCacheCreate(NULL, &state->layers) : NULL;
  ok = ok && (!error || raise_error(state, error));
  state->function_type = ok ? function_type_create(module) : NULL;
  return state->function_type ? PyModule_AddObjectRef(module, "Function", state->function_type)
                              : -1;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
  static const PyMethodDef METHODS[] = {
      {"compile", compile, METH_VARARGS},
      {"kernel", kernel, METH_VARARGS},
      {"describe_host", describe_host, METH_NOARGS},
      {"build_id", build_id, METH_NOARGS},
      {"after_fork", after_fork, METH_NOARGS},
      {"use_torch", use_torch, METH_VARARGS},
      {"plan_layer", plan_layer, METH_VARARGS},
      {"match_layer", match_layer, METH_VARARGS},
      {"run_on_arrays", (PyCFunction)(void (*)(void))run_on_arrays, METH_FASTCALL},
      {"run_sites", (PyCFunction)(void (*)(void))run_sites, METH_FASTCALL},
      {"run", (PyCFunction)(void (*)(void))run_layer, METH_FASTCALL},
      {"forward", (PyCFunction)(void (*)(void))forward, METH_FASTCALL},
      {"backward", (PyCFunction)(void (*)(void))backward, METH_FASTCALL},
      {0},
  };
  static const PyModuleDef_Slot SLOTS[] = {{Py_mod_exec, (void *)fill_module}, {0}};
  // Python writes to this.
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "norm_mlir._native",
                                   .m_size = sizeof(State), (PyMethodDef *)METHODS,
                                   (PyModuleDef_Slot *)SLOTS};
  return PyModuleDef_Init(&definition);
}
