#include "tools/norm-run/webgpu/executable.h"

#include "tools/common/report.h"
#include "tools/norm-run/webgpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Long enough that the round trip to the device is a small part of it.
static const double LEAST_SAMPLE_SECONDS = 1e-2;

// A dispatch that the call's sizes don't skip.
typedef struct {
  WgslName entry_point;
  WGPUComputePipeline pipeline;
  // Launches of one entry point share the first one's pipeline.
  bool owns_pipeline;
  WGPUBuffer uniforms;
  WGPUBindGroup bindings;
  uint32_t workgroups[3];
} Launch;

typedef struct {
  Executable base;
  Gpu gpu;
  Call call;
  WGPUShaderModule shader;
  WGPUBuffer *buffers;
  int buffer_count;
  int *result_buffers;
  Launch *launches;
  int launch_count;
} GpuExecutable;

//===--- Running ---===//

static bool repeat(Executable *base, int64_t calls) {
  GpuExecutable *executable = (GpuExecutable *)base;
  const WgpuLibrary *wgpu = &executable->gpu.wgpu;
  WGPUCommandEncoder encoder = wgpu->DeviceCreateCommandEncoder(executable->gpu.device, NULL);
  WGPUComputePassEncoder pass = wgpu->CommandEncoderBeginComputePass(encoder, NULL);
  for (int64_t i = 0; i < calls * executable->launch_count; i++) {
    const Launch *launch = &executable->launches[i % executable->launch_count];
    wgpu->ComputePassEncoderSetPipeline(pass, launch->pipeline);
    wgpu->ComputePassEncoderSetBindGroup(pass, 0, launch->bindings, 0, NULL);
    wgpu->ComputePassEncoderDispatchWorkgroups(pass, launch->workgroups[0], launch->workgroups[1],
                                               launch->workgroups[2]);
  }
  wgpu->ComputePassEncoderEnd(pass);
  wgpu->ComputePassEncoderRelease(pass);
  return gpu_run_commands(&executable->gpu, encoder);
}

static bool run(Executable *base) {
  GpuExecutable *executable = (GpuExecutable *)base;
  bool ok = repeat(base, 1);
  for (int i = 0; ok && i < executable->call.interface->result_count; i++) {
    const Array *result = &executable->call.results[i];
    ok = gpu_read_buffer(&executable->gpu, executable->buffers[executable->result_buffers[i]],
                         result->data, array_bytes(result));
  }
  return ok;
}

static void destroy(Executable *base) {
  GpuExecutable *executable = (GpuExecutable *)base;
  const WgpuLibrary *wgpu = &executable->gpu.wgpu;
  for (int i = 0; i < executable->launch_count; i++) {
    const Launch *launch = &executable->launches[i];
    if (launch->bindings)
      wgpu->BindGroupRelease(launch->bindings);
    if (launch->uniforms)
      wgpu->BufferRelease(launch->uniforms);
    if (launch->owns_pipeline)
      wgpu->ComputePipelineRelease(launch->pipeline);
  }
  for (int i = 0; i < executable->buffer_count; i++)
    wgpu->BufferRelease(executable->buffers[i]);
  if (executable->shader)
    wgpu->ShaderModuleRelease(executable->shader);
  gpu_close(&executable->gpu);
  free(executable->launches);
  free(executable->buffers);
  free(executable->result_buffers);
  free(executable);
}

//===--- Buffers ---===//

static uint64_t padded_size(uint64_t bytes) {
  uint64_t units = (bytes + WGSL_BUFFER_ALIGNMENT - 1) / WGSL_BUFFER_ALIGNMENT;
  return (units > 0 ? units : 1) * WGSL_BUFFER_ALIGNMENT;
}

static Description describe_buffer(const WgslFunction *function, int index) {
  Description description = {"an intermediate tensor"};
  for (int i = function->interface.result_count - 1; i >= 0; i--)
    if (function->result_buffers[i] == index)
      snprintf(description.text, sizeof description.text, "result %d", i);
  if (function->buffers[index].kind == WGSL_BUFFER_ARGUMENT)
    snprintf(description.text, sizeof description.text, "argument %d", index);
  if (function->buffers[index].kind == WGSL_BUFFER_CONSTANT)
    snprintf(description.text, sizeof description.text, "a constant");
  return description;
}

static bool check_buffer_sizes(const Gpu *gpu, const WgslFunction *function,
                               const int64_t *values) {
  for (int i = 0; i < function->buffer_count; i++) {
    uint64_t size = padded_size((uint64_t)values[function->buffers[i].bytes_step]);
    if (size > gpu->binding_limit)
      return report_error(
          "%s takes %" PRIu64 " bytes, but a binding holds at most %" PRIu64 " on %s",
          describe_buffer(function, i).text, size, gpu->binding_limit, gpu->description.text);
  }
  return true;
}

static bool create_buffers(GpuExecutable *executable, const WgslFunction *function,
                           const int64_t *values) {
  for (int i = 0; i < function->buffer_count; i++) {
    const WgslBuffer *buffer = &function->buffers[i];
    const Array *argument =
        buffer->kind == WGSL_BUFFER_ARGUMENT ? &executable->call.arguments[i] : NULL;
    executable->buffers[i] = gpu_create_buffer(
        &executable->gpu, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc,
        padded_size((uint64_t)values[buffer->bytes_step]), argument ? argument->data : buffer->data,
        argument ? array_bytes(argument) : buffer->data_size);
    if (!executable->buffers[i])
      return false;
    executable->buffer_count++;
  }
  return true;
}

