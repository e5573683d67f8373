// How a recipe is spread over workgroups.
//
// A team of invocations shares a fiber, or a vector of them where the last dimension is kept. A
// workgroup holds several teams. With few fibers or long ones, several workgroups each take a
// part of the reduction.
//
// This is index arithmetic on the host, which folds to constants where the sizes are static.
#ifndef NORM_KERNEL_GPU_GEOMETRY_H
#define NORM_KERNEL_GPU_GEOMETRY_H

#include "lib/kernel/gpu/target.h"
#include "lib/kernel/recipe.h"

typedef enum {
  // How many vectors or scalars there are of fibers, and of elements in each.
  GEOMETRY_FIBERS,
  GEOMETRY_LENGTH,
  // A power of two, and its exponent.
  GEOMETRY_TEAM_SIZE,
  GEOMETRY_TEAM_LEVELS,
  GEOMETRY_PARTS,
  GEOMETRY_PART_LENGTH,
  GEOMETRY_COUNT
} GeometryField;

typedef struct {
  const GpuTarget *target;
  // So many elements of the last dimension go together: 1, or the target's vector width.
  int width;
  Value fields[GEOMETRY_COUNT];
} Geometry;

bool keeps_last_dim(const Recipe *recipe);
// Fills in the fields, which only a recipe with a reduction needs.
void plan_geometry(Builder *b, const Recipe *recipe, const Value *sizes, Geometry *geometry);
// The workgroups that it takes to give each fiber one team.
Value geometry_workgroups(Builder *b, const Geometry *geometry);
const char *geometry_field_name(GeometryField field);

#endif
