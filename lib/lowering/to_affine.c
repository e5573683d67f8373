// --convert-norm-to-affine: the tuned path. lib/kernel/cpu plans and emits its kernels.
#include "lib/lowering/lowering.h"

#include "lib/kernel/cpu/function.h"
#include "lib/lowering/kernel_call.h"
#include "lib/support/diagnostics.h"

#include <inttypes.h>

enum { MAX_THREADS = 4096 };

typedef struct {
  CpuMachine machine;
  KernelPass *pass;
} AffineRewrite;

static MlirOperation emit(Builder *b, MlirSymbolTable symbols, const char *name,
                          const Recipe *recipe, const void *machine) {
  return emit_cpu_kernel(b, symbols, name, recipe, machine);
}

static void describe_options(const void *options, Text *text) {
  const CpuMachine *machine = options;
  const CpuTarget *target = &machine->target;
  text_printf(text, " cpu %d %s %s %d %" PRId64 " %" PRId64 " %" PRId64, machine->threads,
              target->triple, target->cpu, target->vector_bits, target->level1, target->level2,
              target->last_level);
}

static bool lower(Builder *b, const NormOp *op, const void *values) {
  const AffineRewrite *options = values;
  return enclosing_module(op->operation).ptr &&
         replace_with_kernel_call(b, op, &(BackEnd){emit, describe_options, &options->machine},
                                  options->pass);
}

static const Pattern PATTERN = {.kinds = ALL_KINDS, .rewrite_norm = lower};

static bool machine_init(CpuMachine *machine, const CpuOptions *options, MlirLocation location) {
  int bits = options->vector_bits;
  if (options->threads < 0 || options->threads > MAX_THREADS)
    return error_at(location, "threads must be 0 to %d, not %d", MAX_THREADS, options->threads);
  if (bits != 0 && bits != 128 && bits != 256 && bits != 512)
    return error_at(location, "vector-bits must be 128, 256 or 512, not %d", bits);
  if (!cpu_target_init(&machine->target, options->target, options->cpu, location))
    return false;
  machine->threads = options->threads;
  if (bits)
    machine->target.vector_bits = bits;
  return true;
}

bool add_to_affine_patterns(MlirRewritePatternSet set, MlirContext context,
                            const CpuOptions *options) {
  AffineRewrite values = {0};
  return machine_init(&values.machine, options, mlirLocationUnknownGet(context)) &&
         patterns_add(set, context, &PATTERN, 1, &values, sizeof values);
}

static bool run(MlirOperation module, const void *options) {
  AffineRewrite values = {.pass = &(KernelPass){.failed = false}};
  return machine_init(&values.machine, options, mlirOperationGetLocation(module)) &&
         check_ranked(module) &&
         run_kernel_pass(module, values.pass, &PATTERN, &values, sizeof values);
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
