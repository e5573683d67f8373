// NumPy's .npy format, versions 1 to 3.
#ifndef NORM_TOOLS_NPY_H
#define NORM_TOOLS_NPY_H

#include "tools/common/array.h"

// These give a row-major array in the host's byte order, or print the cause and return false.
// `name` is for messages.
bool npy_parse(const void *bytes, size_t size, const char *name, Array *array);
bool npy_read(const char *path, Array *array);

// Fills an empty Text with what goes before the array's bytes. The format has no bf16.
bool npy_write_header(const Array *array, Text *header);

#endif
