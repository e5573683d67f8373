#include "lib/kernel/gpu/launches.h"

#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/kernel/gpu/body.h"
#include "lib/kernel/reduction.h"
#include "lib/kernel/summed.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>

enum { MAX_ARGUMENTS = MAX_KERNEL_ARGUMENTS + GEOMETRY_COUNT + 2 };

typedef struct {
  Builder *b;
  const Recipe *recipe;
  const GpuTarget *target;
  MlirSymbolTable symbols;
  // The host function's name, and the gpu.module, which the first kernel creates.
  MlirStringRef name;
  MlirOperation module;
  Bindings all;
  // Starts the names of the kernels.
  const char *prefix;
} Launcher;

// A kernel's arguments: each value on the host, and the field of its Bindings that gets it.
typedef struct {
  int count;
  Value values[MAX_ARGUMENTS];
  Value *targets[MAX_ARGUMENTS];
  char names[MAX_ARGUMENTS][32];
} Arguments;

static void add_argument(Arguments *arguments, Value *target, const char *name) {
  if (!target->ptr)
    return;
  snprintf(arguments->names[arguments->count], sizeof arguments->names[0], "%s", name);
  arguments->values[arguments->count] = *target;
  arguments->targets[arguments->count++] = target;
}

static void list_arguments(const Launcher *l, Bindings *own, Arguments *arguments) {
  *own = l->all;
  arguments->count = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(l->recipe))
    add_argument(arguments, &own->arguments.buffers[tensor], l->recipe->tensors[tensor].name);
  add_argument(arguments, &own->partials, "partials");
  add_argument(arguments, &own->pack.buffer, "pack");
  for (int dim = 0; dim < l->recipe->rank; dim++) {
    char name[16];
    snprintf(name, sizeof name, "size%d", dim);
    add_argument(arguments, &own->arguments.sizes[dim], name);
  }
  for (GeometryField field = 0; field < GEOMETRY_COUNT; field++)
    add_argument(arguments, &own->geometry.fields[field], geometry_field_name(field));
}

static void open_module(Launcher *l) {
  Builder *b = l->b;
  if (l->module.ptr) {
    mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, op_body(l->module, 0));
    return;
  }
  char name[512];
  snprintf(name, sizeof name, "%.*s_gpu", (int)l->name.length, l->name.data);
  mlirRewriterBaseClearInsertionPoint(b->rewriter);
  l->module = ir_op(b, "gpu.module", ATTRIBUTES({"sym_name", ir_string_attribute(b, name)}),
                    .region_count = 1);
  mlirSymbolTableInsert(l->symbols, l->module);
  ir_enter(b, l->module, 0, NULL, 0);
}

// A static value becomes a constant in the kernel, and one that it has no use for is dropped.
// Leaves in `arguments` the values that the launch must pass.
static MlirOperation emit_kernel(Launcher *l, const Job *job, Arguments *arguments) {
  Builder *b = l->b;
  Bindings own;
  list_arguments(l, &own, arguments);
  char name[64];
  snprintf(name, sizeof name, own.geometry.width > 1 ? "%s%s_vec%d" : "%s%s", l->prefix, job->name,
           own.geometry.width);
  open_module(l);
  int shared_size = job->packs ? 0 : shared_memory_size(l->recipe, &own.geometry);
  // Without a type until the arguments are settled.
  MlirOperation kernel = ir_op(
      b, "gpu.func", .region_count = 1,
      ATTRIBUTES(
          {"sym_name", ir_string_attribute(b, name)}, {"gpu.kernel", ir_unit_attribute(b)},
          {"function_type", mlirTypeAttrGet(mlirFunctionTypeGet(b->context, 0, NULL, 0, NULL))},
          {"known_block_size",
           mlirDenseI32ArrayGet(b->context, 3, (int32_t[]){l->target->workgroup_size, 1, 1})},
          {"workgroup_attributions", ir_integer_attribute(b, 64, shared_size > 0)}));
  MlirBlock body = ir_enter(b, kernel, 0, NULL, 0);
  for (int i = 0; i < arguments->count; i++) {
    MlirLocation named =
        mlirLocationNameGet(b->context, string_ref(arguments->names[i]), b->location);
    Value argument = mlirBlockAddArgument(body, type_of(arguments->values[i]), named);
    int64_t known = static_value(arguments->values[i]);
    *arguments->targets[i] = known == DYNAMIC_SIZE ? argument : ir_index(b, known);
  }
  Value shared = NO_VALUE;
  if (shared_size) {
    MlirType type = mlirMemRefTypeContiguousGet(
        ir_element_type(b, l->recipe->element), 1, (int64_t[]){shared_size},
        ir_parse_attribute(b, "#gpu.address_space<workgroup>"));
    shared = mlirBlockAddArgument(
        body, type, mlirLocationNameGet(b->context, string_ref("team_sums"), b->location));
  }
  emit_gpu_body(b, l->recipe, job, &own, shared);
  ir_op(b, "gpu.return");
  ir_clean_up(b, kernel);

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
  return kernel;
}

