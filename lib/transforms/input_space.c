#include "lib/transforms/input_space.h"

#include "lib/builder/arith.h"
#include "lib/transforms/plain_op.h"

#include <math.h>

LiftedParameter parameter_of_symbol(const Symbol *symbol) {
  return (LiftedParameter){true, symbol->tensor, .parts = symbol->parts, .sizes = symbol->sizes};
}

bool parameter_of(const Lifter *lifter, const Polynomial *value, double neutral,
                  LiftedParameter *parameter) {
  *parameter = (LiftedParameter){0};
  if (polynomial_is_constant(value, &parameter->constant)) {
    parameter->is_present = fabs(parameter->constant - neutral) > ROUNDING_TOLERANCE * neutral;
    return true;
  }
  int index = polynomial_as_symbol(value);
  if (index < 0 || lifter->table.symbols[index].kind != SYMBOL_PARAMETER)
    return false;
  *parameter = parameter_of_symbol(&lifter->table.symbols[index]);
  return true;
}

InputSpace space_of(const NormOp *op) {
  Value input = op->operands[OPERAND_INPUT];
  return (InputSpace){input, sizes_of(input, input)};
}

LiftedParameter parameter_of_operand(const NormOp *op, Operand operand) {
  LiftedParameter parameter = {op->operands[operand].ptr, op->operands[operand]};
  Shape shape = parameter.is_present ? shape_of_value(parameter.tensor) : (Shape){0};
  InputSpace space = space_of(op);
  AxisSet axes = 0;
  parameter.sizes.rank = shape.rank;
  for (int dimension = 0; dimension < shape.rank; dimension++) {
    int axis = norm_op_parameter_axis(op, shape.rank, dimension);
    bool is_full = shape.sizes[dimension] != 1;
    parameter.sizes.sizes[dimension] = is_full ? space.sizes.sizes[axis] : UNIT_SIZE;
    axes |= is_full ? BIT(axis) : 0;
  }
  parameter.parts = parts_of_axes(&space.sizes, axes);
  return parameter;
}

bool fiber_of(const NormOp *op, const RelativeSizes *sizes, AxisParts *parts) {
  *parts = parts_of_axes(sizes, norm_op_reduced_axes(op));
  if (op->kind != OP_GROUP_NORM)
    return norm_op_computes_statistics(op);
  RelativeSize stride = sizes_count(sizes, ~ALL_AXES(op->channel_axis + 1));
  RelativeSize members =
      size_over(sizes->sizes[op->channel_axis], (RelativeSize){(double)op->num_groups});
  return size_is_unit(members) ||
         parts_add(parts, (StrideRange){stride, size_times(stride, members)});
}

bool space_has_whole_axes(const InputSpace *space, const LiftedParameter *parameter) {
  return parts_axes(&parameter->parts, &space->sizes, &(AxisSet){0});
}

// Asks the source, so that no cast has to stay only for its sizes.
static Value ir_source_dim(Builder *b, Value tensor, int axis) {
  Value source = source_of(tensor);
  RelativeSize size = sizes_of(tensor, source).sizes[axis];
  return size.factor == 1 && count_bits(size.dynamic) == 1
             ? ir_dim(b, source, last_bit(size.dynamic))
             : ir_dim(b, tensor, axis);
}

static Value ir_size(Builder *b, const InputSpace *space, RelativeSize size) {
  Value product = NO_VALUE;
  FOR_EACH_BIT(axis, size.dynamic) {
    Value factor = ir_source_dim(b, space->input, axis);
    product = product.ptr ? ir_mul(b, product, factor) : factor;
  }
  // The factor is a ratio of the program's own sizes, which a continued fraction finds again.
  int64_t numerators[] = {1, 0};
  int64_t denominators[] = {0, 1};
  double rest = size.factor;
  do {
    int64_t whole = (int64_t)floor(rest + 1e-9);
    int64_t numerator = whole * numerators[0] + numerators[1];
    int64_t denominator = whole * denominators[0] + denominators[1];
    numerators[1] = numerators[0];
    denominators[1] = denominators[0];
    numerators[0] = numerator;
    denominators[0] = denominator;
    rest = 1 / (rest - (double)whole);
  } while (!size_equal(size, (RelativeSize){(double)numerators[0] / (double)denominators[0],
                                            size.dynamic}) &&
           rest > 0 && rest * (double)denominators[0] < MAX_ELEMENTS);
  if (numerators[0] != 1)
    product = ir_with(b, ir_mul, product, (double)numerators[0]);
  return denominators[0] == 1 ? product : ir_with(b, ir_div, product, (double)denominators[0]);
}

