#include "lib/kernel/gpu/team.h"

#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"
#include "lib/kernel/reduction.h"
#include "lib/support/inspect.h"

static Value builtin(Builder *b, const char *name, const char *dimension) {
  return ir_value(b, name, RESULTS(ir_index_type(b)),
                  ATTRIBUTES({"dimension", ir_parse_attribute(b, dimension)}));
}

Team team_for(Builder *b, const Recipe *recipe, const Bindings *bindings, Value shared_memory) {
  const Geometry *geometry = &bindings->geometry;
  return (Team){b,
                recipe,
                bindings,
                geometry->fields,
                geometry->target->workgroup_size,
                shared_memory,
                geometry->width,
                keeps_last_dim(recipe) ? geometry->width : 1,
                .invocation = builtin(b, "gpu.thread_id", "#gpu<dim x>")};
}

Value named(const Team *t, const char *name, Value value) {
  MlirOperation op = value.ptr ? defining_op(value) : (MlirOperation){0};
  if (name && op.ptr && !op_is(op, "arith.constant") && !op_is_of(op, "gpu"))
    mlirOperationSetLocation(op,
                             mlirLocationNameGet(t->b->context, string_ref(name), t->b->location));
  return value;
}

//===--- Memory ---===//

static void mark_aligned(Builder *b, MlirOperation access, Value value) {
  int lanes = lanes_of(type_of(value));
  int64_t bytes = (int64_t)lanes * element_bytes(element_in(value));
  if (lanes > 1)
    op_set_attribute(access, "alignment", ir_integer_attribute(b, 64, bytes));
}

static Value load(Builder *b, Value buffer, Value offset, int lanes) {
  Value value = ir_load(b, buffer, offset, lanes);
  mark_aligned(b, defining_op(value), value);
  return value;
}

static void store(Builder *b, Value value, Value buffer, Value offset) {
  value = ir_convert(b, value, element_in(buffer));
  mark_aligned(b, ir_store(b, value, buffer, offset), value);
}

void locate(Team *t, AxisSet dims, Value flat, int width) {
  Builder *b = t->b;
  flat = ir_with(b, ir_mul, flat, width);
  for (int dim = last_bit(dims); dim >= 0; dim = last_bit(dims & bits_below(dim))) {
    t->indices[dim] =
        dims & bits_below(dim) ? ir_rem(b, flat, t->bound->arguments.sizes[dim]) : flat;
    flat = ir_div(b, flat, t->bound->arguments.sizes[dim]);
  }
}

static Value offset_along(const Team *t, AxisSet dims) {
  Value offset = ir_index(t->b, 0);
  FOR_EACH_BIT(dim, dims)
    offset = ir_add(t->b, ir_mul(t->b, offset, t->bound->arguments.sizes[dim]), t->indices[dim]);
  return offset;
}

static Value in_pack(const Team *t, int tensor, Value offset) {
  const Bindings *bound = t->bound;
  return ir_add(t->b, offset,
                pack_start(t->b, t->recipe, bound->arguments.sizes, bound->pack.tensors, tensor));
}

void copy_into_pack(const Team *t, int tensor, Value index) {
  Value value = load(t->b, t->bound->arguments.buffers[tensor], index, 1);
  store(t->b, value, t->bound->pack.buffer, in_pack(t, tensor, index));
}

// At the located indices.
static void read_tensors(const Team *t, TensorSet tensors, Env *env) {
  FOR_EACH_BIT(tensor, tensors) {
    AxisSet dims = t->recipe->tensors[tensor].varies;
    int lanes = last_bit(dims) == t->recipe->rank - 1 ? t->width : 1;
    Value offset = offset_along(t, dims);
    Value stored = HAS_BIT(t->bound->pack.tensors, tensor)
                       ? pack_load(t->b, t->bound->pack.buffer, in_pack(t, tensor, offset), lanes)
                       : load(t->b, t->bound->arguments.buffers[tensor], offset, lanes);
    env->tensors[tensor] = ir_widen(t->b, stored);
  }
}

static void write_tensors(const Team *t, TensorSet tensors, const Env *env, Value offset,
                          int lanes) {
  FOR_EACH_BIT(tensor, tensors) {
    Value value = ir_broadcast(t->b, env->tensors[tensor], lanes);
    if (HAS_BIT(t->bound->pack.tensors, tensor))
      pack_store(t->b, value, t->bound->pack.buffer, in_pack(t, tensor, offset));
    else
      store(t->b, value, t->bound->arguments.buffers[tensor], offset);
  }
}

void write_elements(const Team *t, TensorSet tensors, const Env *env) {
  Value offset = named(t, "offset", offset_along(t, ALL_AXES(t->recipe->rank)));
  write_tensors(t, tensors, env, offset, t->width);
}

void write_fibers(const Team *t, TensorSet tensors, const Env *env) {
  Value offset = ir_with(t->b, ir_mul, t->fiber, t->fiber_width);
  write_tensors(t, tensors, env, offset, t->fiber_width);
}

