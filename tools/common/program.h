// Loads the program that a tool works on, and prints the library's errors and diagnostics.
#ifndef NORM_TOOLS_PROGRAM_H
#define NORM_TOOLS_PROGRAM_H

#include <norm/norm.h>

// Prints the error, if there is one, and destroys it.
bool succeeded(NormError *error);

// What messages call the file.
const char *source_name(const char *path);
// `load` is normProgramLoad or one of its relatives. "-" is standard input. Null on failure.
NormProgram *load_program(const char *path, NormError *(*load)(const NormSource *, NormProgram **));

#endif
