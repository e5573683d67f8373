// MLIR doesn't know IREE's dialects, so their ops are unregistered, and print in the generic form.
#include "lib/targets/iree/executable.h"

#include "lib/builder/arith.h"
#include "lib/builder/function.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/cpu/workgroups.h"
#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinTypes.h>

enum { MAX_ARGUMENTS = MAX_KERNEL_ARGUMENTS + WORKGROUP_ARGUMENT_COUNT };

// IREE links all executables into one, so the name must be unique.
Description export_of(const char *executable) {
  return describe("%s_dispatch", executable);
}

// Null after a failure.
static MlirAttribute objects_attribute(Builder *b, const IreeKernel *kernel) {
  Text object = {0};
  Text text = {0};
  bool ok = compile_kernel(kernel, b->location, &object);
  text_printf(
      &text,
      "#hal.executable.objects<{#hal.executable.target<\"llvm-cpu\", \"embedded-elf-%s\"> = "
      "[#hal.executable.object<{path = \"%s.o\", data = dense<\"0x",
      kernel->machine->target.is_x86 ? "x86_64" : "arm_64", kernel->name);
  for (size_t i = 0; i < object.length; i++)
    text_printf(&text, "%02X", (unsigned char)object.data[i]);
  text_printf(&text, "\"> : vector<%zuxi8>}>]}>", object.length);
  ok = ok && (!text.failed || error_out_of_memory(b->location));
  MlirAttribute attribute = ok ? ir_parse_attribute(b, text_string(&text)) : (MlirAttribute){0};
  text_deinit(&object);
  text_deinit(&text);
  return attribute;
}

static void emit_export(Builder *b, const char *name) {
  MlirOperation op =
      ir_op(b, "stream.executable.export", .region_count = 1,
            ATTRIBUTES({"sym_name", ir_string_attribute(b, name)},
                       {"function_ref", mlirFlatSymbolRefAttrGet(b->context, string_ref(name))}));
  MlirBlock body = ir_enter(b, op, 0, (MlirType[]){ir_index_type(b)}, 1);
  Value one = ir_index(b, 1);
  ir_op(b, "stream.return", OPERANDS(mlirBlockGetArgument(body, 0), one, one));
  ir_leave(b, op);
}

// The kernel takes its sizes apart from its buffers, so any length will do.
static Value bytes_of(Builder *b, Value binding) {
  Value start = ir_index(b, 0);
  Value length = ir_index(b, 1);
  return ir_value(b, "stream.binding.subspan", OPERANDS(binding, start, length),
                  RESULTS(binding_type(b)));
}

static void emit_entry(Builder *b, const IreeKernel *kernel, bool has_scratch) {
  const Recipe *recipe = kernel->recipe;
  MlirType types[MAX_ARGUMENTS] = {ir_index_type(b)};
  int count = 1;
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      types[count++] = ir_index_type(b);
  for (int i = count_bits(recipe_tensors(recipe)) + has_scratch; i > 0; i--)
    types[count++] = mlirTypeParseGet(b->context, string_ref("!stream.binding"));
  MlirOperation entry = ir_function(b, export_of(kernel->name).text,
                                    mlirFunctionTypeGet(b->context, count, types, 0, NULL), false);
  MlirBlock body = ir_enter(b, entry, 0, types, count);

  KernelArguments arguments = {0};
  int next = 1;
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      arguments.sizes[dim] = mlirBlockGetArgument(body, next++);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    arguments.buffers[tensor] = bytes_of(b, mlirBlockGetArgument(body, next++));
  Value values[MAX_ARGUMENTS];
  count = list_kernel_arguments(recipe, &arguments, values);
  values[count++] = mlirBlockGetArgument(body, 0);
  values[count++] = ir_value(b, "stream.dispatch.workgroup.id", RESULTS(ir_index_type(b)),
                             ATTRIBUTES({"dimension", mlirIntegerAttrGet(ir_index_type(b), 0)}));
  // A kernel that needs no scratch never touches it, so any binding will do.
  values[count++] = has_scratch ? bytes_of(b, mlirBlockGetArgument(body, next)) : values[0];

  for (int i = 0; i < count; i++)
    types[i] = type_of(values[i]);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, entry);
  MlirOperation import =
      ir_function(b, kernel->name, mlirFunctionTypeGet(b->context, count, types, 0, NULL), true);
  op_set_attribute(import, "hal.import.static", ir_unit_attribute(b));
  op_set_attribute(import, "llvm.emit_c_interface", ir_unit_attribute(b));
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, body);
  ir_call(b, import, values, count);
  ir_op(b, "func.return");
}

MlirOperation emit_executable(Builder *b, const IreeKernel *kernel, bool has_scratch) {
  MlirAttribute objects = objects_attribute(b, kernel);
  if (!objects.ptr)
    return (MlirOperation){0};
  MlirOperation executable = ir_op(b, "stream.executable", .region_count = 1,
                                   ATTRIBUTES({"sym_name", ir_string_attribute(b, kernel->name)},
                                              {"sym_visibility", ir_string_attribute(b, "private")},
                                              {"hal.executable.objects", objects}));
  ir_enter(b, executable, 0, NULL, 0);
  emit_export(b, export_of(kernel->name).text);
  MlirOperation module = ir_op(b, "builtin.module", .region_count = 1);
  ir_op(b, "stream.executable.end");
  ir_enter(b, module, 0, NULL, 0);
  emit_entry(b, kernel, has_scratch);
  return executable;
}
