// What a team reads and writes: tensors, its tiles of them, and the scratch buffers.
#ifndef NORM_KERNEL_GPU_ACCESS_H
#define NORM_KERNEL_GPU_ACCESS_H

#include "lib/kernel/gpu/team.h"

// A vector is aligned to its size, or to 16 bytes if it is larger.
Value load_aligned(Builder *b, Value buffer, Value offset, int lanes);
void store_aligned(Builder *b, Value value, Value buffer, Value offset);

// With a vector for each step.
Value private_buffer(const Team *t, const char *name, Element element);
void allocate_tiles(Team *t, TensorSet tensors);
// Gives the team its tiles of those tensors that are full-size, and loads into `env` what no step
// changes.
void begin_walk(Team *t, TensorSet tensors, VariableSet variables, Env *env);
// All of a tile's loads come before its arithmetic, and its stores after, so that many are in
// flight at once. A compiler couldn't order them so, not knowing that the buffers are distinct.
void load_tile(Team *t, TensorSet tensors);

void store_tile(Team *t, TensorSet tensors);
void copy_tiles(Team from, Team to, TensorSet tensors);

// Runs the formula at the current step, on what `env` has and what it reads besides.
Env evaluate_phase(const Team *t, const Phase *phase, Env env);
// Into the tile, or into memory for a tensor with one value for each fiber.
void write_tensors(const Team *t, TensorSet tensors, const Env *env);
// Into the pack, if later jobs use them.
void write_variables(const Team *t, VariableSet variables, const Env *env);
// From the tensor's own buffer.
void copy_into_pack(const Team *t, int tensor, Value index);

// The results of a reduction over one part of the walk at which the team stands.
void read_partials(const Team *t, const Phase *phase, Value part, Value *variables);
void write_partials(const Team *t, const Phase *phase, const Value *variables);

#endif
