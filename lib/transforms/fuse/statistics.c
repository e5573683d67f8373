// The statistics that a program computes again beside a norm op, from sums of its own.
#include "lib/transforms/fuse/patterns.h"

#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const NormOp *op;
  Lifter *lifter;
  // The op's input before any reshape or widening cast, in the op's shape.
  InputSpace space;
  AxisParts reduced;
  AxisParts kept;
  // What follows from that input.
  ValueSet tensors;
  // The op's mean and variance, in the symbols of the last lifting.
  Polynomial statistics[2];
} StatisticSearch;

// False if there is no sum to look at. The caller frees the lifter either way.
static bool search_init(StatisticSearch *s, const NormOp *op, LiftMode mode) {
  Value x = source_of(op->operands[OPERAND_INPUT]);
  *s = (StatisticSearch){op, .space = {x, sizes_of(op->operands[OPERAND_INPUT], x)}};
  const RelativeSizes *sizes = &s->space.sizes;
  if (norm_op_has_source_operands(op) || !is_plain_op(op, WITH_QUANTIZATION) ||
      !sizes_are_known(sizes) || !fiber_of(op, sizes, &s->reduced))
    return false;
  s->kept = parts_complement(&s->reduced, sizes);
  s->tensors = descendants_of(x, mlirOperationGetBlock(op->operation), THROUGH_REDUCTIONS);
  for (int i = 0; s->reduced.count && !s->lifter && i < s->tensors.count; i++)
    s->lifter = is_reduced_value(s->tensors.values[i]) ? lifter_create(mode) : NULL;
  return s->lifter;
}

// Invalid unless the tensor has one element for each statistic.
static Polynomial lift_statistic(StatisticSearch *s, Value tensor) {
  // The later layers' statistics must leave room for symbols.
  Symbols *table = &s->lifter->table;
  if (!table->count || table->count > MAX_SYMBOLS / 2) {
    lifter_start(s->lifter, s->space.input);
    symbols_statistics(table, &s->reduced, s->op->subtract_mean, &s->statistics[0],
                       &s->statistics[1]);
  }
  return lift_along(s->lifter, tensor, &s->kept);
}

// The positive number that `value` is the statistic times, or 0.
static double share_of(const Polynomial *value, const Polynomial *statistic) {
  // The coefficients of a statistic are 1 or -1.
  double share = value->count ? fabs(value->terms[0].coefficient) : 0;
  Polynomial expected = polynomial_scale(*statistic, share);
  return polynomial_equal(value, &expected, ROUNDING_TOLERANCE) ? share : 0;
}

//===--- Returned statistics ---===//

// The op stands after the spelled-out statistic, and often after some of its users, which must
// move. `users` gets what follows from the tensor.
static bool can_move_users(const NormOp *op, Value tensor, ValueSet *users) {
  MlirBlock block = mlirOperationGetBlock(op->operation);
  *users = descendants_of(tensor, block, THROUGH_REDUCTIONS);
  for (int i = -1; i < users->count; i++) {
    FOR_EACH_USE(use, i < 0 ? tensor : users->values[i]) {
      MlirOperation user = ancestor_in(block, mlirOpOperandGetOwner(use));
      if (is_no_later(user, op->operation) &&
          (mlirOperationGetNumResults(user) == 0 || !value_set_has(users, op_result(user, 0))))
        return false;
    }
  }
  return true;
}

static void replace_statistic(Builder *b, const StatisticSearch *s, Value tensor, Result which,
                              double share, const ValueSet *users) {
  NormOp fused = *s->op;
  fused.return_statistics = true;
  ir_norm_op(b, &fused);
  Value value = fused.results[which];
  Element element = float_in(tensor);
  if (fabs(share - 1) > ROUNDING_TOLERANCE)
    value = ir_multiply_tensor(b, value, share, element);
  RelativeSizes sizes = s->space.sizes;
  FOR_EACH_BIT(axis, fused.axes)
    sizes.sizes[axis] = UNIT_SIZE;
  value = ir_reshape_as(b, &s->space, ir_convert_tensor(b, value, element), sizes, tensor);
  for (int i = 0; i < users->count; i++)
    if (is_defined_before(users->values[i], s->op->operation))
      mlirRewriterBaseMoveOpBefore(b->rewriter, defining_op(users->values[i]), s->op->operation);
  ir_replace_norm_op(b, s->op, fused.results);
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, tensor, value);
  erase_unused_producers(b, &tensor, 1);
}

