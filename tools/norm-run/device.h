// Where a program runs.
#ifndef NORM_RUN_DEVICE_H
#define NORM_RUN_DEVICE_H

#include "lib/sizes/interface.h"
#include "lib/targets/llvm/jit.h"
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
  // Computes them again, to be timed. A device with its own memory leaves them there.
  bool (*repeat)(Executable *executable, int64_t calls);
  void (*destroy)(Executable *executable);
  // How long a `repeat` must take for its own cost not to count.
  double least_sample_seconds;
  // What it runs on, where the device chose that. Otherwise null.
  const char *adapter;
};

// Functions of the tool's that the program declares and calls.
typedef struct {
  JitSymbol *symbols;
  size_t count;
} Callbacks;

typedef struct {
  // Compiles the module, which it may change, for one call. Returns null on failure.
  Executable *(*prepare)(MlirModule module, const Call *call, const CodegenOptions *options,
                         Callbacks callbacks);
  // The error that f32 arithmetic may have there, relative to 1 + |y|.
  double f32_bound;
  bool has_callbacks;
} Device;

extern const Device CPU_DEVICE;
extern const Device WEBGPU_DEVICE;

// A memref in MLIR's C interface.
typedef struct {
  void *allocated;
  void *aligned;
  int64_t offset;
  int64_t sizes_then_strides[2 * MAX_RANK];
} Descriptor;

#endif
