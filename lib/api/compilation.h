// What every way to compile starts with: the options, and a copy of the module to work on.
#ifndef NORM_API_COMPILATION_H
#define NORM_API_COMPILATION_H

#include "lib/api/errors.h"
#include "lib/lowering/lowering.h"

typedef struct {
  NormCompileOptions options;
  ToLlvmOptions lowering;
  // Verified, free of foreign ops, and optimized if the options say so. Its public functions are
  // those that they ask for.
  MlirModule module;
  // What messages call the source. The context owns it.
  const char *file;
  // For the errors that have no place in the program.
  MlirLocation nowhere;
} Compilation;

// Calls `work`, which reports its failure as a diagnostic. Null options are the defaults.
NormError *run_compilation(MlirModule module, const NormCompileOptions *options,
                           bool (*work)(const Compilation *compilation, void *data), void *data);

// For a CPU: reports a module without a public function, and runs rename_symbols.
bool prepare_exports(const Compilation *compilation);

#endif
