#include "lib/targets/iree/pass.h"

#include "dialect/build.h"
#include "dialect/patterns.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/kernel/cpu/workgroups.h"
#include "lib/kernel/norm/recipes.h"
#include "lib/lowering/kernel_call.h"
#include "lib/support/diagnostics.h"
#include "lib/targets/iree/executable.h"

#include <mlir-c/BuiltinTypes.h>

enum { MAX_BINDINGS = MAX_TENSORS + 1 };

typedef struct {
  CpuMachine machine;
  const CpuOptions *options;
  MlirOperation module;
  MlirSymbolTable symbols;
  bool failed;
} Conversion;

// The operands of an op's dispatches. The results are null until the first has made them, and are
// tied to the results of the later ones.
typedef struct {
  Value sizes[MAX_DIMS];
  int size_count;
  Value tensors[MAX_BINDINGS];
  Extents extents[MAX_BINDINGS];
  MlirType types[MAX_BINDINGS];
  int input_count;
  int count;
} Operands;

// IREE has flags that turn every float of some type into another, and miss the machine code. A cast
// to integers makes that an error. IREE can't compile such a cast of a single element.
static MlirType dispatched_type(Builder *b, const Shape *shape, Element element) {
  int64_t count = shape_count(shape, ALL_AXES(shape->rank));
  return shape_tensor_type(shape, count == 0 || count == 1
                                      ? ir_element_type(b, element)
                                      : ir_integer_type(b, 8 * element_bytes(element)));
}

static Value bitcast(Builder *b, Value tensor, MlirType type) {
  if (mlirTypeEqual(type_of(tensor), type))
    return tensor;
  return ir_value(b, "tensor.bitcast", OPERANDS(tensor), RESULTS(type));
}

static void add_tensor(Builder *b, Operands *all, Value tensor, Extents extents, Element element) {
  MlirType type = all->types[all->count] = dispatched_type(b, &extents.shape, element);
  all->extents[all->count] = extents;
  all->tensors[all->count++] = tensor.ptr ? bitcast(b, tensor, type) : tensor;
  all->input_count += tensor.ptr != NULL;
}

static void emit_dispatch(Builder *b, const char *executable, Dispatch dispatch, Operands *all) {
  Value values[2 + MAX_DIMS + MAX_BINDINGS * (1 + 2 * MAX_RANK)] = {dispatch.workgroups,
                                                                    dispatch.step};
  int count = 2;
  for (int i = 0; i < all->size_count; i++)
    values[count++] = all->sizes[i];
  MlirAttribute ties[MAX_BINDINGS];
  for (int i = 0; i < all->count; i++) {
    ties[i] = mlirIntegerAttrGet(ir_index_type(b), all->tensors[i].ptr ? count - 1 : -1);
    if (all->tensors[i].ptr)
      values[count++] = all->tensors[i];
  }
  int arguments_end = count;
  for (int i = 0; i < all->count; i++)
    count += all->tensors[i].ptr ? dynamic_sizes(&all->extents[i], values + count) : 0;
  int sizes_end = count;
  for (int i = all->input_count; i < all->count; i++)
    count += dynamic_sizes(&all->extents[i], values + count);

  int result_count = all->count - all->input_count;
  MlirAttribute export =
      mlirFlatSymbolRefAttrGet(b->context, string_ref(export_of(executable).text));
  MlirAttribute entry = mlirSymbolRefAttrGet(b->context, string_ref(executable), 1, &export);
  MlirOperation op = ir_op(
      b, "flow.dispatch", .operands = values, .operand_count = count,
      .results = all->types + all->input_count, .result_count = result_count,
      ATTRIBUTES(
          {"entry_points", mlirArrayAttrGet(b->context, 1, &entry)},
          {"tied_operands", mlirArrayAttrGet(b->context, result_count, ties + all->input_count)},
          SEGMENTS(b, 1, arguments_end - 1, sizes_end - arguments_end, count - sizes_end)));
  for (int i = 0; i < result_count; i++)
    all->tensors[all->input_count + i] = op_result(op, i);
}

// Gives the name. It has the kernel's hash, since IREE links all objects together.
static Description find_executable(Conversion *c, MlirLocation location, const Recipe *recipe,
                                   bool has_scratch) {
  Description name =
      unique_kernel_name(recipe, &(BackEnd){NULL, describe_cpu_machine, &c->machine});
  c->failed |= !name.text[0] && !error_out_of_memory(location);
  if (c->failed || mlirSymbolTableLookup(c->symbols, string_ref(name.text)).ptr)
    return name;
  MlirBlock body = op_body(c->module, 0);
  Builder b = builder_at_end(mlirIRRewriterCreateFromOp(c->module), body, location);
  MlirOperation executable =
      emit_executable(&b, &(IreeKernel){name.text, recipe, &c->machine, c->options}, has_scratch);
  c->failed = !executable.ptr;
  if (executable.ptr)
    mlirSymbolTableInsert(c->symbols, executable);
  mlirIRRewriterDestroy(b.rewriter);
  return name;
}

