#include "tools/common/output_file.h"

#include "tools/common/input_file.h"
#include "tools/common/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINK_DEPTH = 40 };

typedef struct {
  bool is_in_place;
  mode_t mode;
  // The absolute path with its links followed.
  char target[PATH_MAX];
  // Empty unless the file exists.
  char temporary[PATH_MAX];
} Destination;

static bool report_errno(const OutputFile *file) {
  return report_error("cannot write '%s': %s", file->path, strerror(errno));
}

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// Keeps the first `kept` characters of a path and appends to them.
static bool replace_end(char path[PATH_MAX], size_t kept, const char *end) {
  size_t size = strlen(end) + 1;
  if (kept + size > PATH_MAX) {
    errno = ENAMETOOLONG;
    return false;
  }
  memcpy(path + kept, end, size);
  return true;
}

static bool replace_base_name(char path[PATH_MAX], const char *name) {
  return replace_end(path, (size_t)(base_name(path) - path), name);
}

// Like realpath, for a file that need not exist.
static bool resolve(const char *path, char resolved[PATH_MAX]) {
  char current[PATH_MAX];
  char link[PATH_MAX];
  if (!replace_end(current, 0, path))
    return false;
  for (int depth = 0; depth < MAX_LINK_DEPTH; depth++) {
    ssize_t length = readlink(current, link, sizeof link - 1);
    if (length < 0)
      break;
    link[length] = '\0';
    if (!(link[0] == '/' ? replace_end(current, 0, link) : replace_base_name(current, link)))
      return false;
  }
  char name[PATH_MAX] = "/";
  return replace_end(name, 1, base_name(current)) && replace_base_name(current, ".") &&
         realpath(current, resolved) && replace_end(resolved, strlen(resolved), name);
}

bool is_standard_output(const char *path) {
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static bool locate(const OutputFile *file, Destination *destination) {
  destination->is_in_place = is_standard_output(file->path);
  if (destination->is_in_place)
    return true;
  struct stat status;
  if (stat(file->path, &status) != 0) {
    if (errno != ENOENT || file->path[0] == '\0')
      return false;
    mode_t mask = umask(0);
    umask(mask);
    destination->mode = (file->is_executable ? 0777 : 0666) & ~mask;
    return resolve(file->path, destination->target);
  }
  if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    return false;
  }
  destination->is_in_place = !S_ISREG(status.st_mode);
  destination->mode = status.st_mode & 0777;
  // A rename would replace even a read-only file.
  return access(file->path, W_OK) == 0 &&
         (destination->is_in_place || resolve(file->path, destination->target));
}

//===--- Files that must stay apart ---===//

// The same for every link to a file and every spelling of its path. One that doesn't exist yet is
// its folder and a name.
typedef struct {
  bool is_known;
  struct stat status;
  char name[PATH_MAX];
} Identity;

// A device or a pipe has none, since writing to it replaces nothing. `stream` stands in for the
// path unless it is -1.
static Identity identify(const char *path, int stream) {
  Identity file = {0};
  char folder[PATH_MAX];
  if ((stream >= 0 ? fstat(stream, &file.status) : stat(path, &file.status)) == 0)
    file.is_known = S_ISREG(file.status.st_mode);
  else
    file.is_known = stream < 0 && resolve(path, folder) &&
                    replace_end(file.name, 0, base_name(folder)) &&
                    replace_base_name(folder, ".") && stat(folder, &file.status) == 0;
  return file;
}

static Identity identify_output(const char *path) {
  return identify(path, is_standard_output(path) ? STDOUT_FILENO : -1);
}

static bool are_one_file(const Identity *a, const Identity *b) {
  return a->is_known && b->is_known && a->status.st_dev == b->status.st_dev &&
         a->status.st_ino == b->status.st_ino && strcmp(a->name, b->name) == 0;
}

