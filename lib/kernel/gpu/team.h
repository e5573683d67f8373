// An invocation's view of a kernel: its team, and where in the grid of elements it stands.
#ifndef NORM_KERNEL_GPU_TEAM_H
#define NORM_KERNEL_GPU_TEAM_H

#include "lib/builder/control.h"
#include "lib/kernel/gpu/job.h"

typedef struct {
  Value buffer;
  // In elements: how much of it is used, and what the last exchange took.
  int size;
  int last_start;
  int last_end;
} SharedMemory;

typedef struct {
  Builder *b;
  const Recipe *recipe;
  const Job *job;
  const Bindings *bound;
  const Geometry *geometry;
  SharedMemory *shared;
  MlirBlock entry;

  Value invocation;
  // So many consecutive invocations can shuffle.
  Value subgroup_size;
  // Within the workgroup.
  Value team;
  // The invocation's place in its team, and how far it is from its neighbour there.
  Value member;
  Value member_stride;
  // Teams past the end repeat the last walk, so that all reach every barrier, and store nothing.
  Value is_in_range;
  Value part;
  // The flat indices, in elements, over the dimensions across and along.
  Value across;
  Value along;

  // For each tensor that differs from step to step: a private buffer with the member's share of the
  // tile. That starts at the index `tile_start` of the part.
  Value tiles[MAX_TENSORS];
  Value tile_start;
  Value step;
} Team;

// Names a value for the reader of the shader, and returns it.
Value named(const Team *t, const char *name, Value value);
void name_variables(const Team *t, const Env *env, VariableSet variables);

Value workgroup_index(Builder *b);
Value global_index(Builder *b, const GpuTarget *target);
// Finds the invocation's team, walk and part.
void join_team(Team *t, bool shuffles);
void move_to_walk(Team *t, Value walk);
Value is_leader(const Team *t);
// In vectors.
Value part_length(Builder *b, const Geometry *geometry, Value part);

// Of a lane of the current vector, in a tensor that varies along `dims`. `strides` is null, or has
// those that are not row-major.
Value offset_along(const Team *t, AxisSet dims, const Value *strides, int lane);

// A loop over the tiles in which the member has elements.
#define IR_EACH_TILE(t, loop, ...)                                                                 \
  for (Loop loop = tiles_open(t, (Loop){__VA_ARGS__}); (loop).is_open; loop_close((t)->b, &(loop)))
Loop tiles_open(Team *t, Loop loop);
// How many steps the member has in the tile.
Value steps_in_tile(const Team *t);

// An unrolled loop over those steps, which moves the team to each.
#define IR_EACH_STEP(t, loop, ...)                                                                 \
  IR_FOR((t)->b, loop, .end = ir_index((t)->b, (t)->geometry->steps), .unrolls = true,             \
         __VA_ARGS__)                                                                              \
    IR_IF((t)->b, loop##_exists, move_to_step(t, (loop).index), __VA_ARGS__)
// Returns whether the member has that step.
Value move_to_step(Team *t, Value step);

#endif