// Takes the last multiple of a statistic, so that the steps before it go too.
static bool fuse_last_statistic(Builder *b, StatisticSearch *s, bool remarks) {
  const NormOp *op = s->op;
  Element precision = element_for_arithmetic(norm_op_source_element(op), ELEMENT_F32);
  for (int i = s->tensors.count - 1; i >= 0; i--) {
    Value tensor = s->tensors.values[i];
    if (!is_used(tensor) || !element_holds(precision, float_in(tensor)))
      continue;
    Polynomial value = lift_statistic(s, tensor);
    for (Result which = RESULT_MEAN; which <= RESULT_VARIANCE; which++) {
      double share = share_of(&value, &s->statistics[which - RESULT_MEAN]);
      ValueSet users;
      if (share == 0 || !can_move_users(op, tensor, &users))
        continue;
      if (norm_op_has_channels(op)) {
        // Only a layer norm returns its statistics. This pattern comes back to that one.
        ir_check_sizes(b, op);
        decompose_with(b, op, ir_norm_op, false);
        return true;
      }
      if (remarks)
        remark_at(mlirValueGetLocation(tensor), "fused into %s as its %s", op_info(op->kind)->name,
                  which == RESULT_MEAN ? "mean" : "variance");
      replace_statistic(b, s, tensor, which, share, &users);
      return true;
    }
  }
  return false;
}

bool fuse_statistics(Builder *b, const NormOp *op, const void *options) {
  StatisticSearch s;
  bool is_fused = search_init(&s, op, LIFT_USUAL) &&
                  fuse_last_statistic(b, &s, ((const OptimizeOptions *)options)->remarks);
  free(s.lifter);
  return is_fused;
}

//===--- Running values ---===//

// With `size` for each dynamic size, and its value for each inverse of a sum of such.
static Polynomial at_size(const Symbols *table, const Polynomial *value, double size) {
  Polynomial values[MAX_SYMBOLS];
  FOR_EACH_BIT(index, symbols_within(table, value)) {
    const Symbol *symbol = &table->symbols[index];
    values[index] =
        symbol->kind == SYMBOL_SIZE ? polynomial_constant(size) : polynomial_symbol(index, 1);
    if (symbol->kind == SYMBOL_INVERSE) {
      Polynomial divisor = polynomial_substitute(&symbol->argument, values);
      double number = 0;
      values[index] =
          polynomial_constant(polynomial_is_constant(&divisor, &number) ? 1 / number : NAN);
    }
  }
  return polynomial_substitute(value, values);
}

// Dynamic sizes are tried at these values, which tell n / (n - 1) from any other small formula.
static const double SIZES[] = {2, 3, 1000};

// updated = old * kept + statistic * share
typedef struct {
  Value old;
  Value updated;
  double kept;
  // For each of SIZES.
  double shares[COUNT_OF(SIZES)];
} Blend;

static bool read_blend(const StatisticSearch *s, const Polynomial *value, int statistic,
                       Blend *blend) {
  const Symbols *table = &s->lifter->table;
  int old = last_bit(polynomial_symbols(value) & symbols_of_kind(table, SYMBOL_PARAMETER));
  Polynomial kept, rest;
  if (old < 0 || !polynomial_split(value, old, 1, &kept, &rest) ||
      !polynomial_is_constant(&kept, &blend->kept))
    return false;
  blend->old = table->symbols[old].tensor;
  for (int i = 0; i < COUNT_OF(SIZES); i++) {
    Polynomial part = at_size(table, &rest, SIZES[i]);
    blend->shares[i] = share_of(&part, &s->statistics[statistic]);
    if (blend->shares[i] == 0)
      return false;
  }
  return parts_equal(&table->symbols[old].parts, &s->kept) &&
         mlirTypeEqual(type_of(blend->old), type_of(blend->updated));
}