//===--- Launches ---===//

static bool compile_shader(GpuExecutable *executable, const Text *code) {
  Gpu *gpu = &executable->gpu;
  WGPUShaderSourceWGSL source = {.chain.sType = WGPUSType_ShaderSourceWGSL,
                                 .code = {text_string(code), code->length}};
  executable->shader =
      gpu->wgpu.DeviceCreateShaderModule(gpu->device, &(WGPUShaderModuleDescriptor){&source.chain});
  return !gpu->has_failed;
}

static bool find_pipeline(GpuExecutable *executable, Launch *launch) {
  for (const Launch *earlier = executable->launches; earlier < launch; earlier++)
    if (strcmp(earlier->entry_point.text, launch->entry_point.text) == 0) {
      launch->pipeline = earlier->pipeline;
      return true;
    }
  Gpu *gpu = &executable->gpu;
  WGPUStringView name = {launch->entry_point.text, strlen(launch->entry_point.text)};
  WGPUComputePipelineDescriptor descriptor = {
      .label = name, .compute = {.module = executable->shader, .entryPoint = name}};
  launch->pipeline = gpu->wgpu.DeviceCreateComputePipeline(gpu->device, &descriptor);
  launch->owns_pipeline = launch->pipeline != NULL;
  return !gpu->has_failed;
}

static bool create_uniforms(Gpu *gpu, Launch *launch, const WgslDispatch *dispatch,
                            const int64_t *values) {
  if (dispatch->uniform_count == 0)
    return true;
  uint32_t words[WGSL_MAX_UNIFORMS];
  for (int i = 0; i < dispatch->uniform_count; i++)
    words[i] = (uint32_t)values[dispatch->uniform_steps[i]];
  size_t size = (size_t)dispatch->uniform_count * sizeof *words;
  launch->uniforms =
      gpu_create_buffer(gpu, WGPUBufferUsage_Uniform, padded_size(size), words, size);
  return launch->uniforms != NULL;
}

static bool bind_buffers(GpuExecutable *executable, Launch *launch, const WgslDispatch *dispatch) {
  Gpu *gpu = &executable->gpu;
  WGPUBindGroupEntry entries[WEBGPU_MAX_BINDINGS + 1];
  int count = dispatch->binding_count + (launch->uniforms != NULL);
  for (int i = 0; i < count; i++) {
    WGPUBuffer buffer = i < dispatch->binding_count
                            ? executable->buffers[dispatch->bindings[i].buffer]
                            : launch->uniforms;
    entries[i] =
        (WGPUBindGroupEntry){.binding = (uint32_t)i, .buffer = buffer, .size = WGPU_WHOLE_SIZE};
  }
  WGPUBindGroupDescriptor descriptor = {
      .layout = gpu->wgpu.ComputePipelineGetBindGroupLayout(launch->pipeline, 0),
      .entryCount = (size_t)count,
      .entries = entries};
  launch->bindings = gpu->wgpu.DeviceCreateBindGroup(gpu->device, &descriptor);
  gpu->wgpu.BindGroupLayoutRelease(descriptor.layout);
  return !gpu->has_failed;
}

static bool create_launches(GpuExecutable *executable, const WgslFunction *function,
                            const int64_t *values) {
  for (int i = 0; i < function->dispatch_count; i++) {
    const WgslDispatch *dispatch = &function->dispatches[i];
    // A kernel that binds nothing has no effect, and no bind group layout to ask for.
    if (!values[dispatch->condition_step] || dispatch->binding_count == 0)
      continue;
    Launch *launch = &executable->launches[executable->launch_count++];
    launch->entry_point = dispatch->entry_point;
    for (int axis = 0; axis < COUNT_OF(launch->workgroups); axis++)
      launch->workgroups[axis] = (uint32_t)values[dispatch->workgroup_steps[axis]];
    if (!find_pipeline(executable, launch) ||
        !create_uniforms(&executable->gpu, launch, dispatch, values) ||
        !bind_buffers(executable, launch, dispatch))
      return false;
  }
  return true;
}

static bool allocate_tables(GpuExecutable *executable, const WgslFunction *function) {
  int result_count = function->interface.result_count;
  executable->buffers = allocate((size_t)function->buffer_count, sizeof(WGPUBuffer));
  executable->launches = allocate((size_t)function->dispatch_count, sizeof(Launch));
  executable->result_buffers = allocate((size_t)result_count, sizeof(int));
  if (!executable->buffers || !executable->launches || !executable->result_buffers)
    return false;
  for (int i = 0; i < result_count; i++)
    executable->result_buffers[i] = function->result_buffers[i];
  return true;
}

Executable *load_wgsl_program(const WgslProgram *program, const int64_t *values, const Call *call) {
  GpuExecutable *executable = allocate(1, sizeof *executable);
  if (!executable)
    return NULL;
  executable->base = (Executable){.run = run,
                                  .repeat = repeat,
                                  .destroy = destroy,
                                  .least_sample_seconds = LEAST_SAMPLE_SECONDS,
                                  .adapter = executable->gpu.description.text};
  executable->call = *call;
  const WgslFunction *function = &program->functions[0];
  if (allocate_tables(executable, function) && gpu_open(&executable->gpu) &&
      check_buffer_sizes(&executable->gpu, function, values) &&
      compile_shader(executable, &program->shader) &&
      create_buffers(executable, function, values) && create_launches(executable, function, values))
    return &executable->base;
  destroy(&executable->base);
  return NULL;
}
