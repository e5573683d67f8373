// Reads a file into memory.
#ifndef NORM_TOOLS_INPUT_FILE_H
#define NORM_TOOLS_INPUT_FILE_H

#include "lib/support/text.h"

// The largest file that a tool reads, which also ends the reading of an endless device.
#define MAX_FILE_BYTES (UINT64_C(1) << 36)
#define MAX_STREAM_BYTES (UINT64_C(1) << 31)

// Fills an empty Text. "-" is standard input. Prints the cause and returns false on failure.
bool read_whole_file(const char *path, Text *contents);
// Editors on Windows start UTF-8 files with one, and MLIR's parser rejects it.
void strip_byte_order_mark(Text *contents);

bool is_bytecode(const Text *contents);
// MLIR's parser recurses without a limit. Reports text that would overflow its stack.
bool check_nesting(const char *name, const Text *contents);

#endif
