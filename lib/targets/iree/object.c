#include "lib/targets/iree/object.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/dialects.h"
#include "lib/builder/function.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/cpu/function.h"
#include "lib/kernel/cpu/workgroups.h"
#include "lib/lowering/symbols.h"
#include "lib/support/diagnostics.h"
#include "lib/targets/llvm/codegen.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Diagnostics.h>

MlirType binding_type(Builder *b) {
  return mlirTypeParseGet(b->context, string_ref("memref<?xi8, strided<[1], offset: ?>>"));
}

// No kernel asks a buffer for its length, so a dynamic one need not be right.
static Value as_buffer(Builder *b, Value binding, MlirType type) {
  MlirOperation metadata = ir_metadata(b, binding);
  Value any = op_result(metadata, 2);
  MlirType bytes = ir_flat_buffer_type(ir_integer_type(b, 8), DYNAMIC_SIZE);
  Value whole = ir_flatten(b, op_result(metadata, 0), bytes, any);
  int64_t length = shape_of(type).sizes[0];
  return ir_view(b, whole, op_result(metadata, 1),
                 length == DYNAMIC_SIZE ? any : ir_index(b, length), scalar_of(type));
}

static void emit_module(MlirModule module, const IreeKernel *kernel) {
  MlirContext context = mlirModuleGetContext(module);
  Builder *b = &(Builder){mlirIRRewriterCreate(context), context, mlirLocationUnknownGet(context)};
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirModuleGetOperation(module));
  MlirOperation callee = emit_cpu_kernel(b, symbols, "kernel", kernel->recipe, kernel->machine);
  int count = (int)mlirBlockGetNumArguments(op_body(callee, 0));
  MlirType own[MAX_KERNEL_ARGUMENTS + WORKGROUP_ARGUMENT_COUNT];
  MlirType types[COUNT_OF(own)];
  for (int i = 0; i < count; i++) {
    own[i] = type_of(mlirBlockGetArgument(op_body(callee, 0), i));
    types[i] = mlirTypeIsAMemRef(own[i]) ? binding_type(b) : own[i];
  }
  MlirOperation entry = ir_function_open(b, symbols, kernel->name, types, count);
  op_set_attribute(entry, "sym_visibility", ir_string_attribute(b, "public"));
  op_set_attribute(entry, KERNEL_ATTRIBUTE, ir_unit_attribute(b));
  mlirOperationRemoveAttributeByName(entry, string_ref("llvm.linkage"));
  Value arguments[COUNT_OF(own)];
  for (int i = 0; i < count; i++) {
    Value argument = mlirBlockGetArgument(op_body(entry, 0), i);
    arguments[i] = mlirTypeIsAMemRef(own[i]) ? as_buffer(b, argument, own[i]) : argument;
  }
  ir_call(b, callee, arguments, count);
  ir_function_close(b, entry);
  mlirSymbolTableDestroy(symbols);
  mlirIRRewriterDestroy(b->rewriter);
}

static MlirLogicalResult note_problem(MlirDiagnostic diagnostic, void *problem) {
  mlirDiagnosticPrint(diagnostic, text_callback, problem);
  return mlirLogicalResultSuccess();
}

// In a context of its own, since a pass may load no dialect into the one that it runs in.
bool compile_kernel(const IreeKernel *kernel, MlirLocation location, Text *object) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  insert_upstream_dialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  load_gpu_dialects(context);
  Text problem = {0};
  mlirContextAttachDiagnosticHandler(context, note_problem, &problem, NULL);

  MlirModule module = mlirModuleCreateEmpty(mlirLocationUnknownGet(context));
  emit_module(module, kernel);
  ToLlvmOptions options = {*kernel->options, "simd"};
  options.cpu.threads = 1;
  ObjectFile file = {0};
  bool ok =
      rename_symbols(module) && compile_to_object(module, &options, EXPORT_C_INTERFACES, &file);
  *object = file.bytes;
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  ok = ok || error_at(location, "cannot compile the kernel: %s", text_string(&problem));
  text_deinit(&problem);
  return ok;
}
