// Polynomials in a few numbered symbols, which give every spelling of a formula one form.
#ifndef NORM_MATCH_POLYNOMIAL_H
#define NORM_MATCH_POLYNOMIAL_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_SYMBOLS = 48, MAX_POLYNOMIAL_TERMS = 8 };

typedef struct {
  double coefficient;
  // They may be negative.
  int8_t powers[MAX_SYMBOLS];
} Term;

// No two terms have the same powers, and none is zero. Whatever is computed from an invalid
// polynomial is invalid, and so is a result that is too large.
typedef struct {
  bool is_valid;
  int count;
  Term terms[MAX_POLYNOMIAL_TERMS];
} Polynomial;

#define INVALID_POLYNOMIAL ((Polynomial){0})

Polynomial polynomial_constant(double value);
// Invalid for a symbol of -1.
Polynomial polynomial_symbol(int symbol, int power);
Polynomial polynomial_of_term(Term term);
Polynomial polynomial_add(Polynomial a, Polynomial b);
Polynomial polynomial_subtract(Polynomial a, Polynomial b);
Polynomial polynomial_scale(Polynomial a, double factor);
Polynomial polynomial_multiply(Polynomial a, Polynomial b);

// `values` has one for each symbol that occurs. Only a constant may have a negative power.
Polynomial polynomial_substitute(const Polynomial *a, const Polynomial *values);
// NaN for an invalid one.
double polynomial_evaluate(const Polynomial *a, const double *values);

// The symbols that occur, as a bit set.
uint64_t term_symbols(const Term *term);
uint64_t polynomial_symbols(const Polynomial *a);
bool polynomial_is_constant(const Polynomial *a, double *value);
double polynomial_constant_term(const Polynomial *a);
Polynomial polynomial_without_constant(Polynomial a);
// The symbol that the polynomial is, or -1.
int polynomial_as_symbol(const Polynomial *a);
// Coefficients may differ by `tolerance`, relative to their size.
bool polynomial_equal(const Polynomial *a, const Polynomial *b, double tolerance);
// Splits `a` into `with` * symbol^power + `without`. False if the symbol has another power.
bool polynomial_split(const Polynomial *a, int symbol, int power, Polynomial *with,
                      Polynomial *without);

// What is left of exact arithmetic on doubles.
#define ROUNDING_TOLERANCE 1e-14

#endif
