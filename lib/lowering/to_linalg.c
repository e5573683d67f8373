// --convert-norm-to-linalg: the portable lowering, on tensors.
//
// A back end may add a reduction's terms in one long chain, so sums are f64, and compensated where
// the input is f64 too.
#include "lib/lowering/lowering.h"

#include "dialect/build.h"
#include "dialect/patterns.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/kernel/activation.h"
#include "lib/kernel/formulas.h"
#include "lib/transforms/transforms.h"

typedef struct {
  Builder *b;
  const NormOp *op;
  // The type of the elementwise arithmetic.
  Element element;
  // The input plus the skip.
  Value s;
  Extents extents;
  // The sizes of the statistics, with the reduced axes as 1.
  Extents kept;
} Lowering;

static Value add_skip(const Lowering *l) {
  Builder *b = l->b;
  Value x = l->op->operands[OPERAND_INPUT];
  const Shape *shape = &l->extents.shape;
  Generic add = {.rank = shape->rank};
  int input = generic_input(&add, x, NULL);
  int skip = generic_broadcast_input(&add, l->op->operands[OPERAND_SKIP]);
  generic_output(&add, ir_empty(b, &l->extents, scalar_of(type_of(x))), NULL);
  generic_open(b, &add);
  Value sum = formula_skip_sum(b, generic_element(&add, input), generic_element(&add, skip));
  sum = ir_convert(b, sum, float_of(type_of(x)));
  generic_close(b, &add, &sum);
  return sum;
}

// The f64 sums of the first or second powers of s - total * share, or of s if `total` is null.
static Value reduce(const Lowering *l, Value total, Value share, int power) {
  Builder *b = l->b;
  int loops[MAX_RANK];
  // Sums leave the reduced axes out, as upstream's tiling and vectorization expect of a reduction.
  Extents extents = extents_without(&l->extents, l->op->axes, loops);
  Value zeros = ir_fill(b, ir_empty(b, &extents, ir_float_type(b, ELEMENT_F64)), 0);
  bool is_compensated = l->element == ELEMENT_F64;

  Generic reduction = {.rank = l->extents.shape.rank, .reduced = l->op->axes};
  int input = generic_input(&reduction, l->s, NULL);
  int first_sum = generic_input(&reduction, total, loops);
  int sum = generic_output(&reduction, zeros, loops);
  int lost = generic_output(&reduction, is_compensated ? zeros : NO_VALUE, loops);
  generic_open(b, &reduction);
  Value term = ir_convert(b, generic_element(&reduction, input), ELEMENT_F64);
  if (total.ptr)
    term = ir_sub(b, term, ir_mul(b, generic_element(&reduction, first_sum), share));
  if (power == 2)
    term = ir_mul(b, term, term);
  Value results[] = {generic_element(&reduction, sum), generic_element(&reduction, lost)};
  if (is_compensated)
    formula_add_compensated(b, term, &results[0], &results[1], !total.ptr);
  else
    results[0] = ir_add(b, results[0], term);
  generic_close(b, &reduction, results);
  return results[0];
}

// The tensors of a Linear, and of the statistics that the op returns.
enum { SHIFT, SLOPE, INTERCEPT, MEAN, VARIANCE, ROW_VALUE_COUNT };

static void compute_statistics(const Lowering *l, Value tensors[ROW_VALUE_COUNT]) {
  Builder *b = l->b;
  const NormOp *op = l->op;
  Value share = formula_share(b, ir_count(b, &l->extents, op->axes), ELEMENT_F64);
  Value total = op->subtract_mean ? reduce(l, NO_VALUE, share, 1) : NO_VALUE;
  // An f64 mean of narrower values needs no correction.
  bool corrects = op->subtract_mean && l->element == ELEMENT_F64;
  Value deviations = corrects ? reduce(l, total, share, 1) : NO_VALUE;
  Value squares = reduce(l, total, share, 2);

  int loops[MAX_RANK];
  extents_without(&l->extents, op->axes, loops);
  Generic finish = {.rank = l->kept.shape.rank};
  int total_handle = generic_input(&finish, total, loops);
  int deviations_handle = generic_input(&finish, deviations, loops);
  int squares_handle = generic_input(&finish, squares, loops);
  Element elements[ROW_VALUE_COUNT] = {[SLOPE] = l->element};
  if (op->subtract_mean)
    elements[SHIFT] = elements[INTERCEPT] = l->element;
  if (op->return_statistics) {
    elements[MEAN] = statistic_element(op, RESULT_MEAN);
    elements[VARIANCE] = statistic_element(op, RESULT_VARIANCE);
  }
  for (int i = 0; i < ROW_VALUE_COUNT; i++)
    if (elements[i])
      generic_output(&finish, ir_empty(b, &l->kept, ir_float_type(b, elements[i])), NULL);
  generic_open(b, &finish);

  Value sums[SUM_COUNT] = {generic_element(&finish, squares_handle),
                           generic_element(&finish, deviations_handle)};
  Value mean = total.ptr ? ir_mul(b, generic_element(&finish, total_handle), share) : NO_VALUE;
  Statistics statistics = formula_statistics(b, corrects ? mean : NO_VALUE, sums, share);
  if (mean.ptr && !corrects)
    statistics = formula_given_statistics(b, mean, statistics.variance, l->element);
  Linear line = formula_normalizer(b, statistics, op->epsilon, l->element);
  Value values[ROW_VALUE_COUNT] = {line.shift, line.slope, line.intercept};
  if (op->return_statistics) {
    values[MEAN] = formula_mean(b, statistics, elements[MEAN]);
    values[VARIANCE] = ir_convert(b, statistics.variance, elements[VARIANCE]);
  }
  Value results[ROW_VALUE_COUNT];
  int count_yielded = 0;
  for (int i = 0; i < ROW_VALUE_COUNT; i++)
    if (elements[i])
      results[count_yielded++] = values[i];
  generic_close(b, &finish, results);
  for (int i = ROW_VALUE_COUNT - 1; i >= 0; i--)
    tensors[i] = elements[i] ? results[--count_yielded] : NO_VALUE;
}

