#include "tools/common/input_file.h"

#include "tools/common/report.h"

#include <string.h>

bool is_standard_input(const char *path) {
  return strcmp(path, "-") == 0;
}

const char *source_name(const char *path) {
  return is_standard_input(path) ? "<stdin>" : path;
}

bool read_whole_file(const char *path, bool is_onnx, Text *contents) {
  int cause = is_standard_input(path) ? read_stream(stdin, is_onnx, contents)
                                      : read_file(path, is_onnx, contents);
  if (cause == 0)
    return true;
  text_deinit(contents);
  return report_error(CANNOT_READ, path, read_failure_text(cause));
}
