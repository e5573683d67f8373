// Invocations past the end repeat the last statistic and store nothing, so that every barrier is
// reached by all.
#include "lib/kernel/gpu/kernels.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/kernel/activation.h"
#include "lib/kernel/formulas.h"
#include "lib/support/inspect.h"

typedef struct {
  Builder *b;
  const Problem *problem;
  const Bindings *bound;
  const Value *geometry;
  Value shared;
  // The lanes of a vector of elements, and of one of statistics.
  int width;
  int statistic_width;

  Value invocation;
  // The invocation's place in its team, and how far it is from its neighbour there.
  Value member;
  Value member_stride;
  Value statistic;
  Value is_in_range;
  Value part;
  // Along each dimension.
  Value indices[MAX_DIMS];
} Team;

// For the reader of the shader.
static Value named(const Team *t, const char *name, Value value) {
  MlirOperation op = value.ptr ? defining_op(value) : (MlirOperation){0};
  if (op.ptr && !op_is(op, "arith.constant") && !op_is_of(op, "gpu"))
    mlirOperationSetLocation(op,
                             mlirLocationNameGet(t->b->context, string_ref(name), t->b->location));
  return value;
}

//===--- Memory ---===//

static void mark_aligned(Builder *b, MlirOperation access, Value value) {
  int lanes = lanes_of(type_of(value));
  int64_t bytes = (int64_t)lanes * element_bytes(float_of(type_of(value)));
  if (lanes > 1)
    mlirOperationSetAttributeByName(access, string_ref("alignment"),
                                    ir_integer_attribute(b, 64, bytes));
}

static Value load(Builder *b, Value buffer, Value offset, int lanes) {
  Value value = ir_load(b, buffer, offset, lanes);
  mark_aligned(b, defining_op(value), value);
  return value;
}

static void store(Builder *b, Value value, Value buffer, Value offset) {
  value = ir_convert(b, value, float_of(type_of(buffer)));
  mark_aligned(b, ir_store(b, value, buffer, offset), value);
}

// Sets the indices along `dims` from their flat index, which counts in vectors of `width`.
static void locate(Team *t, AxisSet dims, Value flat, int width) {
  Builder *b = t->b;
  flat = ir_with(b, ir_mul, flat, width);
  for (int dim = last_bit(dims); dim >= 0; dim = last_bit(dims & bits_below(dim))) {
    t->indices[dim] = dims & bits_below(dim) ? ir_rem(b, flat, t->bound->sizes[dim]) : flat;
    flat = ir_div(b, flat, t->bound->sizes[dim]);
  }
}

static Value offset_along(const Team *t, AxisSet dims) {
  Value offset = ir_index(t->b, 0);
  FOR_EACH_BIT(dim, dims)
    offset = ir_add(t->b, ir_mul(t->b, offset, t->bound->sizes[dim]), t->indices[dim]);
  return offset;
}

static Value load_operand(const Team *t, Operand operand) {
  AxisSet dims = t->problem->varies[operand];
  if (!t->bound->operands[operand].ptr)
    return NO_VALUE;
  int lanes = last_bit(dims) == t->problem->rank - 1 ? t->width : 1;
  return ir_convert(t->b, load(t->b, t->bound->operands[operand], offset_along(t, dims), lanes),
                    ELEMENT_F32);
}

static Value load_input(const Team *t) {
  Value x = load_operand(t, OPERAND_INPUT);
  if (!t->bound->operands[OPERAND_SKIP].ptr)
    return x;
  Value sum = formula_skip_sum(t->b, x, load_operand(t, OPERAND_SKIP));
  return ir_convert(t->b, ir_convert(t->b, sum, t->problem->operands[OPERAND_INPUT]), ELEMENT_F32);
}

static void emit_output(const Team *t, Linear line) {
  Builder *b = t->b;
  Value s = load_input(t);
  Value offset = named(t, "offset", offset_along(t, ALL_AXES(t->problem->rank)));
  if (t->bound->results[RESULT_SUM].ptr)
    store(b, s, t->bound->results[RESULT_SUM], offset);
  if (!t->bound->results[RESULT_OUTPUT].ptr)
    return;
  Value scale = load_operand(t, OPERAND_SCALE);
  Value bias = load_operand(t, OPERAND_BIAS);
  Value y = formula_apply(b, s, line, scale, bias, load_operand(t, OPERAND_RESIDUAL));
  store(b, ir_activation(b, t->problem->activation, y, EXPAND_ERF),
        t->bound->results[RESULT_OUTPUT], offset);
}

