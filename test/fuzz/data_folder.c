#include "test/fuzz/data_folder.h"

#include "lib/support/text.h"
#include "test/fuzz/finding.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { FOLDER, DATA, EMPTY, LINK, PIPE } Kind;

// As in the Hugging Face cache, the model is a link into a sibling folder.
static const struct {
  const char *name;
  Kind kind;
  const char *target;
  bool is_forbidden;
} ENTRIES[] = {
    {"other", DATA, .is_forbidden = true},
    {"blobs", FOLDER},
    {"blobs/model", EMPTY},
    {"blobs/data", DATA},
    {"main", FOLDER},
    {"main/model.onnx", LINK, "../blobs/model"},
    {"main/data", DATA},
    {"main/none", EMPTY},
    {"main/pipe", PIPE, .is_forbidden = true},
    {"main/blob", LINK, "../blobs/data"},
    {"main/away", LINK, "../other"},
    {"main/loop", LINK, "loop"},
    {"main/up", LINK, ".."},
    {"main/sub", FOLDER, .is_forbidden = true},
    {"main/sub/data", DATA},
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): atexit passes no state.
static char root[PATH_MAX];

typedef struct {
  char text[PATH_MAX + 32];
} Path;

static Path path_of(const char *name) {
  Path path;
  snprintf(path.text, sizeof path.text, "%s/%s", root, name);
  return path;
}

static bool write_floats(const char *path, int count) {
  FILE *file = fopen(path, "wb");
  for (int i = 0; file && i < count; i++)
    fwrite(&(float){(float)(i % 7)}, sizeof(float), 1, file);
  return file && fclose(file) == 0;
}

static bool create(const char *path, Kind kind, const char *target) {
  enum { FLOAT_COUNT = 1024 };
  return kind == FOLDER ? mkdir(path, S_IRWXU) == 0
         : kind == LINK ? symlink(target, path) == 0
         : kind == PIPE ? mkfifo(path, S_IRWXU) == 0
                        : write_floats(path, kind == DATA ? FLOAT_COUNT : 0);
}

static void remove_folder(void) {
  for (int i = COUNT_OF(ENTRIES); i-- > 0;)
    remove(path_of(ENTRIES[i].name).text);
  remove(root);
}

const char *data_folder_model_path(void) {
  static Path model;
  if (root[0])
    return model.text;
  const char *temporary = getenv("TMPDIR");
  snprintf(model.text, sizeof model.text, "%s/fuzz-onnx-XXXXXX", temporary ? temporary : "/tmp");
  bool ok = mkdtemp(model.text) && realpath(model.text, root) && atexit(remove_folder) == 0;
  for (int i = 0; ok && i < COUNT_OF(ENTRIES); i++)
    ok = create(path_of(ENTRIES[i].name).text, ENTRIES[i].kind, ENTRIES[i].target);
  require(ok, "a temporary folder can be filled");
  model = path_of("main/model.onnx");
  return model.text;
}

bool data_folder_allows(const char *path) {
  for (int i = 0; i < COUNT_OF(ENTRIES); i++)
    if (strcmp(path, path_of(ENTRIES[i].name).text) == 0)
      return !ENTRIES[i].is_forbidden;
  return false;
}
