// Turns an object file into a shared library, with the help of a C compiler.
#ifndef NORM_COMPILE_LINKER_H
#define NORM_COMPILE_LINKER_H

#include "lib/support/text.h"

// `triple` is null for the host, and `linker` for the first usual compiler that is installed.
// Fills an empty Text, or prints the cause and returns false.
bool link_shared_library(const Text *object, bool needs_openmp, const char *triple,
                         const char *linker, Text *library);

#endif