//===--- Teams ---===//

static Value builtin(Builder *b, const char *name, const char *dimension) {
  return ir_value(b, name, RESULTS(ir_index_type(b)),
                  ATTRIBUTES({"dimension", ir_parse_attribute(b, dimension)}));
}

static Value workgroup_index(Builder *b) {
  Value row = builtin(b, "gpu.block_id", "#gpu<dim y>");
  Value start = ir_mul(b, row, builtin(b, "gpu.grid_dim", "#gpu<dim x>"));
  return ir_add(b, start, builtin(b, "gpu.block_id", "#gpu<dim x>"));
}

// Neighbouring invocations read neighbouring memory: they are of one team where the last dimension
// is reduced, and of neighbouring teams where it is kept.
static void join_team(Team *t, Value parts) {
  Builder *b = t->b;
  Value size = t->geometry[GEOMETRY_TEAM_SIZE];
  Value teams = ir_div(b, ir_index(b, WORKGROUP_SIZE), size);
  bool is_across = keeps_last_dim(t->problem);
  Value major = ir_div(b, t->invocation, is_across ? teams : size);
  Value minor = ir_rem(b, t->invocation, is_across ? teams : size);
  t->member = named(t, "member", is_across ? major : minor);
  t->member_stride = is_across ? teams : ir_index(b, 1);

  Value workgroup = named(t, "workgroup", workgroup_index(b));
  t->part = named(t, "part", ir_rem(b, workgroup, parts));
  Value statistic =
      ir_add(b, ir_mul(b, ir_div(b, workgroup, parts), teams), is_across ? minor : major);
  t->is_in_range = named(t, "in_range", ir_less(b, statistic, t->geometry[GEOMETRY_STATISTICS]));
  t->statistic = ir_select(b, t->is_in_range, statistic,
                           ir_with(b, ir_sub, t->geometry[GEOMETRY_STATISTICS], 1));
  locate(t, t->problem->kept, named(t, "statistic", t->statistic), t->statistic_width);
}

static Value shared_offset(const Team *t, int sum, Value invocation) {
  return ir_with(t->b, ir_mul, ir_with(t->b, ir_add, invocation, sum * WORKGROUP_SIZE),
                 t->statistic_width);
}

// Gives each member the totals of the team's values, added as a tree in workgroup memory.
static void sum_over_team(const Team *t, Value *values, int count) {
  Builder *b = t->b;
  for (int i = 0; i < count && t->statistic_width == 1; i++)
    values[i] = ir_lane_sum(b, values[i]);
  if (!t->shared.ptr)
    return;
  for (int i = 0; i < count; i++)
    store(b, values[i], t->shared, shared_offset(t, i, t->invocation));
  ir_op(b, "gpu.barrier");
  IR_FOR(b, level, .end = t->geometry[GEOMETRY_TEAM_LEVELS]) {
    Value half =
        ir_shift_right(b, t->geometry[GEOMETRY_TEAM_SIZE], ir_with(b, ir_add, level.index, 1));
    IR_IF(b, is_active, ir_less(b, t->member, named(t, "distance", half))) {
      Value partner = ir_add(b, t->invocation, ir_mul(b, half, t->member_stride));
      for (int i = 0; i < count; i++) {
        Value own = shared_offset(t, i, t->invocation);
        Value sum = load(b, t->shared, own, t->statistic_width);
        sum = ir_add(b, sum, load(b, t->shared, shared_offset(t, i, partner), t->statistic_width));
        store(b, sum, t->shared, own);
      }
    }
    ir_op(b, "gpu.barrier");
  }
  Value leader =
      named(t, "leader", ir_sub(b, t->invocation, ir_mul(b, t->member, t->member_stride)));
  for (int i = 0; i < count; i++)
    values[i] = load(b, t->shared, shared_offset(t, i, leader), t->statistic_width);
  // The next sum writes here again.
  ir_op(b, "gpu.barrier");
}

