// Where a program runs.
#ifndef NORM_RUN_DEVICE_H
#define NORM_RUN_DEVICE_H

#include "tools/norm-run/call.h"

// A function compiled for a device, with the buffers of one call. A device's own struct starts with
// this.
typedef struct Runner Runner;
struct Runner {
  // Fills in the call's results.
  bool (*run)(Runner *runner);
  // Computes them again, to be timed. A device with its own memory leaves them there.
  bool (*repeat)(Runner *runner, int64_t calls);
  void (*destroy)(Runner *runner);
  // How long a `repeat` must take for its own cost not to count.
  double least_sample_seconds;
  // What it runs on, where the device chose that. Otherwise null.
  const char *adapter;
  // Copies `bytes` from one buffer of the device to another, to be timed. `bytes` is the same on
  // each call. Null unless the device `has_copy`.
  bool (*copy)(Runner *runner, size_t bytes, int64_t calls);
};

typedef struct {
  // Compiles the function that the options name. The call must outlive the Runner. Null on failure.
  Runner *(*prepare)(MlirModule module, const NormCompileOptions *options, const Call *call);
  // The error that f32 arithmetic may have there, relative to 1 + |y|.
  double f32_bound;
  // Whether the program can call the options' symbols.
  bool has_callbacks;
  bool has_copy;
} Device;

extern const Device CPU_DEVICE;
extern const Device WEBGPU_DEVICE;

#endif
