#include "lib/kernel/norm/forward.h"

#include "dialect/build.h"
#include "lib/builder/arith.h"
#include "lib/kernel/moments.h"
#include "lib/kernel/norm/activation.h"
#include "lib/kernel/norm/formulas.h"

#include <math.h>

_Static_assert(RESULT_TENSOR(RESULT_COUNT) <= MAX_TENSORS, "every operand and result has a row");

// The variables: the Statistics of s, and the Linear that normalizes it. They share PRESCALE.
enum { HI, VARIANCE, LO, SHIFT, SLOPE, INTERCEPT, PRESCALE };
#define STATISTICS (BIT(HI) | BIT(VARIANCE) | BIT(LO) | BIT(PRESCALE))
#define LINEAR (BIT(SHIFT) | BIT(SLOPE) | BIT(INTERCEPT))

// The settings.
enum { EPSILON, ACTIVATION, MOMENTUM, UNBIASED };

//===--- Formulas ---===//

static Value operand(const Scope *scope, Operand which) {
  return ir_convert(scope->b, scope->tensors[which], scope->recipe->element);
}

// s: the input plus the skip, rounded to the input's type.
static Value source(const Scope *scope) {
  Value x = scope->tensors[OPERAND_INPUT];
  Value skip = scope->tensors[OPERAND_SKIP];
  if (!skip.ptr)
    return x;
  return ir_round(scope->b, formula_skip_sum(scope->b, x, skip),
                  scope->recipe->tensors[OPERAND_INPUT].element, scope->style);
}

static Statistics statistics_in(const Scope *scope) {
  return (Statistics){scope->variables[HI], scope->variables[LO], scope->variables[VARIANCE],
                      scope->variables[PRESCALE]};
}

static Linear linear_in(const Scope *scope) {
  return (Linear){scope->variables[SHIFT], scope->variables[SLOPE], scope->variables[INTERCEPT],
                  scope->variables[PRESCALE]};
}

static void set_linear(Scope *scope, Linear linear) {
  scope->variables[SHIFT] = linear.shift;
  scope->variables[SLOPE] = linear.slope;
  scope->variables[INTERCEPT] = linear.intercept;
  scope->variables[PRESCALE] = linear.prescale;
}

static void prelude(Scope *scope) {
  scope->tensors[OPERAND_INPUT] = source(scope);
}

static void measure(Scope *scope) {
  scope->terms[0] = source(scope);
}

// The statistics themselves, or a batch norm's new running values if it has old ones. The prescale
// goes last, since a share of a variance may fit where the whole would overflow.
static void report(Scope *scope) {
  Builder *b = scope->b;
  const Recipe *recipe = scope->recipe;
  Statistics statistics = statistics_in(scope);
  RunningRule rule = {recipe->settings[MOMENTUM], recipe->settings[UNBIASED] != 0};
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++) {
    Element element = recipe->tensors[RESULT_TENSOR(result)].element;
    if (!element)
      continue;
    Value value =
        formula_statistic(b, statistics, result, element_for_arithmetic(recipe->element, element));
    Value old = scope->tensors[result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE];
    if (old.ptr)
      value = formula_batch_share(b, rule, result, value, scope->fiber_length);
    value = unprescaled(scope, value, statistics.prescale);
    if (result == RESULT_VARIANCE)
      value = unprescaled(scope, value, statistics.prescale);
    if (old.ptr)
      value = formula_add_share(b, rule, old, value, scope->fiber_length);
    scope->tensors[RESULT_TENSOR(result)] = value;
  }
}

static void normalize_by_computed(Scope *scope) {
  double epsilon = scope->recipe->settings[EPSILON];
  set_linear(scope, formula_normalizer(scope, statistics_in(scope), epsilon));
}

