#include "lib/transforms/fuse/absorb.h"

#include "lib/builder/arith.h"
#include "lib/transforms/plain_op.h"

static AxisSet axes_of(const EpilogueOperands *o, const LiftedParameter *parameter) {
  AxisSet axes = 0;
  parts_axes(&parameter->parts, &o->space.sizes, &axes);
  return axes;
}

static RelativeSizes sizes_along(const EpilogueOperands *o, AxisSet axes) {
  RelativeSizes sizes = {0};
  FOR_EACH_BIT(axis, axes)
    sizes.sizes[sizes.rank++] = o->space.sizes.sizes[axis];
  return sizes;
}

static Value emit_combination(const EpilogueOperands *o,
                              Value (*operation)(Builder *, Value, Value),
                              const LiftedParameter *terms[2], AxisSet axes) {
  Builder *b = o->b;
  Element element = arithmetic_of(o->op);
  RelativeSizes sizes = sizes_along(o, axes);
  Generic map = {.rank = sizes.rank};
  int handles[2];
  for (int i = 0; i < 2; i++) {
    AxisSet own = axes_of(o, terms[i]);
    int loops[MAX_RANK];
    FOR_EACH_BIT(axis, own)
      loops[count_bits(own & ALL_AXES(axis))] = count_bits(axes & ALL_AXES(axis));
    RelativeSizes compact = sizes_along(o, own);
    Value tensor = terms[i]->tensor;
    handles[i] = generic_input(
        &map, tensor.ptr ? ir_reshape(b, &o->space, tensor, terms[i]->sizes, &compact) : tensor,
        loops);
  }
  Extents extents = ir_space_extents(b, &o->space, &sizes);
  generic_open_empty(b, &map, &extents, ir_element_type(b, element));
  Value values[2];
  for (int i = 0; i < 2; i++)
    values[i] = terms[i]->tensor.ptr
                    ? ir_convert(b, generic_element(&map, handles[i]), element)
                    : ir_constant(b, ir_element_type(b, element), terms[i]->constant);
  return generic_yield(b, &map, operation(b, values[0], values[1]));
}

// Fails where the combination would be as large as the input, and so cost what fusing saves.
static bool combine(EpilogueOperands *o, Operand operand,
                    Value (*operation)(Builder *, Value, Value), const LiftedParameter *other) {
  LiftedParameter *own = &o->parameters[operand];
  o->changed |= BIT(operand);
  if (!own->is_present) {
    *own = *other;
    return true;
  }
  AxisSet axes = axes_of(o, own) | axes_of(o, other);
  AxisParts parts = parts_of_axes(&o->space.sizes, axes);
  if (parts_fill(&parts, &o->space.sizes) ||
      (o->op->operands[operand].ptr && norm_op_is_per_group(o->op, operand)))
    return false;
  Value tensor = o->b
                     ? emit_combination(o, operation, (const LiftedParameter *[]){own, other}, axes)
                     : NO_VALUE;
  *own = (LiftedParameter){true, tensor, .parts = parts, .sizes = sizes_along(o, axes)};
  return true;
}

static bool multiply_by(EpilogueOperands *o, const LiftedParameter *factor) {
  bool done = combine(o, OPERAND_SCALE, ir_mul, factor);
  FOR_EACH_BIT(operand, EPILOGUE_OPERANDS & ~BIT(OPERAND_SCALE))
    done = done && (!o->parameters[operand].is_present || combine(o, operand, ir_mul, factor));
  return done;
}

// An addend joins the bias where that does not grow, which leaves the residual free.
static bool add(EpilogueOperands *o, const LiftedParameter *addend) {
  const LiftedParameter *bias = &o->parameters[OPERAND_BIAS];
  bool is_full = parts_fill(&addend->parts, &o->space.sizes);
  bool is_per_group =
      o->op->operands[OPERAND_BIAS].ptr && norm_op_is_per_group(o->op, OPERAND_BIAS);
  bool suits_bias = !is_full && !is_per_group &&
                    (!bias->is_present || (!(axes_of(o, addend) & ~axes_of(o, bias)) &&
                                           !parts_fill(&bias->parts, &o->space.sizes)));
  bool is_residual = !suits_bias && !o->parameters[OPERAND_RESIDUAL].is_present;
  return combine(o, is_residual ? OPERAND_RESIDUAL : OPERAND_BIAS, ir_add, addend);
}

static bool absorb_linear(EpilogueOperands *o, Builder *b, const NormOp *op,
                          const Epilogue *epilogue) {
  *o = (EpilogueOperands){b, op, space_of(op)};
  FOR_EACH_BIT(operand, EPILOGUE_OPERANDS)
    o->parameters[operand] = parameter_of_operand(op, operand);
  LiftedParameter factor = epilogue->factor;
  if (b && epilogue->factor_offset != 0) {
    LiftedParameter offset = {true, .constant = epilogue->factor_offset};
    AxisSet axes = axes_of(o, &factor);
    factor.tensor =
        emit_combination(o, ir_add, (const LiftedParameter *[]){&factor, &offset}, axes);
    factor.sizes = sizes_along(o, axes);
  }
  bool done = !factor.is_present || multiply_by(o, &factor);
  for (int i = 0; i < COUNT_OF(epilogue->addends); i++)
    done = done && (!epilogue->addends[i].is_present || add(o, &epilogue->addends[i]));
  return done;
}

bool absorb_epilogue(EpilogueOperands *o, Builder *b, const NormOp *op, const Epilogue *epilogue) {
  bool is_product = !epilogue->activation.kind && !epilogue->addends[0].is_present &&
                    !epilogue->addends[1].is_present;
  // A factor can pass a gate, but not an activation.
  if (!op->activation && !epilogue->factor_activation.kind &&
      (is_product || !has_gate_at(op, GATE_AT_OUTPUT)) && absorb_linear(o, NULL, op, epilogue))
    return absorb_linear(o, b, op, epilogue);
  *o = (EpilogueOperands){b, op, space_of(op), .changed = BIT(OPERAND_GATE)};
  o->parameters[OPERAND_GATE] = epilogue->factor;
  return is_product && epilogue->factor.tensor.ptr && epilogue->factor_offset == 0 &&
         !op->operands[OPERAND_GATE].ptr;
}
