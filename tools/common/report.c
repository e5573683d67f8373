#include "tools/common/report.h"

#include <stdio.h>
#include <stdlib.h>

bool report_error(const char *format, ...) {
  // Keeps the order of the lines where both streams go to one place.
  fflush(stdout);
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return false;
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory)
    report_error("out of memory");
  return memory;
}
