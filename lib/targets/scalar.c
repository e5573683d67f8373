#include "lib/targets/scalar.h"

#include "dialect/shape.h"

#include <mlir-c/BuiltinTypes.h>

static const ScalarInfo SCALARS[SCALAR_COUNT] = {
    [SCALAR_NONE] = {"none", "void", KIND_NONE, 0},
    [SCALAR_F16] = {"f16", "uint16_t", KIND_FLOAT, 2, 10},
    [SCALAR_BF16] = {"bf16", "uint16_t", KIND_FLOAT, 2, 7},
    [SCALAR_F32] = {"f32", "float", KIND_FLOAT, 4, 23},
    [SCALAR_F64] = {"f64", "double", KIND_FLOAT, 8, 52},
    [SCALAR_I1] = {"i1", "uint8_t", KIND_BOOL, 1},
    [SCALAR_I8] = {"i8", "int8_t", KIND_SIGNED, 1},
    [SCALAR_I16] = {"i16", "int16_t", KIND_SIGNED, 2},
    [SCALAR_I32] = {"i32", "int32_t", KIND_SIGNED, 4},
    [SCALAR_I64] = {"i64", "int64_t", KIND_SIGNED, 8},
    [SCALAR_UI8] = {"ui8", "uint8_t", KIND_UNSIGNED, 1},
    [SCALAR_UI16] = {"ui16", "uint16_t", KIND_UNSIGNED, 2},
    [SCALAR_UI32] = {"ui32", "uint32_t", KIND_UNSIGNED, 4},
    [SCALAR_UI64] = {"ui64", "uint64_t", KIND_UNSIGNED, 8},
};

const ScalarInfo *scalar_info(Scalar scalar) {
  return &SCALARS[scalar];
}

Scalar scalar_with(ScalarKind kind, int bytes) {
  for (Scalar scalar = SCALAR_F16; scalar < SCALAR_COUNT; scalar++)
    if (SCALARS[scalar].kind == kind && SCALARS[scalar].bytes == bytes)
      return scalar;
  return SCALAR_NONE;
}

Scalar passed_scalar(MlirType type) {
  static const Scalar FLOATS[] = {[ELEMENT_NONE] = SCALAR_NONE,
                                  [ELEMENT_F16] = SCALAR_F16,
                                  [ELEMENT_BF16] = SCALAR_BF16,
                                  [ELEMENT_F32] = SCALAR_F32,
                                  [ELEMENT_F64] = SCALAR_F64};
  MlirType element = mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
  if (mlirTypeIsAIndex(element))
    return SCALAR_I64;
  if (!mlirTypeIsAInteger(element))
    return FLOATS[element_of(type)];
  int bits = (int)mlirIntegerTypeGetWidth(element);
  if (bits % 8 != 0)
    return bits == 1 ? SCALAR_I1 : SCALAR_NONE;
  return scalar_with(mlirIntegerTypeIsUnsigned(element) ? KIND_UNSIGNED : KIND_SIGNED, bits / 8);
}
