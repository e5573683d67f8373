#include "lib/transforms/raise/frozen_norm.h"

#include "lib/builder/arith.h"
#include "lib/match/uses.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fold/known.h"

#include <math.h>
#include <stdlib.h>

// No spelling of the linear map has more values that follow from x.
enum { LOOK_AHEAD = 10 };

static bool is_product(Value value) {
  BasicOp op;
  return basic_op_read(&op, defining_op(source_of(value))) && op.kind == BASIC_PRODUCT;
}

// Whether the symbols stand for constants that all run along `channels`, which the first one sets.
static bool is_constant_by_channel(const Lifter *l, const Polynomial *value, AxisParts *channels) {
  FOR_EACH_BIT(index, polynomial_symbols(value)) {
    const Symbol *symbol = &l->table.symbols[index];
    if (symbol->kind == SYMBOL_INVERSE && is_constant_by_channel(l, &symbol->argument, channels))
      continue;
    if (symbol->kind != SYMBOL_PARAMETER || !constant_of_value(symbol->tensor, &(Constant){0}) ||
        (channels->count && !parts_equal(channels, &symbol->parts)))
      return false;
    *channels = symbol->parts;
  }
  return true;
}

static double value_in_channel(const Lifter *l, const Polynomial *value, int64_t channel) {
  double values[MAX_SYMBOLS] = {0};
  FOR_EACH_BIT(index, symbols_within(&l->table, value)) {
    const Symbol *symbol = &l->table.symbols[index];
    Constant constant;
    values[index] = symbol->kind == SYMBOL_PARAMETER && constant_of_value(symbol->tensor, &constant)
                        ? constant_at(&constant, channel)
                        : 1 / polynomial_evaluate(&symbol->argument, values);
  }
  return polynomial_evaluate(value, values);
}

// Sets all of the norm but its variance and scale, whose parts are the channels.
static bool match_map(Lifter *l, Value x, Value root, SpelledNorm *norm, Polynomial *slope) {
  *norm = (SpelledNorm){x, root, .subtract_mean = true};
  Polynomial y = lift_anew(l, x, root);
  Polynomial mean = l->subtracted.is_valid ? l->subtracted : polynomial_constant(0);
  Polynomial intercept;
  AxisParts channels = {0};
  AxisSet axes = 0;
  if (float_in(root) != float_in(x) || !polynomial_split(&y, INPUT_SYMBOL, 1, slope, &intercept) ||
      !slope->count || polynomial_equal(slope, (Polynomial[]){polynomial_constant(1)}, 0))
    return false;
  Polynomial bias = polynomial_add(intercept, polynomial_multiply(mean, *slope));
  LiftedParameter *parameters = norm->parameters;
  if (!is_constant_by_channel(l, slope, &channels) ||
      !is_constant_by_channel(l, &mean, &channels) ||
      !is_constant_by_channel(l, &bias, &channels) || !parts_axes(&channels, &l->sizes, &axes) ||
      !axes || count_bits(axes) != 1 || parts_fill(&channels, &l->sizes) ||
      l->sizes.sizes[last_bit(axes)].dynamic ||
      !parameter_of(l, &mean, 0, &parameters[OPERAND_MEAN]) ||
      !parameter_of(l, &bias, 0, &parameters[OPERAND_BIAS]))
    return false;
  parameters[OPERAND_MEAN].is_present = true;
  parameters[OPERAND_VARIANCE] = parameters[OPERAND_SCALE] =
      (LiftedParameter){true, .parts = channels, .sizes = {1, {l->sizes.sizes[last_bit(axes)]}}};
  return l->subtracted.is_valid ||
         (is_product(x) && polynomial_symbols(slope) && parameters[OPERAND_BIAS].tensor.ptr);
}

// The slope becomes the inverse deviation, so that folding sees how much the mean will cancel. The
// scale is left with the sign, and with what the variance can't hold.
static bool split_slope(const Lifter *l, const Polynomial *slope, FrozenNorm *frozen) {
  Element element = element_for_arithmetic(float_in(l->basis.input), ELEMENT_F32);
  MlirType type = element_type(mlirValueGetContext(l->basis.input), element);
  int64_t count = (int64_t)frozen->norm.parameters[OPERAND_SCALE].sizes.sizes[0].factor;
  bool ok = constant_buffer_init(&frozen->variance, type, count) &&
            constant_buffer_init(&frozen->scale, type, count);
  for (int64_t i = 0; ok && i < count; i++) {
    double own = value_in_channel(l, slope, i);
    double variance =
        own == 0 ? 1 : element_round(element, fmin(fmax(1 / (own * own), 1e-30), 1e30));
    ok = constant_buffer_set(&frozen->variance, i, variance) &&
         constant_buffer_set(&frozen->scale, i, own * sqrt(variance));
  }
  return ok;
}

static bool find_after(Lifter *l, MlirOperation op, Value x, FrozenNorm *frozen) {
  ValueSet later =
      descendants_of(op_result(op, 0), mlirOperationGetBlock(op), THROUGH_ELEMENTWISE_OPS);
  const Value *roots = later.values;
  Polynomial slope;
  bool found = false;
  for (int i = 0; i < later.count && i < LOOK_AHEAD; i++) {
    SpelledNorm longer;
    bool is_map = is_used(roots[i]) && match_map(l, x, roots[i], &longer, &slope);
    // Leave a map with a square root to the pattern for those, which keeps the program's variance.
    if (symbols_of_kind(&l->table, SYMBOL_SQRT))
      return false;
    if (is_map && (!found || root_consumes(l, roots[i], frozen->norm.root))) {
      frozen->norm = longer;
      found = true;
    }
  }
  return found && match_map(l, x, frozen->norm.root, &frozen->norm, &slope) &&
         split_slope(l, &slope, frozen);
}

// The one input that is no constant, or null.
static Value only_variable(const StructuredOp *structured) {
  Value x = NO_VALUE;
  for (int i = 0; i < structured->input_count; i++) {
    Value input = structured->operands[i].value;
    if (known_of_value(input, &(KnownTensor){0}))
      continue;
    if (x.ptr || !structured->operands[i].rank || !float_in(input))
      return NO_VALUE;
    x = input;
  }
  return x;
}

bool find_frozen_norm(MlirOperation op, FrozenNorm *frozen) {
  StructuredOp structured;
  if (!structured_op_read(&structured, op) || structured.reduced)
    return false;
  Value x = only_variable(&structured);
  Lifter *lifter = x.ptr && (structured_op_applies(&structured, FUNCTION_SUBTRACT) || is_product(x))
                       ? lifter_create(LIFT_PARAMETERS)
                       : NULL;
  bool found = lifter && find_after(lifter, op, x, frozen);
  free(lifter);
  return found;
}

void frozen_norm_deinit(FrozenNorm *frozen) {
  constant_buffer_deinit(&frozen->variance);
  constant_buffer_deinit(&frozen->scale);
}

static Value ir_vector(Builder *b, ConstantBuffer *buffer) {
  MlirType type = shape_tensor_type(&(Shape){1, {buffer->count}}, buffer->element);
  MlirAttribute value = constant_buffer_finish(buffer, type, string_ref(""));
  return ir_attribute_constant(b, value);
}

void ir_frozen_parameters(Builder *b, FrozenNorm *frozen) {
  frozen->norm.parameters[OPERAND_VARIANCE].tensor = ir_vector(b, &frozen->variance);
  frozen->norm.parameters[OPERAND_SCALE].tensor = ir_vector(b, &frozen->scale);
}
