#include "lib/kernel/gpu/team.h"

#include "lib/support/inspect.h"

Value named(const Team *t, const char *name, Value value) {
  MlirOperation op = value.ptr ? defining_op(value) : (MlirOperation){0};
  if (name && op.ptr && !op_is(op, "arith.constant") && !op_is_of(op, "gpu"))
    mlirOperationSetLocation(op,
                             mlirLocationNameGet(t->b->context, string_ref(name), t->b->location));
  return value;
}

// Each value gets the name of the first variable that has it.
void name_variables(const Team *t, const Env *env, VariableSet variables) {
  FOR_EACH_BIT(variable, variables) {
    Value value = env->variables[variable];
    bool is_new = true;
    for (int earlier = 0; earlier < variable; earlier++)
      is_new &= env->variables[earlier].ptr != value.ptr;
    if (is_new)
      named(t, t->recipe->variable_names[variable], value);
  }
}

//===--- Teams ---===//

static Value builtin(Builder *b, const char *name, const char *dimension) {
  MlirAttribute attribute = dimension ? ir_parse_attribute(b, dimension) : (MlirAttribute){0};
  return ir_value(b, name, RESULTS(ir_index_type(b)), ATTRIBUTES({"dimension", attribute}));
}

Value workgroup_index(Builder *b) {
  Value row = builtin(b, "gpu.block_id", "#gpu<dim y>");
  Value start = ir_mul(b, row, builtin(b, "gpu.grid_dim", "#gpu<dim x>"));
  return ir_add(b, start, builtin(b, "gpu.block_id", "#gpu<dim x>"));
}

Value global_index(Builder *b, const GpuTarget *target) {
  Value start = ir_with(b, ir_mul, workgroup_index(b), target->workgroup_size);
  return ir_add(b, start, builtin(b, "gpu.thread_id", "#gpu<dim x>"));
}

// WGSL doesn't say which invocations share a subgroup, so they are numbered by subgroup. Nor does
// it promise that subgroups are full, and those that aren't go unused.
static void number_by_subgroup(Team *t) {
  Builder *b = t->b;
  Value size = builtin(b, "gpu.subgroup_size", NULL);
  Value all = ir_mul(b, size, builtin(b, "gpu.num_subgroups", NULL));
  Value are_full = ir_with(b, ir_equal, all, t->geometry->target->workgroup_size);
  Value start = ir_mul(b, size, builtin(b, "gpu.subgroup_id", NULL));
  Value number = ir_add(b, start, builtin(b, "gpu.lane_id", NULL));
  t->invocation = named(t, "number", ir_select(b, are_full, number, t->invocation));
  t->subgroup_size = named(t, "lanes", ir_select(b, are_full, size, ir_index(b, 1)));
}

// Neighbouring invocations read neighbouring memory: they are of one team along a row, and of
// neighbouring teams across columns.
void join_team(Team *t, bool shuffles) {
  Builder *b = t->b;
  const Geometry *geometry = t->geometry;
  const Value *fields = geometry->fields;
  t->invocation = builtin(b, "gpu.thread_id", "#gpu<dim x>");
  t->subgroup_size = ir_index(b, geometry->target->subgroup_size);
  Value size = fields[GEOMETRY_TEAM_SIZE];
  if (shuffles && geometry->target->subgroup_size == ANY_SUBGROUP_SIZE && static_value(size) != 1)
    number_by_subgroup(t);

  Value teams = ir_div(b, ir_index(b, geometry->target->workgroup_size), size);
  Value major = ir_div(b, t->invocation, geometry->has_columns ? teams : size);
  Value minor = ir_rem(b, t->invocation, geometry->has_columns ? teams : size);
  t->member = named(t, "member", geometry->has_columns ? major : minor);
  t->member = static_value(size) == 1 ? ir_index(b, 0) : t->member;
  t->member_stride = geometry->has_columns ? teams : ir_index(b, 1);
  t->tile_start = t->member;

  Value workgroup = named(t, "workgroup", workgroup_index(b));

  t->part = ir_index(b, 0);
  t->is_in_range = ir_bool(b, true);
  if (t->job->kind == JOB_STREAM && static_value(fields[GEOMETRY_PARTS]) != 1) {
    Value per_part = workgroups_per_part(b, geometry);
    Value part = ir_div(b, workgroup, per_part);
    workgroup = ir_rem(b, workgroup, per_part);
    t->is_in_range = ir_less(b, part, fields[GEOMETRY_PARTS]);
    t->part = named(t, "part", ir_select(b, t->is_in_range, part, t->part));
  }
  t->team = geometry->has_columns ? minor : major;
  move_to_walk(t, ir_add(b, ir_mul(b, workgroup, teams), t->team));
}

