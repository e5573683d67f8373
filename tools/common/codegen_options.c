#include "tools/common/codegen_options.h"

enum { MAX_THREADS = 1024, MAX_VECTOR_BITS = 2048 };

void add_codegen_flags(CommandLine *line, CodegenOptions *options) {
  options->lowering = LOWERING_SIMD;
  options->threads = 1;
  const Flag flags[] = {
      {"--lowering", NULL, "The tuned path (the default) or the portable one",
       .number = &options->lowering, .choices = LOWERING_NAMES},
      {"--threads", "N", "Threads per kernel (default 1; 0 lets OpenMP decide)",
       .number = &options->threads, .maximum = MAX_THREADS},
      {"--cpu", "NAME", "Generate code for this CPU (default: the host's)", .word = &options->cpu},
      {"--vector-bits", "N", "The kernels' vector width (default: the CPU's)",
       .number = &options->vector_bits, .maximum = MAX_VECTOR_BITS},
  };
  for (int i = 0; i < COUNT_OF(flags); i++)
    command_line_add(line, flags[i]);
}
