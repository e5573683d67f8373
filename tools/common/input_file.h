// Reads a file into memory.
#ifndef NORM_TOOLS_INPUT_FILE_H
#define NORM_TOOLS_INPUT_FILE_H

#include "lib/support/source.h"

bool is_standard_input(const char *path);
// What messages call the file.
const char *source_name(const char *path);
// As read_file, but "-" is standard input. Prints the cause and returns false on failure.
bool read_whole_file(const char *path, bool is_onnx, Text *contents);

#endif
