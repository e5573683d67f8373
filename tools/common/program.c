#include "tools/common/program.h"

#include "lib/registration.h"
#include "tools/common/input_file.h"
#include "tools/common/report.h"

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

static bool load(Program *program, Text *contents) {
  if (starts_with(contents, "ML\xEFR"))
    return parse_bytecode(program, contents);
  if (starts_with(contents, "\xFF\xFE") || starts_with(contents, "\xFE\xFF"))
    return report_error("'%s' is UTF-16 or UTF-32 text; save it as UTF-8", program->name);
  if (starts_with(contents, "\x93NUMPY"))
    return report_error("'%s' is a .npy array, not a program", program->name);
  strip_byte_order_mark(contents);
  return parse(program, text_string(contents), contents->length);
}

bool program_init(Program *program, const char *path) {
  *program = (Program){.name = strcmp(path, "-") == 0 ? "<stdin>" : path};
  Text contents = {0};
  if (!read_whole_file(path, &contents))
    return false;
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  register_dialects(registry);
  program->context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  mlirContextAttachDiagnosticHandler(program->context, print_diagnostic, program, NULL);
  bool ok = load(program, &contents);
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
