// norm-compile: a program to a shared library or an object file, and its C header.
#include "tools/common/codegen_flags.h"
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
  CodegenFlags codegen;
} CompileFlags;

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

static bool compile(MlirModule module, const CompileFlags *flags) {
  NormCompileOptions compiling = compile_options_of(&flags->codegen);
  bool is_shared = names_shared_library(flags->output);
  bool needs_openmp = false;
  Text header = {0};
  Text object = {0};
  Text library = {0};
  bool ok =
      (!flags->header || succeeded(normWriteHeader(module, &compiling, text_callback, &header))) &&
      succeeded(normWriteObject(module, &compiling, text_callback, &object, &needs_openmp)) &&
      ((!header.failed && !object.failed) || report_error("out of memory")) &&
      (!is_shared || link_shared_library(&object, needs_openmp, compiling.lowering.target,
                                         flags->linker, &library));
  const Text *code = is_shared ? &library : &object;
  const OutputFile files[] = {
      {flags->output, code->data, code->length, .is_executable = is_shared},
      {flags->header, header.data, header.length},
  };
  ok = ok && write_whole_files(files, flags->header ? 2 : 1);
  text_deinit(&object);
  text_deinit(&library);
  text_deinit(&header);
  return ok;
}

static ParseOutcome parse_flags(int argc, char **argv, CompileFlags *flags) {
  CommandLine line = {
      .tool = "norm-compile",
      .usage = "FILE -o OUT.so|OUT.o [options]",
      .summary = "Compiles a program's public functions to code that needs no MLIR at run time.\n"
                 "FILE is MLIR text, bytecode or ONNX, or - for standard input.",
      .examples = "  norm-compile model.mlir -o libmodel.so --header model.h\n"
                  "  norm-compile model.mlir -o libmodel.so --cpu x86-64-any\n"
                  "  norm-compile model.mlir -o model.o --target aarch64-linux-gnu --cpu "
                  "neoverse-n1\n",
      .flags = {
          {"-o", "OUT", "The shared library (.so) or object file (.o)", .word = &flags->output},
          {"--header", "OUT.h", "Also write a C header with checked wrappers",
           .word = &flags->header},
          {"--linker", "PROGRAM", "The C compiler that links a .so (default: cc, or clang)",
           .word = &flags->linker},
          {"--target", "TRIPLE", "Generate code for this system (default: the host)",
           .word = &flags->codegen.lowering.target},
      }};
  add_codegen_flags(&line, &flags->codegen);
  return command_line_parse(&line, argc, argv, &flags->file);
}

int main(int argc, char **argv) {
  CompileFlags flags = {0};
  ParseOutcome outcome = parse_flags(argc, argv, &flags);
  if (outcome != PARSE_PROCEED)
    return exit_status(outcome == PARSE_FINISHED);
  WordList outputs = {(const char *[]){flags.output, flags.header}, flags.header ? 2 : 1};
  NormProgram *program =
      check_output_name(flags.output) ? load_program(flags.file, normProgramLoad, outputs) : NULL;
  bool ok = program && compile(normProgramModule(program), &flags);
  normProgramDestroy(program);
  return exit_status(ok);
}
