// --norm-decompose: batch, instance, group and RMS norm as norm.layer_norm, with reshapes only.
#include "lib/transforms/transforms.h"

#include "dialect/build.h"
#include "dialect/patterns.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/kernel/norm/formulas.h"
#include "lib/support/diagnostics.h"

#include <math.h>
#include <string.h>

#define DECOMPOSABLE (ALL_KINDS & ~BIT(OP_LAYER_NORM) & ~BIT(OP_SCALE_SHIFT))

// For each of an operand's dimensions, the first one that it becomes in the view.
static AxisSet starts_in_view(const NormOp *op, const LayerView *view, Operand operand) {
  int rank = rank_of(op->operands[operand]);
  AxisSet starts = 0;
  for (int dimension = 0, next = 0; dimension < rank; dimension++) {
    starts |= BIT(next);
    next += 1 + (norm_op_parameter_axis(op, rank, dimension) == view->split_axis);
  }
  return starts;
}

// Splits the operand's channels as the view does, and pads it with axes of size 1.
static Value operand_in_view(Builder *b, const NormOp *op, const LayerView *view, Operand operand) {
  Value tensor = op->operands[operand];
  int rank = rank_of(tensor);
  Extents expanded = {.shape = layer_view_operand_shape(view, op, operand)};
  if (expanded.shape.rank == rank)
    return tensor;

  AxisSet starts = starts_in_view(op, view, operand);
  FOR_EACH_BIT(start, starts) {
    int dimension = count_bits(starts & bits_below(start));
    bool is_split = norm_op_parameter_axis(op, rank, dimension) == view->split_axis;
    if (expanded.shape.sizes[start + is_split] == DYNAMIC_SIZE) {
      Value size = ir_dim(b, tensor, dimension);
      expanded.sizes[start + is_split] =
          is_split ? ir_with(b, ir_div, size, (double)op->num_groups) : size;
    }
  }
  return ir_expand(b, tensor, &expanded, starts);
}

// The way back, for any result but a running value.
static Value result_out_of_view(Builder *b, const NormOp *op, const LayerView *view, Result which,
                                Value result) {
  Shape shape = shape_of(norm_op_result_type(op, which));
  return ir_collapse(b, result, &shape,
                     starts_in_view(op, view, norm_op_result_source(op, which).operand));
}

static bool keeps_result_shapes(const NormOp *op, const LayerView *view) {
  bool keeps = !op->return_statistics;
  FOR_EACH_BIT(result, result_set(norm_op_results(op))) {
    Operand operand = norm_op_result_source(op, result).operand;
    keeps =
        keeps && layer_view_operand_shape(view, op, operand).rank == rank_of(op->operands[operand]);
  }
  return keeps;
}

static bool has_running_values(const NormOp *op) {
  return op->training && op->return_statistics;
}

// A batch's variance may overflow where its share of the running one doesn't. This is a power of
// two whose square is at most that share, or 1 if the statistic's type holds any variance of s.
static double variance_prescale(const NormOp *op) {
  Element source = norm_op_source_element(op);
  Element statistic = element_for_arithmetic(source, norm_op_result_element(op, RESULT_VARIANCE));
  double largest = element_largest(source);
  if (largest < sqrt(element_largest(statistic)))
    return 1;
  double root = fmax(sqrt(1 - op->momentum), 0.25 / sqrt(largest));
  return ldexp(1, ilogb(root));
}

// From a second layer norm, whose input gate is the prescale.
static Value prescaled_variance(Builder *b, const NormOp *layer, double prescale) {
  Value s = layer->return_sum ? layer->results[RESULT_SUM] : layer->operands[OPERAND_INPUT];
  NormOp again = norm_op_defaults(OP_LAYER_NORM, s);
  again.axes = layer->axes;
  again.gate_at = GATE_AT_INPUT;
  again.return_statistics = true;
  MlirType scalar = shape_tensor_type(&(Shape){0}, scalar_of(type_of(s)));
  again.operands[OPERAND_GATE] = ir_constant(b, scalar, prescale);
  ir_norm_op(b, &again);
  return again.results[RESULT_VARIANCE];
}

// With no `count`, the statistic is the new value already, and only takes the old one's shape.
// Otherwise it is that of s times the prescale.
static Value update_running(Builder *b, const NormOp *op, Result which, Value statistic,
                            Value count, double prescale) {
  Value old = op->operands[norm_op_result_source(op, which).operand];
  Extents extents = ir_extents(b, old);
  int rank = extents.shape.rank;
  int loops[MAX_RANK];
  for (int axis = 0; axis < MAX_RANK; axis++)
    loops[axis] = CONSTANT_ZERO;
  for (int dimension = 0; dimension < rank; dimension++)
    if (norm_op_parameter_axis(op, rank, dimension) == op->channel_axis)
      loops[op->channel_axis] = dimension;

  Generic update = {.rank = rank};
  int old_handle = generic_input(&update, old, NULL);
  int new_handle = generic_input(&update, statistic, loops);
  generic_open_empty(b, &update, &extents, scalar_of(type_of(old)));
  Value updated = generic_element(&update, new_handle);
  if (count.ptr) {
    RunningRule rule = {op->momentum, op->unbiased};
    Element element = element_for_arithmetic(float_in(old), float_in(updated));
    Value share = formula_batch_share(b, rule, which, ir_convert(b, updated, element), count);
    for (int i = 0; i < 2 && prescale != 1; i++)
      share = ir_with(b, ir_div, share, prescale);
    updated = formula_add_share(b, rule, generic_element(&update, old_handle), share, count);
  }
  return generic_yield(b, &update, updated);
}

