#include "lib/transforms/fuse/prologue.h"

#include "lib/match/uses.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"

#include <stdlib.h>

// x lies no further back than in (x * z) * sigmoid(z) + skip.
enum { MAX_PROLOGUE_DEPTH = 3 };

static bool is_widened(Value tensor) {
  return float_in(source_of(tensor)) != float_in(tensor);
}

bool is_other_use(const NormOp *op, const Prologue *prologue, int link, MlirOpOperand use) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  MlirOperation next = link ? defining_op(prologue->links[link - 1]) : op->operation;
  return !op_is(user, "tensor.dim") &&
         (user.ptr != next.ptr || mlirOpOperandGetOperandNumber(use) != 0);
}

//===--- From the op's input to the sum ---===//

static void add_link(const NormOp *op, Prologue *prologue, Value link) {
  prologue->sum = prologue->links[prologue->link_count++] = link;
  FOR_EACH_USE(use, link)
    prologue->is_shared |= is_other_use(op, prologue, prologue->link_count - 1, use);
}

// What a tensor of a half type was cast from, if that is f32. Else null.
static Value f32_source(Value tensor) {
  MlirOperation cast = defining_op(tensor);
  Value source = is_cast(cast) ? op_operand(cast, 0) : NO_VALUE;
  return source.ptr && float_in(source) == ELEMENT_F32 &&
                 !element_holds(float_in(tensor), ELEMENT_F32)
             ? source
             : NO_VALUE;
}

// Rounding an RMS norm's input changes its result about as much as rounding that result does.
static bool can_drop_rounding(const NormOp *op, const Prologue *prologue) {
  return op->kind == OP_RMS_NORM && !op->return_statistics && !op->operands[OPERAND_SKIP].ptr &&
         !prologue->is_shared && op->output_element == float_in(prologue->sum);
}

// Gives the sum as it is computed, before any cast to a half type.
static Value find_sum(const NormOp *op, Prologue *prologue) {
  add_link(op, prologue, op->operands[OPERAND_INPUT]);
  while (is_plain_reshape(defining_op(prologue->sum)) &&
         prologue->link_count < MAX_PROLOGUE_LINKS - 1)
    add_link(op, prologue, op_operand(defining_op(prologue->sum), 0));
  Value wide = f32_source(prologue->sum);
  if (wide.ptr && only_reading_use(wide).ptr)
    return wide;
  if (wide.ptr && can_drop_rounding(op, prologue))
    add_link(op, prologue, wide);
  return prologue->sum;
}

//===--- From the sum to x ---===//

static void add_inputs_of(ValueSet *candidates, Value tensor) {
  StructuredOp structured;
  if (!structured_op_read(&structured, defining_op(tensor)) || structured.reduced)
    return;
  Shape shape = shape_of_value(tensor);
  for (int i = 0; i < structured.input_count; i++) {
    Value input = structured.operands[i].value;
    if (is_plain_tensor(input) && float_in(input) &&
        mlirTypeEqual(type_of(input), shape_tensor_type(&shape, scalar_of(type_of(input)))))
      value_set_add(candidates, input);
  }
}

// The nearest first.
static ValueSet candidates_before(Value sum) {
  ValueSet candidates = {0};
  add_inputs_of(&candidates, sum);
  for (int depth = 1, next = 0; depth < MAX_PROLOGUE_DEPTH; depth++)
    for (int end = candidates.count; next < end; next++)
      add_inputs_of(&candidates, candidates.values[next]);
  return candidates;
}

// An operand that is more precise than the sum would change how the sum rounds.
static bool suits_sum(const InputSpace *space, Value sum, const LiftedParameter *term) {
  return !term->is_present ||
         (term->tensor.ptr && element_holds(float_in(sum), float_in(term->tensor)) &&
          space_has_whole_axes(space, term));
}

static bool match_input(Lifter *l, const NormOp *op, Value sum, const InputSpace *space,
                        Product *product) {
  Value x = space->input;
  if (!element_holds(float_in(sum), float_in(x)) ||
      (float_in(sum) == ELEMENT_F64 && float_in(x) != ELEMENT_F64) ||
      !sizes_are_known(&space->sizes))
    return false;
  Polynomial value = lift_anew(l, x, sum);
  if (!value.is_valid || !root_consumes_steps_from(l, sum, x))
    return false;
  bool is_linear = match_product(l, &value, product);
  Product gated;
  if (match_gated_product(l, op, sum, &value, &gated))
    *product = gated;
  else if (!is_linear)
    return false;
  return (product->factor.is_present || product->addend.is_present) &&
         !(product->factor.is_present && op->operands[OPERAND_GATE].ptr) &&
         !(product->addend.is_present && op->operands[OPERAND_SKIP].ptr) &&
         suits_sum(space, sum, &product->factor) && suits_sum(space, sum, &product->addend);
}

// Prefers the match that fuses most ops, then the one with most small operands, and then one whose
// input has the sum's type, since the op need not return that sum.
static int merit(const Prologue *prologue) {
  const Product *product = &prologue->product;
  Activation activation = product->factor_activation.kind;
  // A SiLU is a sigmoid and one more multiply.
  int steps = (activation != ACTIVATION_NONE) + (activation == ACTIVATION_SILU) +
              product->factor.is_present + product->addend.is_present;
  int small = 0;
  for (int i = 0; i < 2; i++) {
    const LiftedParameter *term = i ? &product->addend : &product->factor;
    small += term->is_present && !parts_fill(&term->parts, &prologue->space.sizes);
  }
  return 8 * steps + 2 * small +
         (float_in(source_of(prologue->space.input)) == float_in(prologue->sum));
}

bool find_prologue(const NormOp *op, Prologue *prologue) {
  *prologue = (Prologue){0};
  // A widened input must lose its cast first, so that the sum keeps its own type.
  if (!is_plain_op(op, WITH_QUANTIZATION) || has_gate_at(op, GATE_AT_INPUT) ||
      is_widened(op->operands[OPERAND_INPUT]))
    return false;
  Value sum = find_sum(op, prologue);
  MlirOperation last = defining_op(sum);
  if (!last.ptr || mlirOperationGetNumResults(last) != 1 ||
      !mlirBlockEqual(mlirOperationGetBlock(last), mlirOperationGetBlock(op->operation)) ||
      (prologue->is_shared && op->operands[OPERAND_SKIP].ptr))
    return false;
  Lifter *l = lifter_create(LIFT_NEIGHBOURS);
  if (!l)
    return false;
  l->keeps_roundings = true;
  ValueSet candidates = candidates_before(sum);
  Prologue other = *prologue;
  for (int i = 0; i < candidates.count; i++) {
    Value x = candidates.values[i];
    other.space = (InputSpace){x, sizes_of(op->operands[OPERAND_INPUT], x)};
    if (match_input(l, op, sum, &other.space, &other.product) &&
        (!prologue->space.input.ptr || merit(&other) > merit(prologue)))
      *prologue = other;
  }
  free(l);
  return prologue->space.input.ptr;
}
