// Builds a function around a layer norm, lowers it, and runs it with MLIR's execution engine.
#include <norm/norm.h>

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/ExecutionEngine.h>
#include <stdio.h>

enum { ROWS = 2, COLUMNS = 4 };

// MLIR's descriptor of a memref<?x?xf32>.
typedef struct {
  float *allocated, *aligned;
  int64_t offset, sizes[2], strides[2];
} Matrix;

static MlirStringRef string(const char *text) {
  return mlirStringRefCreateFromCString(text);
}

// Appends `func.func @layer(%x: type) -> type` to the module, and returns its empty body.
static MlirBlock add_function(MlirModule module, MlirType type, MlirLocation location) {
  MlirContext context = mlirModuleGetContext(module);
  MlirBlock body = mlirBlockCreate(1, &type, &location);
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  MlirNamedAttribute attributes[] = {
      {mlirIdentifierGet(context, string("sym_name")), mlirStringAttrGet(context, string("layer"))},
      {mlirIdentifierGet(context, string("function_type")),
       mlirTypeAttrGet(mlirFunctionTypeGet(context, 1, &type, 1, &type))}};
  MlirOperationState state = mlirOperationStateGet(string("func.func"), location);
  mlirOperationStateAddAttributes(&state, 2, attributes);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(module), mlirOperationCreate(&state));
  return body;
}

static bool build(MlirModule module, MlirLocation location) {
  MlirType f32 = mlirF32TypeGet(mlirModuleGetContext(module));
  MlirType type = mlirRankedTensorTypeGet(2, (int64_t[]){ROWS, COLUMNS}, f32, (MlirAttribute){0});
  MlirBlock body = add_function(module, type, location);

  NormOpSpec spec = normOpSpecDefaults(NormLayerNorm, mlirBlockGetArgument(body, 0));
  spec.activation = NormActivationReLU;
  MlirOperation norm = normOpCreate(&spec, location);
  if (mlirOperationIsNull(norm))
    return false;
  mlirBlockAppendOwnedOperation(body, norm);

  MlirValue result = mlirOperationGetResult(norm, 0);
  MlirOperationState state = mlirOperationStateGet(string("func.return"), location);
  mlirOperationStateAddOperands(&state, 1, &result);
  mlirBlockAppendOwnedOperation(body, mlirOperationCreate(&state));
  return true;
}

static bool run(MlirModule module) {
  MlirExecutionEngine engine = mlirExecutionEngineCreate(module, 2, 0, NULL, false, false);
  if (mlirExecutionEngineIsNull(engine))
    return false;
  float x[ROWS * COLUMNS] = {1, 2, 3, 4, 1000004, 1000003, 1000002, 1000001};
  float y[ROWS * COLUMNS];
  Matrix *input = &(Matrix){x, x, 0, {ROWS, COLUMNS}, {COLUMNS, 1}};
  Matrix *output = &(Matrix){y, y, 0, {ROWS, COLUMNS}, {COLUMNS, 1}};
  bool has_run = mlirLogicalResultIsSuccess(
      mlirExecutionEngineInvokePacked(engine, string("layer"), (void *[]){&input, &output}));
  for (int i = 0; has_run && i < ROWS * COLUMNS; i++)
    printf("%.3f%c", y[i], (i + 1) % COLUMNS ? ' ' : '\n');
  mlirExecutionEngineDestroy(engine);
  return has_run;
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  mlirContextGetOrLoadDialect(context, string("func"));

  MlirLocation location = mlirLocationUnknownGet(context);
  MlirModule module = mlirModuleCreateEmpty(location);
  bool succeeded = build(module, location) &&
                   mlirLogicalResultIsSuccess(normLowerToLLVM(module, NULL)) && run(module);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return succeeded ? 0 : 1;
}
