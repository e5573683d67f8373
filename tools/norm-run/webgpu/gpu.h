// An open WebGPU device, and its buffers and queue.
//
// wgpu-native answers a failed call with an invalid object, and aborts if that is then mapped,
// queried or submitted. So whatever creates an object checks `has_failed` before it goes on.
#ifndef NORM_RUN_WEBGPU_GPU_H
#define NORM_RUN_WEBGPU_GPU_H

#include "lib/support/text.h"
#include "tools/norm-run/webgpu/library.h"

#include <signal.h>

typedef struct {
  WgpuLibrary wgpu;
  WGPUInstance instance;
  WGPUAdapter adapter;
  WGPUDevice device;
  WGPUQueue queue;
  // The adapter's name and kind.
  Description description;
  // Before it opens, whether to ask for them.
  bool has_subgroups;
  // In bytes.
  uint64_t binding_limit;
  // The first error has been reported by then.
  bool has_failed;
  bool catches_aborts;
  struct sigaction previous_abort_action;
} Gpu;

// `gpu` starts zeroed but for `has_subgroups`, must not move, and needs closing after a failure
// too.
bool gpu_open(Gpu *gpu);
void gpu_close(Gpu *gpu);

// Starts with the `data_size` bytes of `data`, and then zeros. Returns null on failure.
WGPUBuffer gpu_create_buffer(Gpu *gpu, WGPUBufferUsage usage, uint64_t size, const void *data,
                             size_t data_size);
// Copies out the start of a buffer.
bool gpu_read_buffer(Gpu *gpu, WGPUBuffer buffer, void *data, size_t size);
// Runs the commands to their end, and releases the encoder.
bool gpu_run_commands(Gpu *gpu, WGPUCommandEncoder encoder);

#endif
