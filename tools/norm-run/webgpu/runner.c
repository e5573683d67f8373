#include "tools/norm-run/webgpu/runner.h"

#include "tools/common/report.h"
#include "tools/norm-run/webgpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Long enough that the round trip to the device is a small part of it.
static const double LEAST_SAMPLE_SECONDS = 1e-2;

// A dispatch, ready to be encoded.
typedef struct {
  WGPUComputePipeline pipeline;
  // Launches of one entry point share the first one's pipeline.
  bool owns_pipeline;
  WGPUBuffer uniforms;
  WGPUBindGroup bindings;
  uint32_t workgroups[3];
} Launch;

typedef struct {
  Runner base;
  Gpu gpu;
  const Call *call;
  WGPUShaderModule shader;
  WGPUBuffer *buffers;
  int buffer_count;
  int *result_buffers;
  Launch *launches;
  int launch_count;
  // The first `copy` creates them.
  WGPUBuffer copy_source;
  WGPUBuffer copy_target;
} GpuRunner;

//===--- Running ---===//

static bool repeat(Runner *base, int64_t calls) {
  GpuRunner *runner = (GpuRunner *)base;
  const WgpuLibrary *wgpu = &runner->gpu.wgpu;
  WGPUCommandEncoder encoder = wgpu->DeviceCreateCommandEncoder(runner->gpu.device, NULL);
  WGPUComputePassEncoder pass = wgpu->CommandEncoderBeginComputePass(encoder, NULL);
  for (int64_t i = 0; i < calls * runner->launch_count; i++) {
    const Launch *launch = &runner->launches[i % runner->launch_count];
    wgpu->ComputePassEncoderSetPipeline(pass, launch->pipeline);
    wgpu->ComputePassEncoderSetBindGroup(pass, 0, launch->bindings, 0, NULL);
    wgpu->ComputePassEncoderDispatchWorkgroups(pass, launch->workgroups[0], launch->workgroups[1],
                                               launch->workgroups[2]);
  }
  wgpu->ComputePassEncoderEnd(pass);
  wgpu->ComputePassEncoderRelease(pass);
  return gpu_run_commands(&runner->gpu, encoder);
}

static bool copy(Runner *base, size_t bytes, int64_t calls) {
  GpuRunner *runner = (GpuRunner *)base;
  Gpu *gpu = &runner->gpu;
  // In whole words, and in pieces if one buffer can't hold it.
  uint64_t total = (bytes + 3) & ~(uint64_t)3;
  uint64_t piece = total < gpu->binding_limit ? total : gpu->binding_limit & ~(uint64_t)3;
  if (!runner->copy_source)
    runner->copy_source = gpu_create_buffer(gpu, WGPUBufferUsage_CopySrc, piece, NULL, 0);
  if (runner->copy_source && !runner->copy_target)
    runner->copy_target = gpu_create_buffer(gpu, WGPUBufferUsage_CopyDst, piece, NULL, 0);
  if (!runner->copy_target)
    return false;
  WGPUCommandEncoder encoder = gpu->wgpu.DeviceCreateCommandEncoder(gpu->device, NULL);
  for (int64_t i = 0; i < calls; i++)
    for (uint64_t done = 0; done < total; done += piece)
      gpu->wgpu.CommandEncoderCopyBufferToBuffer(encoder, runner->copy_source, 0,
                                                 runner->copy_target, 0,
                                                 total - done < piece ? total - done : piece);
  return gpu_run_commands(gpu, encoder);
}

static bool run(Runner *base) {
  GpuRunner *runner = (GpuRunner *)base;
  bool ok = repeat(base, 1);
  for (int i = 0; ok && i < runner->call->result_count; i++) {
    const Array *result = &runner->call->results[i];
    ok = gpu_read_buffer(&runner->gpu, runner->buffers[runner->result_buffers[i]], result->data,
                         array_bytes(result));
  }
  return ok;
}

