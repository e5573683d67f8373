// The figures were tuned on an H100.
#include "lib/kernel/gpu/geometry.h"

enum {
  // A tile takes up to so many registers and steps, where a larger team or another tile can do the
  // rest. Two steps at least keep several loads in flight.
  USUAL_REGISTERS = 32,
  USUAL_STEPS = 8,
  LEAST_STEPS = 2,
  MAP_STEPS = 4,
  // To read a row of 8,192 once, a member holds so many elements, unless those take more registers.
  ROW_ELEMENTS = 32,
  ROW_REGISTERS = 128,
  // What is left for a longer one, where more than its elements must be held.
  CROWDED_REGISTERS = 96,
  // Running sums leave registers for so many elements, and in a long row for a few more.
  SUMMING_ELEMENTS = 12,
  SUMMING_REGISTERS = 64,
  // Neighbouring invocations read so many consecutive bytes, of a row or of neighbouring columns.
  ROW_BYTES = 64,
  COLUMN_BYTES = 128,
  // The results of shorter parts would be a noticeable share of the traffic.
  LEAST_COLUMN_PART = 256,
  LEAST_SUMMED_ROWS = 8,
  // A member merges the results of its tiles one by one, so their rounding errors add up.
  MOST_TILES = 32,
  // Splitting takes two more launches, which cost as much as so many tiles.
  UNSPLIT_TILES = 3,
};

static int64_t least(int64_t x, int64_t y) {
  return x < y ? x : y;
}

static int64_t most(int64_t x, int64_t y) {
  return x > y ? x : y;
}

static int64_t ceil_div(int64_t x, int64_t y) {
  return (x + y - 1) / y;
}

// Bytes don't count: four of them to a lane are coalesced, and sixteen would split the loads.
static int narrowest_float(const Recipe *recipe) {
  int bytes = element_bytes(recipe->tensors[0].element);
  FOR_EACH_BIT(tensor, recipe_full_size(recipe, recipe_tensors(recipe)))
    if (!is_quantized(recipe->tensors[tensor].element))
      bytes = (int)least(bytes, element_bytes(recipe->tensors[tensor].element));
  return bytes;
}

int widest_vector(const Recipe *recipe, const GpuTarget *target) {
  return (int)ceil_div(target->load_bytes, narrowest_float(recipe));
}

//===--- Dimensions ---===//

static bool may_reach(const Recipe *recipe, AxisSet dims, int64_t count) {
  return recipe_count(recipe, dims) == DYNAMIC_SIZE || recipe_count(recipe, dims) >= count;
}

// A walk along runs of elements that are short, or no whole vectors, would waste its loads. So the
// runs become columns, as the channels of a group do where channels come last.
static AxisSet with_awkward_runs(const Workload *work, AxisSet across, int least_length) {
  const Recipe *recipe = work->recipe;
  AxisSet run = dims_from(recipe, last_bit(across) + 1);
  int64_t count = recipe_count(recipe, run);
  bool is_awkward = count != DYNAMIC_SIZE &&
                    (count < COLUMN_BYTES / narrowest_float(recipe) || count % work->width);
  AxisSet rest = ALL_AXES(recipe->rank) & ~across & ~run;
  return is_awkward && may_reach(recipe, rest, least_length) ? across | run : across;
}

// A vector runs on into the dimension before, where the last is no multiple of its width.
static void choose_vector(const Workload *work, Geometry *geometry) {
  const Recipe *recipe = work->recipe;
  AxisSet side = geometry->has_columns ? geometry->across : geometry->along;
  int last = recipe->rank - 1;
  // WGSL can load no fewer than four elements at once.
  for (int width = work->width; width == work->width || width >= 4; width /= 2) {
    for (int first = last; first >= 0 && HAS_BIT(side, first); first--) {
      int64_t count = recipe_count(recipe, dims_from(recipe, first));
      if (count == DYNAMIC_SIZE ? first == last : count % width == 0) {
        geometry->vector_dims = dims_from(recipe, first);
        geometry->width = width;
        return;
      }
    }
  }
}

static Geometry lay_out(Builder *b, const Workload *work, AxisSet across) {
  int rank = work->recipe->rank;
  Geometry geometry = {work->target, across, ALL_AXES(rank) & ~across, .width = 1,
                       .has_columns = HAS_BIT(across, rank - 1)};
  choose_vector(work, &geometry);
  Value *fields = geometry.fields;
  fields[GEOMETRY_WALKS] = ir_product(b, work->sizes, across);
  fields[GEOMETRY_LENGTH] = ir_product(b, work->sizes, geometry.along);
  Value *vectorized = &fields[geometry.has_columns ? GEOMETRY_WALKS : GEOMETRY_LENGTH];
  *vectorized = ir_with(b, ir_div, *vectorized, geometry.width);
  return geometry;
}

