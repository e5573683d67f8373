#include "lib/conversions/simd/access.h"

#include "lib/builder/activation.h"
#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"

static AxisSet layout_dims(const Problem *problem, int layout) {
  return layout == LAYOUT_STATISTICS ? problem->kept : problem->varies[layout];
}

void kernel_init(Kernel *k, Builder *b, const Problem *problem, MlirBlock entry) {
  *k = (Kernel){.b = b, .problem = problem, .entry = entry};
  intptr_t next = 0;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (problem->operands[operand])
      k->operands[operand] = mlirBlockGetArgument(entry, next++);
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (problem->results[result])
      k->results[result] = mlirBlockGetArgument(entry, next++);
  for (int dim = 0; dim < problem->rank; dim++)
    k->sizes[dim] = problem->sizes[dim] == DYNAMIC_SIZE ? mlirBlockGetArgument(entry, next++)
                                                        : ir_index(b, problem->sizes[dim]);
  for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
    AxisSet dims = layout_dims(problem, layout);
    FOR_EACH_BIT(dim, dims)
      k->strides[layout][dim] = ir_product(b, k->sizes, dims & ~ALL_AXES(dim + 1));
  }
}

Position position_origin(const Kernel *k) {
  Position origin;
  Value zero = ir_index(k->b, 0);
  for (int layout = 0; layout < LAYOUT_COUNT; layout++)
    origin.offsets[layout] = zero;
  return origin;
}

Position position_moved(const Kernel *k, Position from, int dim, Value steps) {
  for (int layout = 0; layout < LAYOUT_COUNT; layout++)
    if (k->strides[layout][dim].ptr)
      from.offsets[layout] =
          ir_add(k->b, from.offsets[layout], ir_mul(k->b, steps, k->strides[layout][dim]));
  return from;
}

Nest nest_open(const Kernel *k, Nest nest) {
  FOR_EACH_BIT(dim, nest.dims) {
    nest.loops[dim] = loop_open(k->b, (Loop){.end = nest.extents[dim], .carried = nest.carried});
    nest.at = position_moved(k, nest.at, dim, nest.loops[dim].index);
  }
  nest.is_open = true;
  return nest;
}

void nest_close(const Kernel *k, Nest *nest) {
  for (int dim = last_bit(nest->dims); dim >= 0; dim--)
    if (HAS_BIT(nest->dims, dim))
      loop_close(k->b, &nest->loops[dim]);
  nest->is_open = false;
}

// bf16 is the upper half of an f32. LLVM would convert it with a library call for each element.
static Value widen(Builder *b, Value value) {
  if (element_of(type_of(value)) != ELEMENT_BF16)
    return ir_convert(b, value, element_for_arithmetic(element_of(type_of(value)), ELEMENT_F32));
  Value half = ir_cast(b, "arith.bitcast", value, ir_integer_type(b, 16));
  Value bits =
      ir_with(b, ir_shift_left, ir_cast(b, "arith.extui", half, ir_integer_type(b, 32)), 16);
  return ir_cast(b, "arith.bitcast", bits, ir_float_type(b, ELEMENT_F32));
}

// A NaN whose low bits are set could carry into the sign. Those that come of bf16 have none.
static bool may_have_wide_nan(const Problem *problem) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (problem->operands[operand] && problem->operands[operand] != ELEMENT_BF16)
      return true;
  return false;
}

static Value narrow(const Kernel *k, Value value, Element element) {
  Builder *b = k->b;
  if (element != ELEMENT_BF16)
    return ir_convert(b, value, element);
  value = ir_narrow_to_odd(b, value);
  Value bits = ir_cast(b, "arith.bitcast", value, ir_integer_type(b, 32));
  Value is_odd = ir_with(b, ir_and, ir_with(b, ir_shift_right, bits, 16), 1);
  Value rounded = ir_add(b, ir_with(b, ir_add, bits, 0x7fff), is_odd);
  if (may_have_wide_nan(k->problem)) {
    Value quiet_nan = ir_constant_like(b, bits, 0x7fc00000);
    rounded = ir_select(b, ir_not_equal(b, value, value), quiet_nan, rounded);
  }
  Value half =
      ir_cast(b, "arith.trunci", ir_with(b, ir_shift_right, rounded, 16), ir_integer_type(b, 16));
  return ir_cast(b, "arith.bitcast", half, ir_float_type(b, ELEMENT_BF16));
}

Value load_exact(const Kernel *k, Operand operand, Span span) {
  Builder *b = k->b;
  Value buffer = k->operands[operand];
  Value offset = span.start->offsets[operand];
  if (!buffer.ptr)
    return NO_VALUE;
  if (!span.lanes || !HAS_BIT(k->problem->varies[operand], span.dim))
    return widen(b, ir_load(b, buffer, offset, 1));
  return widen(b, ir_load(b, buffer, ir_add(b, offset, span.lanes->offset), span.lanes->lanes));
}

