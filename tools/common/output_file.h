// Writes a file whole or not at all: the bytes go to a temporary file beside it, which then
// replaces it. "-" is standard output, and a device or pipe is written in place. A symbolic link
// is followed, and a replaced file keeps its permissions.
#ifndef NORM_TOOLS_OUTPUT_FILE_H
#define NORM_TOOLS_OUTPUT_FILE_H

#include "tools/common/command_line.h"

#include <stddef.h>

typedef struct {
  const char *path;
  const void *bytes;
  size_t size;
  // Optional. It goes before `bytes`, which saves a copy of a large body.
  const void *header;
  size_t header_size;
  bool is_executable;
} OutputFile;

bool is_standard_output(const char *path);

// These print the cause and return false on failure. The checks see through links of both kinds,
// and through redirected streams.
bool check_outputs_differ(WordList outputs);
// For outputs of another kind than the source.
bool check_source_is_kept(const char *source, WordList outputs);
bool write_whole_file(const char *path, const void *bytes, size_t size);
// Replaces no file until all of them are written.
bool write_whole_files(const OutputFile *files, int count);

#endif
