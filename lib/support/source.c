#include "lib/support/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Any other cause is an errno.
enum { TOO_LARGE_FOR_ONNX = -1 };

const char *read_failure_text(int cause) {
  return cause == TOO_LARGE_FOR_ONNX ? ONNX_IS_TOO_LARGE : strerror(cause);
}

bool is_named_as_onnx(const char *path) {
  const char *extension = path ? strrchr(path, '.') : NULL;
  return extension && strcmp(extension, ".onnx") == 0;
}

// A model starts with its ir_version, whose tag is a byte that no text starts with.
bool starts_as_onnx(MlirStringRef source) {
  return starts_with(source, "\x08");
}

static bool file_starts_as_onnx(int descriptor) {
  char first = 0;
  return pread(descriptor, &first, 1, 0) == 1 && starts_as_onnx(mlirStringRefCreate(&first, 1));
}

int read_stream(FILE *stream, bool is_onnx, Text *contents) {
  struct stat status;
  uint64_t limit = MAX_STREAM_BYTES;
  if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode)) {
    limit = MAX_FILE_BYTES;
    if ((uint64_t)status.st_size > MAX_ONNX_BYTES &&
        (is_onnx || file_starts_as_onnx(fileno(stream))))
      return TOO_LARGE_FOR_ONNX;
    if ((uint64_t)status.st_size > limit)
      return EFBIG;
    // A Text that grew by itself could reserve twice the file's size.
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
      return is_onnx || starts_as_onnx(text_ref(contents)) ? TOO_LARGE_FOR_ONNX : EFBIG;
    text_append(contents, chunk, length);
    if (contents->failed)
      return ENOMEM;
  }
  return 0;
}

int read_file(const char *path, bool is_onnx, Text *contents) {
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return errno;
  int cause = read_stream(stream, is_onnx || is_named_as_onnx(path), contents);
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

bool has_tm_tensor_ops(MlirStringRef source) {
  const char *end = source.data + source.length;
  // Weights are most of a file, and their digits have no such letter.
  for (const char *at = source.data; at < end && (at = memchr(at, 'm', (size_t)(end - at))); at++)
    if (at > source.data &&
        starts_with(mlirStringRefCreate(at - 1, (size_t)(end - at) + 1), "tm_tensor."))
      return true;
  return false;
}