//===--- Teams and tiles ---===//

// To `size` members from half as many, where each loads `bytes` at a time.
static Value should_grow(Builder *b, const Geometry *geometry, int size, int steps, int bytes) {
  const GpuTarget *target = geometry->target;
  Value walks = geometry->fields[GEOMETRY_WALKS];
  Value length = geometry->fields[GEOMETRY_LENGTH];
  int teams = target->workgroup_size / size;
  Value is_long = ir_with(b, ir_greater, length, size / 2.0 * steps);
  if (geometry->has_columns)
    return teams * bytes >= COLUMN_BYTES ? is_long
                                         : ir_and(b, is_long, ir_with(b, ir_at_most, walks, teams));
  Value is_filled = ir_with(b, ir_greater, length, size - 1);
  if (size * bytes <= ROW_BYTES)
    return is_filled;
  // Few rows get larger teams, as far as that costs no barrier.
  if (size > target->subgroup_size)
    return is_long;
  Value is_idle = ir_with(b, ir_less, walks, 2.0 * target->busy_workgroups * teams);
  return ir_or(b, is_long, ir_and(b, is_idle, is_filled));
}

// The smallest in which a member has no more than `steps`, and whose loads are coalesced.
static void choose_team(Builder *b, Geometry *geometry, int steps, int vector_bytes) {
  Value *size = &geometry->fields[GEOMETRY_TEAM_SIZE];
  Value *levels = &geometry->fields[GEOMETRY_TEAM_LEVELS];
  *size = ir_index(b, 1);
  *levels = ir_index(b, 0);
  for (int level = 1; 1 << level <= geometry->target->workgroup_size; level++) {
    Value grows = should_grow(b, geometry, 1 << level, steps, vector_bytes);
    *size = ir_select(b, grows, ir_index(b, 1 << level), *size);
    *levels = ir_select(b, grows, ir_index(b, level), *levels);
  }
}

// The steps that each member would have in a single tile, or DYNAMIC_SIZE.
static int64_t steps_in_all(const Geometry *geometry) {
  int64_t length = static_value(geometry->fields[GEOMETRY_LENGTH]);
  int64_t team_size = static_value(geometry->fields[GEOMETRY_TEAM_SIZE]);
  if (length == DYNAMIC_SIZE || team_size == DYNAMIC_SIZE)
    return DYNAMIC_SIZE;
  return length ? ceil_div(length, team_size) : 1;
}

// Tiles are equal, and have up to `usual` steps. One that is held may have up to `limit`.
static void choose_steps(Geometry *geometry, int usual, int limit) {
  int64_t all = steps_in_all(geometry);
  geometry->steps = (int)(all == DYNAMIC_SIZE ? usual : ceil_div(all, ceil_div(all, usual)));
  geometry->held_steps = (int)(all == DYNAMIC_SIZE ? limit : least(all, limit));
}

// An estimate, from the tensors that are held. An exponential in f64 takes as many as two more.
static int registers_per_element(const Recipe *recipe) {
  TensorSet held = recipe_full_size(recipe, phases_from(recipe, recipe->phases).reads) | BIT(0);
  if (recipe->element == ELEMENT_F32)
    return count_bits(held);
  const Phase *map = recipe_element_map(recipe->whole ? recipe->whole : recipe);
  return 2 * (count_bits(held) + 2 * map->has_transcendental);
}

static int usual_steps(const Recipe *recipe, int width) {
  int per_step = registers_per_element(recipe) * width;
  int64_t steps = least(USUAL_REGISTERS / per_step, USUAL_STEPS);
  return (int)most(steps, per_step <= USUAL_REGISTERS ? LEAST_STEPS : 1);
}

// Of a tile that is larger still. A compiler loads a row's parameters early, and computes the
// addresses of a fiber with gaps, which both take registers.
static int64_t most_static_elements(const Workload *work, const Geometry *geometry) {
  const Recipe *recipe = work->recipe;
  bool needs_more = geometry->along != dims_from(recipe, next_bit(geometry->along, 0));
  TensorSet reads = recipe_element_map(recipe)->reads;
  FOR_EACH_BIT(tensor, reads & ~recipe_full_size(recipe, reads))
    needs_more |= HAS_BIT(recipe->tensors[tensor].varies, recipe->rank - 1);
  int64_t registers = work->target->tile_registers;
  registers = needs_more ? least(registers, CROWDED_REGISTERS) : registers;
  return registers / (2 * registers_per_element(recipe) - 1);
}

