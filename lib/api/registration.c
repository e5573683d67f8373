// Makes the dialect and its passes known to MLIR.
#include "lib/api/registration.h"

#include "lib/builder/dialects.h"
#include "lib/lowering/lowering.h"
#include "lib/onnx/convert/pass.h"
#include "lib/support/text.h"
#include "lib/targets/iree/pass.h"
#include "lib/transforms/transforms.h"
#include "lib/workarounds/passes.h"

#include <mlir-c/RegisterEverything.h>
#include <norm/norm.h>
#include <threads.h>

static const BridgePass *const PASSES[] = {&FROM_ONNX_PASS,
                                           &RAISE_PASS,
                                           &FOLD_PASS,
                                           &FUSE_PASS,
                                           &DECOMPOSE_PASS,
                                           &TO_LINALG_PASS,
                                           &TO_AFFINE_PASS,
                                           &TO_GPU_PASS,
                                           &TO_IREE_PASS,
                                           &MARK_ENTRY_POINTS_PASS,
                                           &PREPARE_BUFFERS_PASS,
                                           &EXPAND_BYTE_CASTS_PASS,
                                           &EXPAND_COPIES_PASS,
                                           &CHECK_NESTED_CALLS_PASS,
                                           &SEPARATE_READS_PASS,
                                           &FREE_BUFFERS_PASS,
                                           &SPLIT_FUNCTIONS_PASS,
                                           &SEPARATE_BUFFERS_PASS,
                                           &CHECK_BOUNDS_PASS,
                                           &USE_DEVICE_MEMORY_PASS};
static const BridgePipeline *const PIPELINES[] = {&OPTIMIZE_PIPELINE, &TO_LLVM_PIPELINE,
                                                  &TO_NVIDIA_PIPELINE};

const char *normVersion(void) {
  return NORM_VERSION;
}

static void insert_dialect(MlirDialectRegistry registry) {
  bridge_insert_dialect(registry, &NORM_DIALECT);
}

static MlirDialect load_dialect(MlirContext context) {
  return bridge_load_dialect(context, &NORM_DIALECT);
}

static MlirStringRef dialect_name(void) {
  return string_ref(NORM_DIALECT.name);
}

MlirDialectHandle mlirGetDialectHandle__norm__(void) {
  static const BridgeDialectHandle HANDLE = {insert_dialect, load_dialect, dialect_name};
  return (MlirDialectHandle){&HANDLE};
}

void normRegisterDialects(MlirDialectRegistry registry) {
  if (mlirDialectRegistryIsNull(registry))
    return;
  insert_upstream_dialects(registry);
  insert_dialect(registry);
}

static void register_passes(void) {
  // The host may have done this, and an MLIR with assertions aborts on a pipeline's second entry.
  if (!bridge_has_pipeline("buffer-deallocation-pipeline"))
    mlirRegisterAllPasses();
  for (int i = 0; i < COUNT_OF(PASSES); i++)
    bridge_register_pass(PASSES[i]);
  for (int i = 0; i < COUNT_OF(PIPELINES); i++)
    bridge_register_pipeline(PIPELINES[i]);
}

// MLIR's registry of passes is the process's own, and has no lock.
void normRegisterPasses(void) {
  static once_flag once = ONCE_FLAG_INIT;
  call_once(&once, register_passes);
}

void register_everything(MlirContext context) {
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
}
