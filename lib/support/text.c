#include "lib/support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_deinit(Text *text) {
  free(text->data);
  *text = (Text){0};
}

static bool reserve(Text *text, size_t extra) {
  size_t needed = text->length + extra + 1;
  if (text->failed || needed <= text->capacity)
    return !text->failed;
  // One large append, such as a whole object file, takes no more than it needs.
  size_t capacity = needed > 2 * text->capacity ? needed : 2 * text->capacity;
  char *data = realloc(text->data, capacity);
  if (!data) {
    text->failed = true;
    return false;
  }
  text->data = data;
  text->capacity = capacity;
  return true;
}

void text_append(Text *text, const char *bytes, size_t length) {
  if (length == 0 || !reserve(text, length))
    return;
  memcpy(text->data + text->length, bytes, length);
  text->length += length;
  text->data[text->length] = '\0';
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  int length = vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  if (length <= 0 || !reserve(text, (size_t)length))
    return;
  text->length +=
      (size_t)vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

void text_callback(MlirStringRef chunk, void *text) {
  text_append(text, chunk.data, chunk.length);
}

const char *text_string(const Text *text) {
  return text->data ? text->data : "";
}

static void describe_chunk(MlirStringRef chunk, void *user_data) {
  Description *description = user_data;
  size_t used = strlen(description->text);
  size_t room = sizeof description->text - 1 - used;
  memcpy(description->text + used, chunk.data, chunk.length < room ? chunk.length : room);
  if (chunk.length > room)
    memset(description->text + sizeof description->text - sizeof "...", '.', strlen("..."));
}

Description describe(const char *format, ...) {
  Description description;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(description.text, sizeof description.text, format, arguments);
  va_end(arguments);
  return description;
}

Description describe_type(MlirType type) {
  Description description = {0};
  mlirTypePrint(type, describe_chunk, &description);
  return description;
}

Description describe_attribute(MlirAttribute attribute) {
  Description description = {0};
  mlirAttributePrint(attribute, describe_chunk, &description);
  return description;
}

MlirStringRef string_ref(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

bool string_is(MlirStringRef string, const char *expected) {
  return mlirStringRefEqual(string, string_ref(expected));
}

MlirStringRef text_ref(const Text *text) {
  return mlirStringRefCreate(text_string(text), text->length);
}

bool starts_with(MlirStringRef string, const char *prefix) {
  return string.length >= strlen(prefix) && memcmp(string.data, prefix, strlen(prefix)) == 0;
}

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

uint64_t hash_bytes(const void *bytes, size_t length) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < length; i++)
    hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
  return hash;
}
