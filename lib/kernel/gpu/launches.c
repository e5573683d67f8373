#include "lib/kernel/gpu/launches.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/kernel/gpu/kernels.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>

enum { MAX_ARGUMENTS = MAX_KERNEL_ARGUMENTS + GEOMETRY_COUNT + 1 };

typedef struct {
  Builder *b;
  const Problem *problem;
  MlirSymbolTable symbols;
  // The host function's name, and the gpu.module, which the first kernel creates.
  MlirStringRef name;
  MlirOperation module;
  Bindings all;
} Launcher;

// The operands and results that a kernel binds, as bit sets.
typedef struct {
  const char *name;
  Role role;
  uint64_t operands;
  uint64_t results;
} Job;

#define INPUTS (BIT(OPERAND_INPUT) | BIT(OPERAND_SKIP))
#define GIVEN (BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE))
#define STATISTICS (BIT(RESULT_MEAN) | BIT(RESULT_VARIANCE))
#define EVERY UINT64_MAX

static const Job ELEMENTWISE = {"map", ROLE_ELEMENTWISE, EVERY, EVERY};
static const Job OUTPUT_ALONE = {"map", ROLE_ELEMENTWISE, EVERY, BIT(RESULT_OUTPUT)};
static const Job SUM_ALONE = {"sum", ROLE_ELEMENTWISE, INPUTS, BIT(RESULT_SUM)};
static const Job NORMALIZE = {"normalize", ROLE_NORMALIZE, EVERY, EVERY};
static const Job MEASURE = {"measure", ROLE_MEASURE, INPUTS, 0};
static const Job APPLY = {"apply", ROLE_APPLY, ~GIVEN, ~STATISTICS};
static const Job REPORT = {"report", ROLE_REPORT, GIVEN, STATISTICS};

// Each value of the host's that a kernel takes, and where the kernel's own goes.
typedef struct {
  int count;
  Value values[MAX_ARGUMENTS];
  Value *targets[MAX_ARGUMENTS];
  char names[MAX_ARGUMENTS][16];
} Arguments;

static void add_argument(Arguments *arguments, Value *target, const char *name) {
  if (!target->ptr)
    return;
  snprintf(arguments->names[arguments->count], sizeof arguments->names[0], "%s", name);
  arguments->values[arguments->count] = *target;
  arguments->targets[arguments->count++] = target;
}

