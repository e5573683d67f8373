#include "lib/api/options.h"

#include "lib/support/diagnostics.h"

#include <stdio.h>

NormOptimizeOptions normOptimizeOptionsDefaults(void) {
  return (NormOptimizeOptions){OPTIMIZE_DEFAULTS.remarks, OPTIMIZE_DEFAULTS.into_weights,
                               OPTIMIZE_DEFAULTS.max_mean};
}

NormLoweringOptions normLoweringOptionsDefaults(void) {
  const ToLlvmOptions *usual = TO_LLVM_PIPELINE.options.default_values;
  return (NormLoweringOptions){.threads = usual->cpu.threads, .vectorBits = usual->cpu.vector_bits};
}

bool read_optimize_options(const NormOptimizeOptions *given, MlirLocation location,
                           OptimizeOptions *values) {
  NormOptimizeOptions options = given ? *given : normOptimizeOptionsDefaults();
  *values = (OptimizeOptions){options.remarks, options.intoWeights, options.maxMean};
  return options.maxMean >= 0 ||
         error_at(location, "maxMean must be 0 or more, not %g", options.maxMean);
}

static bool copy_name(char field[BRIDGE_STRING_CAPACITY], const char *name, const char *what,
                      MlirLocation location) {
  return snprintf(field, BRIDGE_STRING_CAPACITY, "%s", name ? name : "") < BRIDGE_STRING_CAPACITY ||
         error_at(location, "%s must be shorter than %d bytes", what, BRIDGE_STRING_CAPACITY);
}

bool read_lowering_options(const NormLoweringOptions *given, MlirLocation location,
                           ToLlvmOptions *values) {
  NormLoweringOptions options = given ? *given : normLoweringOptionsDefaults();
  *values = (ToLlvmOptions){.cpu = {options.threads, options.vectorBits}};
  return copy_name(values->lowering, options.useLinalg ? "linalg" : "simd", "lowering", location) &&
         copy_name(values->cpu.target, options.target, "target", location) &&
         copy_name(values->cpu.cpu, options.cpu, "cpu", location);
}
