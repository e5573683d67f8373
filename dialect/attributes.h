// The ops' attributes, as one table. Decoding, building and comparing ops all follow it.
#ifndef NORM_DIALECT_ATTRIBUTES_H
#define NORM_DIALECT_ATTRIBUTES_H

#include "dialect/op.h"

// How an attribute is written. Its field in NormOp is, in this order, a bool, an int64_t, a double,
// an enum, an int, an AxisSet or a ResultList.
typedef enum {
  FORM_FLAG,
  FORM_INTEGER,
  FORM_REAL,
  FORM_CHOICE,
  FORM_AXIS,
  FORM_AXES,
  FORM_GRADIENTS,
} AttributeForm;

typedef struct {
  const char *name;
  AttributeForm form;
  // Its field in NormOp.
  size_t offset;
  size_t size;
  // The default. That of FORM_AXES is the last axis, and that of FORM_GRADIENTS the input's.
  double usual;
  // A FORM_REAL is finite and lies between these, which `range` says in words.
  double least;
  double most;
  const char *range;
  // The string for each value of a FORM_CHOICE, whose default is 0. A null one can't be written.
  const char *const *choices;
  int choice_count;
  // An op that may have it must.
  bool is_required;
} AttributeInfo;

const AttributeInfo *attribute_info(OpAttribute attribute);
const char *attribute_name(OpAttribute attribute);

void set_default_attributes(NormOp *op, int rank);
// The attributes whose values differ, as a bit set of OpAttribute.
uint64_t differing_attributes(const NormOp *a, const NormOp *b);

#endif
