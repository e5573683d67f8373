// --convert-norm-to-gpu: gpu dialect kernels for one of the GPU targets. lib/kernel/gpu emits them.
#include "lib/lowering/lowering.h"

#include "lib/builder/buffer.h"
#include "lib/kernel/gpu/launches.h"
#include "lib/kernel/norm/recipes.h"
#include "lib/lowering/kernel_call.h"
#include "lib/lowering/views.h"
#include "lib/support/diagnostics.h"

typedef struct {
  char target[BRIDGE_STRING_CAPACITY];
  bool device_results;
} GpuOptions;

typedef struct {
  const GpuTarget *target;
  KernelPass *pass;
  bool device_results;
} GpuRewrite;

static MlirOperation emit(Builder *b, MlirSymbolTable symbols, const char *name,
                          const Recipe *recipe, const void *target) {
  return emit_gpu_launches(b, symbols, name, recipe, target);
}

static void describe_options(const void *target, Text *text) {
  text_printf(text, " gpu %s", ((const GpuTarget *)target)->name);
}

static bool has_types_of(MlirOperation op, const GpuTarget *target) {
  return target->has_f64 || !has_f64(op);
}

static bool can_launch(MlirOperation op) {
  return op_is(enclosing_module(op), "builtin.module");
}

static bool lower(Builder *b, const NormOp *op, const void *values) {
  const GpuRewrite *options = values;
  MlirOperation module = enclosing_module(op->operation);
  bool has_pointers = options->target->has_pointers;
  BackEnd back_end = {emit,
                      describe_options,
                      options->target,
                      .takes_views = has_pointers,
                      .dense_arguments = true,
                      .is_on_device = has_pointers && options->device_results};
  if (!has_types_of(op->operation, options->target) || !can_launch(op->operation) ||
      !replace_with_kernel_call(b, op, &back_end, options->pass))
    return false;
  op_set_attribute(module, "gpu.container_module", ir_unit_attribute(b));
  return true;
}

static const Pattern PATTERN = {
    .kinds = ALL_KINDS, .rewrite_norm = lower, .takes_dps = true, .takes_gradients = true};

bool add_to_gpu_patterns(MlirRewritePatternSet set, MlirContext context) {
  return patterns_add(set, context, &PATTERN, 1, &(GpuRewrite){gpu_target("webgpu")},
                      sizeof(GpuRewrite));
}

// Kernels write a summed gradient densely, and the host can't copy it out of a GPU's memory.
static bool sums_into_view(const NormOp *op) {
  LayerView view = layer_view(op);
  Recipe recipe = recipe_of_op(op, &view);
  FOR_EACH_BIT(tensor, recipe_summed(&recipe))
    if (!has_identity_layout(before_buffer_casts(op->destinations[tensor - RESULT_TENSOR(0)])))
      return true;
  return false;
}

static bool check_op(const NormOp *decoded, const void *data) {
  const GpuTarget *target = data;
  MlirOperation op = decoded->operation;
  if (target->has_pointers && norm_op_is_on_buffers(decoded) && sums_into_view(decoded))
    return op_error(op, "can't be lowered for %s: a summed gradient needs a dense buffer",
                    target->name);
  if (!has_types_of(op, target))
    return op_error(
        op, "can't be lowered to a GPU: it has an f64 operand or result, and WebGPU has no f64");
  return can_launch(op) || op_error(op, "can't launch a kernel from inside a gpu.module");
}

static bool run(MlirOperation module, const void *values) {
  const GpuOptions *given = values;
  GpuRewrite options = {gpu_target(given->target), &(KernelPass){.failed = false},
                        given->device_results};
  if (!options.target)
    return error_at(mlirOperationGetLocation(module),
                    "target must be webgpu, webgpu-subgroups or nvidia, not '%s'", given->target);
  return check_lowerable(module, check_op, options.target) &&
         run_kernel_pass(module, options.pass, &PATTERN, &options, sizeof options);
}

static const BridgeOption TARGET = {"target", "webgpu, webgpu-subgroups or nvidia", BRIDGE_STRING,
                                    offsetof(GpuOptions, target)};

static const BridgeOption DEVICE_RESULTS = {
    "device-results", "For nvidia, allocate results with gpu.alloc, and not with memref.alloc",
    BRIDGE_BOOL, offsetof(GpuOptions, device_results)};

const BridgePass TO_GPU_PASS = {
    .name = "convert-norm-to-gpu",
    .description = "Lower norm ops to gpu dialect kernels and their launches",
    .anchor = "builtin.module",
    .options = {(const BridgeOption *const[]){&TARGET, &DEVICE_RESULTS, NULL},
                &(const GpuOptions){"webgpu", true}, sizeof(GpuOptions)},
    .insert_dependent_dialects = insert_gpu_dialects,
    .run = run,
};
