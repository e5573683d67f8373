// norm-translate: between MLIR and other formats.
#include "tools/common/command_line.h"
#include "tools/common/output_file.h"
#include "tools/common/program.h"
#include "tools/common/report.h"

#include <string.h>

typedef struct {
  const char *file;
  const char *output;
  const char *manifest;
  bool prints_wgsl;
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

static bool write_wgsl(MlirModule module, const Options *options) {
  NormShaders *shaders = NULL;
  Text json = {0};
  bool ok =
      succeeded(normCompileWGSL(module, NULL, &shaders)) &&
      (!options->manifest || succeeded(normShadersWriteManifest(shaders, text_callback, &json))) &&
      (!json.failed || report_error("out of memory"));
  if (ok) {
    const char *source = normShadersSource(shaders);
    OutputFile files[] = {{options->output, source, strlen(source)},
                          {options->manifest, json.data, json.length}};
    ok = write_whole_files(files, options->manifest ? 2 : 1);
  }
  text_deinit(&json);
  normShadersDestroy(shaders);
  return ok;
}

static bool translate(const Options *options) {
  NormProgram *program = load_program(options->file, options->prints_wgsl ? normProgramLoad
                                                     : options->extracts  ? normProgramExtractONNX
                                                                          : normProgramImportONNX);
  MlirModule module = normProgramModule(program);
  bool ok = program && (options->prints_wgsl ? write_wgsl(module, options)
                                             : write_module(module, options->output));
  normProgramDestroy(program);
  return ok;
}

static bool check_options(const Options *options) {
  if (options->imports_onnx == options->prints_wgsl)
    return report_error("%s; give --import-onnx or --mlir-to-wgsl",
                        options->prints_wgsl ? "two translations are chosen"
                                             : "no translation is chosen");
  if (options->extracts && !options->imports_onnx)
    return report_error("--extract needs --import-onnx");
  if (options->manifest && !options->prints_wgsl)
    return report_error("--manifest needs --mlir-to-wgsl");
  if (options->manifest && strcmp(options->manifest, options->output) == 0)
    return report_error("the shader and the manifest can't both go to '%s'", options->output);
  return true;
}

static ParseOutcome parse_options(int argc, char **argv, Options *options) {
  CommandLine line = {
      .tool = "norm-translate",
      .usage = "--import-onnx [--extract] MODEL.onnx | --mlir-to-wgsl FILE [-o OUT]",
      .summary = "Translates ONNX to MLIR, or MLIR to WGSL. The file may be - for standard input.",
      .examples =
          "  norm-translate --import-onnx model.onnx -o model.mlir\n"
          "  norm-translate --import-onnx --extract model.onnx -o norms.mlir\n"
          "  norm-translate --mlir-to-wgsl norms.mlir -o norms.wgsl --manifest norms.json\n",
      .flags = {
          {"--import-onnx", NULL, "Read an ONNX model and write MLIR",
           .is_set = &options->imports_onnx},
          {"--extract", NULL, "Write one runnable function for each norm layer",
           .is_set = &options->extracts},
          {"--mlir-to-wgsl", NULL, "Write WebGPU compute shaders", .is_set = &options->prints_wgsl},
          {"--manifest", "OUT.json", "Also write how to run the shaders",
           .word = &options->manifest},
          {"-o", "OUT", "The output file (default: standard output)", .word = &options->output},
      }};
  return command_line_parse(&line, argc, argv, &options->file);
}

int main(int argc, char **argv) {
  Options options = {.output = "-"};
  ParseOutcome outcome = parse_options(argc, argv, &options);
  if (outcome != PARSE_PROCEED)
    return exit_status(outcome == PARSE_FINISHED);
  return exit_status(check_options(&options) && translate(&options));
}
