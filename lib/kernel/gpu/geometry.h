// How a kernel's work is spread over invocations (threads). All of the tuning is in geometry.c.
//
// A team of invocations has one index along the dimensions `across`, or a vector of them if those
// include the last. It walks along the others, a tile at a time: each member loads a few vectors
// into its registers, one for each step. A workgroup holds several teams. A walk may be split into
// parts, which different workgroups take.
//
// The fields are index arithmetic on the host, which folds to constants where the sizes are static.
#ifndef NORM_KERNEL_GPU_GEOMETRY_H
#define NORM_KERNEL_GPU_GEOMETRY_H

#include "lib/kernel/gpu/target.h"
#include "lib/kernel/recipe.h"

typedef enum {
  // How many walks there are, and how many vectors each has.
  GEOMETRY_WALKS,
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
  AxisSet across;
  AxisSet along;
  // A vector is `width` consecutive elements of these last dimensions.
  AxisSet vector_dims;
  int width;
  // Whether the lanes of a vector belong to different walks.
  bool has_columns;
  int steps;
  // Of a kernel that holds each walk as a single tile, which may be larger.
  int held_steps;
  Value fields[GEOMETRY_COUNT];
} Geometry;

// What a geometry is planned for.
typedef struct {
  const GpuTarget *target;
  const Recipe *recipe;
  const Value *sizes;
  // The widest vector that the buffers are aligned for.
  int width;
} Workload;

// The elements of a vector that fills the target's widest load.
int widest_vector(const Recipe *recipe, const GpuTarget *target);

// For a recipe's reductions, and for its map of elements if that follows in the same kernel. Where
// `across` has more than the kept dimensions, a fiber takes several walks.
Geometry plan_reduction(Builder *b, const Workload *work);
Geometry plan_map(Builder *b, const Workload *work);
// A team for each fiber, which walks along the results of the parts of that fiber's walks.
Geometry plan_merge(Builder *b, const Workload *work, const Geometry *reduction);

// Whether the team of a row can also keep running totals of the summed tensors, in registers. It
// then takes several rows in turn. If so, `rows` is for the recipe, and `columns` for its sums:
// there a part is the rows of one workgroup, and a team is one member of each of its teams.
bool plan_running_sums(Builder *b, const Workload *work, Geometry *rows, Geometry *columns);

// The lanes of a value that has one element for each walk.
int walk_lanes(const Geometry *geometry);
Value fits_in_one_tile(Builder *b, const Geometry *geometry);
Value tile_length(Builder *b, const Geometry *geometry);
// The workgroups that it takes to give each walk one team.
Value workgroups_per_part(Builder *b, const Geometry *geometry);
const char *geometry_field_name(GeometryField field);

#endif