static bool are_shares(const Blend *blend, double share, RelativeSize count, bool unbiased,
                       double tolerance) {
  for (int i = 0; i < COUNT_OF(SIZES); i++) {
    double n = count.factor * pow(SIZES[i], count_bits(count.dynamic));
    if (!(fabs(blend->shares[i] / (unbiased ? n / (n - 1) : 1) - share) <= tolerance * share))
      return false;
  }
  return true;
}

// Sets the op's running values and how it updates them.
static bool read_update(const Blend blends[2], RelativeSize count, NormOp *op) {
  double share = blends[0].shares[0];
  double unit = ldexp(1, -element_info(float_in(blends[0].old))->fraction_bits);
  // Try f32's tolerance first: in a half type, n / (n - 1) for a long batch would pass for 1.
  bool fits[2] = {0};
  for (int pass = 0; pass < 2 && !fits[0] && !fits[1]; pass++)
    for (int unbiased = 0; unbiased < 2; unbiased++)
      fits[unbiased] =
          are_shares(&blends[1], share, count, unbiased, 2 * (pass ? unit : fmin(unit, 0x1p-23)));
  op->operands[OPERAND_MEAN] = blends[0].old;
  op->operands[OPERAND_VARIANCE] = blends[1].old;
  op->momentum = 1 - share;
  op->unbiased = !fits[0];
  op->return_statistics = true;
  return share <= 1 && blends[0].kept == blends[1].kept &&
         fabs(blends[0].kept + share - 1) <= unit / 2 &&
         are_shares(&blends[0], share, count, false, ROUNDING_TOLERANCE) && (fits[0] || fits[1]);
}

// Finds the mean's and the variance's, which the op must be able to give from where it stands.
static bool find_blends(StatisticSearch *s, Blend blends[2]) {
  for (int i = 0; i < s->tensors.count; i++) {
    Blend blend = {.updated = s->tensors.values[i]};
    Polynomial value = lift_statistic(s, blend.updated);
    for (int which = 0; which < 2; which++)
      if (!blends[which].old.ptr && read_blend(s, &value, which, &blend) &&
          rank_of(blend.updated) == 1)
        blends[which] = blend;
  }
  for (int which = 0; which < 2; which++) {
    if (!blends[which].old.ptr || !is_defined_before(blends[which].old, s->op->operation))
      return false;
    FOR_EACH_USE(use, blends[which].updated)
      if (is_no_later(mlirOpOperandGetOwner(use), s->op->operation))
        return false;
  }
  return true;
}

bool fuse_running_update(Builder *b, const NormOp *op, const void *options) {
  StatisticSearch s;
  Blend blends[2] = {0};
  NormOp fused = *op;
  bool is_found = search_init(&s, op, LIFT_PARAMETERS) && s.kept.count &&
                  !s.space.sizes.sizes[op->channel_axis].dynamic && find_blends(&s, blends) &&
                  read_update(blends, sizes_count(&s.space.sizes, ~BIT(op->channel_axis)), &fused);
  free(s.lifter);
  if (!is_found)
    return false;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "fused the update of the running values into %s",
              op_info(op->kind)->name);
  ir_norm_op(b, &fused);
  ir_replace_norm_op(b, op, fused.results);
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, blends[0].updated, fused.results[RESULT_MEAN]);
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, blends[1].updated,
                                     fused.results[RESULT_VARIANCE]);
  erase_unused_producers(b, (Value[]){blends[0].updated, blends[1].updated}, 2);
  return true;
}
