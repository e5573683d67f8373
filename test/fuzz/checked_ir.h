// Holds the library to its promise: IR that verifies, or a failure with a diagnostic.
#ifndef NORM_FUZZ_CHECKED_IR_H
#define NORM_FUZZ_CHECKED_IR_H

#include "lib/support/text.h"

typedef struct {
  MlirContext context;
  int uses;
  // The errors since the last check.
  Text errors;
} IrChecker;

// Call before each input. Loading dialects is slow, so a context serves several.
void checker_start(IrChecker *checker);
// With a null module for a step that failed. Says whether it succeeded.
bool check_outcome(IrChecker *checker, MlirModule module, const char *step);
void require_readable_text(IrChecker *checker, MlirModule module);
bool check_passes(IrChecker *checker, MlirModule module, const char *passes);

// Prints the line if NORM_FUZZ_TRACE is set.
void trace(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
