// The flags that every tool that generates CPU code has.
#ifndef NORM_TOOLS_CODEGEN_FLAGS_H
#define NORM_TOOLS_CODEGEN_FLAGS_H

#include "tools/common/command_line.h"

#include <norm/norm.h>

typedef struct {
  // The choice of --lowering, as a flag stores it.
  int uses_linalg;
  NormLoweringOptions lowering;
} CodegenFlags;

// Also sets their defaults.
void add_codegen_flags(CommandLine *line, CodegenFlags *flags);
NormCompileOptions compile_options_of(const CodegenFlags *flags);

#endif
