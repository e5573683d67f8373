// wgpu-native, loaded on demand so that norm-run starts without it.
#ifndef NORM_RUN_WEBGPU_LIBRARY_H
#define NORM_RUN_WEBGPU_LIBRARY_H

#include <stdbool.h>
#include <wgpu.h>

// wgpu.h has no pointer types for its own additions to webgpu.h.
typedef WGPUBool (*WGPUProcDevicePoll)(WGPUDevice, WGPUBool wait, const WGPUSubmissionIndex *);
typedef uint32_t (*WGPUProcGetVersion)(void);

#define FOR_EACH_WGPU_FUNCTION(X)                                                                  \
  X(AdapterGetInfo)                                                                                \
  X(AdapterGetLimits)                                                                              \
  X(AdapterHasFeature)                                                                             \
  X(AdapterInfoFreeMembers)                                                                        \
  X(AdapterRelease)                                                                                \
  X(AdapterRequestDevice)                                                                          \
  X(BindGroupLayoutRelease)                                                                        \
  X(BindGroupRelease)                                                                              \
  X(BufferGetConstMappedRange)                                                                     \
  X(BufferGetMappedRange)                                                                          \
  X(BufferMapAsync)                                                                                \
  X(BufferRelease)                                                                                 \
  X(BufferUnmap)                                                                                   \
  X(CommandBufferRelease)                                                                          \
  X(CommandEncoderBeginComputePass)                                                                \
  X(CommandEncoderCopyBufferToBuffer)                                                              \
  X(CommandEncoderFinish)                                                                          \
  X(CommandEncoderRelease)                                                                         \
  X(ComputePassEncoderDispatchWorkgroups)                                                          \
  X(ComputePassEncoderEnd)                                                                         \
  X(ComputePassEncoderRelease)                                                                     \
  X(ComputePassEncoderSetBindGroup)                                                                \
  X(ComputePassEncoderSetPipeline)                                                                 \
  X(ComputePipelineGetBindGroupLayout)                                                             \
  X(ComputePipelineRelease)                                                                        \
  X(CreateInstance)                                                                                \
  X(DeviceCreateBindGroup)                                                                         \
  X(DeviceCreateBuffer)                                                                            \
  X(DeviceCreateCommandEncoder)                                                                    \
  X(DeviceCreateComputePipeline)                                                                   \
  X(DeviceCreateShaderModule)                                                                      \
  X(DeviceGetQueue)                                                                                \
  X(DevicePoll)                                                                                    \
  X(DeviceRelease)                                                                                 \
  X(GetVersion)                                                                                    \
  X(InstanceRelease)                                                                               \
  X(InstanceRequestAdapter)                                                                        \
  X(QueueRelease)                                                                                  \
  X(QueueSubmit)                                                                                   \
  X(ShaderModuleRelease)

// Each member is the function of that name with "wgpu" before it.
typedef struct {
#define DECLARE_MEMBER(name) WGPUProc##name name;
  FOR_EACH_WGPU_FUNCTION(DECLARE_MEMBER)
#undef DECLARE_MEMBER
} WgpuLibrary;

// On failure, says what to install. The library stays loaded, because a driver's threads may
// outlive its device.
bool wgpu_library_load(WgpuLibrary *library);

#endif
