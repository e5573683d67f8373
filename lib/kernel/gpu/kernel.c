#include "lib/kernel/gpu/kernel.h"

#include "lib/builder/control.h"
#include "lib/builder/function.h"
#include "lib/kernel/gpu/body.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>

enum { MAX_ARGUMENTS = MAX_KERNEL_ARGUMENTS + 2 * GEOMETRY_COUNT + 2 };

// A kernel's arguments: each value on the host, and the field of its Bindings that gets it.
typedef struct {
  int count;
  Value values[MAX_ARGUMENTS];
  Value *fields[MAX_ARGUMENTS];
  char names[MAX_ARGUMENTS][32];
} Arguments;

static void add_argument(Arguments *arguments, Value *field, const char *name) {
  if (!field->ptr)
    return;
  snprintf(arguments->names[arguments->count], sizeof arguments->names[0], "%.31s", name);
  arguments->values[arguments->count] = *field;
  arguments->fields[arguments->count++] = field;
}

static void list_arguments(const Recipe *recipe, Bindings *own, Arguments *arguments) {
  KernelArguments *given = &own->arguments;
  arguments->count = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    add_argument(arguments, &given->buffers[tensor], recipe->tensors[tensor].name);
  add_argument(arguments, &own->partials, "partials");
  add_argument(arguments, &own->pack.buffer, "pack");
  for (int dim = 0; dim < recipe->rank; dim++)
    add_argument(arguments, &given->sizes[dim], describe("size%d", dim).text);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    add_argument(arguments, &given->offsets[tensor], "offset");
    for (int dim = 0; dim < recipe->rank; dim++)
      add_argument(arguments, &given->strides[tensor][dim], "stride");
  }
  for (GeometryField field = 0; field < GEOMETRY_COUNT; field++) {
    const char *name = geometry_field_name(field);
    add_argument(arguments, &own->geometry.fields[field], name);
    add_argument(arguments, &own->split.fields[field], describe("split_%s", name).text);
  }
}

static void open_module(Builder *b, GpuModule *module) {
  if (module->op.ptr) {
    mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, op_body(module->op, 0));
    return;
  }
  char name[512];
  snprintf(name, sizeof name, "%.*s_gpu", (int)module->host_name.length, module->host_name.data);
  mlirRewriterBaseClearInsertionPoint(b->rewriter);
  module->op = ir_op(b, "gpu.module", ATTRIBUTES({"sym_name", ir_string_attribute(b, name)}),
                     .region_count = 1);
  mlirSymbolTableInsert(module->symbols, module->op);
  ir_enter(b, module->op, 0, NULL, 0);
}

static MlirType shared_memory_type(Builder *b, Element element, int64_t size) {
  return mlirMemRefTypeContiguousGet(ir_element_type(b, element), 1, &size,
                                     ir_parse_attribute(b, "#gpu.address_space<workgroup>"));
}

static Value add_named_argument(Builder *b, MlirBlock body, MlirType type, const char *name) {
  return mlirBlockAddArgument(body, type,
                              mlirLocationNameGet(b->context, string_ref(name), b->location));
}

// Null unless both are static. It lets LLVM compute indices in 32 bits.
static MlirAttribute known_sizes(Builder *b, int64_t x, int64_t y) {
  if (x == DYNAMIC_SIZE || y == DYNAMIC_SIZE)
    return (MlirAttribute){0};
  return mlirDenseI32ArrayGet(b->context, 3, (int32_t[]){(int32_t)x, (int32_t)y, 1});
}

// Leaves in `arguments` the values that the launch must pass.
static void drop_unused_arguments(Builder *b, MlirOperation kernel, Arguments *arguments) {
  MlirBlock body = op_body(kernel, 0);
  MlirType types[MAX_ARGUMENTS];
  int count = 0;
  for (int i = 0; i < arguments->count; i++) {
    if (!is_used(mlirBlockGetArgument(body, count))) {
      mlirBlockEraseArgument(body, (unsigned)count);
      continue;
    }
    types[count] = type_of(arguments->values[i]);
    arguments->values[count++] = arguments->values[i];
  }
  arguments->count = count;
  op_set_attribute(kernel, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(b->context, count, types, 0, NULL)));
}

// Unless it is told that one workgroup on a multiprocessor will do, ptxas spills a few registers of
// such kernels to make room for another. The others are faster for its thrift.
static bool tends_to_spill(const Recipe *recipe, const Job *job, const Geometry *geometry) {
  if (geometry->width == 1)
    return true;
  bool is_dynamic = recipe_count(recipe, ALL_AXES(recipe->rank)) == DYNAMIC_SIZE;
  if (job->kind != JOB_HOLD)
    return is_dynamic;
  return recipe_count(recipe, geometry->along) == DYNAMIC_SIZE &&
         recipe_element_map(recipe)->has_transcendental;
}