// The members take turns along `count` items.
#define IR_SHARED_OUT(t, loop, count, ...)                                                         \
  IR_FOR((t)->b, loop, (t)->member, count, .dynamic_step = (t)->geometry[GEOMETRY_TEAM_SIZE],      \
         __VA_ARGS__)

static Value part_start(const Team *t, Value part) {
  return ir_mul(t->b, part, t->geometry[GEOMETRY_PART_LENGTH]);
}

static Value part_length(const Team *t, Value part) {
  if (!t->bound->partials.ptr)
    return t->geometry[GEOMETRY_LENGTH];
  Value rest = ir_sub(t->b, t->geometry[GEOMETRY_LENGTH], part_start(t, part));
  return ir_min(t->b, rest, t->geometry[GEOMETRY_PART_LENGTH]);
}

static void locate_element(Team *t, Value step) {
  locate(t, problem_reduced(t->problem), ir_add(t->b, part_start(t, t->part), step),
         t->width / t->statistic_width);
}

//===--- Statistics ---===//

static Value partial_offset(const Team *t, Value part, int field) {
  Builder *b = t->b;
  Value row = ir_with(b, ir_add, ir_with(b, ir_mul, part, PARTIAL_VALUES), field);
  Value index = ir_add(b, ir_mul(b, row, t->geometry[GEOMETRY_STATISTICS]), t->statistic);
  return ir_with(b, ir_mul, index, t->statistic_width);
}

static void add_part(const Team *t, Value part, Value hi, Value *sums) {
  Value fields[PARTIAL_VALUES] = {0};
  for (int field = 0; field < (hi.ptr ? PARTIAL_VALUES : 1); field++)
    fields[field] =
        load(t->b, t->bound->partials, partial_offset(t, part, field), t->statistic_width);
  Value weight = ir_index_to_float(t->b, part_length(t, part), ELEMENT_F32);
  formula_accumulate_part(t->b, (Statistics){fields[1], fields[2], fields[0]}, hi, weight, sums);
}

// From the elements of the team's part, or from the statistics of all parts. The first pass finds
// hi, and the second sums about it.
static Statistics measure(Team *t, bool merges) {
  Builder *b = t->b;
  MlirType f32 = ir_float_type(b, ELEMENT_F32);
  Value count = merges ? t->geometry[GEOMETRY_PARTS] : part_length(t, t->part);
  Value elements = merges ? t->geometry[GEOMETRY_LENGTH]
                          : ir_with(b, ir_mul, count, (double)t->width / t->statistic_width);
  Value share = formula_share(b, elements, ELEMENT_F32);
  Value zero = ir_constant(b, ir_lanes_type(f32, merges ? t->statistic_width : t->width), 0);

  Value hi = NO_VALUE;
  if (t->problem->subtract_mean) {
    hi = zero;
    IR_SHARED_OUT(t, loop, count, CARRY(hi)) {
      if (merges) {
        Value weight = ir_index_to_float(b, part_length(t, loop.index), ELEMENT_F32);
        hi = ir_fma(
            b, load(b, t->bound->partials, partial_offset(t, loop.index, 1), t->statistic_width),
            weight, hi);
      } else {
        locate_element(t, loop.index);
        hi = ir_add(b, hi, load_input(t));
      }
    }
    sum_over_team(t, &hi, 1);
    hi = named(t, "hi", ir_mul(b, hi, share));
  }
  Value sums[SUM_COUNT] = {zero, zero};
  int sum_count = hi.ptr ? SUM_COUNT : 1;
  IR_SHARED_OUT(t, loop, count, .carried = {sums, sum_count}) {
    if (merges) {
      add_part(t, loop.index, hi, sums);
    } else {
      locate_element(t, loop.index);
      formula_accumulate(b, load_input(t), hi, sums);
    }
  }
  sum_over_team(t, sums, sum_count);
  Statistics statistics = formula_statistics(b, hi, sums, share);
  named(t, "lo", statistics.lo);
  named(t, "variance", statistics.variance);
  return statistics;
}

