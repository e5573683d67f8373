// Formatted MLIR diagnostics. The errors return false, so that a check can `return` them.
#ifndef NORM_SUPPORT_DIAGNOSTICS_H
#define NORM_SUPPORT_DIAGNOSTICS_H

#include "lib/support/text.h"

bool error_at(MlirLocation location, const char *format, ...) PRINTF_LIKE(2, 3);
// Starts with the op's name, as upstream's verifiers do.
bool op_error(MlirOperation op, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_out_of_memory(MlirLocation location);

static inline MlirLogicalResult result_of(bool ok) {
  return ok ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

void warning_at(MlirLocation location, const char *format, ...) PRINTF_LIKE(2, 3);
void remark_at(MlirLocation location, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
