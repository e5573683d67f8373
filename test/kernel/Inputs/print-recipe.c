// print-recipe RECIPE BACK_END ELEMENT VARIANT DIM...: one of the kernels of recipes.h, as MLIR.
//
// A DIM is a size or '?', and then 'k' if it is kept.
#include "lib/builder/dialects.h"
#include "lib/kernel/cpu/function.h"
#include "lib/kernel/gpu/launches.h"
#include "lib/kernel/linalg/generics.h"
#include "recipes.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Recipe recipe_for(const char *name, Element input, const char *variant, char **dims,
                         int rank) {
  Recipe r = {name, rank, .element = ELEMENT_F32, .tensors = {{"x", input, ALL_AXES(rank)}}};
  for (int dim = 0; dim < rank; dim++) {
    r.sizes[dim] = dims[dim][0] == '?' ? DYNAMIC_SIZE : strtol(dims[dim], NULL, 10);
    r.kept |= strchr(dims[dim], 'k') ? BIT(dim) : 0;
  }
  for (int variable = 0; variable < MAX_VARIABLES; variable++)
    r.variable_names[variable] = "variable";
  if (strcmp(name, "softmax") == 0)
    write_softmax(&r, variant);
  else if (strcmp(name, "int8_norm") == 0)
    write_int8_norm(&r);
  else
    write_regression(&r, variant);
  return r;
}

static void emit_linalg_function(Builder *b, const Recipe *recipe) {
  int count = count_bits(recipe_tensors(recipe));
  int result_count = count_bits(recipe_written(recipe));
  int read_count = count - result_count;
  MlirType types[MAX_TENSORS] = {0};
  for (int i = 0; i < count; i++) {
    Shape shape = {recipe->rank};
    for (int dim = 0; dim < recipe->rank; dim++)
      shape.sizes[dim] = HAS_BIT(recipe->tensors[i].varies, dim) ? recipe->sizes[dim] : 1;
    types[i] = shape_tensor_type(&shape, ir_element_type(b, recipe->tensors[i].element));
  }

  MlirType type =
      mlirFunctionTypeGet(b->context, read_count, types, result_count, types + read_count);
  MlirOperation function = ir_op(b, "func.func", .region_count = 1,
                                 ATTRIBUTES({"sym_name", ir_string_attribute(b, "main")},
                                            {"function_type", mlirTypeAttrGet(type)}));
  MlirBlock body = ir_enter(b, function, 0, types, read_count);
  Value tensors[MAX_TENSORS] = {0};
  for (int i = 0; i < read_count; i++)
    tensors[i] = mlirBlockGetArgument(body, i);
  emit_linalg(b, recipe, tensors);
  ir_op(b, "func.return", .operands = tensors + read_count, .operand_count = result_count);
}

static void emit(Builder *b, MlirOperation module, const char *back_end, const Recipe *recipe) {
  GpuTarget small_gpu = *gpu_target("webgpu");
  small_gpu.max_workgroups = small_gpu.max_bindings = 5;
  small_gpu.load_bytes = 1;
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  CpuMachine machine = {
      {.vector_bits = 256, .level1 = 32 << 10, .level2 = 1 << 20, .last_level = 32 << 20},
      strcmp(back_end, "threads") == 0 ? 3 : 1};
  if (strcmp(back_end, "linalg") == 0) {
    emit_linalg_function(b, recipe);
  } else if (strstr(back_end, "gpu")) {
    mlirOperationSetAttributeByName(module, string_ref("gpu.container_module"),
                                    ir_unit_attribute(b));
    emit_gpu_launches(b, symbols, "kernel", recipe,
                      strstr(back_end, "small") ? &small_gpu : gpu_target("webgpu"));
  } else {
    emit_cpu_kernel(b, symbols, "kernel", recipe, &machine);
  }
  mlirSymbolTableDestroy(symbols);
}

int main(int argc, char **argv) {
  if (argc < 6 || argc > 5 + MAX_RANK)
    return 1;
  Element input = strcmp(argv[3], "bf16") == 0 ? ELEMENT_BF16 : ELEMENT_F32;
  Recipe recipe = recipe_for(argv[1], input, argv[4], argv + 5, argc - 5);
  MlirContext context = mlirContextCreate();
  load_gpu_dialects(context);
  MlirLocation location = mlirLocationUnknownGet(context);
  MlirModule module = mlirModuleCreateEmpty(location);
  Builder b = builder_at_end(mlirIRRewriterCreate(context), mlirModuleGetBody(module), location);
  emit(&b, mlirModuleGetOperation(module), argv[2], &recipe);
  Text text = {0};
  mlirOperationPrint(mlirModuleGetOperation(module), text_callback, &text);
  puts(text_string(&text));
  text_deinit(&text);
  mlirIRRewriterDestroy(b.rewriter);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