bool check_outputs_differ(WordList outputs) {
  for (int i = 0; i < outputs.count; i++) {
    const char *path = outputs.words[i];
    Identity file = identify_output(path);
    for (int k = 0; file.is_known && k < i; k++) {
      Identity earlier = identify_output(outputs.words[k]);
      // On standard output, one follows the other.
      if (are_one_file(&file, &earlier) &&
          !(is_standard_output(path) && is_standard_output(outputs.words[k])))
        return report_error("two outputs would go to the same file, '%s'", path);
    }
  }
  return true;
}

bool check_source_is_kept(const char *source, WordList outputs) {
  Identity file = identify(source, is_standard_input(source) ? STDIN_FILENO : -1);
  for (int i = 0; !file.name[0] && i < outputs.count; i++) {
    Identity output = identify_output(outputs.words[i]);
    if (are_one_file(&file, &output))
      return report_error("the output '%s' would replace the source '%s'", outputs.words[i],
                          source_name(source));
  }
  return true;
}

//===--- Writing ---===//

static bool write_bytes(int descriptor, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t written = write(descriptor, bytes, size);
    if (written < 0 && errno == EINTR)
      continue;
    if (written < 0)
      return false;
    bytes += written;
    size -= (size_t)written;
  }
  return true;
}

static bool write_and_close(int descriptor, const OutputFile *file) {
  if (descriptor < 0)
    return false;
  if (write_bytes(descriptor, file->header, file->header_size) &&
      write_bytes(descriptor, file->bytes, file->size))
    return close(descriptor) == 0;
  int error = errno;
  close(descriptor);
  errno = error;
  return false;
}

static bool write_temporary(const OutputFile *file, Destination *destination) {
  char path[PATH_MAX];
  if (!replace_end(path, 0, destination->target) || !replace_base_name(path, ".norm-XXXXXX"))
    return false;
  int descriptor = mkstemp(path);
  if (descriptor < 0)
    return false;
  memcpy(destination->temporary, path, sizeof path);
  // Some file systems have no permissions, which is no reason to fail.
  (void)fchmod(descriptor, destination->mode);
  return write_and_close(descriptor, file);
}

static bool write_in_place(const OutputFile *file) {
  if (is_standard_output(file->path))
    return fflush(stdout) == 0 && write_and_close(dup(STDOUT_FILENO), file);
  return write_and_close(open(file->path, O_WRONLY), file);
}

// The steps that can be undone come first.
static bool write_all(const OutputFile *files, Destination *destinations, int count) {
  for (int i = 0; i < count; i++) {
    if (!locate(&files[i], &destinations[i]))
      return report_errno(&files[i]);
    if (destinations[i].is_in_place)
      continue;
    if (!write_temporary(&files[i], &destinations[i]))
      return report_errno(&files[i]);
  }
  for (int i = 0; i < count; i++)
    if (destinations[i].is_in_place && !write_in_place(&files[i]))
      return report_errno(&files[i]);
  for (int i = 0; i < count; i++) {
    Destination *destination = &destinations[i];
    if (!destination->is_in_place && rename(destination->temporary, destination->target) != 0)
      return report_errno(&files[i]);
    destination->temporary[0] = '\0';
  }
  return true;
}

bool write_whole_files(const OutputFile *files, int count) {
  Destination *destinations = allocate((size_t)count, sizeof *destinations);
  if (!destinations)
    return false;
  // These signals would end the process with temporary files in place.
  void (*on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
  void (*on_closed_pipe)(int) = signal(SIGPIPE, SIG_IGN);
  bool ok = write_all(files, destinations, count);
  signal(SIGXFSZ, on_size_limit);
  signal(SIGPIPE, on_closed_pipe);
  for (int i = 0; i < count; i++)
    if (destinations[i].temporary[0] != '\0')
      unlink(destinations[i].temporary);
  free(destinations);
  return ok;
}

bool write_whole_file(const char *path, const void *bytes, size_t size) {
  return write_whole_files(&(OutputFile){.path = path, .bytes = bytes, .size = size}, 1);
}
