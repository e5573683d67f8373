#include "lib/transforms/fuse/product.h"

#include "lib/match/ancestry.h"
#include "lib/match/roots.h"

bool match_product(const Lifter *l, const Polynomial *value, Product *product) {
  Polynomial slope, intercept;
  *product = (Product){0};
  return polynomial_split(value, INPUT_SYMBOL, 1, &slope, &intercept) && slope.count &&
         parameter_of(l, &slope, 1, &product->factor) &&
         parameter_of(l, &intercept, 0, &product->addend);
}

// With the lifter's gate set.
static bool match_gate(Lifter *l, const NormOp *op, Root root, Product *product) {
  Polynomial value = lift(l, l->input, root);
  Polynomial slope, intercept;
  int gate = last_bit(lifter_gate_symbols(l));
  if (gate < 0 || !polynomial_split(&value, INPUT_SYMBOL, 1, &slope, &intercept))
    return false;
  ActivationFunction function = product->factor_activation = strip_activation(l, gate, &slope);
  return function.kind && polynomial_as_symbol(&slope) == gate &&
         parameter_of(l, &slope, 1, &product->factor) &&
         parameter_of(l, &intercept, 0, &product->addend) &&
         space_is_filled_by(&(InputSpace){l->input, l->sizes}, &product->factor.parts) &&
         !needs_ceiling(l, function.kind, float_of(type_of(l->gate))) &&
         can_take_slope(op, function) && root_consumes_steps_from(l, root, l->gate);
}

bool match_gated_product(Lifter *l, const NormOp *op, Root root, const Polynomial *value,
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
    if (symbol->kind != SYMBOL_PARAMETER ||
        !space_is_filled_by(&(InputSpace){l->input, l->sizes}, &symbol->parts))
      return false;
    factors[count++] = symbol->tensor;
  }
  Value gates[MAX_SOURCES];
  bool is_found = false;
  l->leaf = product->addend.tensor;
  // The farthest takes the most steps away.
  for (int i = sole_sources_of(factors, count, gates) - 1; !is_found && i >= 0; i--) {
    l->gate = gates[i];
    is_found = match_gate(l, op, root, product);
  }
  l->gate = l->leaf = NO_VALUE;
  return is_found;
}
