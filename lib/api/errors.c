#include "lib/api/errors.h"

#include <mlir-c/BuiltinAttributes.h>
#include <stdlib.h>
#include <string.h>

//===--- Errors ---===//

// A NormError points at its message, so that this one needs no allocation.
static const char OUT_OF_MEMORY[] = "error: out of memory";

const char *normErrorMessage(const NormError *error) {
  return error ? (const char *)error : "";
}

void normErrorDestroy(NormError *error) {
  if (error != error_no_memory())
    free(error);
}

NormError *error_no_memory(void) {
  return (NormError *)OUT_OF_MEMORY;
}

NormError *error_from_lines(Text *lines) {
  if (lines->length == 0)
    text_printf(lines, "error: MLIR failed and gave no reason");
  if (lines->failed) {
    text_deinit(lines);
    return error_no_memory();
  }
  char *message = lines->data;
  if (message[lines->length - 1] == '\n')
    message[lines->length - 1] = '\0';
  *lines = (Text){0};
  return (NormError *)message;
}

NormError *error_create(const char *format, ...) {
  Text line = {0};
  text_printf(&line, "error: ");
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&line, format, arguments);
  va_end(arguments);
  return error_from_lines(&line);
}

//===--- Diagnostics ---===//

static bool is_unknown(MlirLocation location) {
  return mlirLocationEqual(location, mlirLocationUnknownGet(mlirLocationGetContext(location)));
}

const char *file_of(MlirLocation location, const char *unnamed) {
  if (!mlirLocationIsAFileLineColRange(location))
    return unnamed;
  // An identifier's characters end in a zero. The C API's parser takes no name, and writes "-".
  MlirStringRef name = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
  return name.length == 0 || string_is(name, "-") ? unnamed : name.data;
}

void append_place(Text *text, MlirLocation location, const char *file) {
  while (mlirLocationIsACallSite(location))
    location = mlirLocationCallSiteGetCallee(location);
  if (is_unknown(location))
    return;
  if (mlirLocationIsAName(location)) {
    MlirLocation child = mlirLocationNameGetChildLoc(location);
    if (is_unknown(child))
      text_printf(text, "%s: ", file);
    append_place(text, child, file);
    // As an attribute, the name is quoted and escaped.
    MlirAttribute name = mlirStringAttrGet(mlirLocationGetContext(location),
                                           mlirIdentifierStr(mlirLocationNameGetName(location)));
    text_printf(text, "%s", describe_attribute(name).text);
  } else if (mlirLocationIsAFileLineColRange(location)) {
    text_printf(text, "%s", file_of(location, file));
    int line = mlirLocationFileLineColRangeGetStartLine(location);
    if (line > 0)
      text_printf(text, ":%d:%d", line, mlirLocationFileLineColRangeGetStartColumn(location));
  } else {
    mlirLocationPrint(location, text_callback, text);
  }
  text_printf(text, ": ");
}

static void append_line(Text *text, MlirDiagnostic diagnostic, const char *file) {
  static const char *const SEVERITIES[] = {[MlirDiagnosticError] = "error",
                                           [MlirDiagnosticWarning] = "warning",
                                           [MlirDiagnosticNote] = "note",
                                           [MlirDiagnosticRemark] = "remark"};
  Text message = {0};
  mlirDiagnosticPrint(diagnostic, text_callback, &message);
  // This note shows half-lowered IR, at any length, and the location says more.
  static const char DUMP[] = "see current operation";
  if (strncmp(text_string(&message), DUMP, strlen(DUMP)) != 0) {
    append_place(text, mlirDiagnosticGetLocation(diagnostic), file);
    text_printf(text, "%s: %s\n", SEVERITIES[mlirDiagnosticGetSeverity(diagnostic)],
                text_string(&message));
  }
  text_deinit(&message);
}

void append_diagnostic(Text *text, MlirDiagnostic diagnostic, const char *file) {
  append_line(text, diagnostic, file);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    append_line(text, mlirDiagnosticGetNote(diagnostic, i), file);
}

// A failure passes the diagnostic on to the handlers that were attached earlier.
static MlirLogicalResult collect(MlirDiagnostic diagnostic, void *data) {
  Capture *capture = data;
  if (capture->lines.length == 0 && mlirDiagnosticGetSeverity(diagnostic) != MlirDiagnosticError)
    return mlirLogicalResultFailure();
  append_diagnostic(&capture->lines, diagnostic, capture->file);
  return mlirLogicalResultSuccess();
}

void capture_open(Capture *capture, MlirContext context, const char *file) {
  *capture = (Capture){.context = context, .file = file};
  capture->handler = mlirContextAttachDiagnosticHandler(context, collect, capture, NULL);
}

NormError *capture_close(Capture *capture, bool ok) {
  mlirContextDetachDiagnosticHandler(capture->context, capture->handler);
  NormError *error = ok ? NULL : error_from_lines(&capture->lines);
  text_deinit(&capture->lines);
  return error;
}