static void list_arguments(const Launcher *l, const Job *job, Bindings *own, Arguments *arguments) {
  static const char *const RESULT_NAMES[RESULT_COUNT] = {"output", "new_mean", "new_variance",
                                                         "sum"};
  *own = l->all;
  arguments->count = 0;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    own->operands[operand] = HAS_BIT(job->operands, operand) ? own->operands[operand] : NO_VALUE;
    add_argument(arguments, &own->operands[operand], operand_name(operand));
  }
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    own->results[result] = HAS_BIT(job->results, result) ? own->results[result] : NO_VALUE;
    add_argument(arguments, &own->results[result], RESULT_NAMES[result]);
  }
  own->partials = job->role >= ROLE_MEASURE ? own->partials : NO_VALUE;
  add_argument(arguments, &own->partials, "partials");
  for (int dim = 0; dim < l->problem->rank; dim++) {
    char name[16];
    snprintf(name, sizeof name, "size%d", dim);
    add_argument(arguments, &own->sizes[dim], name);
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
  list_arguments(l, job, &own, arguments);
  char name[32];
  snprintf(name, sizeof name, "%s%s", job->name, own.geometry.width > 1 ? "_vec4" : "");
  open_module(l);
  int shared_size = shared_memory_size(l->problem, job->role, &own.geometry);
  // Without a type until the arguments are settled.
  MlirOperation kernel = ir_op(
      b, "gpu.func", .region_count = 1,
      ATTRIBUTES(
          {"sym_name", ir_string_attribute(b, name)}, {"gpu.kernel", ir_unit_attribute(b)},
          {"function_type", mlirTypeAttrGet(mlirFunctionTypeGet(b->context, 0, NULL, 0, NULL))},
          {"known_block_size",
           mlirDenseI32ArrayGet(b->context, 3, (int32_t[]){WORKGROUP_SIZE, 1, 1})},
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
    MlirType type =
        mlirMemRefTypeContiguousGet(ir_float_type(b, ELEMENT_F32), 1, (int64_t[]){shared_size},
                                    ir_parse_attribute(b, "#gpu.address_space<workgroup>"));
    shared = mlirBlockAddArgument(
        body, type, mlirLocationNameGet(b->context, string_ref("team_sums"), b->location));
  }
  emit_gpu_body(b, l->problem, job->role, &own, shared);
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
  mlirOperationSetAttributeByName(
      kernel, string_ref("function_type"),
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
    operands[1] = ir_with(b, ir_ceil_div, workgroups, MAX_WORKGROUPS);
    operands[0] = ir_ceil_div(b, workgroups, operands[1]);
    operands[2] = operands[4] = operands[5] = ir_index(b, 1);
    operands[3] = ir_index(b, WORKGROUP_SIZE);
    for (int i = 0; i < arguments.count; i++)
      operands[GRID_AND_BLOCK + i] = arguments.values[i];
    MlirAttribute leaf = mlirFlatSymbolRefAttrGet(b->context, symbol_name(kernel));
    ir_op(b, "gpu.launch_func", .operands = operands,
          .operand_count = GRID_AND_BLOCK + arguments.count,
          ATTRIBUTES({"kernel", mlirSymbolRefAttrGet(b->context, symbol_name(l->module), 1, &leaf)},
                     SEGMENTS(b, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, arguments.count, 0)));
  }
}

static bool has_too_many_buffers(const Problem *problem) {
  int count = 0;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    count += problem->operands[operand] != ELEMENT_NONE;
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    count += problem->results[result] != ELEMENT_NONE;
  return count > MAX_BINDINGS;
}

static void launch_elementwise(Launcher *l, int width) {
  Builder *b = l->b;
  l->all.geometry = (Geometry){width};
  Value elements = ir_product(b, l->all.sizes, ALL_AXES(l->problem->rank));
  Value workgroups = ir_with(b, ir_ceil_div, elements, width * WORKGROUP_SIZE);
  bool is_split = has_too_many_buffers(l->problem);
  launch(l, is_split ? &OUTPUT_ALONE : &ELEMENTWISE, workgroups);
  if (is_split)
    launch(l, &SUM_ALONE, workgroups);
}

static void launch_reduction(Launcher *l, int width) {
  Builder *b = l->b;
  l->all.geometry = geometry_for(b, l->problem, l->all.sizes, width);
  Value parts = l->all.geometry.fields[GEOMETRY_PARTS];
  Value workgroups = geometry_workgroups(b, &l->all.geometry);
  // The kernels of a split reduction each bind fewer buffers.
  Value is_whole =
      has_too_many_buffers(l->problem) ? ir_bool(b, false) : ir_with(b, ir_equal, parts, 1);
  IR_IF_ELSE(b, whole, is_whole) {
    if (whole.holds) {
      launch(l, &NORMALIZE, workgroups);
      continue;
    }
    Value per_part =
        ir_with(b, ir_mul, ir_product(b, l->all.sizes, l->problem->kept), PARTIAL_VALUES);
    l->all.partials = ir_alloc_flat(b, ir_mul(b, per_part, parts), ir_float_type(b, ELEMENT_F32));
    Value all_parts = ir_mul(b, workgroups, parts);
    launch(l, &MEASURE, all_parts);
    launch(l, &APPLY, all_parts);
    if (l->problem->results[RESULT_VARIANCE])
      launch(l, &REPORT, workgroups);
  }
}

MlirOperation emit_gpu_launches(Builder *b, MlirSymbolTable symbols, const char *name,
                                const OperandBuffers *call, const void *options) {
  (void)options;
  const Problem *problem = &call->problem;
  MlirOperation function =
      ir_function_open(b, symbols, name, call->arguments, call->argument_count);
  Launcher l = {b, problem, symbols, symbol_name(function)};
  read_kernel_arguments(b, problem, op_body(function, 0), l.all.operands, l.all.results,
                        l.all.sizes);
  Value last = l.all.sizes[problem->rank - 1];
  IR_IF_ELSE(b, has_vectors, ir_with(b, ir_equal, ir_with(b, ir_rem, last, VECTOR_WIDTH), 0)) {
    int width = has_vectors.holds ? VECTOR_WIDTH : 1;
    (problem->source == STATISTICS_COMPUTED ? launch_reduction : launch_elementwise)(&l, width);
  }
  ir_function_close(b, function);
  return function;
}