static Value partial_offset(const Team *t, Value part, int variable) {
  Value start = partials_start(t->b, t->recipe, t->geometry[GEOMETRY_FIBERS], part, variable);
  return ir_with(t->b, ir_mul, ir_add(t->b, start, t->fiber), t->fiber_width);
}

void read_part(const Team *t, Value part, VariableSet variables, Env *env) {
  FOR_EACH_BIT(variable, variables)
    env->variables[variable] =
        load(t->b, t->bound->partials, partial_offset(t, part, variable), t->fiber_width);
}

void write_part(const Team *t, VariableSet variables, const Env *env) {
  FOR_EACH_BIT(variable, variables)
    store(t->b, env->variables[variable], t->bound->partials, partial_offset(t, t->part, variable));
}

//===--- Phases ---===//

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

Env evaluate_phase(const Team *t, const Phase *phase, Env env) {
  read_tensors(t, phase->reads, &env);
  if (phase->kind == PHASE_MAP_FIBERS)
    env.fiber_length = ir_product(t->b, t->bound->arguments.sizes, recipe_reduced(t->recipe));
  phase->formula(&env);
  name_variables(t, &env, phase->kind == PHASE_MAP_FIBERS ? phase->defines : 0);
  return env;
}

//===--- Teams ---===//

Value workgroup_index(Builder *b) {
  Value row = builtin(b, "gpu.block_id", "#gpu<dim y>");
  Value start = ir_mul(b, row, builtin(b, "gpu.grid_dim", "#gpu<dim x>"));
  return ir_add(b, start, builtin(b, "gpu.block_id", "#gpu<dim x>"));
}

// Neighbouring invocations read neighbouring memory: they are of one team where the last dimension
// is reduced, and of neighbouring teams where it is kept.
void join_team(Team *t, Value parts) {
  Builder *b = t->b;
  Value size = t->geometry[GEOMETRY_TEAM_SIZE];
  Value teams = ir_div(b, ir_index(b, t->workgroup_size), size);
  bool is_across = keeps_last_dim(t->recipe);
  Value major = ir_div(b, t->invocation, is_across ? teams : size);
  Value minor = ir_rem(b, t->invocation, is_across ? teams : size);
  t->member = named(t, "member", is_across ? major : minor);
  t->member_stride = is_across ? teams : ir_index(b, 1);

  Value workgroup = named(t, "workgroup", workgroup_index(b));
  t->part = named(t, "part", ir_rem(b, workgroup, parts));
  Value fiber = ir_add(b, ir_mul(b, ir_div(b, workgroup, parts), teams), is_across ? minor : major);
  t->is_in_range = named(t, "in_range", ir_less(b, fiber, t->geometry[GEOMETRY_FIBERS]));
  t->fiber =
      ir_select(b, t->is_in_range, fiber, ir_with(b, ir_sub, t->geometry[GEOMETRY_FIBERS], 1));
  locate(t, t->recipe->kept, named(t, "fiber", t->fiber), t->fiber_width);
}

static Value shared_offset(const Team *t, int sum, Value invocation) {
  return ir_with(t->b, ir_mul, ir_with(t->b, ir_add, invocation, sum * t->workgroup_size),
                 t->fiber_width);
}

// The lanes first, and then the members: a tree in workgroup memory, with a barrier at each level.
void combine_over_team(const Team *t, const Combiner *combiner, Value *values, int count) {
  Builder *b = t->b;
  for (int i = 0; i < count && t->fiber_width == 1; i++)
    values[i] = ir_combine_lanes(b, combiner->combine, values[i], 1);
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
        Value mine = load(b, t->shared, own, t->fiber_width);
        Value theirs = load(b, t->shared, shared_offset(t, i, partner), t->fiber_width);
        store(b, combiner->combine(b, mine, theirs), t->shared, own);
      }
    }
    ir_op(b, "gpu.barrier");
  }
  Value leader =
      named(t, "leader", ir_sub(b, t->invocation, ir_mul(b, t->member, t->member_stride)));
  for (int i = 0; i < count; i++)
    values[i] = load(b, t->shared, shared_offset(t, i, leader), t->fiber_width);
  // The next reduction writes here again.
  ir_op(b, "gpu.barrier");
}

static Value part_start(const Team *t, Value part) {
  return ir_mul(t->b, part, t->geometry[GEOMETRY_PART_LENGTH]);
}

Value part_length(const Team *t, Value part) {
  if (!t->bound->partials.ptr)
    return t->geometry[GEOMETRY_LENGTH];
  Value rest = ir_sub(t->b, t->geometry[GEOMETRY_LENGTH], part_start(t, part));
  return ir_min(t->b, rest, t->geometry[GEOMETRY_PART_LENGTH]);
}

void locate_element(Team *t, Value step) {
  locate(t, recipe_reduced(t->recipe), ir_add(t->b, part_start(t, t->part), step),
         t->width / t->fiber_width);
}
