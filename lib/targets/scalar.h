// The element types that can cross the boundary of a compiled function.
#ifndef NORM_TARGETS_SCALAR_H
#define NORM_TARGETS_SCALAR_H

#include <mlir-c/IR.h>

typedef enum {
  SCALAR_NONE,
  SCALAR_F16,
  SCALAR_BF16,
  SCALAR_F32,
  SCALAR_F64,
  SCALAR_I1,
  SCALAR_I8,
  SCALAR_I16,
  SCALAR_I32,
  SCALAR_I64,
  SCALAR_UI8,
  SCALAR_UI16,
  SCALAR_UI32,
  SCALAR_UI64,
  SCALAR_COUNT
} Scalar;

typedef enum { KIND_NONE, KIND_FLOAT, KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED } ScalarKind;

typedef struct {
  const char *name;
  const char *c_type;
  ScalarKind kind;
  int bytes;
  // Of a float, without the implicit bit.
  int fraction_bits;
} ScalarInfo;

const ScalarInfo *scalar_info(Scalar scalar);
// Of a scalar type, or of a shaped type's elements. Signless integers and index count as signed.
Scalar passed_scalar(MlirType type);
// Two bytes of float mean f16.
Scalar scalar_with(ScalarKind kind, int bytes);

#endif
