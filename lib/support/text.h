// A growing string, and conversions to and from MLIR's strings.
#ifndef NORM_SUPPORT_TEXT_H
#define NORM_SUPPORT_TEXT_H

#include <mlir-c/IR.h>
#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_index, first_index)                                                     \
  __attribute__((format(printf, format_index, first_index)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

// Start from `Text text = {0}`. Once memory runs out, `failed` is set and appends do nothing.
typedef struct {
  char *data;
  size_t length;
  size_t capacity;
  bool failed;
} Text;

void text_deinit(Text *text);
void text_append(Text *text, const char *bytes, size_t length);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// An MlirStringCallback whose user data is a Text.
void text_callback(MlirStringRef chunk, void *text);
// Never null, and always terminated.
const char *text_string(const Text *text);

// A short rendering to quote in a message, as in `describe_type(type).text`. Long ones end in
// "...".
typedef struct {
  char text[256];
} Description;

Description describe(const char *format, ...) PRINTF_LIKE(1, 2);
Description describe_type(MlirType type);
Description describe_attribute(MlirAttribute attribute);

MlirStringRef string_ref(const char *string);
MlirStringRef text_ref(const Text *text);
bool string_is(MlirStringRef string, const char *expected);
bool starts_with(MlirStringRef string, const char *prefix);
// Of a C identifier. <ctype.h> would follow the locale.
bool is_word_character(char c);
// FNV-1a.
uint64_t hash_bytes(const void *bytes, size_t length);

#endif
