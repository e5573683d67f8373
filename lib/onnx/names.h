// Names from a file, which may hold any bytes. A null name is an empty one, as in protobuf-c.
#ifndef NORM_ONNX_NAMES_H
#define NORM_ONNX_NAMES_H

#include "lib/support/pointer_map.h"
#include "lib/support/text.h"

bool is_empty(const char *name);
// Not empty, and only ASCII letters, digits and underscores.
bool is_plain_word(const char *name);
// The same pointer for equal names, to look them up by.
const void *name_key(MlirContext context, const char *name);
// In double quotes and with MLIR's escapes, so that it is safe in a message.
Description quote(MlirContext context, const char *name);
// Unknown for an empty name.
MlirLocation name_location(MlirContext context, const char *name);

// A C identifier like `name`, or `fallback` if nothing of it is left, that `taken` has not given
// before. The context owns it. Its data is null if memory runs out.
MlirStringRef unique_identifier(PointerMap *taken, MlirContext context, MlirStringRef name,
                                const char *fallback);

#endif
