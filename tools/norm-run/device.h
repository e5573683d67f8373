// Where a program runs.
#ifndef NORM_RUN_DEVICE_H
#define NORM_RUN_DEVICE_H

#include "lib/targets/interface.h"
#include "lib/targets/jit.h"
#include "tools/common/array.h"

// A function with a buffer for each argument and result, whose sizes have been checked.
typedef struct {
  const Interface *interface;
  Array *arguments;
  Array *results;
} Call;

// A device's own struct starts with this.
typedef struct Executable Executable;
struct Executable {
  // Fills in the call's results.
  bool (*run)(Executable *executable);
  void (*destroy)(Executable *executable);
};

// Functions of the tool's that the program declares and calls.
typedef struct {
  JitSymbol *symbols;
  size_t count;
} Callbacks;

// Compiles the module, which it may change, for one call. Returns null on failure.
typedef Executable *(*Device)(MlirModule module, const Call *call, const CodegenOptions *options,
                              Callbacks callbacks);

Executable *prepare_on_cpu(MlirModule module, const Call *call, const CodegenOptions *options,
                           Callbacks callbacks);

// A memref in MLIR's C interface.
typedef struct {
  void *allocated;
  void *aligned;
  int64_t offset;
  int64_t sizes_then_strides[2 * MAX_RANK];
} Descriptor;

#endif
