// An elementwise op or a reduction, of linalg or TOSA, as loops over its operands.
#ifndef NORM_MATCH_STAGE_H
#define NORM_MATCH_STAGE_H

#include "lib/match/linalg.h"
#include "lib/match/reshape.h"

// What a scalar op of arith or math, or an elementwise op of TOSA, computes.
typedef enum {
  FUNCTION_UNKNOWN,
  FUNCTION_CAST,
  FUNCTION_ADD,
  FUNCTION_SUBTRACT,
  FUNCTION_MULTIPLY,
  FUNCTION_DIVIDE,
  FUNCTION_POWER,
  // One keeps NaN, and the other gives the operand that is a number.
  FUNCTION_MAXIMUM,
  FUNCTION_MAXIMUM_NUMBER,
  FUNCTION_FMA,
  FUNCTION_NEGATE,
  FUNCTION_RECIPROCAL,
  FUNCTION_SQRT,
  FUNCTION_RSQRT,
  FUNCTION_EXP,
  FUNCTION_ERF,
  FUNCTION_TANH,
  FUNCTION_SIGMOID,
  FUNCTION_RELU,
} Function;

// Sets `arity` to the number of leading operands that the function takes.
Function function_of(MlirOperation op, int *arity);
// TOSA's ReLU lowers to max(min(x, the largest number), 0). Gives the min of such a max, or null.
MlirOperation upper_bound_of_relu(MlirOperation op);

enum { MAX_STAGE_OPERANDS = 16 };

typedef struct {
  MlirOperation op;
  int loop_count;
  // The inputs, and then for each result its initial value (in TOSA, the result itself). Each axis
  // follows a loop, or has size 1 and CONSTANT_INDEX.
  IndexedOperand operands[MAX_STAGE_OPERANDS];
  int input_count;
  int operand_count;
  // The loops that the first result does not follow, but for those of size 1.
  AxisSet reduced;
  // Null for TOSA, where the op is `function` of its inputs, summed over `reduced`.
  MlirBlock body;
  Function function;
} Stage;

// False for any other op, a null one, a contraction, and one that indexes in another way.
bool stage_init(Stage *stage, MlirOperation op);

// Looks through reshapes, and through casts to a wider type.
MlirValue source_of(MlirValue tensor);
// Whether `wide` holds every value of `narrow`.
bool element_holds(Element wide, Element narrow);

#endif
