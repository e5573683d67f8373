// Runs a program in this process.
#include "tools/common/program.h"
#include "tools/common/report.h"
#include "tools/norm-run/device.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

//===--- Failures that the compiled code can't return ---===//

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
    {SIGABRT, "error: the program failed an assertion or ran out of memory, in a parallel loop\n"},
    {SIGILL, "error: the program used an instruction that this CPU lacks; is --cpu right?\n"},
};

// A failed cf.assert calls this as puts. In a parallel loop, no NormError would bring the message.
static int print_assertion(const char *message) {
  report_error("%.*s", (int)strcspn(message, "\n"), message);
  return 0;
}

static void report_crash(int number) {
  for (int i = 0; i < COUNT_OF(CRASHES); i++)
    if (CRASHES[i].signal == number &&
        write(STDERR_FILENO, CRASHES[i].message, strlen(CRASHES[i].message)) >= 0)
      break;
  _Exit(EXIT_FAILURE);
}

//===--- The runner ---===//

typedef struct {
  Runner base;
  NormThreadPool *threads;
  NormExecutable *executable;
  const NormFunction *function;
  const Call *call;
} CpuRunner;

// `run` has guarded the first of these calls.
static bool repeat(Runner *base, int64_t calls) {
  const CpuRunner *runner = (CpuRunner *)base;
  const Call *call = runner->call;
  NormError *error = NULL;
  for (int64_t i = 0; !error && i < calls; i++)
    error = normFunctionCall(runner->function, call->tensors, call->argument_count,
                             call->tensors + call->argument_count, call->result_count);
  return succeeded(error);
}

static bool run(Runner *base) {
  // The program may have used up its own stack.
  char spare[1 << 16];
  stack_t previous_stack;
  bool has_spare =
      sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, &previous_stack) == 0;
  struct sigaction action = {.sa_handler = report_crash, .sa_flags = SA_ONSTACK};
  struct sigaction previous[COUNT_OF(CRASHES)];
  for (int i = 0; i < COUNT_OF(CRASHES); i++)
    sigaction(CRASHES[i].signal, &action, &previous[i]);
  bool ok = repeat(base, 1);
  for (int i = 0; i < COUNT_OF(CRASHES); i++)
    sigaction(CRASHES[i].signal, &previous[i], NULL);
  if (has_spare)
    sigaltstack(&previous_stack, NULL);
  return ok;
}

static void destroy(Runner *base) {
  normExecutableDestroy(((CpuRunner *)base)->executable);
  normThreadPoolDestroy(((CpuRunner *)base)->threads);
  free(base);
}

static bool compile(MlirModule module, NormCompileOptions options, CpuRunner *runner) {
#ifdef NORM_LACKS_LIBOMP
  if (!succeeded(normThreadPoolCreate(&runner->threads)))
    return false;
  options.threadPool = runner->threads;
#endif
  NormSymbol *symbols = allocate((size_t)options.numSymbols + 1, sizeof *symbols);
  if (!symbols)
    return false;
  for (intptr_t i = 0; i < options.numSymbols; i++)
    symbols[i] = options.symbols[i];
  symbols[options.numSymbols++] = (NormSymbol){"puts", (void (*)(void))print_assertion};
  options.symbols = symbols;
  bool ok = succeeded(normCompile(module, &options, &runner->executable));
  free(symbols);
  return ok;
}

static Runner *prepare(MlirModule module, const NormCompileOptions *options, const Call *call) {
  CpuRunner *runner = allocate(1, sizeof *runner);
  if (!runner)
    return NULL;
  if (!compile(module, *options, runner)) {
    destroy(&runner->base);
    return NULL;
  }
  runner->base = (Runner){run, repeat, destroy, .least_sample_seconds = 1e-4};
  runner->function = normExecutableFindFunction(runner->executable, options->function);
  runner->call = call;
  return &runner->base;
}

const Device CPU_DEVICE = {.prepare = prepare, .f32_bound = 1e-5, .has_callbacks = true};
