// driver FUNCTION (FILE RANK SIZE...)... calls a compiled function on the files' bytes, each ending
// at an inaccessible page, and writes them back.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { MAX_BUFFERS = 16, MAX_RANK = 32, PAGE = 65536 };

typedef void (*Entry)(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                      void *, void *, void *, void *, void *, void *, void *);
extern void (*const FUNCTIONS[])(void);

typedef struct {
  const char *path;
  char *data;
  size_t size;
  int64_t descriptor[3 + 2 * MAX_RANK];
} FileBuffer;

static void require(int condition, const char *what) {
  if (!condition) {
    perror(what);
    exit(1);
  }
}

static void transfer(const FileBuffer *buffer, int writes) {
  FILE *file = fopen(buffer->path, writes ? "wb" : "rb");
  require(file != NULL, buffer->path);
  size_t done = writes ? fwrite(buffer->data, 1, buffer->size, file)
                       : fread(buffer->data, 1, buffer->size, file);
  require(done == buffer->size && fclose(file) == 0, buffer->path);
}

// Returns the arguments that are left.
static char **load(FileBuffer *buffer, char **arguments) {
  struct stat status;
  buffer->path = *arguments++;
  require(stat(buffer->path, &status) == 0, buffer->path);
  buffer->size = (size_t)status.st_size;
  size_t padded = (buffer->size / PAGE + 1) * PAGE;
  char *pages =
      mmap(NULL, padded + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED && mprotect(pages + padded, PAGE, PROT_NONE) == 0, "mmap");
  buffer->data = pages + padded - buffer->size;
  transfer(buffer, 0);

  int rank = (int)strtol(*arguments++, NULL, 10);
  int64_t stride = 1;
  buffer->descriptor[0] = buffer->descriptor[1] = (intptr_t)buffer->data;
  for (int axis = rank - 1; axis >= 0; axis--) {
    buffer->descriptor[3 + axis] = strtoll(arguments[axis], NULL, 10);
    buffer->descriptor[3 + rank + axis] = stride;
    stride *= buffer->descriptor[3 + axis];
  }
  return arguments + rank;
}

int main(int argc, char **argv) {
  static FileBuffer b[MAX_BUFFERS];
  int count = 0;
  for (char **next = argv + 2; next < argv + argc;)
    next = load(&b[count++], next);
  // A function ignores the arguments past its own.
  ((Entry)FUNCTIONS[strtol(argv[1], NULL, 10)])(
      b[0].descriptor, b[1].descriptor, b[2].descriptor, b[3].descriptor, b[4].descriptor,
      b[5].descriptor, b[6].descriptor, b[7].descriptor, b[8].descriptor, b[9].descriptor,
      b[10].descriptor, b[11].descriptor, b[12].descriptor, b[13].descriptor, b[14].descriptor,
      b[15].descriptor);
  for (int i = 0; i < count; i++)
    transfer(&b[i], 1);
  return 0;
}
