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

// With its slash, and empty for the working directory.
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

// The real path of a name in the folder of `model`.
static bool real_path_beside(const char *model, const char *name, char resolved[PATH_MAX]) {
  char joined[PATH_MAX];
  errno = ENAMETOOLONG;
  return snprintf(joined, sizeof joined, "%.*s%s", folder_length(model), model, name) < PATH_MAX &&
         realpath(joined, resolved);
}

static bool is_under_folder_of(const char *model, const char *resolved) {
  char root[PATH_MAX];
  if (!real_path_beside(model, ".", root))
    return false;
  size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
  return strncmp(resolved, root, length) == 0 && (resolved[length] == '/' || !resolved[length]);
}

static bool resolve(const char *model, const Request *request, char resolved[PATH_MAX]) {
  if (!model)
    return error_at(request->location,
                    "the external data %s can't be found, because the model is in no folder",
                    request->quoted_path.text);
  if (!climbs_out(request->path)) {
    char real_model[PATH_MAX];
    if (!real_path_beside(model, request->path, resolved))
      return report_errno(request, errno);
    if (is_under_folder_of(model, resolved) ||
        (realpath(model, real_model) && is_under_folder_of(real_model, resolved)))
      return true;
  }
  return error_at(request->location, "the external data %s is outside the model's folder",
                  request->quoted_path.text);
}

static bool check_file(ExternalFiles *files, int descriptor, const char *resolved,
                       const Request *request) {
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
  if (total == request->size && files->paths_read)
    text_append(files->paths_read, resolved, strlen(resolved) + 1);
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
  if (!parse_request(tensor, &request) || !resolve(files->model_path, &request, path))
    return NULL;
  // Opening a named pipe would otherwise wait for a writer.
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) {
    report_errno(&request, errno);
    return NULL;
  }
  uint8_t *bytes =
      check_file(files, descriptor, path, &request) ? read_range(descriptor, &request) : NULL;
  close(descriptor);
  return bytes;
}
