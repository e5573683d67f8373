// norm-translate: between MLIR and other formats.
#include "lib/onnx/extract.h"
#include "tools/common/command_line.h"
#include "tools/common/output_file.h"
#include "tools/common/program.h"
#include "tools/common/report.h"

typedef struct {
  const char *file;
  const char *output;
  bool imports_onnx;
  bool extracts;
} Options;

// With locations, because they hold the nodes' names.
static bool write_module(MlirModule module, const char *path) {
  Text text = {0};
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
  mlirOpPrintingFlagsAssumeVerified(flags);
  mlirOperationPrintWithFlags(mlirModuleGetOperation(module), flags, text_callback, &text);
  mlirOpPrintingFlagsDestroy(flags);
  bool ok =
      text.failed ? report_error("out of memory") : write_whole_file(path, text.data, text.length);
  text_deinit(&text);
  return ok;
}

static bool write_norms(const Program *program, const char *path) {
  MlirModule norms = extract_norms(program->module);
  if (!norms.ptr)
    return false;
  bool ok = mlirBlockGetFirstOperation(mlirModuleGetBody(norms)).ptr
                ? write_module(norms, path)
                : report_error("found no norm layer in '%s'", program->name);
  mlirModuleDestroy(norms);
  return ok;
}

static bool import_onnx(const Options *options) {
  Program program;
  bool ok = program_init_onnx(&program, options->file) &&
            (options->extracts ? write_norms(&program, options->output)
                               : write_module(program.module, options->output));
  program_deinit(&program);
  return ok;
}

static ParseOutcome parse_options(int argc, char **argv, Options *options) {
  CommandLine line = {
      .tool = "norm-translate",
      .usage = "--import-onnx [--extract] MODEL.onnx [-o OUT]",
      .summary = "Translates an ONNX model to MLIR. The file may be - for standard input.",
      .examples = "  norm-translate --import-onnx model.onnx -o model.mlir\n"
                  "  norm-translate --import-onnx --extract model.onnx -o norms.mlir\n",
      .flags = {
          {"--import-onnx", NULL, "Read an ONNX model and write MLIR",
           .is_set = &options->imports_onnx},
          {"--extract", NULL, "Write one runnable function for each norm layer",
           .is_set = &options->extracts},
          {"-o", "OUT", "The output file (default: standard output)", .word = &options->output},
      }};
  return command_line_parse(&line, argc, argv, &options->file);
}

int main(int argc, char **argv) {
  Options options = {.output = "-"};
  ParseOutcome outcome = parse_options(argc, argv, &options);
  if (outcome != PARSE_PROCEED)
    return exit_status(outcome == PARSE_FINISHED);
  if (!options.imports_onnx)
    return exit_status(report_error("no translation is chosen; give --import-onnx"));
  return exit_status(import_onnx(&options));
}
