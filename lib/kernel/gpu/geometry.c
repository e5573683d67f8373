#include "lib/kernel/gpu/geometry.h"

enum {
  // A team grows until each member has about USUAL_STEPS loads. Past MOST_STEPS, a fiber splits.
  USUAL_STEPS = 4,
  MOST_STEPS = 256,
  // Fewer workgroups than BUSY_WORKGROUPS leave a GPU idle, so they split past IDLE_STEPS.
  BUSY_WORKGROUPS = 64,
  IDLE_STEPS = 32,
  MAX_PARTS = 1024,
  // Where the last dimension is kept, so many teams side by side make a coalesced load.
  COALESCED_TEAMS = 16,
};

bool keeps_last_dim(const Recipe *recipe) {
  return last_bit(recipe->kept) == recipe->rank - 1;
}

static void choose_team(Builder *b, const Recipe *recipe, Geometry *geometry) {
  Value *fields = geometry->fields;
  fields[GEOMETRY_TEAM_SIZE] = ir_index(b, 1);
  fields[GEOMETRY_TEAM_LEVELS] = ir_index(b, 0);
  for (int level = 1, size = 2; size <= geometry->target->workgroup_size; level++, size *= 2) {
    int teams = geometry->target->workgroup_size / size;
    Value grows = ir_with(b, ir_greater, fields[GEOMETRY_LENGTH], size * (USUAL_STEPS / 2.0));
    if (keeps_last_dim(recipe) && teams < COALESCED_TEAMS)
      grows = ir_and(b, grows, ir_with(b, ir_less, fields[GEOMETRY_FIBERS], teams + 1));
    fields[GEOMETRY_TEAM_SIZE] = ir_select(b, grows, ir_index(b, size), fields[GEOMETRY_TEAM_SIZE]);
    fields[GEOMETRY_TEAM_LEVELS] =
        ir_select(b, grows, ir_index(b, level), fields[GEOMETRY_TEAM_LEVELS]);
  }
}

Value geometry_workgroups(Builder *b, const Geometry *geometry) {
  Value teams = ir_div(b, ir_index(b, geometry->target->workgroup_size),
                       geometry->fields[GEOMETRY_TEAM_SIZE]);
  return ir_ceil_div(b, geometry->fields[GEOMETRY_FIBERS], teams);
}

void plan_geometry(Builder *b, const Recipe *recipe, const Value *sizes, Geometry *geometry) {
  Value *fields = geometry->fields;
  fields[GEOMETRY_FIBERS] = ir_product(b, sizes, recipe->kept);
  fields[GEOMETRY_LENGTH] = ir_product(b, sizes, recipe_reduced(recipe));
  Value *vectorized = &fields[keeps_last_dim(recipe) ? GEOMETRY_FIBERS : GEOMETRY_LENGTH];
  *vectorized = ir_with(b, ir_div, *vectorized, geometry->width);
  choose_team(b, recipe, geometry);

  Value length = ir_with(b, ir_max, fields[GEOMETRY_LENGTH], 1);
  Value is_idle = ir_with(b, ir_less, geometry_workgroups(b, geometry), BUSY_WORKGROUPS);
  Value idle_steps = ir_index(b, IDLE_STEPS);
  // A length that is short even for the smallest team that it can get is never split.
  int least_team =
      geometry->target->workgroup_size / (keeps_last_dim(recipe) ? COALESCED_TEAMS : 1);
  if (static_value(ir_with(b, ir_greater, length, IDLE_STEPS * least_team)) == 0) {
    fields[GEOMETRY_PART_LENGTH] = length;
    fields[GEOMETRY_PARTS] = ir_index(b, 1);
    return;
  }
  Value steps = ir_select(b, is_idle, idle_steps, ir_index(b, MOST_STEPS));
  Value parts = ir_ceil_div(b, length, ir_mul(b, steps, fields[GEOMETRY_TEAM_SIZE]));
  // Rounding the length up may leave fewer parts, and none may be empty.
  fields[GEOMETRY_PART_LENGTH] = ir_ceil_div(b, length, ir_with(b, ir_min, parts, MAX_PARTS));
  fields[GEOMETRY_PARTS] = ir_ceil_div(b, length, fields[GEOMETRY_PART_LENGTH]);
}

const char *geometry_field_name(GeometryField field) {
  static const char *const NAMES[GEOMETRY_COUNT] = {"fibers",      "length", "team_size",
                                                    "team_levels", "parts",  "part_length"};
  return NAMES[field];
}
