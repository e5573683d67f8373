// RUN: rm -rf %t && mkdir %t && cd %t && api-outputs %S/Inputs/layers.mlir
// RUN: %cc -I. %S/Inputs/object_caller.c layers.o -lm -o caller && ./caller
// RUN: llvm-readelf --file-header arm.o | grep AArch64
// RUN: FileCheck %s --check-prefix=WGSL < layer.wgsl
// WGSL: @compute
// RUN: %python -m json.tool layer.json | FileCheck %s --check-prefix=JSON
// JSON: "layer.0"
// Writes an object file, a header and WGSL from one module. The tests of norm-run run such plans.
#include "Inputs/calls.h"

#include <stdio.h>
#include <string.h>

static void write_file(MlirStringRef bytes, void *path) {
  FILE *file = fopen(path, "wbx");
  EXPECT(file && fwrite(bytes.data, 1, bytes.length, file) == bytes.length && fclose(file) == 0);
}

static void test_objects(MlirModule module) {
  bool needs_openmp = true;
  EXPECT_NO_ERROR(normWriteObject(module, NULL, write_file, "layers.o", &needs_openmp));
  EXPECT(!needs_openmp);
  EXPECT_NO_ERROR(normWriteHeader(module, NULL, write_file, "layers.h"));

  NormCompileOptions options = normCompileOptionsDefaults();
  options.function = "layer.0";
  options.lowering.target = "aarch64-linux-gnu";
  options.lowering.threads = 2;
  EXPECT_NO_ERROR(normWriteObject(module, &options, write_file, "arm.o", &needs_openmp));
  EXPECT(needs_openmp);

  // A second write to one of these files would fail.
  options.function = "absent";
  EXPECT_ERROR(normWriteObject(module, &options, write_file, "arm.o", NULL),
               "no function 'absent'");
  EXPECT_ERROR(normWriteHeader(module, &options, write_file, "arm.o"), "no function 'absent'");
  EXPECT_ERROR(normWriteHeader(module, NULL, NULL, NULL), "the write callback is null");
}

static void test_plan(const NormShaders *shaders) {
  LayerCall *call = layer_call_create(3, 5);
  NormGPUPlan *plan = NULL;
  EXPECT_NO_ERROR(normGPUPlanCreate(shaders, "layer.0", call->arguments, 2, &plan));
  const NormGPUBuffer *x = &plan->buffers[0];
  EXPECT(x->data == call->arguments[0].data && x->dataSize == 60 && x->size == 64);
  EXPECT(plan->numResults == 1 && plan->buffers[plan->resultBuffers[0]].size == 64);
  EXPECT(plan->numDispatches > 0);
  for (intptr_t i = 0; i < plan->numDispatches; i++)
    EXPECT(strstr(normShadersSource(shaders), plan->dispatches[i].entryPoint));
  normGPUPlanDestroy(plan);

  EXPECT_ERROR(normGPUPlanCreate(shaders, "g", call->arguments, 2, &plan), "no function 'g'");
  EXPECT_ERROR(normGPUPlanCreate(shaders, "layer.0", call->arguments, 1, &plan), "but got 1");
  call->arguments[1].sizes = (int64_t[]){4};
  EXPECT_ERROR(normGPUPlanCreate(shaders, "layer.0", call->arguments, 2, &plan),
               "layers.mlir:4:8: error: ");
  EXPECT(!plan);
  layer_call_destroy(call);
}

static void test_shaders(MlirModule module) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.function = "stacked";
  NormShaders *shaders = NULL;
  EXPECT_ERROR(normCompileWGSL(module, &options, &shaders), "f64");
  EXPECT(!shaders);
  options.function = "layer.0";
  EXPECT_NO_ERROR(normCompileWGSL(module, &options, &shaders));
  write_file(mlirStringRefCreateFromCString(normShadersSource(shaders)), "layer.wgsl");
  EXPECT_NO_ERROR(normShadersWriteManifest(shaders, write_file, "layer.json"));
  test_plan(shaders);
  normShadersDestroy(shaders);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  NormProgram *program = load_file(argv[1]);
  test_objects(normProgramModule(program));
  test_shaders(normProgramModule(program));
  normProgramDestroy(program);
  return 0;
}