static void normalize_by_given(Scope *scope) {
  const Recipe *recipe = scope->recipe;
  set_linear(scope, formula_given_normalizer(
                        scope->b, scope->tensors[OPERAND_MEAN], scope->tensors[OPERAND_VARIANCE],
                        recipe->settings[EPSILON], recipe->element, recipe->prescales != 0));
}

static Value given_needs_prescale(const Scope *scope) {
  return formula_given_needs_prescale(scope->b, scope->tensors[OPERAND_MEAN],
                                      scope->tensors[OPERAND_VARIANCE], scope->recipe->element);
}

static void absorb(Scope *scope) {
  Value scale = operand(scope, OPERAND_SCALE);
  set_linear(scope,
             formula_absorb(scope->b, linear_in(scope), scale, operand(scope, OPERAND_BIAS)));
}

static void apply(Scope *scope) {
  Value s = source(scope);
  Value scale = operand(scope, OPERAND_SCALE);
  Value bias = operand(scope, OPERAND_BIAS);
  Value y =
      formula_apply(scope, s, linear_in(scope), scale, bias, operand(scope, OPERAND_RESIDUAL));
  scope->tensors[RESULT_TENSOR(RESULT_OUTPUT)] =
      ir_activation(scope->b, (Activation)scope->recipe->settings[ACTIVATION], y, scope->style);
  scope->tensors[RESULT_TENSOR(RESULT_SUM)] = s;
}

// Given statistics don't bound the normalized value, which may overflow where a small scale would
// bring it back. So the scale goes into the slope.
static void apply_given(Scope *scope) {
  absorb(scope);
  scope->variables[SLOPE] = ir_fence(scope->b, scope->variables[SLOPE], scope->style);
  scope->tensors[OPERAND_SCALE] = scope->tensors[OPERAND_BIAS] = NO_VALUE;
  apply(scope);
}

//===--- The grid and the tensors ---===//

// A parameter's static size settles a dynamic axis of the input: the two are checked to agree.
static Shape refined_shape(const NormOp *op, const LayerView *view) {
  Shape shape = view->shape;
  for (Operand which = OPERAND_INPUT; which < OPERAND_COUNT; which++) {
    if (!layer_view_uses(op, which))
      continue;
    Shape own = layer_view_operand_shape(view, op, which);
    FOR_EACH_BIT(axis, view->varies[which])
      if (shape.sizes[axis] == DYNAMIC_SIZE)
        shape.sizes[axis] = own.sizes[axis - shape.rank + own.rank];
  }
  return shape_is_within_limit(&shape) ? shape : view->shape;
}

// Those along which the Linear differs, once a scale_shift has absorbed its parameters.
static AxisSet kept_axes(const NormOp *op, const LayerView *view) {
  if (norm_op_computes_statistics(op))
    return ALL_AXES(view->shape.rank) & ~view->reduced;
  if (op->kind == OP_SCALE_SHIFT)
    return view->varies[OPERAND_SCALE] | view->varies[OPERAND_BIAS];
  return view->varies[OPERAND_MEAN] | view->varies[OPERAND_VARIANCE];
}

static void add_tensors(Recipe *recipe, const NormOp *op, const LayerView *view) {
  for (Operand which = OPERAND_INPUT; which < OPERAND_COUNT; which++)
    if (layer_view_uses(op, which))
      recipe->tensors[which] = (KernelTensor){
          operand_name(which), float_of(type_of(op->operands[which])), view->varies[which]};
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    const ResultInfo *info = result_info(result);
    if (op->results[result].ptr)
      recipe->tensors[RESULT_TENSOR(result)] =
          (KernelTensor){info->name, result_element(op, result),
                         info->is_statistic ? recipe->kept : ALL_AXES(recipe->rank)};
  }
}

static TensorSet result_tensors(bool are_statistics) {
  TensorSet tensors = 0;
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (result_info(result)->is_statistic == are_statistics)
      tensors |= BIT(RESULT_TENSOR(result));
  return tensors;
}

//===--- Phases ---===//

