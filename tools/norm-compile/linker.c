#include "tools/norm-compile/linker.h"

#include "tools/common/input_file.h"
#include "tools/common/output_file.h"
#include "tools/common/report.h"

#include <errno.h>
#include <limits.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

// Hides whatever the linker and the compiler's static libraries add.
static const char VERSION_SCRIPT[] = "{ global: _mlir_ciface_*; local: *; };\n";

enum { PATH_CAPACITY = PATH_MAX + sizeof "/exports.map", MAX_WORDS = 32 };

typedef struct {
  char folder[PATH_MAX];
  char object[PATH_CAPACITY];
  char script[PATH_CAPACITY];
  char library[PATH_CAPACITY];
} Scratch;

static bool scratch_init(Scratch *scratch) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !parent[0])
    parent = "/tmp";
  snprintf(scratch->folder, sizeof scratch->folder, "%s/norm-XXXXXX", parent);
  if (!mkdtemp(scratch->folder))
    return report_error("cannot make a temporary folder in '%s': %s", parent, strerror(errno));
  snprintf(scratch->object, sizeof scratch->object, "%s/code.o", scratch->folder);
  snprintf(scratch->script, sizeof scratch->script, "%s/exports.map", scratch->folder);
  snprintf(scratch->library, sizeof scratch->library, "%s/code.so", scratch->folder);
  return true;
}

static void scratch_deinit(const Scratch *scratch) {
  unlink(scratch->object);
  unlink(scratch->script);
  unlink(scratch->library);
  rmdir(scratch->folder);
}

typedef struct {
  const char *words[MAX_WORDS];
  int count;
} Command;

// The words end with a null pointer.
static void add_words(Command *command, const char *const *words) {
  for (; *words; words++)
    command->words[command->count++] = *words;
}

#define ADD_WORDS(command, ...) add_words(command, (const char *const[]){__VA_ARGS__, NULL})

static bool is_foreign(const char *triple) {
  if (!triple)
    return false;
  char *host = LLVMGetDefaultTargetTriple();
  bool has_host_architecture = strncmp(triple, host, strcspn(host, "-") + 1) == 0;
  LLVMDisposeMessage(host);
  return !has_host_architecture || !strstr(triple, "linux");
}

static bool wait_for_linker(pid_t child, const char *name) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return report_error("cannot wait for '%s': %s", name, strerror(errno));
  return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
         report_error("linking with '%s' failed; name another compiler with --linker, or write a "
                      ".o file",
                      name);
}

// Runs the command with the first of the programs that can be started.
static bool run_linker(Command *command, const char *const *programs) {
  int error = 0;
  for (const char *const *program = programs; *program; program++) {
    command->words[0] = *program;
    pid_t child = 0;
    error = posix_spawnp(&child, *program, NULL, NULL, (char *const *)command->words, environ);
    if (error == 0)
      return wait_for_linker(child, *program);
  }
  return report_error("cannot run '%s' to link: %s; install it, name a C compiler with --linker, "
                      "or write a .o file",
                      command->words[0], strerror(error));
}

static bool link_files(const Scratch *scratch, bool needs_openmp, const char *triple,
                       const char *linker) {
  static const char *const COMPILERS[] = {"cc", LLVM_TOOLS_DIR "/clang", "clang-22", NULL};
  static const char *const *const CROSS_COMPILERS = &COMPILERS[1];
  bool is_cross = is_foreign(triple);
  Command command = {.count = 1};
  ADD_WORDS(&command, "-shared", "-o", scratch->library, scratch->object);
  ADD_WORDS(&command, "-Xlinker", "--version-script", "-Xlinker", scratch->script);
  ADD_WORDS(&command, "-Wl,--as-needed", "-lm");
  // The target's libomp is seldom at hand, so there the program that loads the library brings it.
  if (needs_openmp && !is_cross)
    ADD_WORDS(&command, "-L", LLVM_LIBRARY_DIR, "-lomp", "-Xlinker", "-rpath", "-Xlinker",
              LLVM_LIBRARY_DIR);
  if (linker)
    return run_linker(&command, (const char *const[]){linker, NULL});
  if (is_cross)
    ADD_WORDS(&command, "-target", triple, "-fuse-ld=lld");
  return run_linker(&command, is_cross ? CROSS_COMPILERS : COMPILERS);
}

bool link_shared_library(const Text *object, bool needs_openmp, const char *triple,
                         const char *linker, Text *library) {
  Scratch scratch;
  if (!scratch_init(&scratch))
    return false;
  bool ok = write_whole_file(scratch.object, object->data, object->length) &&
            write_whole_file(scratch.script, VERSION_SCRIPT, strlen(VERSION_SCRIPT)) &&
            link_files(&scratch, needs_openmp, triple, linker) &&
            read_whole_file(scratch.library, false, library);
  scratch_deinit(&scratch);
  return ok;
}
