#include "fixture.h"

#include <mlir-c/Diagnostics.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char SPELLED_OUT[] =
    "#all = affine_map<(i, j) -> (i, j)>\n"
    "#row = affine_map<(i, j) -> (i)>\n"
    "func.func @f(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {\n"
    "  %zeros = arith.constant dense<0.0> : tensor<2xf32>\n"
    "  %n = arith.constant 8.0 : f32\n"
    "  %epsilon = arith.constant 0.25 : f32\n"
    "  %sums = linalg.generic {indexing_maps = [#all, #row],\n"
    "      iterator_types = [\"parallel\", \"reduction\"]}\n"
    "      ins(%x : tensor<2x8xf32>) outs(%zeros : tensor<2xf32>) {\n"
    "  ^bb0(%a: f32, %sum: f32):\n"
    "    %square = arith.mulf %a, %a : f32\n"
    "    %next = arith.addf %sum, %square : f32\n"
    "    linalg.yield %next : f32\n"
    "  } -> tensor<2xf32>\n"
    "  %empty = tensor.empty() : tensor<2x8xf32>\n"
    "  %y = linalg.generic {indexing_maps = [#all, #row, #all],\n"
    "      iterator_types = [\"parallel\", \"parallel\"]}\n"
    "      ins(%x, %sums : tensor<2x8xf32>, tensor<2xf32>) outs(%empty : tensor<2x8xf32>) {\n"
    "  ^bb0(%a: f32, %sum: f32, %out: f32):\n"
    "    %mean = arith.divf %sum, %n : f32\n"
    "    %padded = arith.addf %mean, %epsilon : f32\n"
    "    %inverse = math.rsqrt %padded : f32\n"
    "    %b = arith.mulf %a, %inverse : f32\n"
    "    linalg.yield %b : f32\n"
    "  } -> tensor<2x8xf32>\n"
    "  return %y : tensor<2x8xf32>\n"
    "}";

const char BATCH_NORM[] =
    "!x = tensor<4x2xf32>\n"
    "!c = tensor<2xf32>\n"
    "func.func @f(%a: !x) -> !x {\n"
    "  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>\n"
    "  %zeros = arith.constant dense<0.0> : !x\n"
    "  %m = arith.constant dense<20.0> : !c\n"
    "  %v = arith.constant dense<4.0> : !c\n"
    "  %x = linalg.matmul ins(%a, %w : !x, tensor<2x2xf32>) outs(%zeros : !x) -> !x\n"
    "  %y = norm.batch_norm %x mean(%m) variance(%v) : (!x, !c, !c) -> !x\n"
    "  return %y : !x\n"
    "}";

const char ADD_AND_GROUP_NORM[] = "!x = tensor<2x4x8xf32>\n"
                                  "func.func @f(%a: !x, %b: !x) -> !x {\n"
                                  "  %x = linalg.add ins(%a, %b : !x, !x) outs(%a : !x) -> !x\n"
                                  "  %y = norm.group_norm %x {num_groups = 2} : (!x) -> !x\n"
                                  "  return %y : !x\n"
                                  "}";

void expect(bool holds, const char *what, const char *details, const char *file, int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, what, details);
  _Exit(1);
}

void append_to_buffer(MlirStringRef chunk, void *data) {
  Buffer *buffer = data;
  EXPECT(buffer->length + chunk.length < sizeof buffer->text);
  memcpy(buffer->text + buffer->length, chunk.data, chunk.length);
  buffer->length += chunk.length;
  buffer->text[buffer->length] = '\0';
}

static MlirLogicalResult collect(MlirDiagnostic diagnostic, void *buffer) {
  bool is_error = mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError;
  append_to_buffer(mlirStringRefCreateFromCString(is_error ? "\nerror: " : "\nremark: "), buffer);
  mlirDiagnosticPrint(diagnostic, append_to_buffer, buffer);
  return mlirLogicalResultSuccess();
}

Fixture *fixture_create(bool registers) {
  Fixture *f = calloc(1, sizeof *f);
  if (!f)
    abort();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  if (registers)
    normRegisterDialects(registry);
  f->context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  mlirContextAttachDiagnosticHandler(f->context, collect, &f->diagnostics, NULL);
  f->location = mlirLocationUnknownGet(f->context);
  f->block = mlirBlockCreate(0, NULL, NULL);
  return f;
}

void fixture_destroy(Fixture *f) {
  expect(!f->diagnostics.length, "no other diagnostic", f->diagnostics.text, __FILE__, __LINE__);
  mlirBlockDestroy(f->block);
  mlirContextDestroy(f->context);
  free(f);
}

MlirValue value(Fixture *f, const char *type) {
  MlirType parsed = mlirTypeParseGet(f->context, mlirStringRefCreateFromCString(type));
  expect(parsed.ptr, type, f->diagnostics.text, __FILE__, __LINE__);
  return mlirBlockAddArgument(f->block, parsed, f->location);
}

MlirModule parse(Fixture *f, const char *source) {
  MlirModule module = mlirModuleCreateParse(f->context, mlirStringRefCreateFromCString(source));
  expect(module.ptr, source, f->diagnostics.text, __FILE__, __LINE__);
  return module;
}

void expect_text(MlirOperation op, const char *text, bool wanted, const char *file, int line) {
  expect(op.ptr && mlirOperationVerify(op), "a valid op", text, file, line);
  Buffer printed = {0};
  mlirOperationPrint(op, append_to_buffer, &printed);
  expect((strstr(printed.text, text) != NULL) == wanted, text, printed.text, file, line);
}

void expect_diagnostic(Fixture *f, const char *text, const char *file, int line) {
  expect(strstr(f->diagnostics.text, text), text, f->diagnostics.text, file, line);
  f->diagnostics.length = 0;
  f->diagnostics.text[0] = '\0';
}
