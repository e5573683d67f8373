#include "lib/support/element.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

static const ElementInfo ELEMENTS[ELEMENT_COUNT] = {
    [ELEMENT_NONE] = {"none", "void", KIND_NONE, 0, .get_type = mlirNoneTypeGet},
    [ELEMENT_F16] = {"f16", "uint16_t", KIND_FLOAT, 2, 10, 5, mlirTypeIsAF16, mlirF16TypeGet,
                     0x1p-10},
    [ELEMENT_BF16] = {"bf16", "uint16_t", KIND_FLOAT, 2, 7, 8, mlirTypeIsABF16, mlirBF16TypeGet,
                      0x1p-7},
    [ELEMENT_F32] = {"f32", "float", KIND_FLOAT, 4, 23, 8, mlirTypeIsAF32, mlirF32TypeGet, 0x1p-22},
    [ELEMENT_F64] = {"f64", "double", KIND_FLOAT, 8, 52, 11, mlirTypeIsAF64, mlirF64TypeGet,
                     0x1p-48},
    [ELEMENT_I1] = {"i1", "uint8_t", KIND_BOOL, 1},
    [ELEMENT_I8] = {"i8", "int8_t", KIND_SIGNED, 1},
    [ELEMENT_I16] = {"i16", "int16_t", KIND_SIGNED, 2},
    [ELEMENT_I32] = {"i32", "int32_t", KIND_SIGNED, 4},
    [ELEMENT_I64] = {"i64", "int64_t", KIND_SIGNED, 8},
    [ELEMENT_UI8] = {"ui8", "uint8_t", KIND_UNSIGNED, 1},
    [ELEMENT_UI16] = {"ui16", "uint16_t", KIND_UNSIGNED, 2},
    [ELEMENT_UI32] = {"ui32", "uint32_t", KIND_UNSIGNED, 4},
    [ELEMENT_UI64] = {"ui64", "uint64_t", KIND_UNSIGNED, 8},
};

const ElementInfo *element_info(Element element) {
  return &ELEMENTS[element];
}

const char *element_name(Element element) {
  return ELEMENTS[element].name;
}

int element_bytes(Element element) {
  return ELEMENTS[element].bytes;
}

static MlirType scalar_type(MlirType type) {
  return mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
}

Element float_of(MlirType type) {
  type = scalar_type(type);
  for (Element element = ELEMENT_NONE; element < ELEMENT_COUNT; element++)
    if (ELEMENTS[element].is_type && ELEMENTS[element].is_type(type))
      return element;
  return ELEMENT_NONE;
}

Element element_of(MlirType type) {
  type = scalar_type(type);
  if (mlirTypeIsAIndex(type))
    return ELEMENT_I64;
  if (!mlirTypeIsAInteger(type))
    return float_of(type);
  int bits = (int)mlirIntegerTypeGetWidth(type);
  if (bits % 8 != 0)
    return bits == 1 ? ELEMENT_I1 : ELEMENT_NONE;
  return element_with(mlirIntegerTypeIsUnsigned(type) ? KIND_UNSIGNED : KIND_SIGNED, bits / 8);
}

Element element_with(ElementKind kind, int bytes) {
  for (Element element = ELEMENT_NONE; element < ELEMENT_COUNT; element++)
    if (ELEMENTS[element].kind == kind && ELEMENTS[element].bytes == bytes)
      return element;
  return ELEMENT_NONE;
}

MlirType element_type(MlirContext context, Element element) {
  return ELEMENTS[element].get_type(context);
}

Element element_for_arithmetic(Element a, Element b) {
  return a == ELEMENT_F64 || b == ELEMENT_F64 ? ELEMENT_F64 : ELEMENT_F32;
}

double element_largest(Element element) {
  const ElementInfo *info = &ELEMENTS[element];
  return ldexp(2 - ldexp(1, -info->fraction_bits), (1 << info->exponent_bits) / 2 - 1);
}

double element_round(Element element, double value) {
  const ElementInfo *info = &ELEMENTS[element];
  int exponent = 0;
  frexp(value, &exponent);
  // Subnormals have the spacing of the first normal binade.
  int least = 3 - (1 << info->exponent_bits) / 2;
  int unit = (exponent < least ? least : exponent) - info->fraction_bits - 1;
  double rounded = ldexp(nearbyint(ldexp(value, -unit)), unit);
  return fabs(rounded) > element_largest(element) ? copysign(INFINITY, value) : rounded;
}

bool element_holds(Element wide, Element narrow) {
  return narrow && ELEMENTS[wide].fraction_bits >= ELEMENTS[narrow].fraction_bits &&
         ELEMENTS[wide].exponent_bits >= ELEMENTS[narrow].exponent_bits;
}