static void destroy(Runner *base) {
  GpuRunner *runner = (GpuRunner *)base;
  const WgpuLibrary *wgpu = &runner->gpu.wgpu;
  for (int i = 0; i < runner->launch_count; i++) {
    const Launch *launch = &runner->launches[i];
    if (launch->bindings)
      wgpu->BindGroupRelease(launch->bindings);
    if (launch->uniforms)
      wgpu->BufferRelease(launch->uniforms);
    if (launch->owns_pipeline)
      wgpu->ComputePipelineRelease(launch->pipeline);
  }
  for (int i = 0; i < runner->buffer_count; i++)
    wgpu->BufferRelease(runner->buffers[i]);
  if (runner->copy_source)
    wgpu->BufferRelease(runner->copy_source);
  if (runner->copy_target)
    wgpu->BufferRelease(runner->copy_target);
  if (runner->shader)
    wgpu->ShaderModuleRelease(runner->shader);
  gpu_close(&runner->gpu);
  free(runner->launches);
  free(runner->buffers);
  free(runner->result_buffers);
  free(runner);
}

//===--- Buffers ---===//

static Description describe_buffer(const NormGPUPlan *plan, int index, int argument_count) {
  Description description = {"an intermediate tensor"};
  for (int i = (int)plan->numResults - 1; i >= 0; i--)
    if (plan->resultBuffers[i] == index)
      snprintf(description.text, sizeof description.text, "result %d", i);
  if (index < argument_count)
    snprintf(description.text, sizeof description.text, "argument %d", index);
  if (plan->buffers[index].isConstant)
    snprintf(description.text, sizeof description.text, "a constant");
  return description;
}

static bool check_buffer_sizes(const GpuRunner *runner, const NormGPUPlan *plan) {
  const Gpu *gpu = &runner->gpu;
  for (int i = 0; i < plan->numBuffers; i++)
    if (plan->buffers[i].size > gpu->binding_limit)
      return report_error("%s takes %" PRIu64 " bytes, but a binding holds at most %" PRIu64
                          " on %s",
                          describe_buffer(plan, i, runner->call->argument_count).text,
                          plan->buffers[i].size, gpu->binding_limit, gpu->description.text);
  return true;
}

static bool create_buffers(GpuRunner *runner, const NormGPUPlan *plan) {
  for (int i = 0; i < plan->numBuffers; i++) {
    const NormGPUBuffer *buffer = &plan->buffers[i];
    runner->buffers[i] =
        gpu_create_buffer(&runner->gpu, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc,
                          buffer->size, buffer->data, buffer->dataSize);
    if (!runner->buffers[i])
      return false;
    runner->buffer_count++;
  }
  return true;
}

//===--- Launches ---===//

static bool compile_shader(GpuRunner *runner, const char *code) {
  Gpu *gpu = &runner->gpu;
  // wgpu-native 27 has subgroups, but rejects the directives that WGSL demands for them.
  static const char LAST_DIRECTIVE[] = "requires subgroup_id;";
  const char *directive = strstr(code, LAST_DIRECTIVE);
  code = directive ? directive + strlen(LAST_DIRECTIVE) : code;
  WGPUShaderSourceWGSL source = {.chain.sType = WGPUSType_ShaderSourceWGSL,
                                 .code = {code, strlen(code)}};
  runner->shader =
      gpu->wgpu.DeviceCreateShaderModule(gpu->device, &(WGPUShaderModuleDescriptor){&source.chain});
  return !gpu->has_failed;
}

static bool find_pipeline(GpuRunner *runner, const NormGPUPlan *plan, int index) {
  Launch *launch = &runner->launches[index];
  const char *entry_point = plan->dispatches[index].entryPoint;
  for (int earlier = 0; earlier < index; earlier++)
    if (strcmp(plan->dispatches[earlier].entryPoint, entry_point) == 0) {
      launch->pipeline = runner->launches[earlier].pipeline;
      return true;
    }
  Gpu *gpu = &runner->gpu;
  WGPUStringView name = {entry_point, strlen(entry_point)};
  WGPUComputePipelineDescriptor descriptor = {
      .label = name, .compute = {.module = runner->shader, .entryPoint = name}};
  launch->pipeline = gpu->wgpu.DeviceCreateComputePipeline(gpu->device, &descriptor);
  launch->owns_pipeline = launch->pipeline != NULL;
  return !gpu->has_failed;
}

