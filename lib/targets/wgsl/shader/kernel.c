// A kernel's bindings, uniforms, workgroup memory and signature.
#include "lib/targets/wgsl/shader/printer.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  Printer printer;
  int number;
  Text *text;
  EntryPoint *entry;
  // The stems in use, each followed by a space.
  Text taken;
} Kernel;

static Description claim(Kernel *k, Description wanted) {
  Description stem = wanted;
  for (int copy = 2; mentions(text_string(&k->taken), stem.text); copy++)
    stem = describe("%.80s_%d", wanted.text, copy);
  text_printf(&k->taken, "%s ", stem.text);
  return stem;
}

static Description claim_global(Kernel *k, Description wanted) {
  return describe("%s_%d", claim(k, wanted).text, k->number);
}

static bool add_memory(Kernel *k, MlirValue memref, Memory *memory) {
  *memory = (Memory){claim_global(k, identifier_at(mlirValueGetLocation(memref), "buffer"))};
  return read_memory(memref, memory) && (record_map_set(&k->printer.memories, memref.ptr, memory) ||
                                         error_out_of_memory(mlirValueGetLocation(memref)));
}

static bool declare_binding(Kernel *k, MlirValue memref) {
  EntryPoint *entry = k->entry;
  Memory memory;
  if (entry->binding_count == WEBGPU_MAX_BINDINGS)
    return refuse(k->printer.kernel, "it takes more than WebGPU's 8 storage buffers");
  if (!add_memory(k, memref, &memory))
    return false;
  text_printf(k->text, "@group(0) @binding(%d) var<storage, %s> %s: array<%s>;\n",
              entry->binding_count, memory.is_written ? "read_write" : "read", memory.name.text,
              array_element_type(&memory));
  entry->is_written[entry->binding_count++] = memory.is_written;
  k->printer.reads_own_stores |= memory.is_read && memory.is_written;
  // An automatic layout would leave it out.
  if (!is_used(memref))
    text_printf(&k->printer.body, "  _ = arrayLength(&%s);\n", memory.name.text);
  return true;
}

static bool declare_uniforms(Kernel *k, MlirBlock body, int first, int end) {
  if (first == end)
    return true;
  if (end - first > WGSL_MAX_UNIFORMS)
    return refuse(k->printer.kernel, "it takes more than 64 indices");
  k->entry->uniform_count = end - first;
  Description type = claim_global(k, describe("Sizes"));
  Description variable = claim_global(k, describe("sizes"));
  text_printf(k->text, "@group(0) @binding(%d) var<uniform> %s: %s;\nstruct %s {\n", first,
              variable.text, type.text, type.text);
  for (int i = first; i < end; i++) {
    MlirValue index = mlirBlockGetArgument(body, i);
    if (!mlirTypeIsAIndex(type_of(index)))
      return refuse(k->printer.kernel, "its arguments must be memrefs and then indices");
    Description member = claim(k, identifier_at(mlirValueGetLocation(index), "size"));
    text_printf(k->text, "  %s: u32,\n", member.text);
    Expression use = {0};
    snprintf(use.text, sizeof use.text, "%.32s.%.64s", variable.text, member.text);
    set_expression(&k->printer, index, use);
    if (!is_used(index))
      text_printf(&k->printer.body, "  _ = %s;\n", use.text);
  }
  text_printf(k->text, "}\n");
  return true;
}

static bool declare_workgroup_memory(Kernel *k, MlirBlock body, int first) {
  MlirOperation kernel = k->printer.kernel;
  MlirAttribute declared = op_attribute(kernel, "workgroup_attributions");
  int64_t end = first + (declared.ptr ? mlirIntegerAttrGetValueInt(declared) : 0);
  if (end != mlirBlockGetNumArguments(body))
    return refuse(kernel, "it has private attributions");
  int64_t room = WEBGPU_SHARED_BYTES / 4;
  for (int i = first; i < end; i++) {
    MlirValue memref = mlirBlockGetArgument(body, i);
    Memory memory;
    if (!add_memory(k, memref, &memory))
      return false;
    int64_t size = mlirShapedTypeGetDimSize(type_of(memref), 0);
    if (memory.element != ELEMENT_F32 || size < 1 || size > room)
      return refuse(kernel, "its workgroup memory must be f32 of a static size, 16 KiB at most");
    room -= size;
    text_printf(k->text, "var<workgroup> %s: array<%s, %" PRId64 ">;\n", memory.name.text,
                array_element_type(&memory), array_length(&memory, size));
  }
  return true;
}

static bool declare_arguments(Kernel *k, MlirBlock body) {
  MlirType type = mlirTypeAttrGetValue(op_attribute(k->printer.kernel, "function_type"));
  int count = (int)mlirFunctionTypeGetNumInputs(type);
  int next = 0;
  while (next < count && !mlirTypeIsAIndex(mlirFunctionTypeGetInput(type, next)))
    if (!declare_binding(k, mlirBlockGetArgument(body, next++)))
      return false;
  return declare_uniforms(k, body, next, count) && declare_workgroup_memory(k, body, count);
}

static void print_function(const Kernel *k) {
  // Each has its name in WGSL, the name of its parameter, and its type.
  static const char *const BUILTINS[][3] = {
      {"local_invocation_id", "invocation", "vec3<u32>"},
      {"workgroup_id", "workgroup", "vec3<u32>"},
      {"num_workgroups", "workgroups", "vec3<u32>"},
      {"subgroup_invocation_id", "subgroup_invocation_id", "u32"},
      {"subgroup_id", "subgroup_id", "u32"},
      {"subgroup_size", "subgroup_size", "u32"},
      {"num_subgroups", "num_subgroups", "u32"}};
  const char *body = text_string(&k->printer.body);
  text_printf(k->text, "\n@compute @workgroup_size(%d)\nfn %s(", WEBGPU_WORKGROUP_SIZE,
              k->entry->name.text);
  const char *gap = "\n";
  for (int i = 0; i < COUNT_OF(BUILTINS); i++) {
    if (!mentions(body, BUILTINS[i][1]) ||
        (strstr(BUILTINS[i][0], "subgroup") && !k->printer.uses_subgroups))
      continue;
    text_printf(k->text, "%s  @builtin(%s) %s: %s,\n", gap, BUILTINS[i][0], BUILTINS[i][1],
                BUILTINS[i][2]);
    gap = "";
  }
  text_printf(k->text, ") {\n%s}\n", body);
}

bool print_kernel(MlirOperation kernel, int number, Text *text, EntryPoint *entry) {
  Kernel k = {{kernel, .expressions = {sizeof(Expression)}, .memories = {sizeof(Memory)}},
              number,
              text,
              entry};
  Description module = identifier_for(symbol_name(mlirOperationGetParentOperation(kernel)), "gpu");
  Description own = identifier_for(symbol_name(kernel), "kernel");
  entry->name = claim_global(&k, describe("%s_%s", module.text, own.text));
  text_printf(text, "\n// ---- %s ----\n\n", entry->name.text);
  MlirBlock body = op_body(kernel, 0);
  bool ok = declare_arguments(&k, body) && print_block(&k.printer, body);
  if (ok && (k.printer.is_out_of_memory || k.printer.body.failed || k.taken.failed))
    ok = error_out_of_memory(mlirOperationGetLocation(kernel));
  if (ok)
    print_function(&k);
  entry->uses_subgroups = k.printer.uses_subgroups;
  text_deinit(&k.taken);
  text_deinit(&k.printer.body);
  record_map_deinit(&k.printer.expressions);
  record_map_deinit(&k.printer.memories);
  return ok;
}
