// How a problem is spread over workgroups.
//
// A team of invocations shares a statistic, or a vector of four where the last dimension is kept. A
// workgroup holds several teams. With few statistics or long ones, several workgroups each take a
// part of the reduction.
//
// This is index arithmetic on the host, which folds to constants where the sizes are static.
#ifndef NORM_KERNEL_GPU_GEOMETRY_H
#define NORM_KERNEL_GPU_GEOMETRY_H

#include "lib/builder/ir.h"
#include "lib/kernel/problem.h"

// WebGPU's default limits.
enum { WORKGROUP_SIZE = 256, MAX_WORKGROUPS = 65535, MAX_BINDINGS = 8, VECTOR_WIDTH = 4 };

typedef enum {
  // How many vectors or scalars there are of statistics, and of elements in each.
  GEOMETRY_STATISTICS,
  GEOMETRY_LENGTH,
  // A power of two, and its exponent.
  GEOMETRY_TEAM_SIZE,
  GEOMETRY_TEAM_LEVELS,
  GEOMETRY_PARTS,
  GEOMETRY_PART_LENGTH,
  GEOMETRY_COUNT
} GeometryField;

typedef struct {
  // 1 or VECTOR_WIDTH elements of the last dimension go together.
  int width;
  Value fields[GEOMETRY_COUNT];
} Geometry;

bool keeps_last_dim(const Problem *problem);
// For a problem that computes its statistics.
Geometry geometry_for(Builder *b, const Problem *problem, const Value *sizes, int width);
// The workgroups that it takes to give each statistic one team.
Value geometry_workgroups(Builder *b, const Geometry *geometry);
const char *geometry_field_name(GeometryField field);

#endif
