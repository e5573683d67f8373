#include "dialect/op.h"
#include "lib/lowering/symbols.h"
#include "lib/support/inspect.h"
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

// The arguments' shapes, and for each the axes whose sizes may yet change.
typedef struct {
  Shape *shapes;
  AxisSet *is_open;
} Sizes;

static bool start_sizes(const Interface *interface, WordList given, Sizes sizes) {
  int used = 0;
  for (int i = 0; i < interface->argument_count; i++) {
    const Port *port = &interface->arguments[i];
    Shape *shape = &sizes.shapes[i];
    *shape = port->shape;
    if (port_is_dynamic(port) && used < given.count) {
      const char *text = given.words[used++];
      if (!parse_shape(text, shape))
        return false;
      if (!shape_fits_port(shape, port))
        return report_error("argument %d needs %s, but got --shape %s", i,
                            describe_type(port->type).text, text);
    }
    for (int axis = 0; axis < shape->rank; axis++) {
      if (shape->sizes[axis] == DYNAMIC_SIZE) {
        shape->sizes[axis] = DEFAULT_SIZE;
        sizes.is_open[i] |= BIT(axis);
      }
    }
  }
  return used == given.count ||
         report_error("got %d --shape, but the function has %d argument%s of dynamic size",
                      given.count, used, used == 1 ? "" : "s");
}

static bool settle(Sizes sizes, const SizeStep *step, int64_t value) {
  if (step->kind != STEP_ARGUMENT_SIZE || !HAS_BIT(sizes.is_open[step->argument], step->axis))
    return false;
  sizes.shapes[step->argument].sizes[step->axis] = value;
  sizes.is_open[step->argument] &= ~BIT(step->axis);
  return true;
}

// Mends what constraints it can. The others are reported when the results are allocated.
static bool suit_rules(const SizeRules *rules, Sizes sizes) {
  int64_t *values = allocate((size_t)rules->step_count, sizeof *values);
  if (!values)
    return false;
  for (bool is_mending = true; is_mending;) {
    size_rules_evaluate(rules, sizes.shapes, values);
    is_mending = false;
    // Equalities come first, as they leave no choice.
    for (ConstraintKind kind = CONSTRAINT_EQUAL; kind <= CONSTRAINT_MULTIPLE; kind++) {
      for (int i = 0; !is_mending && i < rules->constraint_count; i++) {
        const SizeConstraint *constraint = &rules->constraints[i];
        if (constraint->kind != kind || size_constraint_is_met(constraint, values))
          continue;
        int64_t left = values[constraint->left];
        int64_t right = values[constraint->right];
        is_mending = kind == CONSTRAINT_MULTIPLE
                         ? settle(sizes, &rules->steps[constraint->left], left * right)
                         : settle(sizes, &rules->steps[constraint->left], right) ||
                               settle(sizes, &rules->steps[constraint->right], left);
      }
    }
  }
  free(values);
  return true;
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

static MlirOperation callee_of(MlirOperation call, MlirBlock module_body) {
  MlirStringRef name = mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee"));
  FOR_EACH_OP(op, module_body)
    if (is_defined_function(op) && mlirStringRefEqual(symbol_name(op), name))
      return op;
  return (MlirOperation){0};
}

// Where an op passes a value on unchanged, but for its shape or type. Null if it doesn't.
static MlirValue forwarded_value(MlirOpOperand use, MlirBlock module_body) {
  static const char *const FORWARDERS[] = {
      "tensor.cast",    "tensor.expand_shape", "tensor.collapse_shape",
      "tensor.reshape", "tosa.reshape",        "tosa.cast",
      "arith.extf",     "arith.truncf"};
  MlirOperation user = mlirOpOperandGetOwner(use);
  MlirOperation callee =
      op_is(user, "func.call") ? callee_of(user, module_body) : (MlirOperation){0};
  if (callee.ptr)
    return mlirBlockGetArgument(op_body(callee, 0), mlirOpOperandGetOperandNumber(use));
  for (int i = 0; i < COUNT_OF(FORWARDERS); i++)
    if (op_is(user, FORWARDERS[i]))
      return mlirOperationGetResult(user, 0);
  return (MlirValue){0};
}

static bool is_variance(MlirValue value, MlirBlock module_body, int depth_left) {
  if (!value.ptr || depth_left == 0)
    return false;
  FOR_EACH_USE(use, value) {
    NormOp op;
    if (norm_op_match(mlirOpOperandGetOwner(use), &op)
            ? mlirValueEqual(op.operands[OPERAND_VARIANCE], value)
            : is_variance(forwarded_value(use, module_body), module_body, depth_left - 1))
      return true;
  }
  return false;
}

// Integers are 0 or 1, which are valid as indices and as masks.
static void fill(Array *array, bool is_positive, uint64_t *state) {
  bool is_float = element_info(array->scalar)->kind == KIND_FLOAT;
  for (int64_t i = 0; i < array->count; i++) {
    if (!is_float)
      array_set(array, i, next_uniform(state) > 0.5);
    else
      array_set(array, i, is_positive ? 0.5 + next_uniform(state) : next_normal(state));
  }
}

bool make_random_arguments(const Interface *interface, MlirOperation function, WordList shapes,
                           int seed, Array *arguments) {
  enum { MOST_FORWARDERS = 6 };
  size_t count = (size_t)interface->argument_count;
  Sizes sizes = {allocate(count, sizeof(Shape)), allocate(count, sizeof(AxisSet))};
  bool ok = sizes.shapes && sizes.is_open && start_sizes(interface, shapes, sizes) &&
            suit_rules(&interface->rules, sizes);
  uint64_t state = (uint64_t)seed;
  for (int i = 0; ok && i < interface->argument_count; i++) {
    ok = array_init(&arguments[i], interface->arguments[i].scalar, &sizes.shapes[i]);
    MlirValue value = mlirBlockGetArgument(op_body(function, 0), i);
    if (ok)
      fill(&arguments[i], is_variance(value, mlirOperationGetBlock(function), MOST_FORWARDERS),
           &state);
  }
  free(sizes.shapes);
  free(sizes.is_open);
  return ok;
}
