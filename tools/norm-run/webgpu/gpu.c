#include "tools/norm-run/webgpu/gpu.h"

#include "tools/common/report.h"
#include "tools/norm-run/webgpu/advice.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

//===--- Errors ---===//

static int trimmed_length(WGPUStringView text) {
  if (!text.data)
    return 0;
  size_t length = text.length == WGPU_STRLEN ? strlen(text.data) : text.length;
  while (length > 0 && isspace((unsigned char)text.data[length - 1]))
    length--;
  return (int)length;
}

// The arguments of a "%.*s".
#define PRINTED(view) trimmed_length(view), (view).data ? (view).data : ""

// Later errors follow from the first.
static void fail(Gpu *gpu, const char *what, WGPUStringView message) {
  if (!gpu->has_failed)
    report_error("%s on %s: %.*s", what, gpu->description.text, PRINTED(message));
  gpu->has_failed = true;
}

static void on_error(const WGPUDevice *device, WGPUErrorType type, WGPUStringView message,
                     void *gpu, void *unused) {
  (void)device, (void)unused;
  fail(gpu, type == WGPUErrorType_OutOfMemory ? "WebGPU ran out of memory" : "WebGPU failed",
       message);
}

static void on_lost(const WGPUDevice *device, WGPUDeviceLostReason reason, WGPUStringView message,
                    void *gpu, void *unused) {
  (void)device, (void)unused;
  if (reason != WGPUDeviceLostReason_Destroyed && reason != WGPUDeviceLostReason_InstanceDropped)
    fail(gpu, "the WebGPU device was lost", message);
}

// Some failures, such as a device lost while it is polled, reach no callback: wgpu-native prints
// them and aborts.
static void on_abort(int number) {
  static const char MESSAGE[] = "error: wgpu-native or the GPU's driver stopped at a fatal error\n";
  ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
  (void)number, (void)written;
  _Exit(EXIT_FAILURE);
}

//===--- Opening ---===//

static const WGPUFeatureName SUBGROUPS = (WGPUFeatureName)WGPUNativeFeature_Subgroup;

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView message,
                       void *gpu, void *unused) {
  (void)message, (void)unused;
  ((Gpu *)gpu)->adapter = status == WGPURequestAdapterStatus_Success ? adapter : NULL;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message,
                      void *gpu, void *unused) {
  (void)unused;
  if (status == WGPURequestDeviceStatus_Success)
    ((Gpu *)gpu)->device = device;
  else
    fail(gpu, "cannot open a WebGPU device", message);
}

static const char *adapter_kind(WGPUAdapterType type) {
  switch (type) {
  case WGPUAdapterType_DiscreteGPU:
    return "a discrete GPU";
  case WGPUAdapterType_IntegratedGPU:
    return "an integrated GPU";
  case WGPUAdapterType_CPU:
    return "a software adapter";
  default:
    return "an adapter of unknown kind";
  }
}

// Outside a desktop, Mesa's layer that orders the adapters prints errors about Wayland.
static void silence_device_selection(void) {
  if (!getenv("XDG_RUNTIME_DIR") && !getenv("MESA_VK_DEVICE_SELECT") && !getenv("DRI_PRIME"))
    setenv("NODEVICE_SELECT", "1", false);
}

// wgpu-native answers this request, and the one for a device, before the call returns.
static bool find_adapter(Gpu *gpu) {
  // Without OpenGL, which would silently stand in for a missing Vulkan driver.
  WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                               .backends = WGPUInstanceBackend_Primary};
  gpu->instance = gpu->wgpu.CreateInstance(&(WGPUInstanceDescriptor){&extras.chain});
  WGPURequestAdapterOptions options = {.featureLevel = WGPUFeatureLevel_Core,
                                       .powerPreference = WGPUPowerPreference_HighPerformance};
  WGPURequestAdapterCallbackInfo callback = {
      .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_adapter, .userdata1 = gpu};
  if (gpu->instance)
    gpu->wgpu.InstanceRequestAdapter(gpu->instance, &options, callback);
  if (!gpu->adapter)
    return report_error("found no WebGPU adapter. " HOW_TO_GET_AN_ADAPTER);

  WGPUAdapterInfo info = {.adapterType = WGPUAdapterType_Unknown};
  if (gpu->wgpu.AdapterGetInfo(gpu->adapter, &info) != WGPUStatus_Success)
    return report_error("the WebGPU adapter does not describe itself");
  gpu->has_subgroups = gpu->has_subgroups && gpu->wgpu.AdapterHasFeature(gpu->adapter, SUBGROUPS);
  snprintf(gpu->description.text, sizeof gpu->description.text, "%.*s, %s%s", PRINTED(info.device),
           adapter_kind(info.adapterType), gpu->has_subgroups ? ", with subgroups" : "");
  gpu->wgpu.AdapterInfoFreeMembers(info);
  return true;
}

