// norm-run: compiles one function in memory and runs it.
#include "tools/common/codegen_options.h"
#include "tools/common/output_file.h"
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
  CodegenOptions codegen;
} Options;

// Standard output, unless an array goes there.
static FILE *report_stream(const Options *options) {
  for (int i = 0; i < options->outputs.count; i++)
    if (is_standard_output(options->outputs.words[i]))
      return stderr;
  return stdout;
}

static void name_adapter(const Executable *executable, const Options *options) {
  if (executable->adapter)
    fprintf(report_stream(options), "device: %s\n", executable->adapter);
  fflush(report_stream(options));
}

static bool run_instrumented(MlirModule module, const Call *call, const Checker *checker,
                             const Options *options) {
  Executable *executable = DEVICES[options->device]->prepare(module, call, &options->codegen,
                                                             checker_callbacks(checker));
  if (!executable)
    return false;
  name_adapter(executable, options);
  bool ok = executable->run(executable);
  executable->destroy(executable);
  return ok;
}

// Where the checker has given the function more results than `call` has.
static bool run_with_added_results(MlirModule module, const Call *call, Checker *checker,
                                   const Options *options) {
  Interfaces interfaces;
  Call wider = {.arguments = call->arguments};
  if (interfaces_init(&interfaces, module)) {
    wider.interface = &interfaces.functions[0];
    wider.results = allocate((size_t)wider.interface->result_count, sizeof(Array));
  }
  bool ok = wider.results && allocate_results(&wider) &&
            run_instrumented(module, &wider, checker, options);
  if (ok)
    checker_observe_results(checker, wider.results + call->interface->result_count);
  for (int i = 0; ok && i < call->interface->result_count; i++)
    memcpy(call->results[i].data, wider.results[i].data, array_bytes(&call->results[i]));
  for (int i = 0; wider.results && i < wider.interface->result_count; i++)
    array_deinit(&wider.results[i]);
  free(wider.results);
  interfaces_deinit(&interfaces);
  return ok;
}

static bool run_checked(MlirModule module, const Call *call, const Options *options) {
  const Device *device = DEVICES[options->device];
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  Checker *checker = checker_create(copy, device);
  bool ok = checker &&
            (device->has_callbacks ? run_instrumented(copy, call, checker, options)
                                   : run_with_added_results(copy, call, checker, options)) &&
            checker_conclude(checker, report_stream(options));
  checker_destroy(checker);
  mlirModuleDestroy(copy);
  return ok;
}

static bool run_plain(MlirModule module, const Call *call, const Options *options) {
  Executable *executable =
      DEVICES[options->device]->prepare(module, call, &options->codegen, (Callbacks){0});
  if (!executable)
    return false;
  if (!options->check)
    name_adapter(executable, options);
  bool ok = executable->run(executable) &&
            (!options->bench || bench(executable, call, report_stream(options)));
  executable->destroy(executable);
  return ok;
}

static bool fill_arguments(MlirOperation function, const Call *call, const Options *options) {
  if (options->inputs.count > 0)
    return read_arguments(call->interface, options->inputs, call->arguments);
  return make_random_arguments(call->interface, function, options->shapes, options->seed,
                               call->arguments);
}

static bool make_call(MlirModule module, MlirOperation function, const Call *call,
                      const Options *options) {
  int result_count = call->interface->result_count;
  if (options->outputs.count > 0 && options->outputs.count != result_count)
    return report_error("the function has %d result%s, but got %d --output", result_count,
                        result_count == 1 ? "" : "s", options->outputs.count);
  if (!fill_arguments(function, call, options) || !allocate_results(call))
    return false;
  if (options->check && !run_checked(module, call, options))
    return false;
  if ((!options->check || options->bench) && !run_plain(module, call, options))
    return false;
  if (options->outputs.count > 0)
    return write_results(call, options->outputs);
  summarize_results(call, stdout);
  return true;
}

static bool run_function(MlirModule module, MlirOperation function, const Interface *interface,
                         const Options *options) {
  int count = interface->argument_count + interface->result_count;
  Array *arrays = allocate((size_t)count, sizeof *arrays);
  if (!arrays)
    return false;
  Call call = {interface, arrays, arrays + interface->argument_count};
  bool ok = make_call(module, function, &call, options);
  for (int i = 0; i < count; i++)
    array_deinit(&arrays[i]);
  free(arrays);
  return ok;
}

static bool run_file(const Options *options) {
  if (options->inputs.count > 0 && options->shapes.count > 0)
    return report_error("--shape is for random data, and can't be combined with --input");
  Program program;
  Interfaces interfaces = {0};
  MlirOperation function = {0};
  if (program_init(&program, options->file))
    function = isolate_entry(&program, options->function);
  bool ok = function.ptr && interfaces_init(&interfaces, program.module) &&
            run_function(program.module, function, &interfaces.functions[0], options);
  interfaces_deinit(&interfaces);
  program_deinit(&program);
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
