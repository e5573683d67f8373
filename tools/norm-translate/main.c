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
  bool uses_subgroups;
  bool imports_onnx;
  bool extracts;
  bool fuses;
} TranslateFlags;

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

static bool write_wgsl(MlirModule module, const TranslateFlags *flags) {
  NormShaders *shaders = NULL;
  NormCompileOptions options = normCompileOptionsDefaults();
  options.useSubgroups = flags->uses_subgroups;
  Text json = {0};
  bool ok =
      succeeded(normCompileWGSL(module, &options, &shaders)) &&
      (!flags->manifest || succeeded(normShadersWriteManifest(shaders, text_callback, &json))) &&
      (!json.failed || report_error("out of memory"));
  if (ok) {
    const char *source = normShadersSource(shaders);
    OutputFile files[] = {{flags->output, source, strlen(source)},
                          {flags->manifest, json.data, json.length}};
    ok = write_whole_files(files, flags->manifest ? 2 : 1);
  }
  text_deinit(&json);
  normShadersDestroy(shaders);
  return ok;
}

static bool translate(const TranslateFlags *flags) {
  WordList outputs = {(const char *[]){flags->output, flags->manifest}, flags->manifest ? 2 : 1};
  NormProgram *program = load_program(flags->file,
                                      flags->prints_wgsl ? normProgramLoad
                                      : flags->fuses     ? normProgramExtractFusedONNX
                                      : flags->extracts  ? normProgramExtractONNX
                                                         : normProgramImportONNX,
                                      outputs);
  MlirModule module = normProgramModule(program);
  bool ok = program &&
            (flags->prints_wgsl ? write_wgsl(module, flags) : write_module(module, flags->output));
  normProgramDestroy(program);
  return ok;
}

static bool check_flags(const TranslateFlags *flags) {
  if (flags->imports_onnx == flags->prints_wgsl)
    return report_error("%s; give --import-onnx or --mlir-to-wgsl",
                        flags->prints_wgsl ? "two translations are chosen"
                                           : "no translation is chosen");
  if (flags->extracts && !flags->imports_onnx)
    return report_error("--extract needs --import-onnx");
  if (flags->fuses && !flags->extracts)
    return report_error("--fuse needs --extract");
  if ((flags->manifest || flags->uses_subgroups) && !flags->prints_wgsl)
    return report_error("%s needs --mlir-to-wgsl", flags->manifest ? "--manifest" : "--subgroups");
  if (flags->manifest &&
      (strcmp(flags->manifest, flags->output) == 0 ||
       (is_standard_output(flags->manifest) && is_standard_output(flags->output))))
    return report_error("the shader and the manifest can't both go to '%s'", flags->output);
  return true;
}

static ParseOutcome parse_flags(int argc, char **argv, TranslateFlags *flags) {
  CommandLine line = {
      .tool = "norm-translate",
      .usage = "--import-onnx [--extract [--fuse]] MODEL.onnx | --mlir-to-wgsl FILE [-o OUT]",
      .summary = "Translates ONNX to MLIR, or MLIR to WGSL. The file may be - for standard input.",
      .examples =
          "  norm-translate --import-onnx model.onnx -o model.mlir\n"
          "  norm-translate --import-onnx --extract model.onnx -o norms.mlir\n"
          "  norm-translate --mlir-to-wgsl norms.mlir -o norms.wgsl --manifest norms.json\n",
      .flags = {
          {"--import-onnx", NULL, "Read an ONNX model and write MLIR",
           .is_set = &flags->imports_onnx},
          {"--extract", NULL, "Write one runnable function for each norm layer",
           .is_set = &flags->extracts},
          {"--fuse", NULL, "Extract each norm with its gate, adds, activation and quantization",
           .is_set = &flags->fuses},
          {"--mlir-to-wgsl", NULL, "Write WebGPU compute shaders", .is_set = &flags->prints_wgsl},
          {"--subgroups", NULL, "Write shaders for a device with subgroups",
           .is_set = &flags->uses_subgroups},
          {"--manifest", "OUT.json", "Also write how to run the shaders", .word = &flags->manifest},
          {"-o", "OUT", "The output file (default: standard output)", .word = &flags->output},
      }};
  return command_line_parse(&line, argc, argv, &flags->file);
}

int main(int argc, char **argv) {
  TranslateFlags flags = {.output = "-"};
  ParseOutcome outcome = parse_flags(argc, argv, &flags);
  if (outcome != PARSE_PROCEED)
    return exit_status(outcome == PARSE_FINISHED);
  return exit_status(check_flags(&flags) && translate(&flags));
}
