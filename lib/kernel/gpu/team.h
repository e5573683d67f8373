// A team is the invocations (threads) that share a fiber. This is where each of them stands, what
// it reads and writes, and how their values are combined.
#ifndef NORM_KERNEL_GPU_TEAM_H
#define NORM_KERNEL_GPU_TEAM_H

#include "lib/builder/control.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/gpu/geometry.h"
#include "lib/kernel/gpu/pack.h"

// What a kernel works on, as the host sees it or as the kernel does.
typedef struct {
  KernelArguments arguments;
  // Null unless the reductions are split.
  Value partials;
  Pack pack;
  Geometry geometry;
} Bindings;

typedef struct {
  Builder *b;
  const Recipe *recipe;
  const Bindings *bound;
  const Value *geometry;
  int workgroup_size;
  Value shared;
  // The lanes of a vector of elements, and of one of fibers.
  int width;
  int fiber_width;

  Value invocation;
  // The invocation's place in its team, and how far it is from its neighbour there.
  Value member;
  Value member_stride;
  Value fiber;
  Value is_in_range;
  Value part;
  // Along each dimension.
  Value indices[MAX_DIMS];
} Team;

Team team_for(Builder *b, const Recipe *recipe, const Bindings *bindings, Value shared_memory);
// Names a value for the reader of the shader, and returns it.
Value named(const Team *t, const char *name, Value value);

Value workgroup_index(Builder *b);
// Finds the invocation's fiber and part. Those past the end repeat the last fiber, so that every
// barrier is reached by all, and must store nothing.
void join_team(Team *t, Value parts);
// Sets the indices along `dims` from their flat index, which counts in vectors of `width`.
void locate(Team *t, AxisSet dims, Value flat, int width);
// The same for the reduced dimensions, from a step within the team's part.
void locate_element(Team *t, Value step);
// In vectors.
Value part_length(const Team *t, Value part);

// A loop over `count` items, which starts at the member's index and steps by the team's size.
#define IR_TEAM_STRIDED(t, loop, count, ...)                                                       \
  IR_FOR((t)->b, loop, (t)->member, count, .dynamic_step = (t)->geometry[GEOMETRY_TEAM_SIZE],      \
         __VA_ARGS__)
// An all-reduce: every member gets each value, combined over the team.
void combine_over_team(const Team *t, const Combiner *combiner, Value *values, int count);

// In reduction.c. Sets the phase's variables from the elements of the team's part or, if it
// `merges`, from the results of all parts. Every invocation must get here.
void reduce_in_team(Team *t, const Phase *phase, bool merges, Env *env);

// From the tensor's own buffer, one element for each invocation.
void copy_into_pack(const Team *t, int tensor, Value index);
void write_elements(const Team *t, TensorSet tensors, const Env *env);
// At the team's fiber.
void write_fibers(const Team *t, TensorSet tensors, const Env *env);
void read_part(const Team *t, Value part, VariableSet variables, Env *env);
void write_part(const Team *t, VariableSet variables, const Env *env);

void name_variables(const Team *t, const Env *env, VariableSet variables);
// Runs the formula on the variables of `env`, and the tensors at the located indices.
Env evaluate_phase(const Team *t, const Phase *phase, Env env);

#endif
