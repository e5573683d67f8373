// Walks backward from a value, to the tensors and scalars that it is computed from.
#ifndef NORM_MATCH_ANCESTRY_H
#define NORM_MATCH_ANCESTRY_H

#include <mlir-c/IR.h>

// Keeps the work for one walk constant.
enum { MAX_ANCESTORS = 255 };

typedef enum {
  THROUGH_ANY_OP,
  // Elementwise ops, reshapes and scalar ops. The results of other ops are listed, and end a path.
  THROUGH_ELEMENTWISE_OPS,
} Reach;

// The value itself and then its ancestors, the nearest first. Asking for a size reads no element.
typedef struct {
  MlirValue values[MAX_ANCESTORS];
  int count;
  // A hash table of positions in `values`, plus one.
  uint8_t slots[4 * MAX_ANCESTORS];
} Ancestry;

Ancestry ancestry_of(MlirValue value, Reach reach);
bool ancestry_has(const Ancestry *ancestry, MlirValue value);

// These differ where the walk is cut short.
bool surely_depends_on(MlirValue value, MlirValue source, Reach reach);
bool may_depend_on(MlirValue value, MlirValue source);

enum { MAX_SOURCES = 16 };

// Lists the tensors that all of `values` are an elementwise function of, with no other input than
// splats and single numbers. The nearest comes first. Returns their number.
int sole_sources_of(const MlirValue *values, int count, MlirValue sources[MAX_SOURCES]);

// Whether a structured op with a reduction gives the value.
bool is_reduced_value(MlirValue value);

#endif
