// Compiles a module into this process, and calls it.
#include "lib/api/object_files.h"
#include "lib/api/signature.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/targets/llvm/jit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct NormFunction {
  const Signature *signature;
  const Jit *jit;
  PackedEntry entry;
  // What a call needs for its descriptors, and for a pointer to each.
  size_t frame_words;
};

struct NormExecutable {
  Signature *signatures;
  NormFunction *functions;
  int function_count;
  Jit *jit;
};

// A memref in MLIR's C interface.
typedef struct {
  void *allocated;
  void *aligned;
  int64_t offset;
  int64_t sizes_then_strides[];
} Descriptor;

static size_t descriptor_words(intptr_t rank) {
  return sizeof(Descriptor) / sizeof(int64_t) + 2 * (size_t)rank;
}

//===--- Compiling ---===//

// A pool serves the loops that the lowering makes, and not all of OpenMP.
static bool is_openmp_op(MlirOperation op) {
  return op_is_of(op, "omp");
}

static bool check_thread_pool(const Compilation *compilation) {
  const NormThreadPool *pool = compilation->options.threadPool;
  if (!pool->size || !pool->run)
    return error_at(compilation->nowhere, "the NormThreadPool lacks a function");
  MlirOperation op = find_op(mlirModuleGetOperation(compilation->module), is_openmp_op);
  return !op.ptr || op_error(op, "needs libomp, and can't run on a thread pool; use scf.parallel");
}

static bool check_options(const Compilation *compilation) {
  const NormCompileOptions *options = &compilation->options;
  if (compilation->lowering.cpu.target[0])
    return error_at(compilation->nowhere,
                    "normCompile makes code for this process, and takes no target such as '%s'",
                    compilation->lowering.cpu.target);
  if (options->numSymbols < 0 || (options->numSymbols > 0 && !options->symbols))
    return error_at(compilation->nowhere,
                    "NormCompileOptions needs as many symbols as numSymbols says");
  for (intptr_t i = 0; i < options->numSymbols; i++)
    if (!options->symbols[i].name || !options->symbols[i].function)
      return error_at(compilation->nowhere, "symbol %" PRIdPTR " lacks a name or a function", i);
  return !options->threadPool || check_thread_pool(compilation);
}

static bool load_object(NormExecutable *executable, const ObjectFile *object,
                        const Compilation *compilation) {
  const NormThreadPool *pool = compilation->options.threadPool;
  executable->jit =
      jit_create(compilation->nowhere,
                 pool ? (ThreadPool){pool->size, pool->run, pool->data} : (ThreadPool){0});
  bool ok = executable->jit != NULL;
  for (intptr_t i = 0; ok && i < compilation->options.numSymbols; i++)
    ok = jit_define(executable->jit, compilation->options.symbols[i].name,
                    compilation->options.symbols[i].function);
  return ok && jit_load(executable->jit, object);
}

static bool find_functions(NormExecutable *executable, const Compilation *compilation) {
  executable->functions = calloc((size_t)executable->function_count, sizeof(NormFunction));
  if (!executable->functions)
    return error_out_of_memory(compilation->nowhere);
  for (int i = 0; i < executable->function_count; i++) {
    const Signature *signature = &executable->signatures[i];
    NormFunction *function = &executable->functions[i];
    *function = (NormFunction){signature, executable->jit,
                               jit_find_entry(executable->jit, signature->interface.name)};
    if (!function->entry)
      return false;
    for (intptr_t k = 0; k < signature->base.numArguments + signature->base.numResults; k++)
      function->frame_words += 1 + descriptor_words(signature->ports[k].rank);
  }
  jit_seal(executable->jit);
  return true;
}

static bool compile(const Compilation *compilation, void *data) {
  NormExecutable *executable = data;
  ObjectFile object = {0};
  bool ok =
      check_options(compilation) &&
      signatures_create(compilation, &executable->signatures, &executable->function_count) &&
      (compilation->options.code ? read_code(compilation, &object)
                                 : compile_to_object(compilation->module, &compilation->lowering,
                                                     EXPORT_PACKED_ENTRIES, &object)) &&
      load_object(executable, &object, compilation) && find_functions(executable, compilation);
  text_deinit(&object.bytes);
  free(object.weights.list);
  return ok;
}

NormError *normCompile(MlirModule module, const NormCompileOptions *options,
                       NormExecutable **executable) {
  if (!executable)
    return error_create("the place for the NormExecutable is null");
  *executable = calloc(1, sizeof **executable);
  if (!*executable)
    return error_no_memory();
  NormError *error = run_compilation(module, options, compile, *executable);
  if (error) {
    normExecutableDestroy(*executable);
    *executable = NULL;
  }
  return error;
}

void normExecutableDestroy(NormExecutable *executable) {
  if (!executable)
    return;
  jit_destroy(executable->jit);
  free(executable->functions);
  signatures_destroy(executable->signatures, executable->function_count);
  free(executable);
}

