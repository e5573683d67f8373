// Compiles a module ahead of time, to an object file and its C header.
#include "lib/api/compilation.h"
#include "lib/targets/c_header/header.h"
#include "lib/targets/llvm/codegen.h"

static NormError *write_file(MlirModule module, const NormCompileOptions *options,
                             bool (*make)(const Compilation *, void *), void *file, Text *bytes,
                             MlirStringCallback write, void *write_data) {
  NormError *error = write ? run_compilation(module, options, make, file)
                           : error_create("the write callback is null");
  if (write && !error)
    write(text_ref(bytes), write_data);
  text_deinit(bytes);
  return error;
}

static bool make_object(const Compilation *compilation, void *object) {
  return prepare_exports(compilation) &&
         compile_to_object(compilation->module, &compilation->lowering, EXPORT_C_INTERFACES,
                           object);
}

NormError *normWriteObject(MlirModule module, const NormCompileOptions *options,
                           MlirStringCallback write, void *writeData, bool *needsOpenMP) {
  ObjectFile object = {0};
  NormError *error =
      write_file(module, options, make_object, &object, &object.bytes, write, writeData);
  if (needsOpenMP)
    *needsOpenMP = object.calls_openmp;
  return error;
}

static bool make_header(const Compilation *compilation, void *header) {
  Interfaces interfaces = {0};
  bool ok = prepare_exports(compilation) && interfaces_init(&interfaces, compilation->module) &&
            write_c_header(&interfaces, compilation->nowhere, header);
  interfaces_deinit(&interfaces);
  return ok;
}

NormError *normWriteHeader(MlirModule module, const NormCompileOptions *options,
                           MlirStringCallback write, void *writeData) {
  Text header = {0};
  return write_file(module, options, make_header, &header, &header, write, writeData);
}
