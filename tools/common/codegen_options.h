// The flags that every tool that generates CPU code has.
#ifndef NORM_TOOLS_CODEGEN_OPTIONS_H
#define NORM_TOOLS_CODEGEN_OPTIONS_H

#include "lib/targets/llvm/codegen.h"
#include "tools/common/command_line.h"

// Also sets their defaults.
void add_codegen_flags(CommandLine *line, CodegenOptions *options);

#endif
