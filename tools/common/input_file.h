// Reads a file into memory.
#ifndef NORM_TOOLS_INPUT_FILE_H
#define NORM_TOOLS_INPUT_FILE_H

#include "lib/support/source.h"

bool is_standard_input(const char *path);
// Fills an empty Text. "-" is standard input. Prints the cause and returns false on failure.
bool read_whole_file(const char *path, Text *contents);

#endif
