// RUN: api-loaded-locally %libnorm
// A host may load the library as Python loads an extension, and have neither libm nor libgcc among
// its own symbols. The compiled code still finds them.
#include <norm/norm.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const char TEXT[] = "func.func @f(%x: tensor<?xf64>) -> tensor<?xf16> {\n"
                           "  %wide = math.tan %x : tensor<?xf64>\n"
                           "  %y = arith.truncf %wide : tensor<?xf64> to tensor<?xf16>\n"
                           "  return %y : tensor<?xf16>\n"
                           "}";

#define FROM_LIBRARY(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (!library)
    return 1;
  NormSource source = FROM_LIBRARY(normSourceDefaults)();
  source.bytes = TEXT;
  source.size = strlen(TEXT);
  NormProgram *program = NULL;
  NormExecutable *executable = NULL;
  NormError *error = FROM_LIBRARY(normProgramLoad)(&source, &program);
  if (!error)
    error = FROM_LIBRARY(normCompile)(FROM_LIBRARY(normProgramModule)(program), NULL, &executable);
  fputs(FROM_LIBRARY(normErrorMessage)(error), stderr);
  FROM_LIBRARY(normExecutableDestroy)(executable);
  FROM_LIBRARY(normProgramDestroy)(program);
  return error != NULL;
}
