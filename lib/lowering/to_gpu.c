// --convert-norm-to-gpu: gpu dialect kernels within WebGPU's limits. lib/kernel/gpu emits them.
#include "lib/lowering/lowering.h"

#include "lib/kernel/gpu/launches.h"
#include "lib/lowering/kernel_call.h"
#include "lib/support/diagnostics.h"

typedef struct {
  const GpuTarget *target;
  KernelPass *pass;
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
  if (!has_types_of(op->operation, options->target) || !can_launch(op->operation) ||
      !replace_with_kernel_call(b, op, &(BackEnd){emit, describe_options, options->target},
                                options->pass))
    return false;
  op_set_attribute(module, "gpu.container_module", ir_unit_attribute(b));
  return true;
}

static const Pattern PATTERN = {
    .kinds = ALL_KINDS, .rewrite_norm = lower, .takes_dps = true, .takes_gradients = true};

bool add_to_gpu_patterns(MlirRewritePatternSet set, MlirContext context) {
  return patterns_add(set, context, &PATTERN, 1, &(GpuRewrite){&WEBGPU_TARGET}, sizeof(GpuRewrite));
}

static bool check_op(MlirOperation op, const GpuTarget *target) {
  if (!has_types_of(op, target))
    return op_error(op,
                    "can't be lowered to a GPU: it has an f64 operand or result, and %s has no f64",
                    target->name);
  return can_launch(op) || op_error(op, "can't launch a kernel from inside a gpu.module");
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  GpuRewrite options = {&WEBGPU_TARGET, &(KernelPass){.failed = false}};
  OpList ops = {0};
  bool is_legal = op_list_collect(&ops, module, is_any_norm_op) && check_lowerable(module);
  for (size_t i = 0; i < ops.count; i++)
    is_legal &= check_op(ops.ops[i], options.target);
  op_list_deinit(&ops);
  return is_legal && run_kernel_pass(module, options.pass, &PATTERN, &options, sizeof options);
}

const BridgePass TO_GPU_PASS = {
    .name = "convert-norm-to-gpu",
    .description = "Lower norm ops to gpu dialect kernels and their launches",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_gpu_dialects,
    .run = run,
};