Value load_operand(const Kernel *k, Operand operand, Span span) {
  return ir_convert(k->b, load_exact(k, operand, span), k->problem->element);
}

Value load_input(const Kernel *k, Span span) {
  Value x = load_exact(k, OPERAND_INPUT, span);
  if (!k->operands[OPERAND_SKIP].ptr)
    return x;
  Value sum = formula_skip_sum(k->b, x, load_exact(k, OPERAND_SKIP, span));
  return widen(k->b, narrow(k, sum, k->problem->operands[OPERAND_INPUT]));
}

void store_result(const Kernel *k, Result result, Span span, Value value) {
  Builder *b = k->b;
  bool is_statistic = result == RESULT_MEAN || result == RESULT_VARIANCE;
  Element element = k->problem->results[result];
  Value offset = span.start->offsets[is_statistic ? LAYOUT_STATISTICS : OPERAND_INPUT];
  offset = ir_add(b, offset, span.lanes->offset);
  value = narrow(k, ir_broadcast(b, value, span.lanes->lanes), element);
  MlirOperation store = ir_store(b, value, k->results[result], offset);
  if (k->is_streaming && result == RESULT_OUTPUT &&
      span.lanes->lanes * element_bytes(element) >= 16) {
    mlirOperationSetAttributeByName(store, string_ref("nontemporal"), ir_bool_attribute(b, true));
    mlirOperationSetAttributeByName(store, string_ref("alignment"),
                                    ir_integer_attribute(b, 64, 16));
  }
}

void emit_output(const Kernel *k, Composed composed, Span span) {
  Builder *b = k->b;
  Value s = load_input(k, span);
  Value scale = composed.has_scale ? NO_VALUE : load_operand(k, OPERAND_SCALE, span);
  Value bias = composed.has_bias ? NO_VALUE : load_operand(k, OPERAND_BIAS, span);
  Value y =
      formula_apply(b, s, composed.line, scale, bias, load_operand(k, OPERAND_RESIDUAL, span));
  store_result(k, RESULT_OUTPUT, span, ir_activation(b, k->problem->activation, y, EXPAND_ALL));
  if (k->results[RESULT_SUM].ptr)
    store_result(k, RESULT_SUM, span, s);
}

static void prefetch(const Kernel *k, const Sweep *sweep, Value buffer, Value offset,
                     bool is_write) {
  int vector_bytes = sweep->lanes * element_bytes(element_of(type_of(buffer)));
  FOR_EACH_VECTOR(at, *sweep)
    if (at->lanes > 1 && (at - sweep->vectors) * vector_bytes % CACHE_LINE_BYTES == 0)
      ir_prefetch(k->b, buffer, ir_add(k->b, offset, at->offset), is_write);
}

void prefetch_inputs(const Kernel *k, const Sweep *sweep, const Position *at, int dim,
                     Value steps) {
  if (!k->plan->prefetches)
    return;
  Position ahead = position_moved(k, *at, dim, steps);
  FOR_EACH_BIT(operand, BIT(OPERAND_INPUT) | BIT(OPERAND_SKIP) | BIT(OPERAND_RESIDUAL))
    if (HAS_BIT(k->problem->varies[operand], dim) &&
        HAS_BIT(k->problem->varies[operand], k->problem->rank - 1))
      prefetch(k, sweep, k->operands[operand], ahead.offsets[operand], false);
}

void prefetch_outputs(const Kernel *k, const Sweep *sweep, const Position *at) {
  if (k->plan->prefetches && !k->is_streaming)
    prefetch(k, sweep, k->results[RESULT_OUTPUT], at->offsets[OPERAND_INPUT], true);
}

// At the function's start, where LLVM makes it part of the frame.
Value allocate_table(const Kernel *k, int64_t size) {
  Builder *b = k->b;
  MlirOperation table = ir_op(
      b, "memref.alloca", RESULTS(ir_flat_buffer_type(ir_float_type(b, k->problem->element), size)),
      ATTRIBUTES({"alignment", ir_integer_attribute(b, 64, CACHE_LINE_BYTES)}, SEGMENTS(b, 0, 0)));
  mlirRewriterBaseMoveOpBefore(b->rewriter, table, mlirBlockGetFirstOperation(k->entry));
  return mlirOperationGetResult(table, 0);
}

Value load_table(const Kernel *k, Value table, Value offset, int lanes) {
  return table.ptr ? ir_load(k->b, table, offset, lanes) : NO_VALUE;
}

void store_table(const Kernel *k, Value value, Value table, const Lanes *at) {
  if (value.ptr && table.ptr)
    ir_store(k->b, ir_broadcast(k->b, value, at->lanes), table, at->offset);
}