static void store_statistics(const Team *t, Role role, Statistics statistics) {
  Builder *b = t->b;
  const Problem *problem = t->problem;
  Value fields[PARTIAL_VALUES] = {statistics.variance, statistics.hi, statistics.lo};
  for (int field = 0; role == ROLE_MEASURE && field < PARTIAL_VALUES && fields[field].ptr; field++)
    store(b, fields[field], t->bound->partials, partial_offset(t, t->part, field));
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++) {
    if (!t->bound->results[result].ptr)
      continue;
    Value value =
        result == RESULT_MEAN ? formula_mean(b, statistics, ELEMENT_F32) : statistics.variance;
    if (problem->updates_running) {
      Value old = load_operand(t, result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE);
      Value count = ir_product(b, t->bound->sizes, problem_reduced(problem));
      value = formula_running(b, (RunningRule){problem->momentum, problem->unbiased}, result, old,
                              value, count);
    }
    store(b, value, t->bound->results[result],
          ir_with(b, ir_mul, t->statistic, t->statistic_width));
  }
}

//===--- Kernels ---===//

static void emit_elementwise(Team *t) {
  Builder *b = t->b;
  AxisSet all = ALL_AXES(t->problem->rank);
  Value index = ir_add(b, ir_with(b, ir_mul, workgroup_index(b), WORKGROUP_SIZE), t->invocation);
  Value count = ir_with(b, ir_div, ir_product(b, t->bound->sizes, all), t->width);
  IR_IF(b, in_range, ir_less(b, index, count)) {
    locate(t, all, index, t->width);
    Linear line = {0};
    if (t->bound->operands[OPERAND_MEAN].ptr) {
      Value mean = load_operand(t, OPERAND_MEAN);
      Statistics given =
          formula_given_statistics(b, mean, load_operand(t, OPERAND_VARIANCE), ELEMENT_F32);
      line = formula_normalizer(b, given, t->problem->epsilon, ELEMENT_F32);
    }
    emit_output(t, line);
  }
}

static void emit_reduction(Team *t, Role role) {
  Builder *b = t->b;
  join_team(t, role == ROLE_MEASURE || role == ROLE_APPLY ? t->geometry[GEOMETRY_PARTS]
                                                          : ir_index(b, 1));
  Statistics statistics = measure(t, role == ROLE_APPLY || role == ROLE_REPORT);
  IR_IF(b, in_range, t->is_in_range) {
    if (role == ROLE_MEASURE || t->bound->results[RESULT_VARIANCE].ptr) {
      IR_IF(b, leader, ir_with(b, ir_equal, t->member, 0))
        store_statistics(t, role, statistics);
    }
    if (!t->bound->results[RESULT_OUTPUT].ptr)
      continue;
    Linear line = formula_normalizer(b, statistics, t->problem->epsilon, ELEMENT_F32);
    named(t, "slope", line.slope);
    named(t, "intercept", line.intercept);
    IR_SHARED_OUT(t, loop, part_length(t, t->part), NO_CARRY) {
      locate_element(t, loop.index);
      emit_output(t, line);
    }
  }
}

int shared_memory_size(const Problem *problem, Role role, const Geometry *geometry) {
  if (role == ROLE_ELEMENTWISE || static_value(geometry->fields[GEOMETRY_TEAM_SIZE]) == 1)
    return 0;
  return WORKGROUP_SIZE * (problem->subtract_mean ? SUM_COUNT : 1) *
         (keeps_last_dim(problem) ? geometry->width : 1);
}

void emit_gpu_body(Builder *b, const Problem *problem, Role role, const Bindings *bindings,
                   Value shared_memory) {
  int width = bindings->geometry.width;
  Team t = {b,
            problem,
            bindings,
            bindings->geometry.fields,
            shared_memory,
            width,
            keeps_last_dim(problem) ? width : 1};
  t.invocation = builtin(b, "gpu.thread_id", "#gpu<dim x>");
  if (role == ROLE_ELEMENTWISE)
    emit_elementwise(&t);
  else
    emit_reduction(&t, role);
}
