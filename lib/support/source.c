#include "lib/support/source.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

int read_stream(FILE *stream, Text *contents) {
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
  char chunk[1 << 14];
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

int read_file(const char *path, Text *contents) {
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return errno;
  int cause = read_stream(stream, contents);
  fclose(stream);
  return cause;
}

bool is_bytecode(MlirStringRef source) {
  return starts_with(source, "ML\xEFR");
}

MlirStringRef without_byte_order_mark(MlirStringRef source) {
  static const char MARK[] = "\xEF\xBB\xBF";
  size_t skipped = starts_with(source, MARK) ? sizeof MARK - 1 : 0;
  return mlirStringRefCreate(source.data + skipped, source.length - skipped);
}

static bool is_followed_by(const char *at, const char *end, char next) {
  return at + 1 < end && at[1] == next;
}

// The last character of the string or comment that starts at `at`, or else `at`.
static const char *skip_plain_text(const char *at, const char *end) {
  if (at[0] == '/' && is_followed_by(at, end, '/')) {
    while (at + 1 < end && at[1] != '\n' && at[1] != '\r')
      at++;
  } else if (at[0] == '"') {
    for (at++; at + 1 < end && *at != '"' && *at != '\n'; at++)
      at += *at == '\\';
  }
  return at;
}

bool nests_too_deep(MlirStringRef source) {
  enum { MAX_NESTING = 1000 };
  char open[MAX_NESTING];
  int depth = 0;
  const char *end = source.data + source.length;
  if (is_bytecode(source))
    return false;
  for (const char *at = source.data; at < end; at++) {
    if (*at == '(' || *at == '[' || *at == '{' || (*at == '<' && !is_followed_by(at, end, '='))) {
      if (depth == MAX_NESTING)
        return true;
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
  return false;
}
