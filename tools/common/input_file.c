#include "tools/common/input_file.h"

#include "tools/common/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Returns 0 or an errno.
static int read_stream(FILE *stream, Text *contents) {
  struct stat status;
  uint64_t limit = MAX_STREAM_BYTES;
  if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode)) {
    limit = MAX_FILE_BYTES;
    if ((uint64_t)status.st_size > limit)
      return EFBIG;
    // A Text that grew by itself would reserve twice the file's size.
    contents->data = calloc((size_t)status.st_size + 1, 1);
    if (!contents->data)
      return ENOMEM;
    contents->capacity = (size_t)status.st_size + 1;
  }
  char chunk[1 << 16];
  while (!feof(stream)) {
    size_t length = fread(chunk, 1, sizeof chunk, stream);
    if (ferror(stream))
      return errno;
    if (contents->length + length > limit)
      return EFBIG;
    text_append(contents, chunk, length);
    if (contents->failed)
      return ENOMEM;
  }
  return 0;
}

bool read_whole_file(const char *path, Text *contents) {
  bool is_standard_input = strcmp(path, "-") == 0;
  FILE *stream = is_standard_input ? stdin : fopen(path, "rb");
  int error = stream ? read_stream(stream, contents) : errno;
  if (stream && !is_standard_input)
    fclose(stream);
  if (error == 0)
    return true;
  text_deinit(contents);
  return report_error("cannot read '%s': %s", path, strerror(error));
}

void strip_byte_order_mark(Text *contents) {
  static const char MARK[] = {'\xEF', '\xBB', '\xBF'};
  if (contents->length < sizeof MARK || memcmp(contents->data, MARK, sizeof MARK) != 0)
    return;
  contents->length -= sizeof MARK;
  memmove(contents->data, contents->data + sizeof MARK, contents->length + 1);
}

bool is_bytecode(const Text *contents) {
  static const char MAGIC[] = "ML\xEFR";
  return strncmp(text_string(contents), MAGIC, strlen(MAGIC)) == 0;
}

// The last character of the string or comment that starts at `at`, or else `at`.
static const char *skip_plain_text(const char *at, const char *end) {
  if (at[0] == '/' && at[1] == '/') {
    while (at + 1 < end && at[1] != '\n' && at[1] != '\r')
      at++;
  } else if (at[0] == '"') {
    for (at++; at + 1 < end && *at != '"' && *at != '\n'; at++)
      at += *at == '\\';
  }
  return at;
}

bool check_nesting(const char *name, const Text *contents) {
  enum { MAX_NESTING = 1000 };
  char open[MAX_NESTING];
  int depth = 0;
  const char *start = text_string(contents);
  const char *end = start + contents->length;
  if (is_bytecode(contents))
    return true;
  for (const char *at = start; at < end; at++) {
    if (*at == '(' || *at == '[' || *at == '{' || (*at == '<' && at[1] != '=')) {
      if (depth == MAX_NESTING)
        return report_error("'%s' nests brackets more than %d deep", name, MAX_NESTING);
      open[depth++] = *at;
    } else if (*at == '>') {
      // It may also be part of an arrow or a comparison.
      depth -= depth > 0 && open[depth - 1] == '<' && at[-1] != '-';
    } else if (*at == ')' || *at == ']' || *at == '}') {
      while (depth > 0 && open[depth - 1] == '<')
        depth--;
      depth -= depth > 0;
    } else {
      at = skip_plain_text(at, end);
    }
  }
  return true;
}
