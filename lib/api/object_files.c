// Compiles a module ahead of time: to an object file and its C header, or to code for normCompile.
#include "lib/api/object_files.h"

#include "lib/kernel/cpu/target.h"
#include "lib/support/diagnostics.h"
#include "lib/targets/c_header/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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

//===--- Code for a cache ---===//

// The code is an object file, and then one of these.
static const char SERIAL[] = "\nnorm " NORM_VERSION " without threads";
static const char THREADED[] = "\nnorm " NORM_VERSION " with threads";

static bool make_code(const Compilation *compilation, void *data) {
  ObjectFile *object = data;
  if (!prepare_exports(compilation) ||
      !compile_to_object(compilation->module, &compilation->lowering, EXPORT_PACKED_ENTRIES_WHOLE,
                         object))
    return false;
  text_printf(&object->bytes, "%s", object->calls_openmp ? THREADED : SERIAL);
  return !object->bytes.failed || error_out_of_memory(compilation->nowhere);
}

NormError *normWriteCode(MlirModule module, const NormCompileOptions *options,
                         MlirStringCallback write, void *writeData) {
  ObjectFile object = {0};
  return write_file(module, options, make_code, &object, &object.bytes, write, writeData);
}

static bool has_trailer(const NormCompileOptions *options, const char *trailer) {
  size_t length = strlen(trailer);
  return options->codeSize > length &&
         memcmp((const char *)options->code + options->codeSize - length, trailer, length) == 0;
}

bool read_code(const Compilation *compilation, ObjectFile *object) {
  const NormCompileOptions *options = &compilation->options;
  object->calls_openmp = has_trailer(options, THREADED);
  if (!object->calls_openmp && !has_trailer(options, SERIAL))
    return error_at(compilation->nowhere,
                    "the code is cut short, or is not from normWriteCode of norm " NORM_VERSION);
  text_append(&object->bytes, options->code, options->codeSize);
  return !object->bytes.failed || error_out_of_memory(compilation->nowhere);
}

void normDescribeHost(MlirStringCallback write, void *writeData) {
  CpuTarget host;
  cpu_target_of_host(&host);
  char text[sizeof host + 128];
  snprintf(text, sizeof text, "%s %s %s %" PRId64 " %" PRId64 " %" PRId64, host.triple, host.cpu,
           host.features, host.level1, host.level2, host.last_level);
  if (write)
    write(string_ref(text), writeData);
}
