#include "lib/transforms/splice.h"

#include "lib/builder/arith.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

bool parameter_of(const Lifter *lifter, const Polynomial *value, double neutral,
                  Parameter *parameter) {
  *parameter = (Parameter){0};
  if (polynomial_is_constant(value, &parameter->constant)) {
    parameter->is_present = fabs(parameter->constant - neutral) > ROUNDING_TOLERANCE * neutral;
    return true;
  }
  int index = polynomial_as_symbol(value);
  if (index < 0 || lifter->table.symbols[index].kind != SYMBOL_PARAMETER)
    return false;
  const Symbol *symbol = &lifter->table.symbols[index];
  *parameter = (Parameter){true, symbol->tensor, .region = symbol->region, .sizes = symbol->sizes};
  return true;
}

bool frame_is_filled_by(const Frame *frame, const Region *region) {
  return region_contains(region, (Span){UNIT_SIZE, sizes_count(&frame->sizes, UINT64_MAX)});
}

static Value ir_size(Builder *b, const Frame *frame, Size size) {
  Value product = NO_VALUE;
  FOR_EACH_BIT(axis, size.dynamic) {
    Value factor = ir_dim(b, frame->input, axis);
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
  } while (
      !size_equal(size, (Size){(double)numerators[0] / (double)denominators[0], size.dynamic}) &&
      rest > 0 && rest * (double)denominators[0] < MAX_ELEMENTS);
  if (numerators[0] != 1)
    product = ir_with(b, ir_mul, product, (double)numerators[0]);
  return denominators[0] == 1 ? product : ir_with(b, ir_div, product, (double)denominators[0]);
}

Extents ir_frame_extents(Builder *b, const Frame *frame, const Sizes *sizes) {
  Extents extents = {.shape = sizes_shape(sizes)};
  for (int axis = 0; axis < sizes->rank; axis++)
    if (sizes->sizes[axis].dynamic)
      extents.sizes[axis] = ir_size(b, frame, sizes->sizes[axis]);
  return extents;
}

// Finds groups of the longer shape's axes that make up those of the shorter.
static bool find_groups(const Sizes *longer, const Sizes *shorter, AxisSet *starts) {
  int next = 0;
  *starts = 0;
  for (int axis = 0; axis < shorter->rank; axis++) {
    Size product = UNIT_SIZE;
    *starts |= BIT(next);
    do {
      if (next == longer->rank)
        return false;
      product = size_times(product, longer->sizes[next++]);
    } while (!size_equal(product, shorter->sizes[axis]));
  }
  return size_equal(sizes_count(longer, ~bits_below(next)), UNIT_SIZE);
}

static Value cast_to(Builder *b, Value tensor, const Sizes *sizes) {
  Shape shape = sizes_shape(sizes);
  return ir_cast_tensor(b, tensor, shape_tensor_type(&shape, scalar_of(type_of(tensor))));
}

Value ir_reshape(Builder *b, const Frame *frame, Value tensor, Sizes own, const Sizes *sizes) {
  Shape shape = sizes_shape(sizes);
  AxisSet starts = 0;
  if (find_groups(&own, sizes, &starts))
    return ir_collapse(b, cast_to(b, tensor, &own), &shape, starts);
  if (find_groups(sizes, &own, &starts)) {
    tensor = cast_to(b, tensor, &own);
  } else {
    // By way of one axis.
    Shape written = shape_of_value(tensor);
    Shape flat = {1, {shape_count(&written, ALL_AXES(written.rank))}};
    tensor = ir_collapse(b, tensor, &flat, BIT(0));
    tensor = cast_to(b, tensor, &(Sizes){1, {sizes_count(sizes, UINT64_MAX)}});
    starts = BIT(0);
  }
  if (shape_of_value(tensor).rank == sizes->rank)
    return tensor;
  Extents extents = ir_frame_extents(b, frame, sizes);
  return ir_expand(b, tensor, &extents, starts);
}

