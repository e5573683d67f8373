#include "lib/onnx/read/external_data.h"

#include "lib/onnx/names.h"
#include "lib/support/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Tensors may share their bytes, but not so often that small files fill the memory.
enum { MAX_READS_OF_A_FILE = 32 };

typedef struct {
  const char *path;
  uint64_t offset;
  uint64_t size;
  MlirLocation location;
  // For messages.
  Description quoted_path;
} Request;

static bool report_errno(const Request *request, int error) {
  char cause[128] = "";
  (void)strerror_r(error, cause, sizeof cause);
  return error_at(request->location, "cannot read the external data %s: %s",
                  request->quoted_path.text, cause);
}

static bool parse_count(const Onnx__StringStringEntryProto *entry, MlirLocation location,
                        uint64_t *count) {
  const char *digits = entry->value ? entry->value : "";
  size_t length = strspn(digits, "0123456789");
  // With 18 digits at most, sums can't overflow.
  if (length == 0 || length > 18 || length != strlen(digits))
    return error_at(location, "the external data's %s is %s, which is no count of bytes",
                    entry->key, quote(mlirLocationGetContext(location), digits).text);
  *count = strtoull(digits, NULL, 10);
  return true;
}

static bool parse_request(const Onnx__TensorProto *tensor, Request *request) {
  uint64_t length = request->size;
  for (size_t i = 0; i < tensor->n_external_data; i++) {
    const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
    const char *key = entry->key ? entry->key : "";
    bool is_length = strcmp(key, "length") == 0;
    if (strcmp(key, "location") == 0)
      request->path = entry->value ? entry->value : "";
    else if ((is_length || strcmp(key, "offset") == 0) &&
             !parse_count(entry, request->location, is_length ? &length : &request->offset))
      return false;
  }
  request->quoted_path = quote(mlirLocationGetContext(request->location), request->path);
  if (is_empty(request->path))
    return error_at(request->location, "the external data has no location");
  return length == request->size ||
         error_at(request->location,
                  "the external data has %" PRIu64 " bytes, but the tensor's shape needs %" PRIu64,
                  length, request->size);
}

// Judged on the text alone, so that a message doesn't tell whether an outside file exists.
static bool climbs_out(const char *path) {
  if (path[0] == '/')
    return true;
  for (ptrdiff_t depth = 0; *path; path += strspn(path, "/")) {
    size_t length = strcspn(path, "/");
    if (length == 2 && strncmp(path, "..", 2) == 0)
      depth--;
    else if (length != 1 || path[0] != '.')
      depth++;
    if (depth < 0)
      return true;
    path += length;
  }
  return false;
}

static bool resolve(const char *folder, const Request *request, char resolved[PATH_MAX]) {
  if (!folder)
    return error_at(request->location,
                    "the external data %s can't be found, because the model is in no folder",
                    request->quoted_path.text);
  if (!climbs_out(request->path)) {
    char root[PATH_MAX];
    char joined[PATH_MAX];
    if (snprintf(joined, sizeof joined, "%s/%s", folder, request->path) >= PATH_MAX)
      return report_errno(request, ENAMETOOLONG);
    if (!realpath(folder, root) || !realpath(joined, resolved))
      return report_errno(request, errno);
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(resolved, root, length) == 0 && (resolved[length] == '/' || !resolved[length]))
      return true;
  }
  return error_at(request->location, "the external data %s is outside the model's folder",
                  request->quoted_path.text);
}

static bool check_file(ExternalFiles *files, int descriptor, const Request *request) {
  MlirLocation location = request->location;
  const char *path = request->quoted_path.text;
  struct stat status;
  if (fstat(descriptor, &status) != 0)
    return report_errno(request, errno);
  if (!S_ISREG(status.st_mode))
    return error_at(location, "the external data %s is not a regular file", path);
  uint64_t file_size = (uint64_t)status.st_size;
  if (request->offset + request->size > file_size)
    return error_at(location,
                    "the external data %s has %" PRIu64 " bytes, but the tensor needs %" PRIu64
                    " from offset %" PRIu64,
                    path, file_size, request->size, request->offset);
  char identity[64];
  snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)status.st_dev,
           (uintmax_t)status.st_ino);
  const void *key = name_key(mlirLocationGetContext(location), identity);
  uint64_t total = pointer_map_get_number(&files->bytes_read, key) + request->size;
  if (total / MAX_READS_OF_A_FILE > file_size)
    return error_at(location, "the tensors read the external data %s more than %d times over", path,
                    MAX_READS_OF_A_FILE);
  return pointer_map_set_number(&files->bytes_read, key, total) || report_errno(request, ENOMEM);
}

static uint8_t *read_range(int descriptor, const Request *request) {
  uint8_t *bytes = malloc(request->size + 1);
  int error = bytes ? 0 : ENOMEM;
  for (uint64_t done = 0; !error && done < request->size;) {
    ssize_t count =
        pread(descriptor, bytes + done, request->size - done, (off_t)(request->offset + done));
    if (count > 0)
      done += (uint64_t)count;
    else if (count == 0 || errno != EINTR)
      error = count == 0 ? EIO : errno;
  }
  if (!error)
    return bytes;
  free(bytes);
  report_errno(request, error);
  return NULL;
}

uint8_t *read_external_data(ExternalFiles *files, const Onnx__TensorProto *tensor, size_t size,
                            MlirLocation location) {
  Request request = {.path = "", .size = size, .location = location};
  char path[PATH_MAX] = "";
  if (!parse_request(tensor, &request) || !resolve(files->folder, &request, path))
    return NULL;
  // Opening a named pipe would otherwise wait for a writer.
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) {
    report_errno(&request, errno);
    return NULL;
  }
  uint8_t *bytes =
      check_file(files, descriptor, &request) ? read_range(descriptor, &request) : NULL;
  close(descriptor);
  return bytes;
}
