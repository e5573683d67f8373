#include "lib/transforms/fuse/running.h"

#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"

#include <math.h>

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

static bool read_blend(Lifter *l, const Polynomial *value, const Polynomial *statistic,
                       const AxisParts *channels, Blend *blend) {
  int old = last_bit(polynomial_symbols(value) & symbols_of_kind(&l->table, SYMBOL_PARAMETER));
  Polynomial kept, rest;
  if (old < 0 || !polynomial_split(value, old, 1, &kept, &rest) ||
      !polynomial_is_constant(&kept, &blend->kept))
    return false;
  blend->old = l->table.symbols[old].tensor;
  for (int i = 0; i < COUNT_OF(SIZES); i++) {
    Polynomial part = at_size(&l->table, &rest, SIZES[i]);
    // The coefficients of a variance are 1 and -1.
    blend->shares[i] = part.count ? fabs(part.terms[0].coefficient) : 0;
    Polynomial expected = polynomial_scale(*statistic, blend->shares[i]);
    if (!part.count || !polynomial_equal(&part, &expected, ROUNDING_TOLERANCE))
      return false;
  }
  return parts_equal(&l->table.symbols[old].parts, channels) &&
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

static bool read_update(const Blend blends[2], RelativeSize count, RunningUpdate *update) {
  double share = blends[0].shares[0];
  double unit = ldexp(1, -element_info(float_of(type_of(blends[0].old)))->fraction_bits);
  // Try f32's tolerance first: in a half type, n / (n - 1) for a long batch would pass for 1.
  bool fits[2] = {0};
  for (int pass = 0; pass < 2 && !fits[0] && !fits[1]; pass++)
    for (int unbiased = 0; unbiased < 2; unbiased++)
      fits[unbiased] =
          are_shares(&blends[1], share, count, unbiased, 2 * (pass ? unit : fmin(unit, 0x1p-23)));
  *update = (RunningUpdate){
      {blends[0].old, blends[1].old}, {blends[0].updated, blends[1].updated}, 1 - share, !fits[0]};
  return share <= 1 && blends[0].kept == blends[1].kept &&
         fabs(blends[0].kept + share - 1) <= unit / 2 &&
         are_shares(&blends[0], share, count, false, ROUNDING_TOLERANCE) && (fits[0] || fits[1]);
}

bool find_running_update(Lifter *l, const NormOp *op, RunningUpdate *update) {
  if (!op->training ||
      !is_plain_op(op, SCALE_AND_BIAS | BIT(OPERAND_RESIDUAL) | BIT(OPERAND_GATE)) ||
      has_gate_at(op, GATE_AT_INPUT))
    return false;
  Value x = source_of(op->operands[OPERAND_INPUT]);
  RelativeSizes sizes = sizes_of(op->operands[OPERAND_INPUT], x);
  RelativeSize count = sizes_count(&sizes, ~BIT(op->channel_axis));
  RelativeSize channel_count = sizes.sizes[op->channel_axis];
  if (!size_is_known(size_times(count, channel_count)) || channel_count.dynamic ||
      size_is_unit(channel_count))
    return false;
  AxisParts channels = parts_of_axes(&sizes, BIT(op->channel_axis));
  AxisParts reduced = parts_complement(&channels, &sizes);
  ValueSet later = descendants_of(x, mlirOperationGetBlock(op->operation), THROUGH_REDUCTIONS);
  Blend blends[2] = {0};
  l->mode = LIFT_PARAMETERS;
  for (int i = 0; i < later.count; i++) {
    Blend blend = {.updated = later.values[i]};
    if (!is_plain_tensor(blend.updated) || shape_of_value(blend.updated).rank != 1 ||
        element_count(blend.updated) != (int64_t)channel_count.factor)
      continue;
    lifter_start(l, x);
    Polynomial value = lift_along(l, blend.updated, &channels);
    Polynomial statistics[2];
    symbols_statistics(&l->table, &reduced, true, &statistics[0], &statistics[1]);
    for (int which = 0; which < 2; which++)
      if (!blends[which].old.ptr && read_blend(l, &value, &statistics[which], &channels, &blend))
        blends[which] = blend;
  }
  return blends[0].old.ptr && blends[1].old.ptr && read_update(blends, count, update);
}
