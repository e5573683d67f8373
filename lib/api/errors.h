// NormErrors, and MLIR's diagnostics as their text.
#ifndef NORM_API_ERRORS_H
#define NORM_API_ERRORS_H

#include <norm/norm.h>

#include "lib/support/text.h"

#include <mlir-c/Diagnostics.h>

// An error of one line, which has no place in the program.
NormError *error_create(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
// Takes over the lines, and leaves the Text empty.
NormError *error_from_lines(Text *lines);
NormError *error_no_memory(void);

// The file that a location names, which the context owns, or else `unnamed`.
const char *file_of(MlirLocation location, const char *unnamed);

// In these, `file` names the source, for the locations that don't.
// As in "model.mlir:3:8: ", or nothing for an unknown location.
void append_place(Text *text, MlirLocation location, const char *file);
// A line for the diagnostic, and one for each of its notes.
void append_diagnostic(Text *text, MlirDiagnostic diagnostic, const char *file);

// Collects a context's diagnostics from the first error on. It must not move until it is closed.
typedef struct {
  MlirContext context;
  MlirDiagnosticHandlerID handler;
  const char *file;
  Text lines;
} Capture;

void capture_open(Capture *capture, MlirContext context, const char *file);
// Null if `ok`.
NormError *capture_close(Capture *capture, bool ok);

#endif