// A static value becomes a constant in the kernel.
static MlirOperation emit_kernel(Builder *b, const Recipe *recipe, const Job *job, Bindings own,
                                 const Value *grid, Arguments *arguments) {
  list_arguments(recipe, &own, arguments);
  int width = own.geometry.width;
  Description name = describe(width > 1 ? "%s_vec%d" : "%s", job->name, width);
  // Without a type until the arguments are settled.
  MlirOperation kernel = ir_op(
      b, "gpu.func", .region_count = 1,
      ATTRIBUTES(
          {"sym_name", ir_string_attribute(b, name.text)}, {"gpu.kernel", ir_unit_attribute(b)},
          {"function_type", mlirTypeAttrGet(mlirFunctionTypeGet(b->context, 0, NULL, 0, NULL))},
          {"known_block_size", known_sizes(b, own.geometry.target->workgroup_size, 1)},
          {"known_grid_size", known_sizes(b, static_value(grid[0]), static_value(grid[1]))}));
  if (own.geometry.target->has_pointers && tends_to_spill(recipe, job, &own.geometry))
    op_set_attribute(kernel, "nvvm.minctasm", ir_integer_attribute(b, 32, 1));
  MlirBlock body = ir_enter(b, kernel, 0, NULL, 0);
  for (int i = 0; i < arguments->count; i++) {
    Value argument =
        add_named_argument(b, body, type_of(arguments->values[i]), arguments->names[i]);
    int64_t known = static_value(arguments->values[i]);
    *arguments->fields[i] = known == DYNAMIC_SIZE ? argument : ir_index(b, known);
  }
  // LLVM divides by a shift where it can see a power of two.
  Value *fields = own.geometry.fields;
  if (fields[GEOMETRY_TEAM_LEVELS].ptr && static_value(fields[GEOMETRY_TEAM_SIZE]) == DYNAMIC_SIZE)
    fields[GEOMETRY_TEAM_SIZE] = ir_shift_left(b, ir_index(b, 1), fields[GEOMETRY_TEAM_LEVELS]);
  Value shared = add_named_argument(b, body, shared_memory_type(b, recipe->element, 0), "exchange");
  int shared_size = emit_gpu_body(b, recipe, job, &own, shared);
  ir_op(b, "gpu.return");
  mlirValueSetType(shared, shared_memory_type(b, recipe->element, shared_size));
  if (!shared_size)
    mlirBlockEraseArgument(body, (unsigned)arguments->count);
  op_set_attribute(kernel, "workgroup_attributions", ir_integer_attribute(b, 64, shared_size > 0));
  if (shared_size)
    op_set_attribute(kernel, "workgroup_attrib_attrs",
                     ir_parse_attribute(b, "[{llvm.align = 16 : i64}]"));
  ir_clean_up(b, kernel);
  drop_unused_arguments(b, kernel, arguments);
  return kernel;
}

// A dynamic size gives a job one kernel for each width, but some have the same width either way.
static void make_name_unique(MlirOperation module, MlirOperation kernel) {
  mlirOperationRemoveFromParent(kernel);
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  mlirSymbolTableInsert(symbols, kernel);
  mlirSymbolTableDestroy(symbols);
}

void launch_kernel(Builder *b, GpuModule *module, const Recipe *recipe, const Job *job,
                   const Bindings *bindings, Value workgroups) {
  const GpuTarget *target = bindings->geometry.target;
  IR_IF(b, has_work, ir_with(b, ir_not_equal, workgroups, 0)) {
    enum { GRID_AND_BLOCK = 6 };
    Value operands[GRID_AND_BLOCK + MAX_ARGUMENTS];
    operands[1] = ir_with(b, ir_ceil_div, workgroups, target->max_workgroups);
    operands[0] = ir_ceil_div(b, workgroups, operands[1]);
    operands[2] = operands[4] = operands[5] = ir_index(b, 1);
    operands[3] = ir_index(b, target->workgroup_size);

    MlirBlock resume = mlirRewriterBaseGetInsertionBlock(b->rewriter);
    open_module(b, module);
    Arguments arguments;
    MlirOperation kernel = emit_kernel(b, recipe, job, *bindings, operands, &arguments);
    mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, resume);
    // A reduction over no elements may leave a kernel nothing to write.
    if (!arguments.count || !mlirTypeIsAMemRef(type_of(arguments.values[0]))) {
      mlirRewriterBaseEraseOp(b->rewriter, kernel);
      continue;
    }
    make_name_unique(module->op, kernel);

    for (int i = 0; i < arguments.count; i++)
      operands[GRID_AND_BLOCK + i] = arguments.values[i];
    MlirAttribute leaf = mlirFlatSymbolRefAttrGet(b->context, symbol_name(kernel));
    ir_op(
        b, "gpu.launch_func", .operands = operands,
        .operand_count = GRID_AND_BLOCK + arguments.count,
        ATTRIBUTES({"kernel", mlirSymbolRefAttrGet(b->context, symbol_name(module->op), 1, &leaf)},
                   SEGMENTS(b, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, arguments.count, 0)));
  }
}