// Buffers may be as large as the adapter allows. Every other limit keeps WebGPU's default, so that
// what runs here runs in a browser.
static bool open_device(Gpu *gpu) {
  WGPULimits offered = {0};
  if (gpu->wgpu.AdapterGetLimits(gpu->adapter, &offered) != WGPUStatus_Success)
    return report_error("cannot read the limits of %s", gpu->description.text);
  WGPULimits required;
  // All ones is "undefined", in either width.
  memset(&required, 0xFF, sizeof required);
  required.nextInChain = NULL;
  required.maxBufferSize = offered.maxBufferSize;
  required.maxStorageBufferBindingSize = offered.maxStorageBufferBindingSize;
  gpu->binding_limit = offered.maxStorageBufferBindingSize < offered.maxBufferSize
                           ? offered.maxStorageBufferBindingSize
                           : offered.maxBufferSize;
  WGPUDeviceDescriptor descriptor = {
      .requiredFeatureCount = gpu->has_subgroups,
      .requiredFeatures = &SUBGROUPS,
      .requiredLimits = &required,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                 .callback = on_lost,
                                 .userdata1 = gpu},
      .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = gpu}};
  WGPURequestDeviceCallbackInfo callback = {
      .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = gpu};
  gpu->wgpu.AdapterRequestDevice(gpu->adapter, &descriptor, callback);
  if (!gpu->device) {
    fail(gpu, "cannot open a WebGPU device", (WGPUStringView){"no answer", WGPU_STRLEN});
    return false;
  }
  gpu->queue = gpu->wgpu.DeviceGetQueue(gpu->device);
  return true;
}

bool gpu_open(Gpu *gpu) {
  if (!wgpu_library_load(&gpu->wgpu))
    return false;
  gpu->catches_aborts = sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort},
                                  &gpu->previous_abort_action) == 0;
  silence_device_selection();
  return find_adapter(gpu) && open_device(gpu);
}

void gpu_close(Gpu *gpu) {
  if (gpu->queue)
    gpu->wgpu.QueueRelease(gpu->queue);
  if (gpu->device)
    gpu->wgpu.DeviceRelease(gpu->device);
  if (gpu->adapter)
    gpu->wgpu.AdapterRelease(gpu->adapter);
  if (gpu->instance)
    gpu->wgpu.InstanceRelease(gpu->instance);
  if (gpu->catches_aborts)
    sigaction(SIGABRT, &gpu->previous_abort_action, NULL);
}

//===--- Buffers and commands ---===//

WGPUBuffer gpu_create_buffer(Gpu *gpu, WGPUBufferUsage usage, uint64_t size, const void *data,
                             size_t data_size) {
  WGPUBufferDescriptor descriptor = {
      .usage = usage, .size = size, .mappedAtCreation = data_size > 0};
  WGPUBuffer buffer = gpu->wgpu.DeviceCreateBuffer(gpu->device, &descriptor);
  if (gpu->has_failed) {
    if (buffer)
      gpu->wgpu.BufferRelease(buffer);
    return NULL;
  }
  if (data_size > 0) {
    memcpy(gpu->wgpu.BufferGetMappedRange(buffer, 0, size), data, data_size);
    gpu->wgpu.BufferUnmap(buffer);
  }
  return buffer;
}

bool gpu_run_commands(Gpu *gpu, WGPUCommandEncoder encoder) {
  WGPUCommandBuffer commands = gpu->wgpu.CommandEncoderFinish(encoder, NULL);
  if (!gpu->has_failed) {
    gpu->wgpu.QueueSubmit(gpu->queue, 1, &commands);
    gpu->wgpu.DevicePoll(gpu->device, true, NULL);
  }
  gpu->wgpu.CommandBufferRelease(commands);
  gpu->wgpu.CommandEncoderRelease(encoder);
  return !gpu->has_failed;
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *gpu,
                      void *is_mapped) {
  if (status == WGPUMapAsyncStatus_Success)
    *(bool *)is_mapped = true;
  else
    fail(gpu, "cannot read a result", message);
}

static bool map_for_reading(Gpu *gpu, WGPUBuffer buffer, size_t size) {
  bool is_mapped = false;
  WGPUBufferMapCallbackInfo callback = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                        .callback = on_mapped,
                                        .userdata1 = gpu,
                                        .userdata2 = &is_mapped};
  gpu->wgpu.BufferMapAsync(buffer, WGPUMapMode_Read, 0, size, callback);
  do
    gpu->wgpu.DevicePoll(gpu->device, true, NULL);
  while (!is_mapped && !gpu->has_failed);
  return is_mapped;
}

bool gpu_read_buffer(Gpu *gpu, WGPUBuffer buffer, void *data, size_t size) {
  if (size == 0)
    return true;
  // Copies and mappings come in whole words.
  size_t copied = (size + 3) & ~(size_t)3;
  WGPUBuffer staging =
      gpu_create_buffer(gpu, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, copied, NULL, 0);
  if (!staging)
    return false;
  WGPUCommandEncoder encoder = gpu->wgpu.DeviceCreateCommandEncoder(gpu->device, NULL);
  gpu->wgpu.CommandEncoderCopyBufferToBuffer(encoder, buffer, 0, staging, 0, copied);
  bool ok = gpu_run_commands(gpu, encoder) && map_for_reading(gpu, staging, copied);
  if (ok) {
    memcpy(data, gpu->wgpu.BufferGetConstMappedRange(staging, 0, copied), size);
    gpu->wgpu.BufferUnmap(staging);
  }
  gpu->wgpu.BufferRelease(staging);
  return ok;
}