static void launch(Launcher *l, const Job *job, Value workgroups) {
  Builder *b = l->b;
  IR_IF(b, has_work, ir_with(b, ir_not_equal, workgroups, 0)) {
    MlirBlock resume = mlirRewriterBaseGetInsertionBlock(b->rewriter);
    Arguments arguments;
    MlirOperation kernel = emit_kernel(l, job, &arguments);
    mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, resume);
    // A reduction over no elements may leave a kernel nothing to write.
    if (!arguments.count || !mlirTypeIsAMemRef(type_of(arguments.values[0]))) {
      mlirRewriterBaseEraseOp(b->rewriter, kernel);
      continue;
    }

    enum { GRID_AND_BLOCK = 6 };
    Value operands[GRID_AND_BLOCK + MAX_ARGUMENTS];
    operands[1] = ir_with(b, ir_ceil_div, workgroups, l->target->max_workgroups);
    operands[0] = ir_ceil_div(b, workgroups, operands[1]);
    operands[2] = operands[4] = operands[5] = ir_index(b, 1);
    operands[3] = ir_index(b, l->target->workgroup_size);
    for (int i = 0; i < arguments.count; i++)
      operands[GRID_AND_BLOCK + i] = arguments.values[i];
    MlirAttribute leaf = mlirFlatSymbolRefAttrGet(b->context, symbol_name(kernel));
    ir_op(b, "gpu.launch_func", .operands = operands,
          .operand_count = GRID_AND_BLOCK + arguments.count,
          ATTRIBUTES({"kernel", mlirSymbolRefAttrGet(b->context, symbol_name(l->module), 1, &leaf)},
                     SEGMENTS(b, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, arguments.count, 0)));
  }
}

static bool can_bind(const Launcher *l, TensorSet tensors) {
  int scratch = (l->all.partials.ptr != NULL) + (l->all.pack.tensors != 0);
  return count_bits(tensors & ~l->all.pack.tensors) + scratch <= l->target->max_bindings;
}

// What a launch of the map of elements reads, with the maps of fibers that it needs.
static TensorSet read_for_map(const Recipe *recipe) {
  TensorSet reads = recipe_element_map(recipe)->reads;
  for (const Phase *phase = recipe->phases; phase < recipe_element_map(recipe); phase++)
    reads |= phase->defines ? phase->reads : 0;
  return reads;
}

// Copies into the pack the inputs that can't be bound beside one result and a reduction's partials.
// The variables that summed.h saves are in the pack too, and their kernel writes them there.
static void launch_packing(Launcher *l, const Recipe *whole) {
  Builder *b = l->b;
  const Recipe *recipe = l->recipe;
  const Value *sizes = l->all.arguments.sizes;
  int room =
      l->target->max_bindings - 1 - (recipe_reduction_count(whole, NULL) || recipe_summed(whole));
  Pack *pack = &l->all.pack;
  pack->tensors = tensors_to_pack(recipe, read_for_map(recipe), variable_tensors(whole), room);
  if (!pack->tensors)
    return;
  pack->buffer = ir_alloc_flat(b, pack_start(b, recipe, sizes, pack->tensors, MAX_TENSORS),
                               ir_element_type(b, recipe->element));
  FOR_EACH_BIT(tensor, pack->tensors & ~variable_tensors(whole)) {
    Value count = ir_product(b, sizes, recipe->tensors[tensor].varies);
    launch(l, &(Job){describe("pack_%s", recipe->tensors[tensor].name).text, .packs = BIT(tensor)},
           ir_with(b, ir_ceil_div, count, l->target->workgroup_size));
  }
}

// Launches a job that ends with the map of elements. If that would bind too many buffers, each
// tensor that it writes gets a launch of its own, named after the tensor from the second on.
static void launch_map(Launcher *l, Job job, Value workgroups) {
  TensorSet writes = recipe_element_map(l->recipe)->writes;
  job.writes = writes;
  if (writes && can_bind(l, read_for_map(l->recipe) | writes)) {
    launch(l, &job, workgroups);
    return;
  }
  FOR_EACH_BIT(tensor, writes) {
    job.writes = BIT(tensor);
    job.name = writes & bits_below(tensor) ? l->recipe->tensors[tensor].name : job.name;
    launch(l, &job, workgroups);
  }
}

