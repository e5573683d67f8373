#include "lib/transforms/fuse/product.h"

#include "lib/match/uses.h"
#include "lib/match/walk.h"

bool match_product(const Lifter *l, const Polynomial *value, Product *product) {
  Polynomial slope, intercept;
  *product = (Product){0};
  return polynomial_split(value, INPUT_SYMBOL, 1, &slope, &intercept) && slope.count &&
         parameter_of(l, &slope, 1, &product->factor) &&
         parameter_of(l, &intercept, 0, &product->addend);
}

// With the lifter's gate set.
static bool match_gate(Lifter *l, const NormOp *op, Value root, Product *product) {
  Polynomial value = lift_anew(l, l->basis.input, root);
  Polynomial slope, intercept;
  int gate = last_bit(lifter_gate_symbols(l));
  if (gate < 0 || !polynomial_split(&value, INPUT_SYMBOL, 1, &slope, &intercept))
    return false;
  ActivationFunction function = product->factor_activation = strip_activation(l, gate, &slope);
  return function.kind && polynomial_as_symbol(&slope) == gate &&
         parameter_of(l, &slope, 1, &product->factor) &&
         parameter_of(l, &intercept, 0, &product->addend) &&
         parts_fill(&product->factor.parts, &l->sizes) &&
         !needs_ceiling(l, function.kind, float_in(l->gate)) && can_take_slope(op, function) &&
         root_consumes_steps_from(l, root, l->gate);
}

bool match_gated_product(Lifter *l, const NormOp *op, Value root, const Polynomial *value,
                         Product *product) {
  Polynomial slope, intercept;
  if (op->operands[OPERAND_GATE].ptr ||
      !polynomial_split(value, INPUT_SYMBOL, 1, &slope, &intercept) ||
      !parameter_of(l, &intercept, 0, &product->addend))
    return false;
  Value factors[MAX_SYMBOLS];
  int count = 0;
  FOR_EACH_BIT(index, symbols_within(&l->table, &slope)) {
    const Symbol *symbol = &l->table.symbols[index];
    if (symbol->kind >= SYMBOL_SQRT)
      continue;
    if (symbol->kind != SYMBOL_PARAMETER || !parts_fill(&symbol->parts, &l->sizes))
      return false;
    factors[count++] = symbol->tensor;
  }
  ValueSet gates = sole_sources_of(factors, count);
  bool is_found = false;
  l->leaf = product->addend.tensor;
  // The farthest gate leaves the fewest ops.
  for (int i = gates.count - 1; !is_found && i >= 0; i--) {
    l->gate = gates.values[i];
    is_found = match_gate(l, op, root, product);
  }
  l->gate = l->leaf = NO_VALUE;
  if (gates.count && !is_found)
    lifter_start(l, l->basis.input);
  return is_found;
}
