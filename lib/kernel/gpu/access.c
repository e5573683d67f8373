#include "lib/kernel/gpu/access.h"

#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"
#include "lib/support/inspect.h"

static void mark_aligned(Builder *b, MlirOperation access, Value value) {
  int lanes = lanes_of(type_of(value));
  int64_t bytes = (int64_t)lanes * element_bytes(element_in(value));
  if (lanes > 1)
    op_set_attribute(access, "alignment", ir_integer_attribute(b, 64, bytes < 16 ? bytes : 16));
}

Value load_aligned(Builder *b, Value buffer, Value offset, int lanes) {
  Value value = ir_load(b, buffer, offset, lanes);
  mark_aligned(b, defining_op(value), value);
  return value;
}

void store_aligned(Builder *b, Value value, Value buffer, Value offset) {
  value = ir_convert(b, value, element_in(buffer));
  mark_aligned(b, ir_store(b, value, buffer, offset), value);
}

//===--- Places ---===//

// Where the elements of a tensor or a variable lie.
typedef struct {
  Value buffer;
  Value start;
  AxisSet dims;
  // As for offset_along.
  const Value *strides;
  // Whether one access can move a whole vector.
  bool is_contiguous;
} Place;

static Value offset_in(const Team *t, const Place *place, int lane) {
  Value offset = offset_along(t, place->dims, place->strides, lane);
  return place->start.ptr ? ir_add(t->b, place->start, offset) : offset;
}

static int lanes_in(const Team *t, const Place *place) {
  return place->dims & t->geometry->vector_dims ? t->geometry->width : 1;
}

static Value read_place(const Team *t, Place place) {
  int lanes = lanes_in(t, &place);
  if (lanes == 1 || place.is_contiguous)
    return load_aligned(t->b, place.buffer, offset_in(t, &place, 0), lanes);
  Value elements[MAX_LANES];
  for (int lane = 0; lane < lanes; lane++)
    elements[lane] = ir_load(t->b, place.buffer, offset_in(t, &place, lane), 1);
  return ir_from_elements(t->b, elements, lanes);
}

static void write_place(const Team *t, Place place, Value value) {
  int lanes = lanes_in(t, &place);
  value = ir_broadcast(t->b, value, lanes);
  if (place.is_contiguous) {
    store_aligned(t->b, value, place.buffer, offset_in(t, &place, 0));
    return;
  }
  for (int lane = 0; lane < lanes; lane++) {
    Value element = ir_extract(t->b, value, lane);
    store_aligned(t->b, element, place.buffer, offset_in(t, &place, lane));
  }
}

Value pack_start(Builder *b, const Recipe *recipe, const Bindings *bound, int tensor) {
  Value start = ir_index(b, 0);
  FOR_EACH_BIT(earlier, bound->pack.tensors & bits_below(tensor))
    start =
        ir_add(b, start, ir_product(b, bound->arguments.sizes, recipe->tensors[earlier].varies));
  return start;
}

// WGSL gives a buffer one element type, so scratch goes element by element.
static Place place_of_tensor(const Team *t, int tensor) {
  const Bindings *bound = t->bound;
  AxisSet dims = t->recipe->tensors[tensor].varies;
  if (HAS_BIT(bound->pack.tensors, tensor))
    return (Place){bound->pack.buffer, pack_start(t->b, t->recipe, bound, tensor), dims};
  return (Place){bound->arguments.buffers[tensor], bound->arguments.offsets[tensor], dims,
                 bound->arguments.strides[tensor],
                 can_collapse(t->recipe, BIT(tensor), t->geometry->vector_dims)};
}

static Place place_of_variable(const Team *t, int variable) {
  Builder *b = t->b;
  const Pack *pack = &t->bound->pack;
  Value fibers = ir_product(b, t->bound->arguments.sizes, pack->kept);
  Value start = ir_with(b, ir_mul, fibers, count_bits(pack->variables & bits_below(variable)));
  start = ir_add(b, pack_start(b, t->recipe, t->bound, MAX_TENSORS), start);
  return (Place){pack->buffer, start, pack->kept};
}

// The partials are an array of parts x variables x walks, so that columns store whole vectors.
static Place place_of_partial(const Team *t, const Phase *phase, Value part, int variable) {
  Builder *b = t->b;
  AxisSet across = t->bound->split.across;
  Value row = ir_with(b, ir_mul, part, count_bits(phase->defines));
  row = ir_with(b, ir_add, row, count_bits(phase->defines & bits_below(variable)));
  Value start = ir_mul(b, row, ir_product(b, t->bound->arguments.sizes, across));
  return (Place){t->bound->partials, start, across, .is_contiguous = true};
}

void read_partials(const Team *t, const Phase *phase, Value part, Value *variables) {
  FOR_EACH_BIT(variable, phase->defines)
    variables[variable] = read_place(t, place_of_partial(t, phase, part, variable));
}

void write_partials(const Team *t, const Phase *phase, const Value *variables) {
  FOR_EACH_BIT(variable, phase->defines)
    write_place(t, place_of_partial(t, phase, t->part, variable), variables[variable]);
}

static void read_variables(const Team *t, VariableSet variables, Env *env) {
  FOR_EACH_BIT(variable, variables & t->bound->pack.variables)
    if (!env->variables[variable].ptr)
      env->variables[variable] = named(t, t->recipe->variable_names[variable],
                                       read_place(t, place_of_variable(t, variable)));
}

