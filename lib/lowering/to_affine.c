// --convert-norm-to-affine: the tuned path. lib/kernel plans each kernel, and simd/ emits it.
#include "lib/lowering/lowering.h"

#include "dialect/patterns.h"
#include "lib/kernel/cpu/function.h"
#include "lib/support/diagnostics.h"

enum { MAX_THREADS = 4096 };

static bool run(MlirOperation module, const void *values) {
  const CpuOptions *options = values;
  MlirLocation location = mlirOperationGetLocation(module);
  int bits = options->vector_bits;
  if (options->threads < 0 || options->threads > MAX_THREADS)
    return error_at(location, "threads must be 0 to %d, not %d", MAX_THREADS, options->threads);
  if (bits != 0 && bits != 128 && bits != 256 && bits != 512)
    return error_at(location, "vector-bits must be 128, 256 or 512, not %d", bits);

  Machine machine = {.threads = options->threads};
  if (!target_init(&machine.target, options->target, options->cpu, location))
    return false;
  if (bits)
    machine.target.vector_bits = bits;
  return lower_to_kernels(module, emit_simd_kernel, &machine);
}

const BridgeOption THREADS_OPTION = {
    "threads", "How many threads a kernel may use; 0 leaves the count to OpenMP at run time",
    BRIDGE_INT, offsetof(CpuOptions, threads)};
const BridgeOption VECTOR_BITS_OPTION = {"vector-bits",
                                         "128, 256 or 512, in place of the CPU's width", BRIDGE_INT,
                                         offsetof(CpuOptions, vector_bits)};
const BridgeOption TARGET_OPTION = {"target", "The target triple, if not the host's", BRIDGE_STRING,
                                    offsetof(CpuOptions, target)};
const BridgeOption CPU_OPTION = {"cpu", "The CPU, by LLVM's name, if not the host's", BRIDGE_STRING,
                                 offsetof(CpuOptions, cpu)};

const BridgePass TO_AFFINE_PASS = {
    .name = "convert-norm-to-affine",
    .description = "Lower norm ops to affine loops of vector ops, tuned for a CPU",
    .anchor = "builtin.module",
    .options = {(const BridgeOption *const[]){&THREADS_OPTION, &TARGET_OPTION, &CPU_OPTION,
                                              &VECTOR_BITS_OPTION, NULL},
                &(const CpuOptions){.threads = 1}, sizeof(CpuOptions)},
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
