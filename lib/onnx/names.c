#include "lib/onnx/names.h"

#include <inttypes.h>
#include <mlir-c/BuiltinAttributes.h>

enum { MAX_STEM_LENGTH = 200 };

bool is_empty(const char *name) {
  return !name || name[0] == '\0';
}

bool is_plain_word(const char *name) {
  if (is_empty(name))
    return false;
  while (is_word_character(*name))
    name++;
  return *name == '\0';
}

const void *name_key(MlirContext context, const char *name) {
  return mlirIdentifierGet(context, string_ref(name ? name : "")).ptr;
}

Description quote(MlirContext context, const char *name) {
  return describe_attribute(mlirStringAttrGet(context, string_ref(name ? name : "")));
}

MlirLocation name_location(MlirContext context, const char *name) {
  MlirLocation unknown = mlirLocationUnknownGet(context);
  return is_empty(name) ? unknown : mlirLocationNameGet(context, string_ref(name), unknown);
}

// "/encoder/layer.0/norm" gives "encoder_layer_0_norm".
static void append_stem(Text *stem, MlirStringRef name, const char *fallback) {
  for (size_t i = 0; i < name.length && stem->length < MAX_STEM_LENGTH; i++) {
    if (!is_word_character(name.data[i]))
      continue;
    if (stem->length == 0 && name.data[i] >= '0' && name.data[i] <= '9')
      text_printf(stem, "%s_", fallback);
    else if (stem->length > 0 && i > 0 && !is_word_character(name.data[i - 1]))
      text_append(stem, "_", 1);
    text_append(stem, &name.data[i], 1);
  }
  if (stem->length == 0)
    text_printf(stem, "%s", fallback);
}

// `taken` holds the last suffix tried for each stem, so that many equal names take linear time.
MlirStringRef unique_identifier(PointerMap *taken, MlirContext context, MlirStringRef name,
                                const char *fallback) {
  Text text = {0};
  append_stem(&text, name, fallback);
  size_t stem_length = text.length;
  MlirIdentifier stem = mlirIdentifierGet(context, string_ref(text_string(&text)));
  MlirIdentifier unique = stem;
  uint64_t suffix = pointer_map_get_number(taken, stem.ptr);
  while (!text.failed && pointer_map_get_number(taken, unique.ptr)) {
    text.length = stem_length;
    text_printf(&text, "_%" PRIu64, ++suffix);
    unique = mlirIdentifierGet(context, string_ref(text_string(&text)));
  }
  bool ok = !text.failed && pointer_map_set_number(taken, stem.ptr, suffix) &&
            pointer_map_set_number(taken, unique.ptr, 1);
  text_deinit(&text);
  return ok ? mlirIdentifierStr(unique) : (MlirStringRef){0};
}
