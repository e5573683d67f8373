#include "lib/transforms/fuse/running.h"

#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"

#include <math.h>

// These keep the work for one op constant.
enum { MAX_FOLLOWERS = 64, MAX_USES = 512, MAX_TOTAL_STEPS = 6000 };

typedef struct {
  Value values[MAX_FOLLOWERS];
  int count;
} Followers;

// The tensors that follow from x through structured ops and reshapes in a block, the nearest first.
static Followers followers_of(Value x, MlirBlock block) {
  Followers f = {{x}, 1};
  for (int next = 0, uses = 0; next < f.count; next++) {
    FOR_EACH_USE(use, f.values[next]) {
      if (++uses > MAX_USES || f.count == MAX_FOLLOWERS)
        return f;
      MlirOperation user = mlirOpOperandGetOwner(use);
      StructuredOp structured;
      bool is_new = mlirBlockEqual(mlirOperationGetBlock(user), block) &&
                    mlirOperationGetNumResults(user) == 1 &&
                    (is_plain_reshape(user) || structured_op_read(&structured, user));
      for (int i = 0; is_new && i < f.count; i++)
        is_new = defining_op(f.values[i]).ptr != user.ptr;
      if (is_new)
        f.values[f.count++] = mlirOperationGetResult(user, 0);
    }
  }
  return f;
}

// With `size` for each dynamic size, and its value for each inverse of a sum of such.
static Polynomial at_size(const Symbols *table, const Polynomial *value, double size) {
  Polynomial sum = value->is_valid ? polynomial_constant(0) : INVALID_POLYNOMIAL;
  for (int i = 0; i < value->count; i++) {
    Term term = value->terms[i];
    FOR_EACH_BIT(index, term_symbols(&value->terms[i])) {
      const Symbol *symbol = &table->symbols[index];
      double number = size;
      if (symbol->kind == SYMBOL_INVERSE) {
        Polynomial divisor = at_size(table, &symbol->argument, size);
        number = polynomial_is_constant(&divisor, &number) ? 1 / number : NAN;
      } else if (symbol->kind != SYMBOL_SIZE) {
        continue;
      }
      term.coefficient *= pow(number, term.powers[index]);
      term.powers[index] = 0;
    }
    sum = polynomial_add(sum, polynomial_of_term(term));
  }
  return sum;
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
  // The shares may be more precise than the old values, and so tell a long batch's bias.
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
  AxisParts reduced = parts_of_axes(&sizes, ALL_AXES(sizes.rank) & ~BIT(op->channel_axis));
  Followers followers = followers_of(x, mlirOperationGetBlock(op->operation));
  Blend blends[2] = {0};
  l->mode = LIFT_PARAMETERS;
  for (int i = 1; i < followers.count && l->total_steps < MAX_TOTAL_STEPS; i++) {
    Blend blend = {.updated = followers.values[i]};
    if (element_count(blend.updated) != (int64_t)channel_count.factor ||
        shape_of_value(blend.updated).rank != 1)
      continue;
    Polynomial value = lift_along(l, x, blend.updated, channels.ranges[0]);
    Polynomial statistics[2];
    statistics[0] = symbols_intern(&l->table, &(Symbol){SYMBOL_MEAN, .parts = reduced});
    statistics[1] = symbols_variance(&l->table, &reduced);
    for (int which = 0; which < 2; which++)
      if (!blends[which].old.ptr && read_blend(l, &value, &statistics[which], &channels, &blend))
        blends[which] = blend;
  }
  return blends[0].old.ptr && blends[1].old.ptr && read_update(blends, count, update);
}
