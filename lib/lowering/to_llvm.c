// --norm-to-llvm, the pipeline from a mixed module on tensors to the LLVM dialect, and
// --norm-to-nvidia, which takes the same steps as far as buffers.
#include "lib/lowering/lowering.h"

#include "lib/support/passes.h"
#include "lib/support/text.h"
#include "lib/workarounds/passes.h"

#include <string.h>

// Inlining comes first, so that only public functions are left to get out-parameters. Jumps
// between blocks become scf ops, since bufferization overlooks a write in another block. Affine
// ops become plain ones, which the checks know.
static const char TO_TENSOR_DIALECTS[] = CANONICALIZE
    ",inline{default-pipeline=},symbol-dce,"
    "func.func(tosa-optional-decompositions,tosa-make-broadcastable),tosa-to-scf,"
    "func.func(tosa-to-linalg-named,tosa-to-linalg),tosa-to-arith{include-apply-rescale},"
    "norm-check-bounds{on-tensors},tosa-to-tensor,norm-check-bounds{on-tensors},"
    "lift-cf-to-scf," CANONICALIZE ",lower-affine,";

// The checks come before canonicalization, which drops a view that starts at its source's start.
static const char TO_BUFFERS[] =
    "norm-check-nested-calls,norm-mark-entry-points,norm-prepare-buffers,"
    "convert-elementwise-to-linalg,norm-expand-byte-casts,norm-separate-reads,norm-separate-"
    "buffers,"
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map buffer-alignment=%d},"
    "norm-check-bounds,canonicalize,";

// Each result is computed straight into the caller's buffer. The kernels for strides that turned
// out not to occur are dead by now.
static const char TO_OUT_PARAMETERS[] =
    "norm-prepare-buffers,symbol-dce,norm-mark-entry-points,"
    "buffer-results-to-out-params{hoist-static-allocs hoist-dynamic-allocs "
    "modify-public-functions},"
    "norm-free-buffers,";

static const char TO_LOOPS[] =
    "func.func(optimize-allocation-liveness),"
    "norm-expand-copies,convert-linalg-to-loops,memref-expand,expand-strided-metadata,lower-"
    "affine,";

// LLVM would call a library function to round to bf16, and has no instruction for erf.
static const char TO_LLVM[] =
    "convert-vector-to-scf,lower-affine,convert-scf-to-cf," WIDEN_MATH ","
    "arith-emulate-unsupported-floats{source-types=bf16 target-type=f32}," EXPAND_MATH ","
    "convert-math-to-funcs,convert-scf-to-cf,arith-expand{include-bf16},"
    "convert-vector-to-llvm,convert-math-to-llvm,convert-math-to-libm,convert-vector-to-llvm,"
    "convert-to-llvm,reconcile-unrealized-casts";

// A name goes into the pipeline's text, where it must stay one word.
static bool is_name(const char *text) {
  return !text[strcspn(text, " \t\n{}(),=\"'")];
}

static void append_simd_path(Text *text, const CpuOptions *cpu, const char *flags) {
  text_printf(text, "convert-norm-to-affine{%sthreads=%d vector-bits=%d", flags, cpu->threads,
              cpu->vector_bits);
  if (cpu->target[0])
    text_printf(text, " target=%s", cpu->target);
  if (cpu->cpu[0])
    text_printf(text, " cpu=%s", cpu->cpu);
  text_printf(text, "},");
}

static bool build(MlirOpPassManager manager, const void *values, MlirStringCallback error,
                  void *error_data) {
  const ToLlvmOptions *options = values;
  bool is_simd = strcmp(options->lowering, "simd") == 0;
  Text text = {0};
  if (!is_simd && strcmp(options->lowering, "linalg") != 0)
    text_printf(&text, "lowering must be simd or linalg, not '%s'", options->lowering);
  else if (!is_name(options->cpu.target) || !is_name(options->cpu.cpu))
    text_printf(&text, "target '%s' and cpu '%s' must be plain names", options->cpu.target,
                options->cpu.cpu);
  else if (options->cpu.threads < 0)
    text_printf(&text, "threads must be 0 or more, not %d", options->cpu.threads);
  if (text.length) {
    error(string_ref(text_string(&text)), error_data);
    text_deinit(&text);
    return false;
  }

  text_printf(&text, "%s", TO_TENSOR_DIALECTS);
  if (is_simd)
    append_simd_path(&text, &options->cpu, "dense-arguments skip-into ");
  else
    text_printf(&text, "convert-norm-to-linalg,");
  // Aligning a pointer hides from LLVM that it is new, and it then won't vectorize a reduction.
  text_printf(&text, TO_BUFFERS, is_simd ? 64 : 0);
  // Only bufferization can tell whether an op may write to its destination.
  if (is_simd)
    append_simd_path(&text, &options->cpu, "");
  text_printf(&text, "%s" DEALLOCATE ",", TO_OUT_PARAMETERS);
  text_printf(&text, "norm-split-functions{share-loops=%d},%s", !is_simd, TO_LOOPS);
  // The two passes after it dissolve the scopes that this one wraps each loop body in.
  if (options->cpu.threads != 1)
    text_printf(&text, "convert-scf-to-openmp{num-threads=%d},norm-prepare-buffers,canonicalize,",
                options->cpu.threads);
  text_printf(&text, "%s", TO_LLVM);
  return add_passes(manager, &text, error, error_data);
}

static const BridgeOption LOWERING = {"lowering", "simd, the tuned path, or linalg", BRIDGE_STRING,
                                      offsetof(ToLlvmOptions, lowering)};

const BridgePipeline TO_LLVM_PIPELINE = {
    .name = "norm-to-llvm",
    .description =
        "Lower norm ops mixed with linalg, TOSA, tensor, scf and arith to the LLVM dialect",
    .options = {(const BridgeOption *const[]){&LOWERING, &THREADS_OPTION, &TARGET_OPTION,
                                              &CPU_OPTION, &VECTOR_BITS_OPTION, NULL},
                &(const ToLlvmOptions){.cpu.threads = 1, .lowering = "simd"},
                sizeof(ToLlvmOptions)},
    .build = build,
};

// Upstream knows how to place and free a memref.alloc, so results are those until the last step.
static bool build_for_nvidia(MlirOpPassManager manager, const void *values,
                             MlirStringCallback error, void *error_data) {
  (void)values;
  Text text = {0};
  text_printf(&text, "%sconvert-norm-to-gpu{target=nvidia device-results=false},",
              TO_TENSOR_DIALECTS);
  text_printf(&text, TO_BUFFERS, 0);
  text_printf(&text, "%snorm-use-device-memory,expand-strided-metadata,lower-affine,canonicalize",
              TO_OUT_PARAMETERS);
  return add_passes(manager, &text, error, error_data);
}

const BridgePipeline TO_NVIDIA_PIPELINE = {
    .name = "norm-to-nvidia",
    .description = "Lower norm ops to kernels for NVIDIA GPUs, and host code on device buffers",
    .build = build_for_nvidia,
};
