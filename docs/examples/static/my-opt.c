// An opt tool with its own, static MLIR: my-opt FILE 'builtin.module(norm-optimize,cse)'
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <norm/norm.h>

#include <stdio.h>

static void print(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

static MlirContext create_context(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__norm__(), registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  return context;
}

static bool run_pipeline(MlirModule module, const char *pipeline) {
  MlirPassManager manager = mlirPassManagerCreate(mlirModuleGetContext(module));
  MlirLogicalResult result =
      mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(manager),
                            mlirStringRefCreateFromCString(pipeline), print, stderr);
  if (mlirLogicalResultIsSuccess(result))
    result = mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module));
  mlirPassManagerDestroy(manager);
  return mlirLogicalResultIsSuccess(result);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("Usage: my-opt FILE PIPELINE\n", stderr);
    return 1;
  }
  // Upstream's passes come first.
  mlirRegisterAllPasses();
  normRegisterPasses();

  MlirContext context = create_context();
  MlirModule module =
      mlirModuleCreateParseFromFile(context, mlirStringRefCreateFromCString(argv[1]));
  bool succeeded = !mlirModuleIsNull(module) && run_pipeline(module, argv[2]);
  if (succeeded)
    mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return succeeded ? 0 : 1;
}
