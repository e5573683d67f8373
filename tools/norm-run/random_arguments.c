#include "dialect/op.h"
#include "lib/onnx/convert/broadcast.h"
#include "lib/support/inspect.h"
#include "tools/common/program.h"
#include "tools/common/report.h"
#include "tools/norm-run/arguments.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <stdlib.h>

//===--- Sizes ---===//

enum { DEFAULT_SIZE = 8 };

static bool parse_shape(const char *text, Shape *shape) {
  *shape = (Shape){0};
  for (const char *next = text; *next >= '0' && *next <= '9' && shape->rank < MAX_RANK;) {
    char *end = NULL;
    shape->sizes[shape->rank++] = strtoll(next, &end, 10);
    if (*end == '\0')
      return true;
    if (*end != 'x' && *end != ',')
      break;
    next = end + 1;
  }
  return report_error("--shape takes sizes as in 8x768, not '%s'", text);
}

// The sizes that no --shape gives stay dynamic.
static bool take_given_shapes(const Call *call, WordList given) {
  int used = 0;
  for (int i = 0; i < call->argument_count; i++) {
    const NormPort *port = &call->signature->arguments[i];
    Shape *shape = &call->arguments[i].shape;
    *shape = port_shape(port);
    if (shape_count(shape, ALL_AXES(shape->rank)) != DYNAMIC_SIZE || used == given.count)
      continue;
    const char *text = given.words[used++];
    if (!parse_shape(text, shape))
      return false;
    if (!shape_fits_port(shape, port))
      return report_error("argument %d needs %s, but got --shape %s", i, port->type, text);
  }
  return used == given.count ||
         report_error("got %d --shape, but the function has %d argument%s of dynamic size",
                      given.count, used, used == 1 ? "" : "s");
}

static bool has_open_size(const Call *call) {
  for (int i = 0; i < call->argument_count; i++)
    if (shape_count(&call->arguments[i].shape, ALL_AXES(MAX_RANK)) == DYNAMIC_SIZE)
      return true;
  return false;
}

// The sizes are chosen as if none could broadcast, since "equal or 1" would not settle one. Those
// that still break a rule are reported when the results are allocated.
static bool complete_shapes(const Call *call, MlirModule module) {
  if (!has_open_size(call))
    return true;
  int64_t **sizes = allocate((size_t)call->argument_count, sizeof *sizes);
  for (int i = 0; sizes && i < call->argument_count; i++)
    sizes[i] = call->arguments[i].shape.sizes;
  MlirModule copy = clone_module(module);
  Call strict = {0};
  bool ok = sizes && forbid_dynamic_broadcasts(copy) &&
            call_init(&strict, copy, call->signature->name) &&
            succeeded(normSignatureCompleteSizes(strict.signature, sizes, call->argument_count,
                                                 DEFAULT_SIZE));
  call_deinit(&strict);
  mlirModuleDestroy(copy);
  free(sizes);
  return ok;
}

//===--- Values ---===//

// SplitMix64, giving a value in (0, 1].
static double next_uniform(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return (double)(((bits ^ (bits >> 31)) >> 11) + 1) * 0x1p-53;
}

static double next_normal(uint64_t *state) {
  double radius = sqrt(-2 * log(next_uniform(state)));
  return radius * cos(2 * M_PI * next_uniform(state));
}

static MlirOperation callee_of(MlirOperation call, MlirModule module) {
  return function_named(module, mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee")));
}

// Where an op passes a value on unchanged, but for its shape or type. Null if it doesn't.
static MlirValue forwarded_value(MlirOpOperand use, MlirModule module) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  MlirOperation callee = op_is(user, "func.call") ? callee_of(user, module) : (MlirOperation){0};
  if (callee.ptr)
    return mlirBlockGetArgument(op_body(callee, 0), mlirOpOperandGetOperandNumber(use));
  bool forwards =
      op_is_any(user, "tensor.cast", "tensor.expand_shape", "tensor.collapse_shape",
                "tensor.reshape", "tosa.reshape", "tosa.cast", "arith.extf", "arith.truncf");
  return forwards ? op_result(user, 0) : (MlirValue){0};
}

static bool must_be_positive(MlirValue value, MlirModule module, int depth_left) {
  if (!value.ptr || depth_left == 0)
    return false;
  FOR_EACH_USE(use, value) {
    NormOp op;
    if (norm_op_match_any(mlirOpOperandGetOwner(use), &op)
            ? mlirValueEqual(op.operands[OPERAND_VARIANCE], value) ||
                  mlirValueEqual(op.operands[OPERAND_QUANT_SCALE], value)
            : must_be_positive(forwarded_value(use, module), module, depth_left - 1))
      return true;
  }
  return false;
}

// Integers are 0 or 1, which are valid as indices and as masks.
static void fill(Array *array, bool is_positive, uint64_t *state) {
  bool is_float = element_info(array->element)->kind == KIND_FLOAT;
  for (int64_t i = 0; i < array->count; i++) {
    if (!is_float)
      array_set(array, i, next_uniform(state) > 0.5);
    else
      array_set(array, i, is_positive ? 0.5 + next_uniform(state) : next_normal(state));
  }
}

bool make_random_arguments(const Call *call, MlirOperation function, WordList shapes, int seed) {
  enum { MAX_FORWARDERS = 6 };
  MlirModule module = mlirModuleFromOperation(mlirOperationGetParentOperation(function));
  bool ok = take_given_shapes(call, shapes) && complete_shapes(call, module);
  uint64_t state = (uint64_t)seed;
  for (int i = 0; ok && i < call->argument_count; i++) {
    Array *argument = &call->arguments[i];
    Shape shape = argument->shape;
    ok = array_init(argument, (Element)call->signature->arguments[i].elementType, &shape);
    MlirValue value = mlirBlockGetArgument(op_body(function, 0), i);
    if (ok)
      fill(argument, must_be_positive(value, module, MAX_FORWARDERS), &state);
  }
  return ok;
}