static Value compute_output(const Lowering *l, const Value rows[ROW_VALUE_COUNT]) {
  Builder *b = l->b;
  const NormOp *op = l->op;
  const Shape *shape = &l->extents.shape;
  Generic map = {.rank = shape->rank};
  int operands[OPERAND_COUNT] = {generic_input(&map, l->s, NULL)};
  for (Operand operand = OPERAND_SCALE; operand <= OPERAND_RESIDUAL; operand++)
    operands[operand] = generic_broadcast_input(&map, op->operands[operand]);
  int line_handles[MEAN];
  for (int i = SHIFT; i <= INTERCEPT; i++)
    line_handles[i] = generic_broadcast_input(&map, rows[i]);
  generic_output(&map, ir_empty(b, &l->extents, scalar_of(type_of(l->s))), NULL);
  generic_open(b, &map);

  Linear line = {generic_element(&map, line_handles[SHIFT]),
               generic_element(&map, line_handles[SLOPE]),
               generic_element(&map, line_handles[INTERCEPT])};
  if (op->operands[OPERAND_MEAN].ptr) {
    Statistics given =
        formula_given_statistics(b, generic_element(&map, operands[OPERAND_MEAN]),
                                 generic_element(&map, operands[OPERAND_VARIANCE]), l->element);
    line = formula_normalizer(b, given, op->epsilon, l->element);
  }
  Value values[OPERAND_COUNT] = {0};
  FOR_EACH_BIT(operand,
               BIT(OPERAND_INPUT) | BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL))
    values[operand] = ir_convert(b, generic_element(&map, operands[operand]), l->element);
  Value y = formula_apply(b, values[OPERAND_INPUT], line, values[OPERAND_SCALE],
                          values[OPERAND_BIAS], values[OPERAND_RESIDUAL]);
  y = ir_convert(b, ir_activation(b, op->activation, y, EXPAND_NONE), float_of(type_of(l->s)));
  generic_close(b, &map, &y);
  return y;
}

static void lower_layer(Builder *b, NormOp *op) {
  Value x = op->operands[OPERAND_INPUT];
  Lowering l = {b, op, element_for_arithmetic(float_of(type_of(x)), ELEMENT_F32), x,
                ir_extents(b, x)};
  l.kept = extents_reduced(&l.extents, op->axes);
  if (op->operands[OPERAND_SKIP].ptr)
    l.s = add_skip(&l);
  Value rows[ROW_VALUE_COUNT] = {0};
  if (norm_op_computes_statistics(op))
    compute_statistics(&l, rows);
  op->results[RESULT_OUTPUT] = compute_output(&l, rows);
  op->results[RESULT_MEAN] = rows[MEAN];
  op->results[RESULT_VARIANCE] = rows[VARIANCE];
  op->results[RESULT_SUM] = op->return_sum ? l.s : NO_VALUE;
}

static bool lower(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  ir_check_sizes(b, op);
  decompose_with(b, op, lower_layer);
  return true;
}

static const Pattern PATTERN = {.kinds = ALL_KINDS, .rewrite_norm = lower};

bool add_to_linalg_patterns(MlirRewritePatternSet set, MlirContext context) {
  return patterns_add(set, context, &PATTERN, 1, NULL, 0);
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return check_ranked(root) && patterns_apply_once(root, &PATTERN, 1, NULL, 0);
}

const BridgePass TO_LINALG_PASS = {
    .name = "convert-norm-to-linalg",
    .description = "Lower norm ops to linalg on tensors, for any back end",
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
