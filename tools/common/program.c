#include "tools/common/program.h"

#include "lib/onnx/convert/kinds.h"
#include "lib/onnx/read/import.h"
#include "tools/common/foreign_ops.h"
#include "tools/common/input_file.h"
#include "tools/common/report.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Diagnostics.h>
#include <norm/norm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

//===--- Diagnostics ---===//

static void print_chunk(MlirStringRef chunk, void *stream) {
  fwrite(chunk.data, 1, chunk.length, stream);
}

static void print_location(const Program *program, MlirLocation location) {
  while (mlirLocationIsACallSite(location))
    location = mlirLocationCallSiteGetCallee(location);
  if (mlirLocationEqual(location, mlirLocationUnknownGet(program->context)))
    return;
  if (mlirLocationIsAName(location)) {
    // As an attribute, the name is quoted and escaped.
    MlirStringRef name = mlirIdentifierStr(mlirLocationNameGetName(location));
    MlirLocation child = mlirLocationNameGetChildLoc(location);
    if (mlirLocationEqual(child, mlirLocationUnknownGet(program->context)))
      fprintf(stderr, "%s: ", program->name);
    print_location(program, child);
    fprintf(stderr, "%s: ", describe_attribute(mlirStringAttrGet(program->context, name)).text);
    return;
  }
  if (!mlirLocationIsAFileLineColRange(location)) {
    mlirLocationPrint(location, print_chunk, stderr);
    fputs(": ", stderr);
    return;
  }
  // The C API's parser takes no file name.
  MlirStringRef file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
  print_chunk(file.length == 0 || string_is(file, "-") ? string_ref(program->name) : file, stderr);
  int line = mlirLocationFileLineColRangeGetStartLine(location);
  if (line > 0)
    fprintf(stderr, ":%d:%d", line, mlirLocationFileLineColRangeGetStartColumn(location));
  fputs(": ", stderr);
}

static void print_line(const Program *program, MlirDiagnostic diagnostic) {
  static const char *const SEVERITIES[] = {[MlirDiagnosticError] = "error: ",
                                           [MlirDiagnosticWarning] = "warning: ",
                                           [MlirDiagnosticNote] = "note: ",
                                           [MlirDiagnosticRemark] = "remark: "};
  Text message = {0};
  mlirDiagnosticPrint(diagnostic, text_callback, &message);
  // This note shows half-lowered IR, at any length, and the location says more.
  static const char DUMP[] = "see current operation";
  if (strncmp(text_string(&message), DUMP, strlen(DUMP)) != 0) {
    print_location(program, mlirDiagnosticGetLocation(diagnostic));
    fprintf(stderr, "%s%s\n", SEVERITIES[mlirDiagnosticGetSeverity(diagnostic)],
            text_string(&message));
  }
  text_deinit(&message);
}

static MlirLogicalResult print_diagnostic(MlirDiagnostic diagnostic, void *program) {
  fflush(stdout);
  print_line(program, diagnostic);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    print_line(program, mlirDiagnosticGetNote(diagnostic, i));
  return mlirLogicalResultSuccess();
}

//===--- Formats ---===//

static bool starts_with(const Text *contents, const char *magic) {
  return strncmp(text_string(contents), magic, strlen(magic)) == 0;
}

static bool parse(Program *program, const char *bytes, size_t length) {
  program->module = mlirModuleCreateParse(program->context, mlirStringRefCreate(bytes, length));
  return program->module.ptr != NULL;
}

// The reader wants the buffer aligned as strictly as any resource in it.
static bool parse_bytecode(Program *program, const Text *contents) {
  enum { ALIGNMENT = 4096 };
  void *aligned = NULL;
  if (posix_memalign(&aligned, ALIGNMENT, contents->length + 1) != 0)
    return report_error("out of memory");
  memcpy(aligned, contents->data, contents->length + 1);
  bool ok = parse(program, aligned, contents->length);
  free(aligned);
  return ok;
}

static bool load_mlir(Program *program, Text *contents) {
  if (is_bytecode(contents))
    return parse_bytecode(program, contents);
  if (starts_with(contents, "\xFF\xFE") || starts_with(contents, "\xFE\xFF"))
    return report_error("'%s' is UTF-16 or UTF-32 text; save it as UTF-8", program->name);
  if (starts_with(contents, "\x93NUMPY"))
    return report_error("'%s' is a .npy array, not a program", program->name);
  strip_byte_order_mark(contents);
  return check_nesting(program->name, contents) &&
         parse(program, text_string(contents), contents->length);
}

// A model starts with its ir_version, whose tag is a byte that no text starts with.
static bool is_onnx(const char *path, const Text *contents) {
  const char *extension = strrchr(path, '.');
  return (extension && strcmp(extension, ".onnx") == 0) || starts_with(contents, "\x08");
}

static bool load_onnx(Program *program, const char *path, const Text *contents,
                      bool (*check_nodes)(MlirModule)) {
  const char *slash = strrchr(path, '/');
  Text folder = {0};
  text_append(&folder, slash ? path : ".", slash ? (size_t)(slash - path) + 1 : 1);
  program->module = onnx_import(&(OnnxSource){
      .bytes = contents->data,
      .size = contents->length,
      .data_folder = strcmp(path, "-") == 0 ? NULL : folder.data,
      .location = mlirLocationFileLineColGet(program->context, string_ref(program->name), 0, 0),
      .check_nodes = check_nodes});
  text_deinit(&folder);
  return program->module.ptr != NULL;
}

static bool start(Program *program, const char *path, Text *contents) {
  *program = (Program){.name = strcmp(path, "-") == 0 ? "<stdin>" : path};
  if (!read_whole_file(path, contents))
    return false;
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  program->context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(program->context, true);
  mlirContextAttachDiagnosticHandler(program->context, print_diagnostic, program, NULL);
  return true;
}

bool program_init(Program *program, const char *path) {
  Text contents = {0};
  if (!start(program, path, &contents))
    return false;
  bool ok = is_onnx(path, &contents)
                ? load_onnx(program, path, &contents, check_onnx_ops_are_known)
                : load_mlir(program, &contents) && convert_onnx_ops(program->module);
  text_deinit(&contents);
  // One that arith can't hold, such as a uint8 initializer, is no obstacle unless it is used.
  if (ok)
    erase_unused_onnx_ops(mlirModuleGetOperation(program->module), "onnx.Constant");
  return ok && check_no_foreign_ops(program->module);
}

bool program_init_onnx(Program *program, const char *path) {
  Text contents = {0};
  bool ok = start(program, path, &contents) && load_onnx(program, path, &contents, NULL);
  text_deinit(&contents);
  return ok;
}

void program_deinit(Program *program) {
  if (program->module.ptr)
    mlirModuleDestroy(program->module);
  if (program->context.ptr)
    mlirContextDestroy(program->context);
  *program = (Program){0};
}
