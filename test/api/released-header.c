// RUN: api-released-header 2>&1 | FileCheck %s
// A program that is built against the header of release 0.1, and runs with today's library.
#include <norm/norm.h>

#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

// Catches a library that writes a longer struct than this program has room for.
typedef struct {
  NormOpSpec spec;
  int64_t guard;
} Guarded;

static MlirOperation with_released_segments(MlirValue x, MlirLocation location) {
  MlirContext context = mlirLocationGetContext(location);
  MlirOperationState state =
      mlirOperationStateGet(mlirStringRefCreateFromCString("norm.rms_norm"), location);
  MlirType type = mlirValueGetType(x);
  const MlirNamedAttribute segments[] = {
      {mlirIdentifierGet(context, mlirStringRefCreateFromCString("operandSegmentSizes")),
       mlirDenseI32ArrayGet(context, 5, (int32_t[]){1, 0, 0, 0, 1})},
      {mlirIdentifierGet(context, mlirStringRefCreateFromCString("resultSegmentSizes")),
       mlirDenseI32ArrayGet(context, 3, (int32_t[]){1, 0, 0})}};
  mlirOperationStateAddOperands(&state, 2, (MlirValue[]){x, x});
  mlirOperationStateAddResults(&state, 1, &type);
  mlirOperationStateAddAttributes(&state, 2, segments);
  return mlirOperationCreate(&state);
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  MlirLocation location = mlirLocationUnknownGet(context);
  MlirModule module = mlirModuleCreateParse(
      context,
      mlirStringRefCreateFromCString(
          "func.func @f(%x: tensor<2x8xf16>) -> tensor<2x8xf16> { return %x : tensor<2x8xf16> }"));
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  MlirBlock body = mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0));
  MlirOperation end = mlirBlockGetTerminator(body);

  Guarded guarded = {normOpSpecDefaults(NormGroupNorm, mlirBlockGetArgument(body, 0)), -1};
  NormOpSpec *spec = &guarded.spec;
  memset(spec->reserved, 0, sizeof spec->reserved);
  spec->numGroups = 2;
  spec->activation = NormActivationGELUTanh;
  spec->skip = spec->input;
  spec->returnSum = true;
  MlirOperation first = normOpCreate(spec, location);
  if (!first.ptr || guarded.guard != -1)
    return 1;
  mlirBlockInsertOwnedOperationBefore(body, end, first);
  MlirOperation second = with_released_segments(mlirOperationGetResult(first, 0), location);
  mlirBlockInsertOwnedOperationBefore(body, end, second);
  mlirOperationSetOperand(end, 0, mlirOperationGetResult(second, 0));
  // CHECK: %[[Y:.*]]:2 = norm.group_norm %arg0 skip(%arg0) {activation = "gelu_tanh", num_groups =
  // 2 : i64, return_sum = true} CHECK: norm.rms_norm %[[Y]]#0 skip(%[[Y]]#0) :
  mlirOperationDump(function);

  NormOptimizeOptions optimize = normOptimizeOptionsDefaults();
  NormLoweringOptions lowering = normLoweringOptionsDefaults();
  lowering.vectorBits = 128;
  if (mlirLogicalResultIsFailure(normOptimize(module, &optimize)) ||
      mlirLogicalResultIsFailure(normLowerToLLVM(module, &lowering)))
    return 1;
  // CHECK: vector<4xf32>
  mlirOperationDump(mlirModuleGetOperation(module));
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
