// Stands before wgpu-native, and spoils the one call that the macro FAULT names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <wgpu.h>

#define REAL(name) ((WGPUProc##name)dlsym(RTLD_NEXT, "wgpu" #name))

enum { SHADER, BUFFER, DISPATCH, PANIC, VERSION };

WGPUShaderModule wgpuDeviceCreateShaderModule(WGPUDevice device,
                                              const WGPUShaderModuleDescriptor *descriptor) {
  WGPUShaderSourceWGSL source = *(const WGPUShaderSourceWGSL *)descriptor->nextInChain;
  if (FAULT == SHADER)
    source.code = (WGPUStringView){"not a shader", WGPU_STRLEN};
  return REAL(DeviceCreateShaderModule)(device, &(WGPUShaderModuleDescriptor){&source.chain});
}

WGPUBuffer wgpuDeviceCreateBuffer(WGPUDevice device, const WGPUBufferDescriptor *descriptor) {
  WGPUBufferDescriptor changed = *descriptor;
  if (FAULT == BUFFER)
    changed.size = (uint64_t)1 << 63;
  return REAL(DeviceCreateBuffer)(device, &changed);
}

void wgpuComputePassEncoderDispatchWorkgroups(WGPUComputePassEncoder pass, uint32_t x, uint32_t y,
                                              uint32_t z) {
  if (FAULT == PANIC)
    abort();
  REAL(ComputePassEncoderDispatchWorkgroups)(pass, FAULT == DISPATCH ? 65536 : x, y, z);
}

uint32_t wgpuGetVersion(void) {
  return (FAULT == VERSION ? 22u : 27u) << 24;
}
