// The sizes that matter to a function's caller, marked in the IR by calls that no pass removes.
#ifndef NORM_SIZES_QUERIES_H
#define NORM_SIZES_QUERIES_H

#include "lib/sizes/rules.h"

// Takes the query's number and its two sides.
#define QUERY_FUNCTION "size.query"

// A constraint that lacks its steps, or the size of one axis of a result.
typedef struct {
  bool is_result_size;
  int result;
  int axis;
  SizeConstraint constraint;
} SizeQuery;

typedef struct {
  SizeQuery *items;
  size_t count;
  size_t capacity;
  bool failed;
} SizeQueries;

// Queries every public function, and makes it return poison, so that only the queries stay live.
// The caller frees `items`.
bool insert_size_queries(MlirModule module, SizeQueries *queries);

#endif
