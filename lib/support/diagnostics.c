#include "lib/support/diagnostics.h"

#include "lib/bridge/bridge.h"

#include <mlir-c/Diagnostics.h>

typedef void (*Emitter)(MlirLocation location, const char *message);

// Appends to the message, and frees it.
PRINTF_LIKE(4, 0)
static void emit(Emitter emitter, MlirLocation location, Text *message, const char *format,
                 va_list arguments) {
  text_vprintf(message, format, arguments);
  emitter(location, message->failed ? "out of memory" : text_string(message));
  text_deinit(message);
}

bool error_at(MlirLocation location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  emit(mlirEmitError, location, &(Text){0}, format, arguments);
  va_end(arguments);
  return false;
}

bool op_error(MlirOperation op, const char *format, ...) {
  Text message = {0};
  text_printf(&message, "'%s' op ", mlirIdentifierStr(mlirOperationGetName(op)).data);
  va_list arguments;
  va_start(arguments, format);
  emit(mlirEmitError, mlirOperationGetLocation(op), &message, format, arguments);
  va_end(arguments);
  return false;
}

bool error_out_of_memory(MlirLocation location) {
  return error_at(location, "out of memory");
}

void warning_at(MlirLocation location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  emit(bridge_emit_warning, location, &(Text){0}, format, arguments);
  va_end(arguments);
}

void remark_at(MlirLocation location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  emit(bridge_emit_remark, location, &(Text){0}, format, arguments);
  va_end(arguments);
}