Value ir_parameter(Builder *b, const Frame *frame, const NormOp *op, const Parameter *parameter) {
  if (!parameter->is_present)
    return NO_VALUE;
  if (!parameter->tensor.ptr) {
    Element element =
        element_for_arithmetic(float_of(type_of(op->operands[OPERAND_INPUT])), ELEMENT_F32);
    return ir_constant(b, shape_tensor_type(&(Shape){0}, ir_float_type(b, element)),
                       parameter->constant);
  }
  AxisSet axes = 0;
  Sizes sizes = {0};
  if (!region_axes(&parameter->region, &frame->sizes, &axes)) {
    sizes = (Sizes){1, {{(double)op->num_groups}}};
  } else if (norm_op_has_channels(op) && axes == BIT(op->channel_axis)) {
    sizes = (Sizes){1, {frame->sizes.sizes[op->channel_axis]}};
  } else if (axes) {
    // On an op with channels, a shape of rank 1 would run along those.
    for (int axis = 0; axis < frame->sizes.rank; axis++)
      if (sizes.rank || HAS_BIT(axes, axis) || norm_op_has_channels(op))
        sizes.sizes[sizes.rank++] = HAS_BIT(axes, axis) ? frame->sizes.sizes[axis] : UNIT_SIZE;
  }
  return ir_reshape(b, frame, parameter->tensor, parameter->sizes, &sizes);
}

// torch-mlir guards a reciprocal with this. A norm op divides by zero as IEEE 754 does.
static bool is_check_for_zero(MlirOperation op) {
  enum { ORDERED_NOT_EQUAL = 6 };
  MlirOperation compare =
      op_is(op, "cf.assert") ? defining_op(mlirOperationGetOperand(op, 0)) : (MlirOperation){0};
  Constant other;
  return op_is(compare, "arith.cmpf") &&
         mlirIntegerAttrGetValueInt(op_attribute(compare, "predicate")) == ORDERED_NOT_EQUAL &&
         constant_of_value(mlirOperationGetOperand(compare, 1), &other) && other.splat == 0;
}

static bool is_pure_scalar_op(MlirOperation op) {
  return op_is_of(op, "arith") || op_is_of(op, "math") || op_is(op, "tensor.extract");
}

static bool is_erasable(MlirOperation op) {
  Stage stage = {0};
  bool is_pure = is_plain_reshape(op) || op_is(op, "tensor.empty") || op_is(op, "arith.constant") ||
                 op_is(op, "tosa.const") || op_is(op, "tosa.const_shape") || stage_init(&stage, op);
  if (is_pure && stage.body.ptr) {
    FOR_EACH_OP(inner, stage.body)
      is_pure &=
          is_pure_scalar_op(inner) || is_check_for_zero(inner) || op_is(inner, "linalg.yield");
  }
  for (intptr_t i = 0; is_pure && i < mlirOperationGetNumResults(op); i++)
    is_pure = !is_used(mlirOperationGetResult(op, i));
  return is_pure;
}

enum { MAX_PENDING = 256 };

static int add_pending(MlirOperation *pending, int count, MlirOperation op) {
  for (int i = 0; i < count; i++)
    if (pending[i].ptr == op.ptr)
      return count;
  if (op.ptr && count < MAX_PENDING)
    pending[count++] = op;
  return count;
}

// The pattern driver erases the rest, but this much must go before the next match counts users.
static void erase_all_if_unused(Builder *b, const MlirOperation *ops, int op_count) {
  MlirOperation pending[MAX_PENDING];
  int count = 0;
  for (int i = 0; i < op_count; i++)
    count = add_pending(pending, count, ops[i]);
  while (count > 0) {
    MlirOperation op = pending[--count];
    if (!is_erasable(op))
      continue;
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
      count = add_pending(pending, count, defining_op(mlirOperationGetOperand(op, i)));
    mlirRewriterBaseEraseOp(b->rewriter, op);
  }
}

void erase_if_unused(Builder *b, MlirOperation op) {
  erase_all_if_unused(b, &op, 1);
}