// One vector for each invocation.
static void launch_without_reduction(Launcher *l) {
  const Recipe *recipe = l->recipe;
  Value elements = ir_product(l->b, l->all.arguments.sizes, ALL_AXES(recipe->rank));
  int per_workgroup = l->all.geometry.width * l->target->workgroup_size;
  launch_map(l, (Job){"map"}, ir_with(l->b, ir_ceil_div, elements, per_workgroup));
}

// A launch for each reduction, one for the map of elements, and one for what the maps of fibers
// write.
static void launch_in_parts(Launcher *l, Value workgroups) {
  Builder *b = l->b;
  const Recipe *recipe = l->recipe;
  const Phase *map = recipe_element_map(recipe);
  Value parts = l->all.geometry.fields[GEOMETRY_PARTS];
  Value per_part =
      partials_per_part(b, recipe, ir_product(b, l->all.arguments.sizes, recipe->kept));
  l->all.partials =
      ir_alloc_flat(b, ir_mul(b, per_part, parts), ir_element_type(b, recipe->element));
  Value all_parts = ir_mul(b, workgroups, parts);
  int merged = 0;
  for (const Phase *phase = recipe->phases; phase < map; phase++)
    if (phase->kind == PHASE_REDUCE)
      launch(l, &(Job){phase->name, 0, merged++, .saves = true, .is_by_part = true}, all_parts);
  launch_map(l, (Job){map->name, 0, merged, .is_by_part = true}, all_parts);
  TensorSet rest = recipe_written(recipe) & ~map->writes;
  if (rest)
    launch(l, &(Job){"report", rest, merged}, workgroups);
}

static void launch_with_reduction(Launcher *l) {
  Builder *b = l->b;
  Geometry *geometry = &l->all.geometry;
  plan_geometry(b, l->recipe, l->all.arguments.sizes, geometry);
  Value workgroups = geometry_workgroups(b, geometry);
  // The kernels of a split reduction each bind fewer buffers.
  Phase all = phases_from(l->recipe, l->recipe->phases);
  Value is_whole = can_bind(l, all.reads | all.writes)
                       ? ir_with(b, ir_equal, geometry->fields[GEOMETRY_PARTS], 1)
                       : ir_bool(b, false);
  IR_IF_ELSE(b, whole, is_whole) {
    if (whole.holds)
      launch(l, &(Job){l->recipe->name, all.writes}, workgroups);
    else
      launch_in_parts(l, workgroups);
  }
}

static void launch_recipe(Launcher *l, const Recipe *recipe, const char *prefix) {
  l->recipe = recipe;
  l->prefix = prefix;
  l->all = (Bindings){l->all.arguments, .pack = l->all.pack, {l->target, l->all.geometry.width}};
  if (recipe_reduction_count(recipe, NULL))
    launch_with_reduction(l);
  else
    launch_without_reduction(l);
}

MlirOperation emit_gpu_launches(Builder *b, MlirSymbolTable symbols, const char *name,
                                const Recipe *recipe, const GpuTarget *target) {
  MlirType types[MAX_KERNEL_ARGUMENTS];
  int count = kernel_argument_types(b, recipe, types);
  MlirOperation function = ir_function_open(b, symbols, name, types, count);
  const Recipe first = recipe_before_sums(recipe);
  Launcher l = {b, &first, target, symbols, symbol_name(function), .prefix = ""};
  l.all =
      (Bindings){read_kernel_arguments(b, recipe, op_body(function, 0)), .geometry = {target, 1}};
  launch_packing(&l, recipe);
  Value left = ir_with(b, ir_rem, l.all.arguments.sizes[recipe->rank - 1], target->vector_width);
  IR_IF_ELSE(b, has_vectors, ir_with(b, ir_equal, left, 0)) {
    l.all.geometry.width = has_vectors.holds ? target->vector_width : 1;
    launch_recipe(&l, &first, "");
    for (TensorSet remaining = recipe_summed(recipe); remaining;) {
      Recipe sums = recipe_of_sums(recipe, &remaining);
      Description prefix = describe("%s_", sums.name);
      sums.name = "sum";
      launch_recipe(&l, &sums, prefix.text);
    }
  }
  ir_function_close(b, function);
  return function;
}
