// --convert-norm-to-affine: the SIMD path. lib/kernel/cpu plans and emits its kernels.
#include "lib/lowering/lowering.h"

#include "lib/kernel/cpu/function.h"
#include "lib/lowering/kernel_call.h"
#include "lib/support/diagnostics.h"

#include <inttypes.h>

enum { MAX_THREADS = 4096 };

typedef struct {
  // First, so that the offsets of its options hold here too.
  CpuOptions cpu;
  bool dense_arguments;
  bool skip_dps;
} AffineOptions;

typedef struct {
  CpuMachine machine;
  bool dense_arguments;
  bool skip_dps;
  KernelPass *pass;
} AffineRewrite;

static MlirOperation emit(Builder *b, MlirSymbolTable symbols, const char *name,
                          const Recipe *recipe, const void *machine) {
  return emit_cpu_kernel(b, symbols, name, recipe, machine);
}

void describe_cpu_machine(const void *machine, Text *text) {
  const CpuMachine *own = machine;
  const CpuTarget *target = &own->target;
  text_printf(text, " cpu %d %s %s %d %" PRId64 " %" PRId64 " %" PRId64, own->threads,
              target->triple, target->cpu, target->vector_bits, target->level1, target->level2,
              target->last_level);
}

static bool lower(Builder *b, const NormOp *op, const void *values) {
  const AffineRewrite *options = values;
  BackEnd back_end = {emit, describe_cpu_machine, &options->machine, .takes_views = true,
                      options->dense_arguments};
  return enclosing_module(op->operation).ptr && !(options->skip_dps && norm_op_is_dps(op)) &&
         replace_with_kernel_call(b, op, &back_end, options->pass);
}

static const Pattern PATTERN = {
    .kinds = ALL_KINDS, .rewrite_norm = lower, .takes_dps = true, .takes_gradients = true};

bool cpu_machine_init(CpuMachine *machine, const CpuOptions *options, MlirLocation location) {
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
                            const CpuOptions *options, bool dense_arguments) {
  AffineRewrite values = {.dense_arguments = dense_arguments};
  return cpu_machine_init(&values.machine, options, mlirLocationUnknownGet(context)) &&
         patterns_add(set, context, &PATTERN, 1, &values, sizeof values);
}

static bool run(MlirOperation module, const void *fields) {
  const AffineOptions *options = fields;
  AffineRewrite values = {.dense_arguments = options->dense_arguments,
                          options->skip_dps,
                          &(KernelPass){.failed = false}};
  return cpu_machine_init(&values.machine, &options->cpu, mlirOperationGetLocation(module)) &&
         check_lowerable(module, NULL, NULL) &&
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

static const BridgeOption DENSE_ARGUMENTS = {
    "dense-arguments",
    "Expect tensor arguments to get identity layouts, and emit no kernels for others", BRIDGE_BOOL,
    offsetof(AffineOptions, dense_arguments)};
static const BridgeOption SKIP_DPS = {"skip-into",
                                      "Leave the .into ops to a second run, after bufferization",
                                      BRIDGE_BOOL, offsetof(AffineOptions, skip_dps)};

const BridgePass TO_AFFINE_PASS = {
    .name = "convert-norm-to-affine",
    .description = "Lower norm ops to affine loops of vector ops, tuned for a CPU",
    .anchor = "builtin.module",
    .options = {(const BridgeOption *const[]){&THREADS_OPTION, &TARGET_OPTION, &CPU_OPTION,
                                              &VECTOR_BITS_OPTION, &DENSE_ARGUMENTS, &SKIP_DPS,
                                              NULL},
                &(const AffineOptions){.cpu.threads = 1}, sizeof(AffineOptions)},
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