static void add_computed_statistics(Recipe *recipe, const NormOp *op) {
  // A large epsilon would hide an error in the variance from the output, but not from a returned
  // variance.
  Reduction moments = {1,    op->subtract_mean,       HI,      {VARIANCE},
                       {LO}, fmin(op->epsilon, 1e-5), PRESCALE};
  recipe_add_phase(recipe, (Phase){"measure", PHASE_REDUCE, measure,
                                   .reads = operands_of_stage(STAGE_SOURCE), .reduction = moments});
  if (op->return_statistics)
    recipe_add_phase(recipe, (Phase){"report", PHASE_MAP_FIBERS, report,
                                     .reads = operands_of_stage(STAGE_STATISTIC),
                                     .writes = result_tensors(true), .uses = STATISTICS});
  if (op->return_statistics && op->training) {
    recipe->settings[MOMENTUM] = op->momentum;
    recipe->settings[UNBIASED] = op->unbiased;
  }
  recipe_add_phase(recipe,
                   (Phase){"normalize_by_computed", PHASE_MAP_FIBERS, normalize_by_computed,
                           .uses = STATISTICS, .defines = op->subtract_mean ? LINEAR : BIT(SLOPE)});
}

static void add_given_statistics(Recipe *recipe) {
  bool has_lo =
      element_bytes(recipe->tensors[OPERAND_MEAN].element) > element_bytes(recipe->element);
  recipe_add_phase(
      recipe, (Phase){"normalize_by_given", PHASE_MAP_FIBERS, normalize_by_given,
                      .reads = operands_of_stage(STAGE_STATISTIC),
                      .defines = (has_lo ? LINEAR : LINEAR & ~BIT(INTERCEPT)) | recipe->prescales,
                      .needs_prescale = given_needs_prescale});
}

Recipe forward_recipe(const NormOp *op, const LayerView *view) {
  Shape shape = refined_shape(op, view);
  Recipe recipe = {
      .name = "normalize",
      .rank = shape.rank,
      .kept = kept_axes(op, view),
      .element =
          element_for_arithmetic(float_of(type_of(op->operands[OPERAND_INPUT])), ELEMENT_F32),
      .variable_names = {"hi", "variance", "lo", "shift", "slope", "intercept", "prescale"},
      .settings = {[EPSILON] = op->epsilon, [ACTIVATION] = op->activation},
  };
  for (int axis = 0; axis < shape.rank; axis++)
    recipe.sizes[axis] = shape.sizes[axis];
  add_tensors(&recipe, op, view);
  TensorSet present = recipe_tensors(&recipe);
  recipe.prelude =
      (Prelude){prelude, present & operands_of_stage(STAGE_SOURCE) & ~BIT(OPERAND_INPUT),
                present & BIT(RESULT_TENSOR(RESULT_SUM))};

  // Nothing that comes of f16 leaves the range of f32.
  if (op->kind != OP_SCALE_SHIFT && recipe.tensors[OPERAND_INPUT].element != ELEMENT_F16)
    recipe.prescales = BIT(PRESCALE);
  bool is_given = op->kind != OP_SCALE_SHIFT && !norm_op_computes_statistics(op);
  if (norm_op_computes_statistics(op))
    add_computed_statistics(&recipe, op);
  else if (is_given)
    add_given_statistics(&recipe);
  recipe_add_phase(
      &recipe,
      (Phase){"apply", PHASE_MAP_ELEMENTS, is_given ? apply_given : apply,
              .reads = operands_of_stage(STAGE_SOURCE) | operands_of_stage(STAGE_OUTPUT),
              .writes = result_tensors(false), .uses = LINEAR | BIT(PRESCALE), .absorb = absorb,
              .absorbable = {{OPERAND_SCALE, SLOPE}, {OPERAND_BIAS, INTERCEPT}},
              .absorbable_count = 2});
  return recipe;
}