static bool create_uniforms(Gpu *gpu, Launch *launch, const NormGPUDispatch *dispatch) {
  enum { ALIGNMENT = 16 };
  size_t size = (size_t)dispatch->numUniforms * sizeof *dispatch->uniforms;
  if (size == 0)
    return true;
  launch->uniforms =
      gpu_create_buffer(gpu, WGPUBufferUsage_Uniform,
                        (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, dispatch->uniforms, size);
  return launch->uniforms != NULL;
}

static bool bind_buffers(GpuRunner *runner, Launch *launch, const NormGPUDispatch *dispatch) {
  Gpu *gpu = &runner->gpu;
  int count = (int)dispatch->numBindings + (launch->uniforms != NULL);
  WGPUBindGroupEntry *entries = allocate((size_t)count, sizeof *entries);
  if (!entries)
    return false;
  for (int i = 0; i < count; i++) {
    WGPUBuffer buffer =
        i < dispatch->numBindings ? runner->buffers[dispatch->bindings[i]] : launch->uniforms;
    entries[i] =
        (WGPUBindGroupEntry){.binding = (uint32_t)i, .buffer = buffer, .size = WGPU_WHOLE_SIZE};
  }
  WGPUBindGroupDescriptor descriptor = {
      .layout = gpu->wgpu.ComputePipelineGetBindGroupLayout(launch->pipeline, 0),
      .entryCount = (size_t)count,
      .entries = entries};
  launch->bindings = gpu->wgpu.DeviceCreateBindGroup(gpu->device, &descriptor);
  gpu->wgpu.BindGroupLayoutRelease(descriptor.layout);
  free(entries);
  return !gpu->has_failed;
}

static bool create_launches(GpuRunner *runner, const NormGPUPlan *plan) {
  for (int i = 0; i < plan->numDispatches; i++) {
    const NormGPUDispatch *dispatch = &plan->dispatches[i];
    Launch *launch = &runner->launches[runner->launch_count++];
    memcpy(launch->workgroups, dispatch->workgroups, sizeof launch->workgroups);
    if (!find_pipeline(runner, plan, i) || !create_uniforms(&runner->gpu, launch, dispatch) ||
        !bind_buffers(runner, launch, dispatch))
      return false;
  }
  return true;
}

static bool allocate_tables(GpuRunner *runner, const NormGPUPlan *plan) {
  runner->buffers = allocate((size_t)plan->numBuffers, sizeof(WGPUBuffer));
  runner->launches = allocate((size_t)plan->numDispatches, sizeof(Launch));
  runner->result_buffers = allocate((size_t)plan->numResults, sizeof(int));
  if (!runner->buffers || !runner->launches || !runner->result_buffers)
    return false;
  for (int i = 0; i < plan->numResults; i++)
    runner->result_buffers[i] = plan->resultBuffers[i];
  return true;
}

Runner *open_gpu_runner(const Call *call, bool *subgroups) {
  GpuRunner *runner = allocate(1, sizeof *runner);
  if (!runner)
    return NULL;
  runner->base = (Runner){.run = run,
                          .repeat = repeat,
                          .copy = copy,
                          .destroy = destroy,
                          .least_sample_seconds = LEAST_SAMPLE_SECONDS,
                          .adapter = runner->gpu.description.text};
  runner->call = call;
  runner->gpu.has_subgroups = *subgroups;
  if (!gpu_open(&runner->gpu)) {
    destroy(&runner->base);
    return NULL;
  }
  *subgroups = runner->gpu.has_subgroups;
  return &runner->base;
}

bool load_shaders(Runner *base, const char *source, const NormGPUPlan *plan) {
  GpuRunner *runner = (GpuRunner *)base;
  return allocate_tables(runner, plan) && check_buffer_sizes(runner, plan) &&
         compile_shader(runner, source) && create_buffers(runner, plan) &&
         create_launches(runner, plan);
}
