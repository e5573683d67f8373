#include "lib/match/polynomial.h"

#include "lib/support/shape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POWER = 8 };

static int find_like(const Polynomial *a, const Term *term) {
  for (int i = 0; i < a->count; i++)
    if (memcmp(a->terms[i].powers, term->powers, sizeof term->powers) == 0)
      return i;
  return -1;
}

static void add_term(Polynomial *sum, Term term) {
  int like = find_like(sum, &term);
  if (!isfinite(term.coefficient) || (like < 0 && sum->count == MAX_POLYNOMIAL_TERMS)) {
    sum->is_valid = false;
  } else if (like >= 0) {
    double *coefficient = &sum->terms[like].coefficient;
    *coefficient += term.coefficient;
    if (fabs(*coefficient) <= ROUNDING_TOLERANCE * fabs(term.coefficient))
      sum->terms[like] = sum->terms[--sum->count];
  } else if (term.coefficient != 0) {
    sum->terms[sum->count++] = term;
  }
}

Polynomial polynomial_of_term(Term term) {
  return (Polynomial){isfinite(term.coefficient), term.coefficient != 0, {term}};
}

Polynomial polynomial_constant(double value) {
  return polynomial_of_term((Term){value});
}

Polynomial polynomial_symbol(int symbol, int power) {
  if (symbol < 0)
    return INVALID_POLYNOMIAL;
  Term term = {1};
  term.powers[symbol] = (int8_t)power;
  return polynomial_of_term(term);
}

Polynomial polynomial_add(Polynomial a, Polynomial b) {
  a.is_valid &= b.is_valid;
  for (int i = 0; i < b.count; i++)
    add_term(&a, b.terms[i]);
  return a;
}

Polynomial polynomial_subtract(Polynomial a, Polynomial b) {
  return polynomial_add(a, polynomial_scale(b, -1));
}

Polynomial polynomial_scale(Polynomial a, double factor) {
  return polynomial_multiply(a, polynomial_constant(factor));
}

Polynomial polynomial_multiply(Polynomial a, Polynomial b) {
  Polynomial product = {.is_valid = a.is_valid && b.is_valid};
  for (int i = 0; i < a.count; i++) {
    for (int j = 0; j < b.count; j++) {
      Term term = {a.terms[i].coefficient * b.terms[j].coefficient};
      for (int symbol = 0; symbol < MAX_SYMBOLS; symbol++) {
        int power = a.terms[i].powers[symbol] + b.terms[j].powers[symbol];
        term.powers[symbol] = (int8_t)(abs(power) <= MAX_POWER ? power : 0);
        product.is_valid &= abs(power) <= MAX_POWER;
      }
      add_term(&product, term);
    }
  }
  return product;
}

Polynomial polynomial_substitute(const Polynomial *a, const Polynomial *values) {
  Polynomial sum = {a->is_valid};
  for (const Term *term = a->terms; term < a->terms + a->count; term++) {
    Polynomial product = polynomial_constant(term->coefficient);
    FOR_EACH_BIT(symbol, term_symbols(term)) {
      Polynomial factor = values[symbol];
      double number = 0;
      if (term->powers[symbol] < 0)
        factor = polynomial_constant(polynomial_is_constant(&factor, &number) ? 1 / number : NAN);
      for (int i = abs(term->powers[symbol]); i > 0; i--)
        product = polynomial_multiply(product, factor);
    }
    sum = polynomial_add(sum, product);
  }
  return sum;
}

double polynomial_evaluate(const Polynomial *a, const double *values) {
  double sum = a->is_valid ? 0 : NAN;
  for (const Term *term = a->terms; term < a->terms + a->count; term++) {
    double product = term->coefficient;
    FOR_EACH_BIT(symbol, term_symbols(term))
      product *= pow(values[symbol], term->powers[symbol]);
    sum += product;
  }
  return sum;
}

uint64_t term_symbols(const Term *term) {
  uint64_t symbols = 0;
  for (int symbol = 0; symbol < MAX_SYMBOLS; symbol++)
    symbols |= (uint64_t)(term->powers[symbol] != 0) << symbol;
  return symbols;
}

uint64_t polynomial_symbols(const Polynomial *a) {
  uint64_t symbols = 0;
  for (int i = 0; i < a->count; i++)
    symbols |= term_symbols(&a->terms[i]);
  return symbols;
}

double polynomial_constant_term(const Polynomial *a) {
  int constant = find_like(a, &(Term){0});
  return constant < 0 ? 0 : a->terms[constant].coefficient;
}

Polynomial polynomial_without_constant(Polynomial a) {
  return polynomial_add(a, polynomial_constant(-polynomial_constant_term(&a)));
}

bool polynomial_is_constant(const Polynomial *a, double *value) {
  *value = polynomial_constant_term(a);
  return a->is_valid && !polynomial_symbols(a);
}

int polynomial_as_symbol(const Polynomial *a) {
  int symbol = last_bit(polynomial_symbols(a));
  Polynomial alone = polynomial_symbol(symbol, 1);
  return polynomial_equal(a, &alone, ROUNDING_TOLERANCE) ? symbol : -1;
}

bool polynomial_equal(const Polynomial *a, const Polynomial *b, double tolerance) {
  bool equal = a->is_valid && b->is_valid && a->count == b->count;
  for (int i = 0; equal && i < a->count; i++) {
    int like = find_like(b, &a->terms[i]);
    double coefficient = a->terms[i].coefficient;
    equal = like >= 0 &&
            fabs(b->terms[like].coefficient - coefficient) <= tolerance * fabs(coefficient);
  }
  return equal;
}

bool polynomial_split(const Polynomial *a, int symbol, int power, Polynomial *with,
                      Polynomial *without) {
  *with = *without = polynomial_constant(0);
  for (int i = 0; i < a->count; i++) {
    Term term = a->terms[i];
    int own = (int)term.powers[symbol];
    if (own != 0 && own != power)
      return false;
    term.powers[symbol] = 0;
    add_term(own ? with : without, term);
  }
  return a->is_valid;
}
