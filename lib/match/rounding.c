#include "lib/match/rounding.h"

#include "lib/support/constants.h"
#include "lib/support/inspect.h"
#include "lib/support/text.h"

// A pattern is a tree in prefix order, with a letter for each node.
static const struct {
  char letter;
  const char *op;
  int operands;
} NODES[] = {{'?', "tosa.select", 3},  {'|', "tosa.logical_or", 2}, {'&', "tosa.logical_and", 2},
             {'>', "tosa.greater", 2}, {'=', "tosa.equal", 2},      {'-', "tosa.sub", 2},
             {'*', "tosa.mul", 2},     {'f', "tosa.floor", 1},      {'c', "tosa.ceil", 1}};

static bool is_number(MlirValue value, double number) {
  Constant constant;
  return constant_of_value(value, &constant) && !constant.bytes && constant.splat == number;
}

// The leaves are x, and the numbers 0, 2 and a half.
static bool matches(MlirValue value, const char **pattern, MlirValue *x) {
  char letter = *(*pattern)++;
  if (letter == 'x') {
    *x = x->ptr ? *x : value;
    return x->ptr == value.ptr;
  }
  MlirOperation op = defining_op(value);
  for (int i = 0; i < COUNT_OF(NODES); i++) {
    if (NODES[i].letter != letter)
      continue;
    bool is_match = op_is(op, NODES[i].op);
    for (int operand = 0; is_match && operand < NODES[i].operands; operand++)
      is_match = matches(op_operand(op, operand), pattern, x);
    return is_match;
  }
  return is_number(value, letter == 'h' ? 0.5 : letter - '0');
}

static MlirValue operand_of(MlirValue tensor, const char *pattern) {
  MlirValue x = {0};
  return matches(tensor, &pattern, &x) ? x : (MlirValue){0};
}

// The floor if the fraction is under a half, or is a half and the floor is even. Else the ceiling.
MlirValue rounded_to_even(MlirValue tensor) {
  return operand_of(tensor, "?|>h-xfx&=-xfxh=fx*f*fxh2fxcx");
}

MlirValue rounded_toward_zero(MlirValue tensor) {
  return operand_of(tensor, "?>0xcxfx");
}

bool replaces_nan_before_rounding(MlirOperation op) {
  enum { ORDERED_EQUAL = 1 };
  MlirOperation test =
      op_is(op, "arith.select") ? defining_op(op_operand(op, 0)) : (MlirOperation){0};
  return op_is(test, "arith.cmpf") && op_integer(test, "predicate") == ORDERED_EQUAL &&
         op_operand(test, 0).ptr == op_operand(op, 1).ptr &&
         op_operand(test, 1).ptr == op_operand(op, 1).ptr && is_number(op_operand(op, 2), 0) &&
         op_is(only_user(op_result(op, 0)), "math.roundeven");
}
