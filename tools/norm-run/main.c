// norm-run: compiles one function in memory and runs it.
#include "lib/support/inspect.h"
#include "tools/common/codegen_flags.h"
#include "tools/common/output_file.h"
#include "tools/common/program.h"
#include "tools/common/report.h"
#include "tools/norm-run/arguments.h"
#include "tools/norm-run/bench.h"
#include "tools/norm-run/check.h"
#include "tools/norm-run/entry.h"
#include "tools/norm-run/results.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const DEVICE_NAMES[] = {"cpu", "webgpu", NULL};
static const Device *const DEVICES[] = {&CPU_DEVICE, &WEBGPU_DEVICE};

typedef struct {
  const char *file;
  const char *function;
  WordList inputs;
  WordList outputs;
  WordList shapes;
  int seed;
  int device;
  bool check;
  bool bench;
  bool bench_copy;
  bool no_subgroups;
  CodegenFlags codegen;
} RunFlags;

// Standard output, unless an array goes there.
static FILE *report_stream(const RunFlags *flags) {
  for (int i = 0; i < flags->outputs.count; i++)
    if (is_standard_output(flags->outputs.words[i]))
      return stderr;
  return stdout;
}

static void name_adapter(const Runner *runner, const RunFlags *flags) {
  if (runner->adapter)
    fprintf(report_stream(flags), "device: %s\n", runner->adapter);
  fflush(report_stream(flags));
}

// With a checker, the run is that of the instrumented module, and is not timed.
static bool compile_and_run(MlirModule module, const Call *call, const Checker *checker,
                            const RunFlags *flags) {
  NormCompileOptions compiling = compile_options_of(&flags->codegen);
  compiling.function = call->signature->name;
  compiling.useSubgroups = !flags->no_subgroups;
  if (checker)
    checker_add_symbols(checker, &compiling);
  Runner *runner = DEVICES[flags->device]->prepare(module, &compiling, call);
  if (!runner)
    return false;
  if (checker || !flags->check)
    name_adapter(runner, flags);
  bool ok = runner->run(runner) &&
            (checker || !flags->bench || bench(runner, call, report_stream(flags))) &&
            (checker || !flags->bench_copy || bench_copy(runner, call, report_stream(flags)));
  runner->destroy(runner);
  return ok;
}

// Where the checker has given the function more results than `call` has.
static bool run_with_added_results(MlirModule module, const Call *call, Checker *checker,
                                   const RunFlags *flags) {
  Call wider;
  bool ok = call_init(&wider, module, call->signature->name);
  size_t borrowed = (size_t)wider.argument_count * sizeof(Array);
  if (ok) {
    memcpy(wider.arguments, call->arguments, borrowed);
    ok = allocate_results(&wider) && compile_and_run(module, &wider, checker, flags);
    memset(wider.arguments, 0, borrowed);
  }
  if (ok)
    checker_observe_results(checker, wider.results + call->result_count);
  for (int i = 0; ok && i < call->result_count; i++)
    memcpy(call->results[i].data, wider.results[i].data, array_bytes(&call->results[i]));
  call_deinit(&wider);
  return ok;
}

static bool run_checked(MlirModule module, const Call *call, const RunFlags *flags) {
  const Device *device = DEVICES[flags->device];
  MlirModule copy = clone_module(module);
  Checker *checker = checker_create(copy, call->signature->name, device);
  bool ok = checker &&
            (device->has_callbacks ? compile_and_run(copy, call, checker, flags)
                                   : run_with_added_results(copy, call, checker, flags)) &&
            checker_conclude(checker, report_stream(flags));
  checker_destroy(checker);
  mlirModuleDestroy(copy);
  return ok;
}

static bool fill_arguments(MlirOperation function, const Call *call, const RunFlags *flags) {
  return flags->inputs.count > 0
             ? read_arguments(call, flags->inputs)
             : make_random_arguments(call, function, flags->shapes, flags->seed);
}

static bool make_call(MlirModule module, MlirOperation function, const Call *call,
                      const RunFlags *flags) {
  if (flags->outputs.count > 0 && flags->outputs.count != call->result_count)
    return report_error("the function has %d result%s, but got %d --output", call->result_count,
                        call->result_count == 1 ? "" : "s", flags->outputs.count);
  if (!fill_arguments(function, call, flags) || !allocate_results(call))
    return false;
  if (flags->check && !run_checked(module, call, flags))
    return false;
  if ((!flags->check || flags->bench) && !compile_and_run(module, call, NULL, flags))
    return false;
  if (flags->outputs.count > 0)
    return write_results(call, flags->outputs);
  summarize_results(call, stdout);
  return true;
}

static bool run_file(const RunFlags *flags) {
  if (flags->inputs.count > 0 && flags->shapes.count > 0)
    return report_error("--shape is for random data, and can't be combined with --input");
  if (flags->bench_copy && !DEVICES[flags->device]->has_copy)
    return report_error("--bench-copy needs --device webgpu");
  NormProgram *program = load_program(flags->file, normProgramLoad, flags->outputs);
  if (!program)
    return false;
  MlirModule module = normProgramModule(program);
  MlirOperation function = choose_entry(module, flags->function, source_name(flags->file));
  Call call = {0};
  bool ok = function.ptr && call_init(&call, module, symbol_name(function).data) &&
            make_call(module, function, &call, flags);
  call_deinit(&call);
  normProgramDestroy(program);
  return ok;
}

static ParseOutcome parse_flags(int argc, char **argv, RunFlags *flags) {
  CommandLine line = {
      .tool = "norm-run",
      .usage = "FILE [options]",
      .summary = "Compiles one function of a program and runs it.\n"
                 "FILE is MLIR text, bytecode or ONNX, or - for standard input.",
      .examples = "  norm-run layer.mlir --check --bench\n"
                  "  norm-run layer.mlir --device webgpu --check\n"
                  "  norm-run layer.mlir --input x.npy --input scale.npy --output y.npy\n",
      .flags = {
          {"--function", "NAME", "What to run (default: the only public function, or main)",
           .word = &flags->function},
          {"--input", "A.npy", "The next argument (default: random data for all)",
           .list = &flags->inputs},
          {"--output", "Y.npy", "Where the next result goes (default: print a summary)",
           .list = &flags->outputs},
          {"--shape", "8x768", "The shape of the next random argument of dynamic size",
           .list = &flags->shapes},
          {"--seed", "N", "The seed of the random data (default 0)", .number = &flags->seed,
           .maximum = INT_MAX},
          {"--check", NULL, "Compare each norm op with an f64 reference", .is_set = &flags->check},
          {"--bench", NULL, "Print the median time of a call", .is_set = &flags->bench},
          {"--bench-copy", NULL, "As --bench, then time a WebGPU copy of as many bytes",
           .is_set = &flags->bench_copy},
          {"--device", NULL, "Where to run (default cpu)", .number = &flags->device,
           .choices = DEVICE_NAMES},
          {"--no-subgroups", NULL, "On WebGPU, use none even if the adapter has them",
           .is_set = &flags->no_subgroups},
      }};
  add_codegen_flags(&line, &flags->codegen);
  return command_line_parse(&line, argc, argv, &flags->file);
}

int main(int argc, char **argv) {
  RunFlags flags = {0};
  ParseOutcome outcome = parse_flags(argc, argv, &flags);
  flags.bench |= flags.bench_copy;
  bool ok = outcome == PARSE_PROCEED ? run_file(&flags) : outcome == PARSE_FINISHED;
  free(flags.inputs.words);
  free(flags.outputs.words);
  free(flags.shapes.words);
  return exit_status(ok);
}