// A check for zero goes with the division that it guarded.
static bool is_unused_scalar_op(MlirOperation op) {
  if (is_check_for_zero(op)) {
    MlirOperation compare = defining_op(mlirOperationGetOperand(op, 0));
    return only_user(mlirOperationGetOperand(compare, 0)).ptr == compare.ptr;
  }
  return is_pure_scalar_op(op) && !is_used(mlirOperationGetResult(op, 0));
}

static void erase_unused_scalars(Builder *b, MlirBlock body) {
  for (bool erased = true; erased;) {
    erased = false;
    for (MlirOperation op = mlirBlockGetFirstOperation(body), next; op.ptr; op = next) {
      next = mlirOperationGetNextInBlock(op);
      if (is_unused_scalar_op(op)) {
        mlirRewriterBaseEraseOp(b->rewriter, op);
        erased = true;
      }
    }
  }
}

static AxisSet loops_named_by(const LinalgOp *linalg, int index) {
  IndexedOperand operand = linalg_operand(linalg, index);
  return operand_loops(&operand);
}

void ir_replace_scalar(Builder *b, Root root, Value tensor, MlirAttribute map) {
  MlirOperation op = root.op;
  Stage stage;
  stage_init(&stage, op);
  LinalgOp old;
  linalg_read(&old, op);
  mlirRewriterBaseStartOpModification(b->rewriter, op);
  Value element = mlirBlockInsertArgument(stage.body, 0, type_of(root.value), b->location);
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, root.value, element);
  erase_unused_scalars(b, stage.body);

  Value operands[MAX_STAGE_OPERANDS + 1] = {tensor};
  MlirAttribute maps[MAX_STAGE_OPERANDS + 1] = {
      map.ptr ? map : mlirArrayAttrGetElement(old.maps, stage.input_count)};
  int count = 1;
  // The output may leave out a loop of length 1, which then needs an input to give its length.
  AxisSet named = loops_named_by(&old, stage.input_count);
  for (int i = 0; i < stage.operand_count; i++) {
    if (i < stage.input_count && !is_used(mlirBlockGetArgument(stage.body, count)) &&
        !(loops_named_by(&old, i) & ~named)) {
      mlirBlockEraseArgument(stage.body, (unsigned)count);
      continue;
    }
    named |= loops_named_by(&old, i);
    operands[count] = stage.operands[i].value;
    maps[count++] = mlirArrayAttrGetElement(old.maps, i);
  }
  int outputs = stage.operand_count - stage.input_count;
  Attribute segments = SEGMENTS(b, count - outputs, outputs);
  mlirOperationSetOperands(op, count, operands);
  mlirOperationSetAttributeByName(op, string_ref(segments.name), segments.value);
  mlirOperationSetAttributeByName(op, string_ref("indexing_maps"),
                                  mlirArrayAttrGet(b->context, count, maps));
  mlirRewriterBaseFinalizeOpModification(b->rewriter, op);
  MlirOperation dropped[MAX_STAGE_OPERANDS];
  for (int i = 0; i < stage.input_count; i++)
    dropped[i] = defining_op(stage.operands[i].value);
  erase_all_if_unused(b, dropped, stage.input_count);
}

void ir_replace_root(Builder *b, const Frame *frame, Root root, Value result) {
  bool is_tensor = mlirTypeIsAShaped(type_of(root.value));
  Value shaped = is_tensor ? root.value : mlirOperationGetResult(root.op, 0);
  Sizes sizes = sizes_of(shaped, frame->input);
  Shape shape = shape_of_value(shaped);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, root.op);
  result = ir_reshape(b, frame, result, frame->sizes, &sizes);
  result = ir_cast_tensor(b, result, shape_tensor_type(&shape, scalar_of(type_of(result))));
  if (is_tensor) {
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, root.value, result);
    erase_if_unused(b, root.op);
  } else {
    ir_replace_scalar(b, root, result, (MlirAttribute){0});
  }
}
