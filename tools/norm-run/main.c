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
  CodegenFlags codegen;
} Options;

// Standard output, unless an array goes there.
static FILE *report_stream(const Options *options) {
  for (int i = 0; i < options->outputs.count; i++)
    if (is_standard_output(options->outputs.words[i]))
      return stderr;
  return stdout;
}

static void name_adapter(const Runner *runner, const Options *options) {
  if (runner->adapter)
    fprintf(report_stream(options), "device: %s\n", runner->adapter);
  fflush(report_stream(options));
}

// With a checker, the run is that of the instrumented module, and is not timed.
static bool compile_and_run(MlirModule module, const Call *call, const Checker *checker,
                            const Options *options) {
  NormCompileOptions compiling = compile_options_of(&options->codegen);
  compiling.function = call->signature->name;
  if (checker)
    checker_add_symbols(checker, &compiling);
  Runner *runner = DEVICES[options->device]->prepare(module, &compiling, call);
  if (!runner)
    return false;
  if (checker || !options->check)
    name_adapter(runner, options);
  bool ok = runner->run(runner) &&
            (checker || !options->bench || bench(runner, call, report_stream(options)));
  runner->destroy(runner);
  return ok;
}

// Where the checker has given the function more results than `call` has.
static bool run_with_added_results(MlirModule module, const Call *call, Checker *checker,
                                   const Options *options) {
  Call wider;
  bool ok = call_init(&wider, module, call->signature->name);
  size_t borrowed = (size_t)wider.argument_count * sizeof(Array);
  if (ok) {
    memcpy(wider.arguments, call->arguments, borrowed);
    ok = allocate_results(&wider) && compile_and_run(module, &wider, checker, options);
    memset(wider.arguments, 0, borrowed);
  }
  if (ok)
    checker_observe_results(checker, wider.results + call->result_count);
  for (int i = 0; ok && i < call->result_count; i++)
    memcpy(call->results[i].data, wider.results[i].data, array_bytes(&call->results[i]));
  call_deinit(&wider);
  return ok;
}

static bool run_checked(MlirModule module, const Call *call, const Options *options) {
  const Device *device = DEVICES[options->device];
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  Checker *checker = checker_create(copy, call->signature->name, device);
  bool ok = checker &&
            (device->has_callbacks ? compile_and_run(copy, call, checker, options)
                                   : run_with_added_results(copy, call, checker, options)) &&
            checker_conclude(checker, report_stream(options));
  checker_destroy(checker);
  mlirModuleDestroy(copy);
  return ok;
}

static bool fill_arguments(MlirOperation function, const Call *call, const Options *options) {
  return options->inputs.count > 0
             ? read_arguments(call, options->inputs)
             : make_random_arguments(call, function, options->shapes, options->seed);
}

static bool make_call(MlirModule module, MlirOperation function, const Call *call,
                      const Options *options) {
  if (options->outputs.count > 0 && options->outputs.count != call->result_count)
    return report_error("the function has %d result%s, but got %d --output", call->result_count,
                        call->result_count == 1 ? "" : "s", options->outputs.count);
  if (!fill_arguments(function, call, options) || !allocate_results(call))
    return false;
  if (options->check && !run_checked(module, call, options))
    return false;
  if ((!options->check || options->bench) && !compile_and_run(module, call, NULL, options))
    return false;
  if (options->outputs.count > 0)
    return write_results(call, options->outputs);
  summarize_results(call, stdout);
  return true;
}

static bool run_file(const Options *options) {
  if (options->inputs.count > 0 && options->shapes.count > 0)
    return report_error("--shape is for random data, and can't be combined with --input");
  NormProgram *program = load_program(options->file, normProgramLoad);
  if (!program)
    return false;
  MlirModule module = normProgramModule(program);
  MlirOperation function = choose_entry(module, options->function, source_name(options->file));
  Call call = {0};
  bool ok = function.ptr && call_init(&call, module, symbol_name(function).data) &&
            make_call(module, function, &call, options);
  call_deinit(&call);
  normProgramDestroy(program);
  return ok;
}

static ParseOutcome parse_options(int argc, char **argv, Options *options) {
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
           .word = &options->function},
          {"--input", "A.npy", "The next argument (default: random data for all)",
           .list = &options->inputs},
          {"--output", "Y.npy", "Where the next result goes (default: print a summary)",
           .list = &options->outputs},
          {"--shape", "8x768", "The shape of the next random argument of dynamic size",
           .list = &options->shapes},
          {"--seed", "N", "The seed of the random data (default 0)", .number = &options->seed,
           .maximum = INT_MAX},
          {"--check", NULL, "Compare each norm op with an f64 reference",
           .is_set = &options->check},
          {"--bench", NULL, "Print the median time of a call", .is_set = &options->bench},
          {"--device", NULL, "Where to run", .number = &options->device, .choices = DEVICE_NAMES},
      }};
  add_codegen_flags(&line, &options->codegen);
  return command_line_parse(&line, argc, argv, &options->file);
}

int main(int argc, char **argv) {
  Options options = {0};
  ParseOutcome outcome = parse_options(argc, argv, &options);
  bool ok = outcome == PARSE_PROCEED ? run_file(&options) : outcome == PARSE_FINISHED;
  free(options.inputs.words);
  free(options.outputs.words);
  free(options.shapes.words);
  return exit_status(ok);
}
