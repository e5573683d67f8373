#include "tools/common/input_file.h"

#include "tools/common/report.h"

#include <string.h>

bool is_standard_input(const char *path) {
  return strcmp(path, "-") == 0;
}

bool read_whole_file(const char *path, Text *contents) {
  int cause = is_standard_input(path) ? read_stream(stdin, contents) : read_file(path, contents);
  if (cause == 0)
    return true;
  text_deinit(contents);
  return report_error(CANNOT_READ, path, strerror(cause));
}
