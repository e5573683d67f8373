#include "tools/common/program.h"

#include "lib/api/program.h"
#include "tools/common/output_file.h"

#include <string.h>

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

static bool check_data_is_kept(const NormProgram *program, WordList outputs) {
  MlirStringRef paths = program_data_files(program);
  for (size_t start = 0; start < paths.length; start += strlen(paths.data + start) + 1)
    if (!check_source_is_kept(paths.data + start, outputs))
      return false;
  return true;
}

NormProgram *load_program(const char *path, NormError *(*load)(const NormSource *, NormProgram **),
                          WordList outputs) {
  if (!check_outputs_differ(outputs) || !check_source_is_kept(path, outputs))
    return NULL;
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
  if (!program || check_data_is_kept(program, outputs))
    return program;
  normProgramDestroy(program);
  return NULL;
}
