// Loads the program that a tool works on, and prints the library's errors and diagnostics.
#ifndef NORM_TOOLS_PROGRAM_H
#define NORM_TOOLS_PROGRAM_H

#include "tools/common/command_line.h"
#include "tools/common/input_file.h"

#include <norm/norm.h>

// Prints the error, if there is one, and destroys it.
bool succeeded(NormError *error);

// `load` is normProgramLoad or one of its relatives. "-" is standard input. Null on failure,
// which includes `outputs` that would replace each other, the program or its external data.
NormProgram *load_program(const char *path, NormError *(*load)(const NormSource *, NormProgram **),
                          WordList outputs);

#endif
