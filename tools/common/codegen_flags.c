#include "tools/common/codegen_flags.h"

#include "lib/support/text.h"

enum { MAX_THREADS = 1024, MAX_VECTOR_BITS = 2048 };

void add_codegen_flags(CommandLine *line, CodegenFlags *flags) {
  static const char *const LOWERINGS[] = {"simd", "linalg", NULL};
  *flags = (CodegenFlags){.lowering = normLoweringOptionsDefaults()};
  NormLoweringOptions *lowering = &flags->lowering;
  const Flag table[] = {
      {"--lowering", NULL, "The tuned path (the default) or the portable one",
       .number = &flags->uses_linalg, .choices = LOWERINGS},
      {"--threads", "N", "Threads per kernel (default 1; 0 lets OpenMP decide)",
       .number = &lowering->threads, .maximum = MAX_THREADS},
      {"--cpu", "NAME", "Generate code for this CPU (default: the host's)", .word = &lowering->cpu},
      {"--vector-bits", "N", "The kernels' vector width (default: the CPU's)",
       .number = &lowering->vectorBits, .maximum = MAX_VECTOR_BITS},
  };
  for (int i = 0; i < COUNT_OF(table); i++)
    command_line_add(line, table[i]);
}

NormCompileOptions compile_options_of(const CodegenFlags *flags) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.lowering = flags->lowering;
  options.lowering.useLinalg = flags->uses_linalg;
  return options;
}
