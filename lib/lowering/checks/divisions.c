// A division by zero, or one whose quotient overflows, would end the process on x86.
#include "lib/lowering/checks/checks.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

static void check_division(Builder *b, MlirOperation op, bool is_signed) {
  MlirType type = scalar_of(type_of(op_operand(op, 1)));
  int64_t known = 0;
  if (as_integer_constant(op_operand(op, 1), &known) && known > 0)
    return;
  Value divisor = as_lanes(b, op_operand(op, 1));
  assert_that(b, no_lane(b, ir_with(b, ir_equal, divisor, 0)),
              "an integer must not be divided by zero");
  int bits = mlirTypeIsAIndex(type) ? 64 : (int)mlirIntegerTypeGetWidth(type);
  if (!is_signed || bits > 64)
    return;
  Value is_least = ir_with(b, ir_equal, as_lanes(b, op_operand(op, 0)), -ldexp(1, bits - 1));
  assert_that(b, no_lane(b, ir_and(b, is_least, ir_with(b, ir_equal, divisor, -1))),
              "the quotient of two integers must fit their type");
}

static void check_unsigned(Builder *b, MlirOperation op) {
  check_division(b, op, false);
}

static void check_signed(Builder *b, MlirOperation op) {
  check_division(b, op, true);
}

const Check DIVISION_CHECKS[] = {
    {"arith.divui", check_unsigned},
    {"arith.remui", check_unsigned},
    {"arith.ceildivui", check_unsigned},
    {"arith.divsi", check_signed},
    {"arith.remsi", check_signed},
    {"arith.ceildivsi", check_signed},
    {"arith.floordivsi", check_signed},
    {"index.divu", check_unsigned},
    {"index.remu", check_unsigned},
    {"index.ceildivu", check_unsigned},
    {"index.divs", check_signed},
    {"index.rems", check_signed},
    {"index.ceildivs", check_signed},
    {"index.floordivs", check_signed},
    {0},
};