static bool lower(Builder *b, const NormOp *given, const void *conversion) {
  Conversion *c = *(Conversion *const *)conversion;
  NormOp op = without_unused_sum(given);
  LayerView view = layer_view(&op);
  Recipe recipe = recipe_of_op(&op, &view);
  ir_check_sizes(b, given);
  Extents grid = ir_grid_extents(b, &op, &view, &recipe);
  AxisSet joined[MAX_DIMS];
  recipe_simplify(&recipe, joined);

  Operands all = {0};
  Value sizes[MAX_DIMS];
  for (int dim = 0; dim < recipe.rank; dim++) {
    sizes[dim] = ir_product(b, grid.sizes, joined[dim]);
    if (recipe.sizes[dim] == DYNAMIC_SIZE)
      all.sizes[all.size_count++] = sizes[dim];
  }
  FOR_EACH_BIT(tensor, recipe_tensors(&recipe)) {
    Value operand = tensor < OPERAND_COUNT ? op.operands[tensor] : NO_VALUE;
    add_tensor(b, &all, operand,
               operand.ptr ? ir_extents(b, operand)
                           : ir_result_extents(b, &op, (Result)(tensor - RESULT_TENSOR(0))),
               recipe.tensors[tensor].element);
  }
  Dispatches dispatches = ir_dispatches(b, &recipe, &c->machine, sizes);
  int64_t scratch = static_value(dispatches.scratch_bytes);
  if (scratch != 0)
    add_tensor(b, &all, NO_VALUE, (Extents){{1, {scratch}}, {dispatches.scratch_bytes}},
               ELEMENT_I8);
  Description executable = find_executable(c, b->location, &recipe, scratch != 0);
  for (int i = 0; i < dispatches.count; i++)
    emit_dispatch(b, executable.text, dispatches.list[i], &all);

  Value results[RESULT_COUNT] = {0};
  int next = all.input_count;
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    if (op.results[result].ptr) {
      Shape shape = shape_of(all.types[next]);
      MlirType element = scalar_of(type_of(op.results[result]));
      results[result] = bitcast(b, all.tensors[next++], shape_tensor_type(&shape, element));
    } else if (given->results[result].ptr) {
      Extents extents = ir_result_extents(b, given, result);
      results[result] = ir_empty(b, &extents, scalar_of(type_of(given->results[result])));
    }
  }
  ir_replace_norm_op(b, given, results);
  return true;
}

static const Pattern PATTERN = {
    .kinds = ALL_KINDS, .rewrite_norm = lower, .takes_dps = true, .takes_gradients = true};

static bool check_op(const NormOp *op, const void *module) {
  MlirOperation operation = op->operation;
  if (norm_op_is_on_buffers(op))
    return op_error(operation, "can't be dispatched by IREE, which takes tensors and no memrefs");
  if (has_f64(operation))
    return op_error(operation, "can't be dispatched by IREE, which narrows f64 to f32");
  return enclosing_module(operation).ptr == module ||
         op_error(operation, "can't be dispatched by IREE from a nested module");
}

static bool run(MlirOperation module, const void *options) {
  Conversion c = {.options = options, .module = module};
  MlirLocation location = mlirOperationGetLocation(module);
  if (!cpu_machine_init(&c.machine, options, location))
    return false;
  c.machine.has_workgroups = true;
  c.symbols = mlirSymbolTableCreate(module);
  bool ok = check_lowerable(module, check_op, module.ptr) &&
            patterns_apply_once(module, &PATTERN, 1, (const void *)&(Conversion *){&c},
                                sizeof(Conversion *));
  mlirSymbolTableDestroy(c.symbols);
  return ok && !c.failed;
}

static void insert_dialects(MlirDialectRegistry registry) {
  insert_buffer_dialects(registry);
  bridge_allow_unregistered_dialects(registry);
}

static const BridgeOption WORKGROUPS = {
    "threads", "How many workgroups a kernel may have; 0 chooses by its size", BRIDGE_INT,
    offsetof(CpuOptions, threads)};

const BridgePass TO_IREE_PASS = {
    .name = "convert-norm-to-iree",
    .description = "Lower norm ops to dispatches of their SIMD kernels, for IREE's llvm-cpu",
    .anchor = "builtin.module",
    .options = {(const BridgeOption *const[]){&WORKGROUPS, &TARGET_OPTION, &CPU_OPTION,
                                              &VECTOR_BITS_OPTION, NULL},
                &(const CpuOptions){0}, sizeof(CpuOptions)},
    .insert_dependent_dialects = insert_dialects,
    .run = run,
};
