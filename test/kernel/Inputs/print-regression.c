// print-regression BACK_END ELEMENT VARIANT DIM...: a kernel that is no norm, as MLIR.
//
// It fits y to x along each fiber, and gives the slope and the scaled residuals. regression.py has
// the formula. A DIM is a size or '?', and then 'k' if it is kept. The letters of VARIANT ask for
// (c) a fit with an intercept, (l) a leading map of fibers, and (w) weights along the last
// dimension in place of the kept ones.
#include "lib/builder/arith.h"
#include "lib/builder/dialects.h"
#include "lib/kernel/cpu/function.h"
#include "lib/kernel/gpu/launches.h"
#include "lib/kernel/linalg/generics.h"
#include "lib/kernel/reduction.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { X, Y, WEIGHT, LEVEL, RESIDUAL, SLOPE_OUT, TENSOR_COUNT, READ_COUNT = RESIDUAL };
enum {
  BASE,
  PIVOT,
  XX,
  X_MEAN,
  XY,
  Y_MEAN,
  SHIFT,
  SLOPE,
  OFFSET,
  E_PIVOT,
  EE,
  E_MEAN,
  GAIN,
  PRESCALE
};
#define FIRST_MOMENTS (BIT(PIVOT) | BIT(XX) | BIT(X_MEAN) | BIT(XY) | BIT(Y_MEAN) | BIT(PRESCALE))
#define FIT (BIT(BASE) | BIT(SHIFT) | BIT(SLOPE) | BIT(OFFSET) | BIT(PRESCALE))

static Value minus(const Env *s, Value x, Value y) {
  return y.ptr ? ir_sub(s->b, x, y) : x;
}

static void square_level(Env *s) {
  s->variables[BASE] = ir_mul(s->b, s->tensors[LEVEL], s->tensors[LEVEL]);
}

static void pair(Env *s) {
  s->terms[0].high = s->tensors[X];
  s->terms[1].high = minus(s, s->tensors[Y], s->variables[BASE]);
}

static void fit(Env *s) {
  Value *v = s->variables;
  Value one = prescaled(s->b, ir_constant_like(s->b, v[XX], 1), v[PRESCALE], NO_VALUE);
  v[SLOPE] = ir_div(s->b, v[XY], ir_add(s->b, v[XX], ir_mul(s->b, one, one)));
  s->tensors[SLOPE_OUT] = prescaled(s->b, v[SLOPE], v[PRESCALE], NO_VALUE);
  if (!v[PIVOT].ptr)
    return;
  v[SHIFT] = v[PIVOT];
  v[OFFSET] = ir_sub(s->b, v[Y_MEAN], ir_mul(s->b, v[SLOPE], v[X_MEAN]));
}

static Value residual(const Env *s) {
  const Value *v = s->variables;
  Value fitted = ir_mul(s->b, prescaled(s->b, s->tensors[X], v[PRESCALE], v[SHIFT]), v[SLOPE]);
  return minus(s, ir_sub(s->b, minus(s, s->tensors[Y], v[BASE]), fitted), v[OFFSET]);
}

static void squared_residual(Env *s) {
  Value e = residual(s);
  s->terms[0].high = ir_mul(s->b, e, e);
}

static void gain(Env *s) {
  Value mean = ir_add(s->b, s->variables[E_PIVOT], s->variables[E_MEAN]);
  s->variables[GAIN] = ir_unary(s->b, "math.sqrt", ir_with(s->b, ir_add, mean, 1));
}

static void absorb(Env *s) {
  s->variables[GAIN] = ir_mul(s->b, s->variables[GAIN], s->tensors[WEIGHT]);
}

static void scale(Env *s) {
  if (s->tensors[WEIGHT].ptr)
    absorb(s);
  s->tensors[RESIDUAL] = ir_mul(s->b, residual(s), s->variables[GAIN]);
}

static void add_phases(Recipe *r, const char *variant) {
  bool is_centered = strchr(variant, 'c');
  TensorSet both = BIT(X) | BIT(Y);
  if (strchr(variant, 'l'))
    recipe_add_phase(
        r, (Phase){"level", PHASE_MAP_FIBERS, square_level, BIT(LEVEL), .defines = BIT(BASE)});
  recipe_add_phase(
      r,
      (Phase){"pair", PHASE_REDUCE, pair, both, .uses = BIT(BASE),
              .reduction = {
                  2, .values = {X_MEAN, Y_MEAN}, true, {XX, XY}, is_centered, PIVOT, 1, PRESCALE}});
  recipe_add_phase(r, (Phase){"fit", PHASE_MAP_FIBERS, fit, 0, BIT(SLOPE_OUT), FIRST_MOMENTS,
                              is_centered ? BIT(SHIFT) | BIT(SLOPE) | BIT(OFFSET) : BIT(SLOPE)});
  recipe_add_phase(r, (Phase){"spread", PHASE_REDUCE, squared_residual, both, .uses = FIT,
                              .reduction = {1, .values = {E_MEAN}, true, {EE}, true, E_PIVOT}});
  recipe_add_phase(r, (Phase){"gain", PHASE_MAP_FIBERS, gain, .uses = BIT(E_PIVOT) | BIT(E_MEAN),
                              .defines = BIT(GAIN)});
  recipe_add_phase(r, (Phase){"scale", PHASE_MAP_ELEMENTS, scale, both | BIT(WEIGHT), BIT(RESIDUAL),
                              FIT | BIT(GAIN), .absorbable = BIT(WEIGHT), .absorb = absorb});
}