// Of a tile that holds a whole row. The sums of a gradient are taken in another pass anyway.
static int most_steps(const Workload *work, const Geometry *geometry) {
  const Recipe *recipe = work->recipe;
  int usual = usual_steps(recipe, geometry->width);
  if (geometry->has_columns || recipe->whole || recipe_summed(recipe))
    return usual;
  int registers =
      registers_per_element(recipe) + count_bits(recipe_element_map(recipe)->writes) - 1;
  int64_t elements = least(ROW_ELEMENTS, ROW_REGISTERS / most(registers, 1));
  // A kernel for any length pays for its largest tile on every row, and each scalar has an address.
  if (static_value(geometry->fields[GEOMETRY_LENGTH]) == DYNAMIC_SIZE)
    elements = least(elements, (int64_t)2 * USUAL_STEPS * geometry->width);
  else if (geometry->width > 1)
    elements = most(elements, most_static_elements(work, geometry));
  return (int)most(usual, elements / geometry->width);
}

static void split(Builder *b, Geometry *geometry, Value tiles_per_part) {
  Value *fields = geometry->fields;
  Value length = ir_with(b, ir_max, fields[GEOMETRY_LENGTH], 1);
  fields[GEOMETRY_PART_LENGTH] = ir_mul(b, tiles_per_part, tile_length(b, geometry));
  fields[GEOMETRY_PARTS] = ir_ceil_div(b, length, fields[GEOMETRY_PART_LENGTH]);
}

// A walk stays whole if there are enough others, since its second read may then come from a cache.
static Value choose_tiles_per_part(Builder *b, const Geometry *geometry, bool is_whole_fiber) {
  Value length = ir_with(b, ir_max, geometry->fields[GEOMETRY_LENGTH], 1);
  Value tiles = ir_ceil_div(b, length, tile_length(b, geometry));
  Value workgroups = ir_with(b, ir_max, workgroups_per_part(b, geometry), 1);
  // Rounded to the nearest whole number.
  Value wanted =
      ir_with(b, ir_add, ir_with(b, ir_div, workgroups, 2), geometry->target->busy_workgroups);
  Value parts = ir_with(b, ir_max, ir_div(b, wanted, workgroups), 1);
  Value each = ir_ceil_div(b, tiles, parts);
  if (geometry->has_columns) {
    Value shortest = ir_index(b, LEAST_COLUMN_PART);
    each = ir_max(b, each, ir_ceil_div(b, shortest, tile_length(b, geometry)));
  }
  each = ir_with(b, ir_min, each, MOST_TILES);
  if (!is_whole_fiber)
    return each;
  Value is_short = ir_with(b, ir_at_most, tiles, UNSPLIT_TILES);
  return ir_select(b, ir_or(b, is_short, fits_in_one_tile(b, geometry)), tiles, each);
}

//===--- Plans ---===//

static AxisSet across_for_reduction(const Workload *work) {
  const Recipe *recipe = work->recipe;
  AxisSet across = recipe->kept;
  // A walk that stays within one of the whole recipe's fibers loads its variables only once.
  AxisSet wider = across | (recipe->whole ? recipe->whole->kept : 0);
  if (may_reach(recipe, ALL_AXES(recipe->rank) & ~wider, LEAST_COLUMN_PART / 2))
    across = wider;
  return with_awkward_runs(work, across, LEAST_COLUMN_PART / 2);
}

// Short runs cost less than a second read, as long as they are whole vectors and sectors.
static bool fits_with_its_runs(const Workload *work, const Geometry *rows) {
  int64_t length = static_value(rows->fields[GEOMETRY_LENGTH]);
  bool has_sectors =
      may_reach(work->recipe, rows->vector_dims, ROW_BYTES / narrowest_float(work->recipe));
  return !work->recipe->whole && rows->width == work->width && has_sectors &&
         length != DYNAMIC_SIZE &&
         length <= (int64_t)work->target->workgroup_size * most_steps(work, rows);
}

Geometry plan_reduction(Builder *b, const Workload *work) {
  const Recipe *recipe = work->recipe;
  Geometry geometry = lay_out(b, work, recipe->kept);
  if (!fits_with_its_runs(work, &geometry))
    geometry = lay_out(b, work, across_for_reduction(work));
  int usual = usual_steps(recipe, geometry.width);
  choose_team(b, &geometry, usual, geometry.width * narrowest_float(recipe));
  choose_steps(&geometry, usual, most_steps(work, &geometry));
  split(b, &geometry, choose_tiles_per_part(b, &geometry, geometry.across == recipe->kept));
  return geometry;
}

Geometry plan_map(Builder *b, const Workload *work) {
  const Recipe *recipe = work->recipe;
  Geometry geometry = lay_out(b, work, with_awkward_runs(work, recipe->kept, MAP_STEPS));
  int steps = (int)least(geometry.width > 1 ? MAP_STEPS : 2 * MAP_STEPS,
                         (int64_t)2 * usual_steps(recipe, geometry.width));
  choose_team(b, &geometry, steps, geometry.width * narrowest_float(recipe));
  choose_steps(&geometry, steps, steps);
  split(b, &geometry, ir_index(b, 1));
  return geometry;
}