void write_variables(const Team *t, VariableSet variables, const Env *env) {
  FOR_EACH_BIT(variable, variables & t->bound->pack.variables)
    write_place(t, place_of_variable(t, variable), env->variables[variable]);
}

void copy_into_pack(const Team *t, int tensor, Value index) {
  Value value = ir_load(t->b, t->bound->arguments.buffers[tensor], index, 1);
  Value offset = ir_add(t->b, index, pack_start(t->b, t->recipe, t->bound, tensor));
  store_aligned(t->b, value, t->bound->pack.buffer, offset);
}

//===--- Tiles ---===//

Value private_buffer(const Team *t, const char *name, Element element) {
  int64_t size = (int64_t)t->geometry->steps * t->geometry->width;
  return named(t, name, ir_alloca(t->b, t->entry, size, element, 16));
}

// What is read stays as it is stored, since a conversion would wait for each load in turn.
static Value allocate_tile(const Team *t, int tensor) {
  Element element = element_in(place_of_tensor(t, tensor).buffer);
  // An f64 that stands in for an f32 may be rounded to that on its way to a half type.
  if (HAS_BIT(t->job->writes, tensor) && !is_quantized(element))
    element =
        element_for_arithmetic(t->recipe->is_widened ? ELEMENT_F32 : t->recipe->element, element);
  return private_buffer(t, describe("%s_tile", t->recipe->tensors[tensor].name).text, element);
}

void begin_walk(Team *t, TensorSet tensors, VariableSet variables, Env *env) {
  AxisSet walked = ALL_AXES(t->recipe->rank) & ~t->geometry->across;
  FOR_EACH_BIT(tensor, tensors) {
    AxisSet dims = t->recipe->tensors[tensor].varies;
    if (walked && recipe_full_size(t->recipe, BIT(tensor)))
      t->tiles[tensor] = allocate_tile(t, tensor);
    else if (!(dims & walked) && !HAS_BIT(t->job->writes, tensor))
      env->tensors[tensor] = ir_widen(t->b, read_place(t, place_of_tensor(t, tensor)));
  }
  if (!(t->bound->pack.kept & walked))
    read_variables(t, variables, env);
}

static Value tile_offset(const Team *t) {
  return ir_with(t->b, ir_mul, t->step, t->geometry->width);
}

static Value read_tile(const Team *t, int tensor) {
  return load_aligned(t->b, t->tiles[tensor], tile_offset(t), t->geometry->width);
}

static void write_tile(const Team *t, int tensor, Value value) {
  value = ir_broadcast(t->b, value, t->geometry->width);
  store_aligned(t->b, value, t->tiles[tensor], tile_offset(t));
}

static TensorSet with_tiles(const Team *t, TensorSet tensors) {
  FOR_EACH_BIT(tensor, tensors)
    tensors &= t->tiles[tensor].ptr ? tensors : ~BIT(tensor);
  return tensors;
}

void load_tile(Team *t, TensorSet tensors) {
  IR_EACH_STEP(t, loop, .carried = {0})
    FOR_EACH_BIT(tensor, with_tiles(t, tensors))
      write_tile(t, tensor, read_place(t, place_of_tensor(t, tensor)));
}

void allocate_tiles(Team *t, TensorSet tensors) {
  FOR_EACH_BIT(tensor, tensors)
    t->tiles[tensor] = allocate_tile(t, tensor);
}

void copy_tiles(Team from, Team to, TensorSet tensors) {
  IR_FOR(to.b, step, .end = ir_index(to.b, to.geometry->steps), .unrolls = true) {
    from.step = to.step = step.index;
    FOR_EACH_BIT(tensor, tensors)
      write_tile(&to, tensor, read_tile(&from, tensor));
  }
}

void store_tile(Team *t, TensorSet tensors) {
  IR_IF(t->b, in_range, t->is_in_range)
    IR_EACH_STEP(t, loop, .carried = {0})
      FOR_EACH_BIT(tensor, with_tiles(t, tensors)) {
        Value value = read_tile(t, tensor);
        write_place(t, place_of_tensor(t, tensor), value);
      }
}

//===--- Phases ---===//

Env evaluate_phase(const Team *t, const Phase *phase, Env env) {
  FOR_EACH_BIT(tensor, phase->reads)
    if (!env.tensors[tensor].ptr)
      env.tensors[tensor] =
          ir_widen(t->b, t->tiles[tensor].ptr ? read_tile(t, tensor)
                                              : read_place(t, place_of_tensor(t, tensor)));
  // A formula tells what it must do by what it is given.
  FOR_EACH_BIT(tensor, recipe_tensors(t->recipe) & ~phase->reads)
    env.tensors[tensor] = NO_VALUE;
  read_variables(t, phase->uses, &env);
  if (phase->kind == PHASE_MAP_FIBERS)
    env.fiber_length = ir_product(t->b, t->bound->arguments.sizes, recipe_reduced(t->recipe));
  phase->formula(&env);
  name_variables(t, &env, phase->kind == PHASE_MAP_FIBERS ? phase->defines : 0);
  return env;
}

void write_tensors(const Team *t, TensorSet tensors, const Env *env) {
  FOR_EACH_BIT(tensor, with_tiles(t, tensors))
    write_tile(t, tensor, env->tensors[tensor]);
  TensorSet direct = tensors & ~with_tiles(t, tensors);
  IR_IF(t->b, leader, direct ? is_leader(t) : ir_bool(t->b, false))
    FOR_EACH_BIT(tensor, direct)
      write_place(t, place_of_tensor(t, tensor), env->tensors[tensor]);
}
