// Stands before wgpu-native, and spoils the one call that the macro FAULT names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <wgpu.h>

#define REAL(name) ((WGPUProc##name)dlsym(RTLD_NEXT, "wgpu" #name))

enum { SHADER, BUFFER, DISPATCH, PANIC, VERSION, NOTHING };
#ifndef FAULT
#define FAULT NOTHING
#endif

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

void wgpuComputePassEncoderDispatchWorkgroups(WGPUComputePassEncoder computePassEncoder,
                                              uint32_t workgroupCountX, uint32_t workgroupCountY,
                                              uint32_t workgroupCountZ) {
  if (FAULT == PANIC)
    abort();
  REAL(ComputePassEncoderDispatchWorkgroups)(computePassEncoder,
                                             FAULT == DISPATCH ? 65536 : workgroupCountX,
                                             workgroupCountY, workgroupCountZ);
}

uint32_t wgpuGetVersion(void) {
  return (FAULT == VERSION ? 22u : 27u) << 24;
}
