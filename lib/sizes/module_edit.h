// Small changes to a module, for use outside any pass.
#ifndef NORM_SIZES_MODULE_EDIT_H
#define NORM_SIZES_MODULE_EDIT_H

#include "lib/support/passes.h"

typedef struct {
  const char *name;
  const MlirValue *operands;
  int operand_count;
  // These two are optional.
  MlirType result;
  const char *attribute_name;
  MlirAttribute attribute;
} NewOp;

// The op gets the anchor's location. Returns its result, or null if it has none.
MlirValue insert_before(MlirOperation anchor, NewOp op);
MlirValue insert_integer_before(MlirOperation anchor, MlirType type, int64_t value);
MlirValue insert_size_before(MlirOperation anchor, MlirValue tensor, int axis);
// Appends a private func.func without a body or results.
MlirOperation declare_function(MlirModule module, const char *name, const MlirType *arguments,
                               int count);
void insert_call_before(MlirOperation anchor, const char *callee, const MlirValue *arguments,
                        int count);

#endif
