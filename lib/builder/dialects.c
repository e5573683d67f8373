#include "lib/builder/dialects.h"

#include "lib/bridge/bridge.h"
#include "lib/support/text.h"

#include <mlir-c/Dialect/Affine.h>
#include <mlir-c/Dialect/Arith.h>
#include <mlir-c/Dialect/Bufferization.h>
#include <mlir-c/Dialect/ControlFlow.h>
#include <mlir-c/Dialect/Func.h>
#include <mlir-c/Dialect/GPU.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/Dialect/Linalg.h>
#include <mlir-c/Dialect/Math.h>
#include <mlir-c/Dialect/MemRef.h>
#include <mlir-c/Dialect/SCF.h>
#include <mlir-c/Dialect/Tensor.h>
#include <mlir-c/Dialect/Vector.h>
#include <mlir-c/RegisterEverything.h>

typedef MlirDialectHandle (*HandleGetter)(void);

static const HandleGetter TENSOR_DIALECTS[] = {
    mlirGetDialectHandle__arith__, mlirGetDialectHandle__cf__, mlirGetDialectHandle__linalg__,
    mlirGetDialectHandle__math__, mlirGetDialectHandle__tensor__};
static const HandleGetter BUFFER_DIALECTS[] = {
    mlirGetDialectHandle__affine__, mlirGetDialectHandle__bufferization__,
    mlirGetDialectHandle__func__,   mlirGetDialectHandle__llvm__,
    mlirGetDialectHandle__memref__, mlirGetDialectHandle__scf__,
    mlirGetDialectHandle__vector__};

void insert_tensor_dialects(MlirDialectRegistry registry) {
  for (int i = 0; i < COUNT_OF(TENSOR_DIALECTS); i++)
    mlirDialectHandleInsertDialect(TENSOR_DIALECTS[i](), registry);
}

void load_tensor_dialects(MlirContext context) {
  for (int i = 0; i < COUNT_OF(TENSOR_DIALECTS); i++)
    mlirDialectHandleLoadDialect(TENSOR_DIALECTS[i](), context);
}

void insert_buffer_dialects(MlirDialectRegistry registry) {
  insert_tensor_dialects(registry);
  for (int i = 0; i < COUNT_OF(BUFFER_DIALECTS); i++)
    mlirDialectHandleInsertDialect(BUFFER_DIALECTS[i](), registry);
}

void insert_gpu_dialects(MlirDialectRegistry registry) {
  insert_buffer_dialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__gpu__(), registry);
}

void load_gpu_dialects(MlirContext context) {
  load_tensor_dialects(context);
  for (int i = 0; i < COUNT_OF(BUFFER_DIALECTS); i++)
    mlirDialectHandleLoadDialect(BUFFER_DIALECTS[i](), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__gpu__(), context);
}

void insert_upstream_dialects(MlirDialectRegistry registry) {
  mlirRegisterAllDialects(registry);
  bridge_register_all_extensions(registry);
}
