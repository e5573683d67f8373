// What one launch does, and what it works on.
#ifndef NORM_KERNEL_GPU_JOB_H
#define NORM_KERNEL_GPU_JOB_H

#include "lib/kernel/arguments.h"
#include "lib/kernel/gpu/geometry.h"

// One scratch buffer of the arithmetic's type. It holds the inputs that are too many for a kernel
// to bind, and then the variables that one launch leaves for the next.
typedef struct {
  TensorSet tensors;
  VariableSet variables;
  // The dimensions that the variables vary along.
  AxisSet kept;
  // Null if it would be empty.
  Value buffer;
} Pack;

// As the host sees them, or as the kernel does.
typedef struct {
  KernelArguments arguments;
  Pack pack;
  Geometry geometry;
  // For a reduction that is split: the results of its parts, and the geometry that those belong to.
  Value partials;
  Geometry split;
} Bindings;

typedef enum {
  // A whole fiber is one tile, which stays in registers through all phases.
  JOB_HOLD,
  // Each phase goes through the team's part tile by tile. A reduction that is the last phase ends
  // in the partials, if there are any.
  JOB_STREAM,
  // Its one reduction merges the partials.
  JOB_MERGE,
  // It only copies the tensor of `writes` into the pack.
  JOB_PACK,
} JobKind;

typedef struct {
  const char *name;
  JobKind kind;
  // It runs the phases from `first` up to `end`. The pack has the variables of those before.
  const Phase *first;
  const Phase *end;
  // It leaves out the other stores of those phases.
  TensorSet writes;
  // Null, or the recipe of the summed tensors. The team then holds one row after another, keeps
  // running totals of those, and leaves them in the partials.
  const Recipe *sums;
} Job;

// Where a tensor starts in the pack. With MAX_TENSORS, it gives where the variables do.
Value pack_start(Builder *b, const Recipe *recipe, const Bindings *bound, int tensor);

#endif
