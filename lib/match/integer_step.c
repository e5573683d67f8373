#include "lib/match/integer_step.h"

#include "lib/support/inspect.h"

static bool can_divide(int64_t a, int64_t b) {
  return b != 0 && (a != INT64_MIN || b != -1);
}

int64_t evaluate_binary_step(StepKind kind, int64_t a, int64_t b) {
  switch (kind) {
  case STEP_ADD:
    return (int64_t)((uint64_t)a + (uint64_t)b);
  case STEP_SUBTRACT:
    return (int64_t)((uint64_t)a - (uint64_t)b);
  case STEP_MULTIPLY:
    return (int64_t)((uint64_t)a * (uint64_t)b);
  case STEP_DIVIDE:
    return can_divide(a, b) ? a / b : 0;
  case STEP_REMAINDER:
    return can_divide(a, b) ? a % b : 0;
  case STEP_UNSIGNED_DIVIDE:
    return b != 0 ? (int64_t)((uint64_t)a / (uint64_t)b) : 0;
  case STEP_UNSIGNED_REMAINDER:
    return b != 0 ? (int64_t)((uint64_t)a % (uint64_t)b) : 0;
  case STEP_AND:
    return a & b;
  case STEP_OR:
    return a | b;
  case STEP_XOR:
    return a ^ b;
  case STEP_EQUAL:
    return a == b;
  case STEP_NOT_EQUAL:
    return a != b;
  case STEP_LESS:
    return a < b;
  case STEP_LESS_OR_EQUAL:
    return a <= b;
  case STEP_UNSIGNED_LESS:
    return (uint64_t)a < (uint64_t)b;
  default:
    return (uint64_t)a <= (uint64_t)b;
  }
}

enum { ANY_PREDICATE = -1 };

static const struct {
  const char *name;
  int predicate;
  StepKind kind;
  int left;
} BINARY_OPS[] = {
    {"arith.addi", ANY_PREDICATE, STEP_ADD},
    {"arith.subi", ANY_PREDICATE, STEP_SUBTRACT},
    {"arith.muli", ANY_PREDICATE, STEP_MULTIPLY},
    {"arith.divsi", ANY_PREDICATE, STEP_DIVIDE},
    {"arith.divui", ANY_PREDICATE, STEP_UNSIGNED_DIVIDE},
    {"arith.remsi", ANY_PREDICATE, STEP_REMAINDER},
    {"arith.remui", ANY_PREDICATE, STEP_UNSIGNED_REMAINDER},
    {"arith.andi", ANY_PREDICATE, STEP_AND},
    {"arith.ori", ANY_PREDICATE, STEP_OR},
    {"arith.xori", ANY_PREDICATE, STEP_XOR},
    {"arith.cmpi", 0, STEP_EQUAL},
    {"arith.cmpi", 1, STEP_NOT_EQUAL},
    {"arith.cmpi", 2, STEP_LESS},
    {"arith.cmpi", 3, STEP_LESS_OR_EQUAL},
    {"arith.cmpi", 4, STEP_LESS, 1},
    {"arith.cmpi", 5, STEP_LESS_OR_EQUAL, 1},
    {"arith.cmpi", 6, STEP_UNSIGNED_LESS},
    {"arith.cmpi", 7, STEP_UNSIGNED_LESS_OR_EQUAL},
    {"arith.cmpi", 8, STEP_UNSIGNED_LESS, 1},
    {"arith.cmpi", 9, STEP_UNSIGNED_LESS_OR_EQUAL, 1},
    {"tosa.add", ANY_PREDICATE, STEP_ADD},
    {"tosa.mul", ANY_PREDICATE, STEP_MULTIPLY},
    {"tosa.greater", ANY_PREDICATE, STEP_LESS, 1},
};

bool binary_step_read(MlirOperation op, StepKind *kind, int *left) {
  int64_t predicate = op_is(op, "arith.cmpi") ? op_integer(op, "predicate") : ANY_PREDICATE;
  for (int i = 0; i < COUNT_OF(BINARY_OPS); i++) {
    if (BINARY_OPS[i].predicate == predicate && op_is(op, BINARY_OPS[i].name)) {
      *kind = BINARY_OPS[i].kind;
      *left = BINARY_OPS[i].left;
      return true;
    }
  }
  return false;
}

const char *binary_step_op(StepKind kind) {
  int i = 0;
  while (i + 1 < COUNT_OF(BINARY_OPS) && BINARY_OPS[i].kind != kind)
    i++;
  return BINARY_OPS[i].name;
}

bool keeps_integer(MlirOperation op) {
  bool is_unsigned = op_is(op, "arith.index_castui") || op_is(op, "arith.extui");
  if (!is_unsigned && !op_is(op, "arith.index_cast") && !op_is(op, "arith.extsi"))
    return false;
  Element to = element_of(type_of(op_result(op, 0)));
  Element from = element_of(type_of(op_operand(op, 0)));
  return (to == ELEMENT_I32 || to == ELEMENT_I64) && (is_unsigned || from != ELEMENT_I1);
}