void decompose_with(Builder *b, const NormOp *op, void (*emit)(Builder *b, NormOp *layer),
                    bool emit_updates) {
  LayerView view = layer_view(op);

  NormOp layer = *op;
  layer.training = emit_updates && has_running_values(op);
  layer.kind = op->kind == OP_SCALE_SHIFT || layer.training ? op->kind : OP_LAYER_NORM;
  layer.axes = view.reduced;
  // A DPS op's destinations only save copies, so they go where they would not fit.
  if (!keeps_result_shapes(op, &view))
    fill_values(layer.destinations, RESULT_COUNT, NO_VALUE);
  if (op->training && !layer.training)
    layer.operands[OPERAND_MEAN] = layer.operands[OPERAND_VARIANCE] = NO_VALUE;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (layer.operands[operand].ptr)
      layer.operands[operand] = operand_in_view(b, op, &view, operand);
  double prescale = has_running_values(op) && !layer.training ? variance_prescale(op) : 1;
  if (prescale != 1 && (op->operands[OPERAND_SKIP].ptr || op->gate_at == GATE_AT_INPUT))
    layer.return_sum = true;
  emit(b, &layer);

  Value results[RESULT_COUNT] = {0};
  FOR_EACH_BIT(result, result_set(norm_op_results(op)))
    results[result] = result == RESULT_MEAN || result == RESULT_VARIANCE
                          ? layer.results[result]
                          : result_out_of_view(b, op, &view, result, layer.results[result]);
  if (has_running_values(op)) {
    Value count = NO_VALUE;
    if (!layer.training) {
      Extents extents = ir_view_extents(b, op, &view);
      count = ir_count(b, &extents, view.reduced);
    }
    Value variance =
        prescale == 1 ? results[RESULT_VARIANCE] : prescaled_variance(b, &layer, prescale);
    results[RESULT_MEAN] = update_running(b, op, RESULT_MEAN, results[RESULT_MEAN], count, 1);
    results[RESULT_VARIANCE] = update_running(b, op, RESULT_VARIANCE, variance, count, prescale);
  }
  ir_replace_norm_op(b, op, results);
}

static bool decompose(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  if (norm_op_is_on_buffers(op))
    return false;
  // A division hides a mismatch from the layer norm's own checks, and so does leaving the running
  // values out of it.
  if (layer_view(op).split_axis != NO_AXIS || has_running_values(op))
    ir_check_sizes(b, op);
  decompose_with(b, op, ir_norm_op, false);
  return true;
}

static Pattern pattern_without(uint64_t keep) {
  return (Pattern){.kinds = DECOMPOSABLE & ~keep,
                   .rewrite_norm = decompose,
                   .takes_dps = true,
                   .takes_gradients = true};
}

bool add_decompose_patterns(MlirRewritePatternSet set, MlirContext context, uint64_t keep) {
  return patterns_add(set, context, (Pattern[]){pattern_without(keep)}, 1, NULL, 0);
}

typedef struct {
  char keep[BRIDGE_STRING_CAPACITY];
} DecomposeOptions;

// A name may have the dialect's prefix or not.
static OpKind decomposable_kind_named(MlirStringRef name) {
  FOR_EACH_BIT(kind, DECOMPOSABLE) {
    const char *full = op_info(kind)->name;
    if (string_is(name, full) || string_is(name, strchr(full, '.') + 1))
      return kind;
  }
  return OP_KIND_COUNT;
}

static bool run(MlirOperation root, const void *values) {
  const DecomposeOptions *options = values;
  uint64_t keep = 0;
  for (const char *next = options->keep; *(next += strspn(next, ", "));) {
    MlirStringRef name = {next, strcspn(next, ", ")};
    OpKind kind = decomposable_kind_named(name);
    if (kind == OP_KIND_COUNT)
      return error_at(mlirOperationGetLocation(root),
                      "norm-decompose can't keep '%.*s'; it decomposes batch_norm, group_norm, "
                      "instance_norm and rms_norm",
                      (int)name.length, name.data);
    keep |= BIT(kind);
    next += name.length;
  }
  return patterns_apply_once(root, (Pattern[]){pattern_without(keep)}, 1, NULL, 0);
}

static const BridgeOption KEEP = {"keep", "Ops to leave as they are, such as group_norm,rms_norm",
                                  BRIDGE_STRING, offsetof(DecomposeOptions, keep)};

const BridgePass DECOMPOSE_PASS = {
    .name = "norm-decompose",
    .description = "Rewrite batch, instance, group and RMS norm as norm.layer_norm",
    .options = {(const BridgeOption *const[]){&KEEP, NULL}, &(const DecomposeOptions){""},
                sizeof(DecomposeOptions)},
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
