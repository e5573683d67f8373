#include "lib/support/diagnostics.h"

#include "lib/bridge/bridge.h"

#include <mlir-c/Diagnostics.h>

static void emit_error(MlirLocation location, Text *message) {
  mlirEmitError(location, message->failed ? "out of memory" : text_string(message));
  text_deinit(message);
}

bool error_at(MlirLocation location, const char *format, ...) {
  Text message = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&message, format, arguments);
  va_end(arguments);
  emit_error(location, &message);
  return false;
}

bool op_error(MlirOperation op, const char *format, ...) {
  MlirStringRef name = mlirIdentifierStr(mlirOperationGetName(op));
  Text message = {0};
  text_printf(&message, "'%.*s' op ", (int)name.length, name.data);
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&message, format, arguments);
  va_end(arguments);
  emit_error(mlirOperationGetLocation(op), &message);
  return false;
}

bool error_out_of_memory(MlirLocation location) {
  return error_at(location, "out of memory");
}

void remark_at(MlirLocation location, const char *format, ...) {
  Text message = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&message, format, arguments);
  va_end(arguments);
  bridge_emit_remark(location, text_string(&message));
  text_deinit(&message);
}
