// How a tool tells of a failure that has no place in the program's source.
#ifndef NORM_TOOLS_REPORT_H
#define NORM_TOOLS_REPORT_H

#include "lib/support/text.h"

// Prints one line on stderr. Returns false, so that a check can `return` it.
bool report_error(const char *format, ...) PRINTF_LIKE(1, 2);
// Like calloc, but reports a failure, and never returns null for a count of 0.
void *allocate(size_t count, size_t size);

#endif
