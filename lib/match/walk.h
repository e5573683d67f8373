// Walks from a value to those that it is computed from, and to those that are computed from it.
#ifndef NORM_MATCH_WALK_H
#define NORM_MATCH_WALK_H

#include <mlir-c/IR.h>

// How many values any walk of the matcher may visit. A norm with its backward pass has far fewer,
// and the bound keeps the time for a whole program linear.
enum { MAX_WALK = 255 };

// In the order that they were added. Start from `ValueSet set = {0}`.
typedef struct {
  MlirValue values[MAX_WALK];
  int count;
  // A hash table of positions in `values`, plus one.
  uint8_t slots[4 * MAX_WALK];
} ValueSet;

// False if the value is there already, or the set is full.
bool value_set_add(ValueSet *set, MlirValue value);
// The value's position, or -1.
int value_set_find(const ValueSet *set, MlirValue value);
bool value_set_has(const ValueSet *set, MlirValue value);

// Whether the op, or one that holds it, is `place` or comes before it in its block.
bool is_no_later(MlirOperation op, MlirOperation place);
// For a value that is visible somewhere in the op's block. True for a null one.
bool is_defined_before(MlirValue value, MlirOperation op);
// A block argument counts as defined before every op.
bool is_defined_after(MlirValue value, MlirValue other);

typedef enum {
  // Reshapes, and casts to a wider type, for descendants.
  THROUGH_RESHAPES,
  // Elementwise ops with their bodies, broadcasts, reshapes and scalar ops.
  THROUGH_ELEMENTWISE_OPS,
  // Those and reductions, for descendants.
  THROUGH_REDUCTIONS,
  // For ancestors.
  THROUGH_ANY_OP,
} Reach;

// Whether a walk goes through the op at THROUGH_ELEMENTWISE_OPS.
bool is_elementwise(MlirOperation op);
// Whether a structured op with a reduction gives the value.
bool is_reduced_value(MlirValue value);

// The value itself and then its ancestors, the nearest first. A result of an op that the walk does
// not go through is listed, and ends a path. A tensor.dim always ends one.
ValueSet ancestors_of(MlirValue value, Reach reach);
// These differ where the walk is cut short.
bool surely_depends_on(MlirValue value, MlirValue source, Reach reach);
bool may_depend_on(MlirValue value, MlirValue source);

// The values of a block that follow from `start`. THROUGH_ELEMENTWISE_OPS lists the nearest first,
// from the start's own op on, and with the scalars in bodies. The others list only the results
// of ops, in program order.
ValueSet descendants_of(MlirValue start, MlirBlock block, Reach reach);

// The tensors that all of `values` are an elementwise function of, with no other input than splats
// and single numbers. The nearest comes first.
ValueSet sole_sources_of(const MlirValue *values, int count);

#endif