void move_to_walk(Team *t, Value walk) {
  Builder *b = t->b;
  Value walks = t->geometry->fields[GEOMETRY_WALKS];
  t->is_in_range = named(t, "in_range", ir_and(b, t->is_in_range, ir_less(b, walk, walks)));
  walk = ir_min(b, walk, ir_with(b, ir_sub, walks, 1));
  t->across = named(t, "across", ir_with(b, ir_mul, walk, walk_lanes(t->geometry)));
}

Value is_leader(const Team *t) {
  return ir_and(t->b, t->is_in_range, ir_with(t->b, ir_equal, t->member, 0));
}

//===--- Offsets ---===//

// Dimensions that follow each other both in memory and in a flat index need no division.
Value offset_along(const Team *t, AxisSet dims, const Value *strides, int lane) {
  Builder *b = t->b;
  const Geometry *geometry = t->geometry;
  const Value *sizes = t->bound->arguments.sizes;
  Value offset = ir_index(b, 0);
  Value stride = ir_index(b, 1);
  while (dims) {
    int last = last_bit(dims);
    bool is_across = HAS_BIT(geometry->across, last);
    AxisSet side = is_across ? geometry->across : geometry->along;
    int first = last;
    while (first > 0 && HAS_BIT(dims & side, first - 1) && !(strides && strides[first - 1].ptr))
      first--;
    AxisSet run = dims & ~bits_below(first);
    Value count = ir_product(b, sizes, run);
    Value index = is_across ? t->across : t->along;
    index = ir_with(b, ir_add, index, is_across == geometry->has_columns ? lane : 0);
    index = ir_div(b, index, ir_product(b, sizes, side & ~bits_below(last + 1)));
    index = side & bits_below(first) ? ir_rem(b, index, count) : index;
    stride = strides && strides[last].ptr ? strides[last] : stride;
    offset = ir_add(b, ir_mul(b, index, stride), offset);
    stride = ir_mul(b, stride, count);
    dims &= ~run;
  }
  return offset;
}

//===--- Tiles ---===//

Value part_length(Builder *b, const Geometry *geometry, Value part) {
  Value length = geometry->fields[GEOMETRY_LENGTH];
  Value usual = geometry->fields[GEOMETRY_PART_LENGTH];
  if (static_value(geometry->fields[GEOMETRY_PARTS]) == 1)
    return length;
  if (static_value(ir_rem(b, length, usual)) == 0)
    return usual;
  return ir_min(b, ir_sub(b, length, ir_mul(b, part, usual)), usual);
}

static Value own_length(const Team *t) {
  return t->job->kind == JOB_STREAM ? part_length(t->b, t->geometry, t->part)
                                    : t->geometry->fields[GEOMETRY_LENGTH];
}

static bool are_tiles_full(const Team *t) {
  Value length = t->geometry->fields[GEOMETRY_LENGTH];
  return static_value(length) > 0 &&
         static_value(ir_rem(t->b, length, tile_length(t->b, t->geometry))) == 0;
}

Loop tiles_open(Team *t, Loop loop) {
  loop.start = t->member;
  loop.end = own_length(t);
  loop.dynamic_step = tile_length(t->b, t->geometry);
  loop = loop_open(t->b, loop);
  t->tile_start = loop.index;
  return loop;
}

Value steps_in_tile(const Team *t) {
  Builder *b = t->b;
  if (are_tiles_full(t))
    return ir_index(b, t->geometry->steps);
  Value rest = ir_sub(b, own_length(t), t->tile_start);
  Value steps = ir_ceil_div(b, rest, t->geometry->fields[GEOMETRY_TEAM_SIZE]);
  return ir_with(b, ir_min, steps, t->geometry->steps);
}

Value move_to_step(Team *t, Value step) {
  Builder *b = t->b;
  const Geometry *geometry = t->geometry;
  Value index = ir_add(b, t->tile_start, ir_mul(b, step, geometry->fields[GEOMETRY_TEAM_SIZE]));
  Value in_walk = ir_add(b, ir_mul(b, t->part, geometry->fields[GEOMETRY_PART_LENGTH]), index);
  t->step = step;
  t->along = ir_with(b, ir_mul, in_walk, (double)geometry->width / walk_lanes(geometry));
  return are_tiles_full(t) ? ir_bool(b, true) : ir_less(b, index, own_length(t));
}