// The sums must vary along the row alone, and be few enough for one reduction.
static bool are_sums_of_rows(const Recipe *recipe) {
  TensorSet summed = recipe_summed(recipe);
  bool are = summed && count_bits(summed) <= MAX_REDUCTION_TERMS &&
             recipe_reduction_count(recipe, NULL) && !HAS_BIT(recipe->kept, recipe->rank - 1);
  FOR_EACH_BIT(tensor, summed)
    are &= recipe->tensors[tensor].varies == recipe_reduced(recipe);
  return are;
}

bool plan_running_sums(Builder *b, const Workload *work, Geometry *rows, Geometry *columns) {
  const Recipe *recipe = work->recipe;
  // The registers leave room for one workgroup where there would be two.
  int workgroups = work->target->busy_workgroups / 2;
  if (!are_sums_of_rows(recipe) || recipe_element_map(recipe)->has_transcendental ||
      !may_reach(recipe, recipe->kept, (int64_t)workgroups * LEAST_SUMMED_ROWS))
    return false;
  *rows = lay_out(b, work, recipe->kept);
  // Inputs in f64 take twice the room while they are loaded ahead.
  int registers = (int)most(registers_per_element(recipe), 4) *
                  (recipe->tensors[0].element == ELEMENT_F64 ? 2 : 1);
  int64_t limit = least(SUMMING_REGISTERS / registers / rows->width, USUAL_STEPS);
  int64_t steps = least(ceil_div(SUMMING_ELEMENTS, rows->width), limit);
  choose_team(b, rows, (int)steps, rows->width * narrowest_float(recipe));
  if (steps_in_all(rows) == DYNAMIC_SIZE || steps_in_all(rows) > limit)
    return false;
  rows->steps = (int)steps_in_all(rows);
  split(b, rows, ir_index(b, 1));

  *columns =
      (Geometry){work->target, rows->along, rows->across, rows->vector_dims, rows->width, true, 1};
  Value *fields = columns->fields;
  fields[GEOMETRY_WALKS] = rows->fields[GEOMETRY_LENGTH];
  fields[GEOMETRY_LENGTH] = rows->fields[GEOMETRY_WALKS];
  fields[GEOMETRY_TEAM_SIZE] =
      ir_div(b, ir_index(b, work->target->workgroup_size), rows->fields[GEOMETRY_TEAM_SIZE]);
  Value turns = ir_with(b, ir_ceil_div, workgroups_per_part(b, rows), workgroups);
  Value shortest = ir_ceil_div(b, ir_index(b, LEAST_SUMMED_ROWS), fields[GEOMETRY_TEAM_SIZE]);
  split(b, columns, ir_max(b, turns, shortest));
  return true;
}

Geometry plan_merge(Builder *b, const Workload *work, const Geometry *reduction) {
  AxisSet kept = work->recipe->kept;
  Geometry geometry = {work->target, kept, reduction->across & ~kept, .width = 1, .steps = 1};
  Value *fields = geometry.fields;
  fields[GEOMETRY_WALKS] = ir_product(b, work->sizes, kept);
  fields[GEOMETRY_LENGTH] = fields[GEOMETRY_PART_LENGTH] =
      ir_mul(b, ir_product(b, work->sizes, geometry.along), reduction->fields[GEOMETRY_PARTS]);
  fields[GEOMETRY_PARTS] = ir_index(b, 1);
  // Many members matter more here than wide loads, so four fibers side by side will do.
  geometry.has_columns = !geometry.along;
  choose_team(b, &geometry, 1, geometry.has_columns ? COLUMN_BYTES / 4 : ROW_BYTES);
  return geometry;
}

int walk_lanes(const Geometry *geometry) {
  return geometry->has_columns ? geometry->width : 1;
}

Value fits_in_one_tile(Builder *b, const Geometry *geometry) {
  Value room = ir_with(b, ir_mul, geometry->fields[GEOMETRY_TEAM_SIZE], geometry->held_steps);
  return ir_at_most(b, geometry->fields[GEOMETRY_LENGTH], room);
}

Value tile_length(Builder *b, const Geometry *geometry) {
  return ir_with(b, ir_mul, geometry->fields[GEOMETRY_TEAM_SIZE], geometry->steps);
}

Value workgroups_per_part(Builder *b, const Geometry *geometry) {
  Value teams = ir_div(b, ir_index(b, geometry->target->workgroup_size),
                       geometry->fields[GEOMETRY_TEAM_SIZE]);
  return ir_ceil_div(b, geometry->fields[GEOMETRY_WALKS], teams);
}

const char *geometry_field_name(GeometryField field) {
  static const char *const NAMES[GEOMETRY_COUNT] = {"walks",       "length", "team_size",
                                                    "team_levels", "parts",  "part_length"};
  return NAMES[field];
}