intptr_t normExecutableNumFunctions(const NormExecutable *executable) {
  return executable ? executable->function_count : 0;
}

const NormFunction *normExecutableFunction(const NormExecutable *executable, intptr_t index) {
  return index >= 0 && index < normExecutableNumFunctions(executable)
             ? &executable->functions[index]
             : NULL;
}

const NormFunction *normExecutableFindFunction(const NormExecutable *executable, const char *name) {
  for (intptr_t i = 0; name && i < normExecutableNumFunctions(executable); i++)
    if (strcmp(executable->signatures[i].name, name) == 0)
      return &executable->functions[i];
  return NULL;
}

const NormSignature *normFunctionSignature(const NormFunction *function) {
  return function ? &function->signature->base : NULL;
}

//===--- Calling ---===//

typedef struct {
  const NormTensor *arguments;
  int argument_count;
  const NormTensor *results;
  int result_count;
} CallTensors;

// The results come after the arguments.
static const NormTensor *tensor_at(const CallTensors *call, int index) {
  return index < call->argument_count ? &call->arguments[index]
                                      : &call->results[index - call->argument_count];
}

static TensorName name_at(const CallTensors *call, int index) {
  return index < call->argument_count ? (TensorName){"argument", index}
                                      : (TensorName){"result", index - call->argument_count};
}

static NormError *check_result_types(const Interface *interface, const SizeEvaluation *evaluation,
                                     const CallTensors *call) {
  NormError *error = NULL;
  for (int i = 0; !error && i < call->result_count; i++) {
    Shape shape;
    error = find_result_shape(interface, evaluation, i, &shape);
    if (!error)
      error = check_type((TensorName){"result", i}, &call->results[i], interface->results[i].scalar,
                         &shape);
  }
  return error;
}

// `ends` gets the address after each tensor.
static NormError *check_all_memory(const CallTensors *call, uintptr_t *ends) {
  for (int i = 0; i < call->argument_count + call->result_count; i++) {
    size_t bytes = 0;
    NormError *error = check_memory(name_at(call, i), tensor_at(call, i), &bytes);
    if (error)
      return error;
    uintptr_t start = (uintptr_t)tensor_at(call, i)->data;
    // An empty tensor overlaps nothing.
    ends[i] = bytes > 0 ? start + bytes : 0;
    for (int k = 0; i >= call->argument_count && k < i; k++)
      if (start < ends[k] && (uintptr_t)tensor_at(call, k)->data < ends[i])
        return error_create("result %d overlaps %s %d", name_at(call, i).position,
                            name_at(call, k).role, name_at(call, k).position);
  }
  return NULL;
}

static void write_descriptor(Descriptor *descriptor, const NormTensor *tensor) {
  descriptor->allocated = descriptor->aligned = tensor->data;
  descriptor->offset = 0;
  int64_t stride = 1;
  for (intptr_t axis = tensor->rank - 1; axis >= 0; axis--) {
    descriptor->sizes_then_strides[axis] = tensor->sizes[axis];
    descriptor->sizes_then_strides[tensor->rank + axis] = stride;
    stride *= tensor->sizes[axis];
  }
}

static NormError *run(const NormFunction *function, const CallTensors *call, void *frame) {
  const Port *ports = function->signature->interface.arguments;
  int count = call->argument_count + call->result_count;
  void **pointers = frame;
  int64_t *next = (int64_t *)frame + count;
  for (int i = 0; i < count; i++) {
    const NormTensor *tensor = tensor_at(call, i);
    write_descriptor((Descriptor *)next, tensor);
    pointers[i] = i < call->argument_count && ports[i].is_by_value ? tensor->data : next;
    next += descriptor_words(tensor->rank);
  }
  Text failure = {0};
  return jit_call(function->jit, function->entry, pointers, &failure) ? NULL
                                                                      : error_from_lines(&failure);
}

NormError *normFunctionCall(const NormFunction *function, const NormTensor *arguments,
                            intptr_t numArguments, const NormTensor *results, intptr_t numResults) {
  if (!function)
    return error_create("the NormFunction is null");
  const Interface *interface = &function->signature->interface;
  CallTensors call = {arguments, interface->argument_count, results, interface->result_count};
  SizeEvaluation evaluation;
  if (!evaluation_init(&evaluation, interface, function->frame_words))
    return error_no_memory();
  NormError *error = evaluate_sizes(function->signature, arguments, numArguments, &evaluation);
  if (!error)
    error = check_count("result", results, numResults, call.result_count);
  if (!error)
    error = check_result_types(interface, &evaluation, &call);
  if (!error)
    error = check_all_memory(&call, evaluation.spare);
  if (!error)
    error = run(function, &call, evaluation.spare);
  evaluation_deinit(&evaluation);
  return error;
}
