#include "tools/common/program.h"

#include "tools/common/input_file.h"

// The flush keeps the order of the lines where both streams go to one place.
static void print_lines(MlirStringRef lines, void *data) {
  (void)data;
  fflush(stdout);
  fwrite(lines.data, 1, lines.length, stderr);
}

bool succeeded(NormError *error) {
  if (!error)
    return true;
  print_lines(string_ref(normErrorMessage(error)), NULL);
  fputc('\n', stderr);
  normErrorDestroy(error);
  return false;
}

NormProgram *load_program(const char *path,
                          NormError *(*load)(const NormSource *, NormProgram **)) {
  NormSource source = normSourceDefaults();
  source.name = source_name(path);
  source.report = print_lines;
  Text piped = {0};
  if (!is_standard_input(path)) {
    source.path = path;
  } else if (read_whole_file(path, load != normProgramLoad, &piped)) {
    source.bytes = text_string(&piped);
    source.size = piped.length;
  } else {
    return NULL;
  }
  NormProgram *program = NULL;
  succeeded(load(&source, &program));
  text_deinit(&piped);
  return program;
}
