// RUN: api-programs 2>&1 | not grep .
// Loads text, bytecode and ONNX from memory, and refuses what can't be loaded or compiled.
#include "Inputs/calls.h"

#include <stdlib.h>
#include <string.h>

static const char NORM[] = "func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {\n"
                           "  %y = norm.rms_norm %x : (tensor<4xf32>) -> tensor<4xf32>\n"
                           "  return %y : tensor<4xf32>\n"
                           "}";

// A model of opset 17 whose graph is y = OP(x, s), on floats of shape [2].
#define VALUE_INFO(name) "\x0f\x0a\x01" name "\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x02"
#define MODEL(op)                                                                                  \
  "\x08\x08\x42\x02\x10\x11\x3a\x52\x0a\x1d\x0a\x01x\x0a\x01s\x12\x01y\x22\x12" op                 \
  "\x5a" VALUE_INFO("x") "\x5a" VALUE_INFO("s") "\x62" VALUE_INFO("y")

typedef NormError *(*Load)(const NormSource *, NormProgram **);

static void expect_loaded(Load load, NormSource source, const char *text) {
  NormProgram *program = NULL;
  EXPECT_NO_ERROR(load(&source, &program));
  EXPECT_HAS(normProgramModule(program), text);
  normProgramDestroy(program);
}

static void expect_refused(Load load, NormSource source, const char *text) {
  NormProgram *program = (NormProgram *)&source;
  EXPECT_ERROR(load(&source, &program), text);
  EXPECT(!program);
}

static void test_formats(void) {
  // No zero follows the bytes.
  NormSource source = source_of_text(NORM);
  void *exact = malloc(source.size);
  if (!exact)
    abort();
  source.bytes = memcpy(exact, NORM, source.size);
  NormProgram *program = NULL;
  EXPECT_NO_ERROR(normProgramLoad(&source, &program));
  free(exact);

  Buffer bytecode = {0};
  mlirOperationWriteBytecode(mlirModuleGetOperation(normProgramModule(program)), append_to_buffer,
                             &bytecode);
  normProgramDestroy(program);
  source.bytes = bytecode.text;
  source.size = bytecode.length;
  expect_loaded(normProgramLoad, source, "norm.rms_norm");

  NormSource model = source_of_text(MODEL("LayerNormalization"));
  expect_loaded(normProgramLoad, model, "norm.layer_norm");
  expect_loaded(normProgramExtractONNX, model, "@LayerNormalization_0");
  model = source_of_text(MODEL("NothingThatONNXHas"));
  expect_loaded(normProgramImportONNX, model, "onnx.NothingThatONNXHas");
  expect_refused(normProgramLoad, model, "cannot compile these ONNX ops");
  expect_refused(normProgramExtractONNX, model, "found no norm layer in '<source>'");
}

static void test_bad_sources(void) {
  NormSource source = normSourceDefaults();
  EXPECT_ERROR(normProgramLoad(&source, NULL), "the place for the NormProgram is null");
  expect_refused(normProgramLoad, source, "neither a path nor bytes");
  source.path = "absent.mlir";
  expect_refused(normProgramLoad, source, "error: cannot read 'absent.mlir': No such file");
  source = source_of_text("\n  func.func 3");
  source.name = "typed";
  expect_refused(normProgramLoad, source, "typed:2:13: error: ");
  expect_refused(normProgramImportONNX, source, "typed: error: truncated, or not an ONNX");
  expect_refused(normProgramLoad, source_of_text("\"a.b\"() : () -> ()"), "unregistered dialect");
}

// What the functions of the header's first half report goes to the source's callback.
static void test_reports(void) {
  Buffer reports = {0};
  NormSource source = source_of_text(NORM);
  source.report = append_to_buffer;
  source.reportData = &reports;
  NormProgram *program = NULL;
  EXPECT_NO_ERROR(normProgramLoad(&source, &program));
  EXPECT(mlirLogicalResultIsFailure(normRunPasses(normProgramModule(program), "no-such-pass")));
  EXPECT(strstr(reports.text, "<source>: error: ") && strstr(reports.text, "no-such-pass"));
  normProgramDestroy(program);
}

static void expect_not_compiled(MlirModule module, NormCompileOptions options, const char *text) {
  NormExecutable *executable = NULL;
  EXPECT_ERROR(normCompile(module, &options, &executable), text);
  EXPECT(!executable);
}

// The fixture expects that none of these errors also reaches its handler.
static void test_bad_options(Fixture *f) {
  MlirModule module = parse(f, NORM);
  const NormCompileOptions usual = normCompileOptionsDefaults();
  EXPECT_ERROR(normCompile(module, NULL, NULL), "the place for the NormExecutable is null");
  expect_not_compiled((MlirModule){0}, usual, "the module is null");
  NormCompileOptions options = usual;
  options.function = "g";
  expect_not_compiled(module, options, "'<module>' has no function 'g'");
  options = usual;
  options.lowering.target = "aarch64-linux-gnu";
  expect_not_compiled(module, options, "takes no target such as 'aarch64-linux-gnu'");
  options = usual;
  options.lowering.cpu = "abacus";
  expect_not_compiled(module, options, "unknown CPU 'abacus'");
  options = usual;
  options.lowering.threads = -2;
  expect_not_compiled(module, options, "threads must be 0 or more, not -2");
  options = usual;
  options.optimize = &(NormOptimizeOptions){.maxMean = -1};
  expect_not_compiled(module, options, "maxMean must be 0 or more, not -1");
  options = usual;
  options.numSymbols = 1;
  expect_not_compiled(module, options, "as many symbols as numSymbols says");
  options.symbols = &(NormSymbol){"nameless", NULL};
  expect_not_compiled(module, options, "symbol 0 lacks a name or a function");

  NormSignature *signature = NULL;
  EXPECT_ERROR(normSignatureCreate(module, NULL, &signature), "the function's name is null");
  EXPECT_ERROR(normSignatureCreate(module, "g", &signature), "has no function 'g'");
  EXPECT(!signature);
  mlirModuleDestroy(module);
}

static void test_bad_modules(Fixture *f) {
  static const char *const CASES[][2] = {
      {"module {}", "'<module>' has no public function to compile"},
      {"func.func @f(%x: tensor<*xf32>) { return }", ":1:1: error: argument 0 must be a ranked"},
      {"func.func private @nowhere()\n func.func @f() { call @nowhere() : () -> ()\n return }",
       "nowhere"},
  };
  for (size_t i = 0; i < sizeof CASES / sizeof CASES[0]; i++) {
    MlirModule module = parse(f, CASES[i][0]);
    expect_not_compiled(module, normCompileOptionsDefaults(), CASES[i][1]);
    mlirModuleDestroy(module);
  }
  MlirModule module = parse(f, "func.func @f() { return }");
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  mlirOperationDestroy(
      mlirBlockGetFirstOperation(mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0))));
  expect_not_compiled(module, normCompileOptionsDefaults(), "expect at least a terminator");
  mlirModuleDestroy(module);
}

int main(void) {
  test_formats();
  test_bad_sources();
  test_reports();
  Fixture *f = fixture_create(true);
  test_bad_options(f);
  test_bad_modules(f);
  fixture_destroy(f);
  return 0;
}
