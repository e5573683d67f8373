#ifndef NORM_API_OBJECT_FILES_H
#define NORM_API_OBJECT_FILES_H

#include "lib/api/compilation.h"
#include "lib/targets/llvm/codegen.h"

// Takes the object file out of the options' `code`. The caller deinitializes its bytes.
bool read_code(const Compilation *compilation, ObjectFile *object);

#endif