Extents ir_space_extents(Builder *b, const InputSpace *space, const RelativeSizes *sizes) {
  Extents extents = {.shape = sizes_shape(sizes)};
  for (int axis = 0; axis < sizes->rank; axis++)
    if (sizes->sizes[axis].dynamic)
      extents.sizes[axis] = ir_size(b, space, sizes->sizes[axis]);
  return extents;
}

// Finds groups of the longer shape's axes that make up those of the shorter.
static bool find_groups(const RelativeSizes *longer, const RelativeSizes *shorter,
                        AxisSet *starts) {
  int next = 0;
  *starts = 0;
  for (int axis = 0; axis < shorter->rank; axis++) {
    RelativeSize product = UNIT_SIZE;
    *starts |= BIT(next);
    do {
      if (next == longer->rank)
        return false;
      product = size_times(product, longer->sizes[next++]);
    } while (!size_equal(product, shorter->sizes[axis]));
  }
  return size_equal(sizes_count(longer, ~bits_below(next)), UNIT_SIZE);
}

static Value cast_to(Builder *b, Value tensor, Shape shape) {
  return ir_cast_tensor(b, tensor, shape_tensor_type(&shape, scalar_of(type_of(tensor))));
}

Value ir_reshape(Builder *b, const InputSpace *space, Value tensor, RelativeSizes own,
                 const RelativeSizes *sizes) {
  Shape shape = sizes_shape(sizes);
  AxisSet starts = 0;
  if (find_groups(&own, sizes, &starts))
    return ir_collapse(b, cast_to(b, tensor, sizes_shape(&own)), &shape, starts);
  if (find_groups(sizes, &own, &starts)) {
    tensor = cast_to(b, tensor, sizes_shape(&own));
  } else {
    // By way of one axis.
    Shape written = shape_of_value(tensor);
    Shape flat = {1, {shape_count(&written, ALL_AXES(written.rank))}};
    tensor = ir_collapse(b, tensor, &flat, BIT(0));
    tensor = cast_to(b, tensor, sizes_shape(&(RelativeSizes){1, {sizes_count(sizes, UINT64_MAX)}}));
    starts = BIT(0);
  }
  if (rank_of(tensor) == sizes->rank)
    return tensor;
  Extents extents = ir_space_extents(b, space, sizes);
  return ir_expand(b, tensor, &extents, starts);
}

Value ir_reshape_as(Builder *b, const InputSpace *space, Value tensor, RelativeSizes own,
                    Value model) {
  RelativeSizes sizes = sizes_of(model, space->input);
  return cast_to(b, ir_reshape(b, space, tensor, own, &sizes), shape_of_value(model));
}

Value ir_in_shape_of(Builder *b, Value tensor, Value model) {
  return ir_reshape_as(b, &(InputSpace){tensor}, tensor, sizes_of(tensor, tensor), model);
}

Value ir_parameter(Builder *b, const InputSpace *space, const NormOp *op,
                   const LiftedParameter *parameter) {
  if (!parameter->is_present)
    return NO_VALUE;
  if (!parameter->tensor.ptr) {
    return ir_constant(b, shape_tensor_type(&(Shape){0}, ir_element_type(b, arithmetic_of(op))),
                       parameter->constant);
  }
  AxisSet axes = 0;
  RelativeSizes sizes = {0};
  if (!parts_axes(&parameter->parts, &space->sizes, &axes)) {
    sizes = (RelativeSizes){1, {{(double)op->num_groups}}};
  } else if (norm_op_has_channels(op) && axes == BIT(op->channel_axis)) {
    sizes = (RelativeSizes){1, {space->sizes.sizes[op->channel_axis]}};
  } else if (axes) {
    // On an op with channels, a shape of rank 1 would run along those.
    for (int axis = 0; axis < space->sizes.rank; axis++)
      if (sizes.rank || HAS_BIT(axes, axis) || norm_op_has_channels(op))
        sizes.sizes[sizes.rank++] = HAS_BIT(axes, axis) ? space->sizes.sizes[axis] : UNIT_SIZE;
  }
  return ir_reshape(b, space, parameter->tensor, parameter->sizes, &sizes);
}
