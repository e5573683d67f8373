// norm-compile: a program to a shared library or an object file, and its C header.
#include "lib/lowering/symbols.h"
#include "lib/support/inspect.h"
#include "lib/targets/c_header/header.h"
#include "tools/common/codegen_options.h"
#include "tools/common/output_file.h"
#include "tools/common/program.h"
#include "tools/common/report.h"
#include "tools/norm-compile/linker.h"

#include <string.h>

typedef struct {
  const char *file;
  const char *output;
  const char *header;
  const char *linker;
  CodegenOptions codegen;
} Options;

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcmp(dot, extension) == 0;
}

// As in "libmodel.so" and "libmodel.so.1.2".
static bool names_shared_library(const char *path) {
  for (const char *at = strstr(path, ".so"); at; at = strstr(at + 1, ".so")) {
    const char *version = at + strlen(".so");
    if (version[0] == '\0' || (version[0] == '.' && !version[strspn(version, ".0123456789")]))
      return true;
  }
  return false;
}

static bool check_output_name(const char *path) {
  if (!path)
    return report_error("no output file; give -o OUT.so or -o OUT.o");
  return names_shared_library(path) || has_extension(path, ".o") ||
         report_error("the output's name must end in .so or .o, but is '%s'", path);
}

static bool check_has_exports(const Program *program) {
  FOR_EACH_OP(op, mlirModuleGetBody(program->module))
    if (is_public_function(op))
      return true;
  return report_error("'%s' has no public function to compile", program->name);
}

static bool generate_header(const Program *program, Text *header) {
  Interfaces interfaces;
  bool ok = interfaces_init(&interfaces, program->module) &&
            write_c_header(&interfaces, mlirLocationUnknownGet(program->context), header);
  interfaces_deinit(&interfaces);
  return ok;
}

static bool compile(const Program *program, const Options *options) {
  bool is_shared = names_shared_library(options->output);
  Text header = {0};
  Text library = {0};
  ObjectFile object = {0};
  bool ok = check_has_exports(program) && rename_symbols(program->module) &&
            (!options->header || generate_header(program, &header)) &&
            compile_to_object(program->module, &options->codegen, &object) &&
            (!is_shared ||
             link_shared_library(&object, options->codegen.triple, options->linker, &library));
  const Text *code = is_shared ? &library : &object.bytes;
  const OutputFile files[] = {
      {options->output, code->data, code->length, .is_executable = is_shared},
      {options->header, header.data, header.length},
  };
  ok = ok && write_whole_files(files, options->header ? 2 : 1);
  text_deinit(&object.bytes);
  text_deinit(&library);
  text_deinit(&header);
  return ok;
}

static ParseOutcome parse_options(int argc, char **argv, Options *options) {
  CommandLine line = {
      .tool = "norm-compile",
      .usage = "FILE -o OUT.so|OUT.o [options]",
      .summary = "Compiles a program's public functions to code that needs no MLIR at run time.\n"
                 "FILE is MLIR text, bytecode or ONNX, or - for standard input.",
      .examples = "  norm-compile model.mlir -o libmodel.so --header model.h\n"
                  "  norm-compile model.mlir -o model.o --target aarch64-linux-gnu --cpu "
                  "neoverse-n1\n",
      .flags = {
          {"-o", "OUT", "The shared library (.so) or object file (.o)", .word = &options->output},
          {"--header", "OUT.h", "Also write a C header with checked wrappers",
           .word = &options->header},
          {"--linker", "PROGRAM", "The C compiler that links a .so (default: cc, or clang)",
           .word = &options->linker},
          {"--target", "TRIPLE", "Generate code for this system (default: the host)",
           .word = &options->codegen.triple},
      }};
  add_codegen_flags(&line, &options->codegen);
  return command_line_parse(&line, argc, argv, &options->file);
}

int main(int argc, char **argv) {
  Options options = {0};
  ParseOutcome outcome = parse_options(argc, argv, &options);
  if (outcome != PARSE_PROCEED)
    return exit_status(outcome == PARSE_FINISHED);
  Program program = {0};
  bool ok = check_output_name(options.output) && program_init(&program, options.file) &&
            compile(&program, &options);
  program_deinit(&program);
  return exit_status(ok);
}
