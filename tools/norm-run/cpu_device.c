// Runs a program in this process.
#include "tools/common/report.h"
#include "tools/norm-run/device.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

//===--- Failures in the compiled code, which has no way to return one ---===//

// A failed cf.assert calls puts, and then abort.
static int print_assertion(const char *message) {
  report_error("%.*s", (int)strcspn(message, "\n"), message);
  return 0;
}

static void stop(void) {
  report_error("the program stopped at a failed assertion");
  _Exit(EXIT_FAILURE);
}

static void *allocate_or_stop(size_t size) {
  void *memory = malloc(size);
  if (memory || size == 0)
    return memory;
  report_error("the program ran out of memory, asking for %zu bytes", size);
  _Exit(EXIT_FAILURE);
}

static const JitSymbol REPLACEMENTS[] = {
    {"puts", (JitFunction)print_assertion},
    {"abort", stop},
    {"malloc", (JitFunction)allocate_or_stop},
};

#define BAD_ACCESS                                                                                 \
  "error: the program accessed invalid memory; is an index out of range, or a recursion "          \
  "endless?\n"

static const struct {
  int signal;
  const char *message;
} CRASHES[] = {
    {SIGSEGV, BAD_ACCESS},
    {SIGBUS, BAD_ACCESS},
    {SIGFPE, "error: the program divided an integer by zero, or overflowed in a division\n"},
    {SIGILL, "error: the program used an instruction that this CPU lacks; is --cpu right?\n"},
};

static void report_crash(int number) {
  for (int i = 0; i < COUNT_OF(CRASHES); i++)
    if (CRASHES[i].signal == number &&
        write(STDERR_FILENO, CRASHES[i].message, strlen(CRASHES[i].message)) >= 0)
      break;
  _Exit(EXIT_FAILURE);
}

//===--- The executable ---===//

typedef struct {
  Executable base;
  Jit *jit;
  void (*entry)(void *const *arguments);
  Descriptor *descriptors;
  void **arguments;
} CpuExecutable;

static bool run(Executable *base) {
  CpuExecutable *executable = (CpuExecutable *)base;
  // The program may have used up its own stack.
  char spare[1 << 16];
  stack_t previous_stack;
  bool has_spare =
      sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, &previous_stack) == 0;
  struct sigaction action = {.sa_handler = report_crash, .sa_flags = SA_ONSTACK};
  struct sigaction previous[COUNT_OF(CRASHES)];
  for (int i = 0; i < COUNT_OF(CRASHES); i++)
    sigaction(CRASHES[i].signal, &action, &previous[i]);
  executable->entry(executable->arguments);
  for (int i = 0; i < COUNT_OF(CRASHES); i++)
    sigaction(CRASHES[i].signal, &previous[i], NULL);
  if (has_spare)
    sigaltstack(&previous_stack, NULL);
  return true;
}

// These calls repeat one that `run` has guarded.
static bool repeat(Executable *base, int64_t calls) {
  CpuExecutable *executable = (CpuExecutable *)base;
  for (int64_t i = 0; i < calls; i++)
    executable->entry(executable->arguments);
  return true;
}

static void destroy(Executable *base) {
  CpuExecutable *executable = (CpuExecutable *)base;
  jit_destroy(executable->jit);
  free(executable->descriptors);
  free(executable->arguments);
  free(executable);
}

static Descriptor descriptor_of(const Array *array) {
  const Shape *shape = &array->shape;
  Descriptor descriptor = {array->data, array->data};
  for (int axis = 0; axis < shape->rank; axis++) {
    descriptor.sizes_then_strides[axis] = shape->sizes[axis];
    descriptor.sizes_then_strides[shape->rank + axis] = shape_count(shape, ~ALL_AXES(axis + 1));
  }
  return descriptor;
}

static bool bind_buffers(CpuExecutable *executable, const Call *call) {
  int argument_count = call->interface->argument_count;
  int count = argument_count + call->interface->result_count;
  executable->descriptors = allocate((size_t)count, sizeof(Descriptor));
  executable->arguments = allocate((size_t)count, sizeof(void *));
  if (!executable->descriptors || !executable->arguments)
    return false;
  for (int i = 0; i < count; i++) {
    bool is_argument = i < argument_count;
    const Array *array = is_argument ? &call->arguments[i] : &call->results[i - argument_count];
    bool is_by_value = is_argument && call->interface->arguments[i].is_by_value;
    executable->descriptors[i] = descriptor_of(array);
    executable->arguments[i] = is_by_value ? array->data : &executable->descriptors[i];
  }
  return true;
}

// It stays loaded, because its threads outlive the call.
static bool load_openmp(void) {
  static const char *const PATHS[] = {LLVM_LIBRARY_DIR "/libomp.so.5",
                                      LLVM_LIBRARY_DIR "/libomp.so", "libomp.so.5", "libomp.so"};
  for (int i = 0; i < COUNT_OF(PATHS); i++)
    if (dlopen(PATHS[i], RTLD_NOW | RTLD_GLOBAL))
      return true;
  return report_error("threads need LLVM's OpenMP library (libomp-22-dev on Debian): %s",
                      dlerror());
}

static bool load_code(CpuExecutable *executable, const ObjectFile *object, MlirStringRef name,
                      Callbacks callbacks, MlirLocation location) {
  size_t count = COUNT_OF(REPLACEMENTS) + callbacks.count;
  JitSymbol *symbols = allocate(count, sizeof *symbols);
  if (!symbols)
    return false;
  for (size_t i = 0; i < count; i++)
    symbols[i] = i < callbacks.count ? callbacks.symbols[i] : REPLACEMENTS[i - callbacks.count];
  executable->jit = jit_create(object, symbols, count, location);
  free(symbols);
  if (!executable->jit)
    return false;
  Text entry = {0};
  text_printf(&entry, PACKED_ENTRY_PREFIX "%.*s", (int)name.length, name.data);
  executable->entry = (void (*)(void *const *))jit_lookup(executable->jit, text_string(&entry));
  text_deinit(&entry);
  return executable->entry != NULL;
}

static Executable *prepare(MlirModule module, const Call *call, const CodegenOptions *options,
                           Callbacks callbacks) {
  CpuExecutable *executable = allocate(1, sizeof *executable);
  if (!executable)
    return NULL;
  executable->base = (Executable){run, repeat, destroy, .least_sample_seconds = 1e-4};
  CodegenOptions for_jit = *options;
  for_jit.adds_packed_entries = true;
  ObjectFile object;
  bool ok = compile_to_object(module, &for_jit, &object) &&
            (!object.calls_openmp || load_openmp()) &&
            load_code(executable, &object, call->interface->name, callbacks,
                      mlirLocationUnknownGet(mlirModuleGetContext(module))) &&
            bind_buffers(executable, call);
  text_deinit(&object.bytes);
  if (ok)
    return &executable->base;
  destroy(&executable->base);
  return NULL;
}

const Device CPU_DEVICE = {.prepare = prepare, .f32_bound = 1e-5, .has_callbacks = true};
