// A module as WGSL, and all that a WebGPU host must do to run each of its public functions.
//
// Whatever may depend on the arguments' sizes is a step: an index into the function's size rules,
// and so into the values that wgsl_function_evaluate gives.
#ifndef NORM_TARGETS_WGSL_PROGRAM_H
#define NORM_TARGETS_WGSL_PROGRAM_H

#include "lib/sizes/signature.h"
#include "lib/targets/wgsl/shader/shader.h"

enum {
  // A host rounds every buffer and binding up to a nonzero multiple of this many bytes.
  WGSL_BUFFER_ALIGNMENT = 16
};

// Half of u32's range, so that an index rounded up to whole workgroups can't wrap around.
#define WGSL_MAX_ELEMENTS INT64_C(0x7fffffff)

typedef enum {
  WGSL_BUFFER_ARGUMENT,
  WGSL_BUFFER_RESULT,
  WGSL_BUFFER_CONSTANT,
  WGSL_BUFFER_SCRATCH
} WgslBufferKind;

// Contiguous, row-major elements. Buffer i holds argument i, and the others follow.
typedef struct {
  WgslBufferKind kind;
  Element scalar;
  MlirLocation location;
  // Before rounding up. It is 0 for scratch that these sizes have no need of.
  int bytes_step;
  // Of a constant. The program owns them.
  void *data;
  size_t data_size;
} WgslBuffer;

typedef struct {
  int buffer;
  // "storage" if so, else "read-only-storage".
  bool is_written;
} WgslBinding;

// Binding i is @group(0) @binding(i). The uniforms, if there are any, are consecutive u32 in one
// uniform buffer at @binding(binding_count). The entry point uses every binding, so an automatic
// pipeline layout fits.
typedef struct {
  Description entry_point;
  MlirLocation location;
  // The dispatch is skipped where this is 0.
  int condition_step;
  int workgroup_steps[3];
  WgslBinding bindings[WEBGPU_MAX_BINDINGS];
  int binding_count;
  int uniform_steps[WGSL_MAX_UNIFORMS];
  int uniform_count;
} WgslDispatch;

typedef struct {
  // Its name is the symbol's, unchanged. Every axis of a result has a size step, even a static one.
  Interface interface;
  // The buffer that holds each result in the end. It may be an argument or a constant, and two
  // results may share one.
  int *result_buffers;
  WgslBuffer *buffers;
  int buffer_count;
  // In the order that they run.
  WgslDispatch *dispatches;
  int dispatch_count;
} WgslFunction;

typedef struct {
  // One shader module, with every function's entry points.
  Text shader;
  WgslFunction *functions;
  int function_count;
} WgslProgram;

// Lowers the norm ops in `module`, then translates it. Reports what it can't. The
// program lives no longer than the context, and needs deinitializing even after a failure.
bool wgsl_program_init(WgslProgram *program, MlirModule module, bool uses_subgroups);
void wgsl_program_deinit(WgslProgram *program);

// Fills in interface.rules.step_count values, for arguments whose shapes fit their types. Reports
// sizes that fail a check, or that u32 can't index. A device's limits are the host's to check.
bool wgsl_function_evaluate(const WgslFunction *function, const Shape *arguments, int64_t *values);

#endif