static Recipe regression(Element input, const char *variant, char **dims, int rank) {
  Recipe r = {"regress", rank, .element = ELEMENT_F32, .prescales = BIT(PRESCALE)};
  for (int dim = 0; dim < rank; dim++) {
    r.sizes[dim] = dims[dim][0] == '?' ? DYNAMIC_SIZE : strtol(dims[dim], NULL, 10);
    r.kept |= strchr(dims[dim], 'k') ? BIT(dim) : 0;
  }
  for (int variable = 0; variable < MAX_VARIABLES; variable++)
    r.variable_names[variable] = "variable";
  AxisSet all = ALL_AXES(rank);
  r.tensors[X] = (KernelTensor){"x", input, all};
  r.tensors[Y] = (KernelTensor){"y", ELEMENT_F32, all};
  r.tensors[WEIGHT] = (KernelTensor){"weight", ELEMENT_F32,
                                     strchr(variant, 'w') ? all & ~bits_below(rank - 1) : r.kept};
  r.tensors[LEVEL] = (KernelTensor){"level", ELEMENT_F32, r.kept};
  r.tensors[RESIDUAL] = (KernelTensor){"residual", ELEMENT_F32, all};
  r.tensors[SLOPE_OUT] = (KernelTensor){"slope", ELEMENT_F32, r.kept};
  add_phases(&r, variant);
  return r;
}

static void emit_linalg_function(Builder *b, const Recipe *recipe) {
  MlirType types[TENSOR_COUNT];
  for (int i = 0; i < TENSOR_COUNT; i++) {
    Shape shape = {recipe->rank};
    for (int dim = 0; dim < recipe->rank; dim++)
      shape.sizes[dim] = HAS_BIT(recipe->tensors[i].varies, dim) ? recipe->sizes[dim] : 1;
    types[i] = shape_tensor_type(&shape, ir_float_type(b, recipe->tensors[i].element));
  }
  int result_count = TENSOR_COUNT - READ_COUNT;
  MlirType type =
      mlirFunctionTypeGet(b->context, READ_COUNT, types, result_count, types + READ_COUNT);
  MlirOperation function = ir_op(b, "func.func", .region_count = 1,
                                 ATTRIBUTES({"sym_name", ir_string_attribute(b, "main")},
                                            {"function_type", mlirTypeAttrGet(type)}));
  MlirBlock body = ir_enter(b, function, 0, types, READ_COUNT);
  Value tensors[MAX_TENSORS] = {0};
  for (int i = 0; i < READ_COUNT; i++)
    tensors[i] = mlirBlockGetArgument(body, i);
  emit_linalg(b, recipe, tensors);
  ir_op(b, "func.return", .operands = tensors + READ_COUNT, .operand_count = result_count);
}

static void emit(Builder *b, MlirOperation module, const char *back_end, const Recipe *recipe) {
  static const GpuTarget SMALL_GPU = {"small", WEBGPU_WORKGROUP_SIZE,  5, 5,
                                      1,       .may_reassociate = true};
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
                      strstr(back_end, "small") ? &SMALL_GPU : &WEBGPU_TARGET);
  } else {
    emit_cpu_kernel(b, symbols, "kernel", recipe, &machine);
  }
  mlirSymbolTableDestroy(symbols);
}

int main(int argc, char **argv) {
  if (argc < 5 || argc > 4 + MAX_RANK)
    return 1;
  Element input = strcmp(argv[2], "bf16") == 0 ? ELEMENT_BF16 : ELEMENT_F32;
  Recipe recipe = regression(input, argv[3], argv + 4, argc - 4);
  MlirContext context = mlirContextCreate();
  load_gpu_dialects(context);
  MlirLocation location = mlirLocationUnknownGet(context);
  MlirModule module = mlirModuleCreateEmpty(location);
  Builder b = builder_at_end(mlirIRRewriterCreate(context), mlirModuleGetBody(module), location);
  emit(&b, mlirModuleGetOperation(module), argv[1], &recipe);
  Text text = {0};
  mlirOperationPrint(mlirModuleGetOperation(module), text_callback, &text);
  puts(text_string(&text));
  text_deinit(&text);
  mlirIRRewriterDestroy(b.rewriter);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
