#include "lib/kernel/cpu/access.h"

#include "lib/builder/arith.h"
#include "lib/builder/bf16.h"
#include "lib/builder/buffer.h"
#include "lib/kernel/activation.h"
#include "lib/lowering/operand_buffers.h"

static AxisSet layout_dims(const Problem *problem, int layout) {
  return layout == LAYOUT_STATISTICS ? problem->kept : problem->varies[layout];
}

void kernel_init(Kernel *k, Builder *b, const Problem *problem, MlirBlock entry) {
  *k = (Kernel){.b = b, .problem = problem, .entry = entry};
  read_kernel_arguments(b, problem, entry, k->operands, k->results, k->sizes);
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

Position position_sum(const Kernel *k, Position a, Position b) {
  for (int layout = 0; layout < LAYOUT_COUNT; layout++)
    a.offsets[layout] = ir_add(k->b, a.offsets[layout], b.offsets[layout]);
  return a;
}

Position position_difference(const Kernel *k, Position a, Position b) {
  for (int layout = 0; layout < LAYOUT_COUNT; layout++)
    a.offsets[layout] = ir_sub(k->b, a.offsets[layout], b.offsets[layout]);
  return a;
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

static bool is_interleaved(const Kernel *k, Span span) {
  return k->plan && k->plan->interleaves && span.dim == k->problem->rank - 1 &&
         span.lanes->lanes >= 4;
}

Value in_lane_order(const Kernel *k, Span span, Value vector) {
  return is_interleaved(k, span) ? ir_evens_then_odds(k->b, vector) : vector;
}

static Value widen(Builder *b, Value value) {
  Element element = float_of(type_of(value));
  return element == ELEMENT_BF16
             ? bf16_widen(b, value)
             : ir_convert(b, value, element_for_arithmetic(element, ELEMENT_F32));
}

// A NaN whose low bits are set could carry into the sign. Those that come of bf16 have none.
static bool may_have_wide_nan(const Problem *problem) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (problem->operands[operand] && problem->operands[operand] != ELEMENT_BF16)
      return true;
  return false;
}

Value load_exact(const Kernel *k, Operand operand, Span span) {
  Builder *b = k->b;
  Value buffer = k->operands[operand];
  Value offset = span.start->offsets[operand];
  if (!buffer.ptr)
    return NO_VALUE;
  if (!span.lanes || !HAS_BIT(k->problem->varies[operand], span.dim))
    return widen(b, ir_load(b, buffer, offset, 1));
  Value stored = ir_load(b, buffer, ir_add(b, offset, span.lanes->offset), span.lanes->lanes);
  if (is_interleaved(k, span) && k->problem->operands[operand] == ELEMENT_BF16)
    return bf16_widen_interleaved(b, stored);
  return in_lane_order(k, span, widen(b, stored));
}

Value load_operand(const Kernel *k, Operand operand, Span span) {
  return ir_convert(k->b, load_exact(k, operand, span), k->problem->element);
}

Value load_input(const Kernel *k, Span span) {
  Value x = load_exact(k, OPERAND_INPUT, span);
  if (!k->operands[OPERAND_SKIP].ptr)
    return x;
  Value sum = formula_skip_sum(k->b, x, load_exact(k, OPERAND_SKIP, span));
  Element element = k->problem->operands[OPERAND_INPUT];
  if (element == ELEMENT_BF16)
    return bf16_round(k->b, sum, may_have_wide_nan(k->problem));
  return widen(k->b, ir_convert(k->b, sum, element));
}

void store_result(const Kernel *k, Result result, Span span, Value value) {
  Builder *b = k->b;
  bool is_statistic = result == RESULT_MEAN || result == RESULT_VARIANCE;
  Element element = k->problem->results[result];
  Value offset = span.start->offsets[is_statistic ? LAYOUT_STATISTICS : OPERAND_INPUT];
  offset = ir_add(b, offset, span.lanes->offset);
  value = ir_broadcast(b, value, span.lanes->lanes);
  if (element != ELEMENT_BF16)
    value = ir_convert(b, value, element);
  else if (!is_statistic && is_interleaved(k, span))
    value = bf16_narrow_interleaved(b, value, may_have_wide_nan(k->problem));
  else
    value = bf16_narrow(b, value, may_have_wide_nan(k->problem));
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

static void prefetch(const Kernel *k, const Sweep *sweep, Value buffer, Operand layout,
                     const Position *at, int dim, Value steps) {
  Builder *b = k->b;
  // An operand that is broadcast is small enough to stay in cache.
  if (static_value(k->prefetches) == 0 || !buffer.ptr ||
      k->problem->varies[layout] != k->problem->varies[OPERAND_INPUT])
    return;
  int bytes = element_bytes(float_of(type_of(buffer)));
  Value ahead = dim == NO_AXIS ? ir_index(b, PREFETCH_BYTES / bytes) : k->strides[layout][dim];
  ahead = steps.ptr ? ir_mul(b, ahead, steps) : ahead;
  // A dynamic size that turns out small fetches the line at hand, which costs next to nothing.
  ahead = ir_add(b, at->offsets[layout], ir_select(b, k->prefetches, ahead, ir_index(b, 0)));
  FOR_EACH_VECTOR(vector, *sweep)
    if (vector->lanes > 1 &&
        (vector - sweep->vectors) * sweep->lanes * bytes % CACHE_LINE_BYTES == 0)
      ir_prefetch(b, buffer, ir_add(b, ahead, vector->offset),
                  buffer.ptr != k->operands[layout].ptr);
}

void prefetch_input(const Kernel *k, const Sweep *sweep, const Position *at, int dim, Value steps) {
  prefetch(k, sweep, k->operands[OPERAND_INPUT], OPERAND_INPUT, at, dim, steps);
  prefetch(k, sweep, k->operands[OPERAND_SKIP], OPERAND_SKIP, at, dim, steps);
}

void prefetch_output(const Kernel *k, const Sweep *sweep, const Position *at, int dim,
                     Value steps) {
  prefetch(k, sweep, k->operands[OPERAND_RESIDUAL], OPERAND_RESIDUAL, at, dim, steps);
  prefetch(k, sweep, k->results[RESULT_SUM], OPERAND_INPUT, at, dim, steps);
  if (!k->is_streaming)
    prefetch(k, sweep, k->results[RESULT_OUTPUT], OPERAND_INPUT, at, dim, steps);
}

Value empty_sum(const Kernel *k, int lanes) {
  return ir_constant(k->b, ir_lanes_type(ir_float_type(k->b, k->problem->element), lanes), -0.0);
}

// Where a mean is subtracted, an infinite element makes the statistics NaN anyway.
void add_to_total(const Kernel *k, Value term, Value *total, Value *lost) {
  formula_add_compensated(k->b, term, total, lost, !k->problem->subtract_mean);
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
