#include "lib/support/element.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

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
    [ELEMENT_F8E4M3FN] = {"f8E4M3FN", "uint8_t", KIND_FLOAT, 1, 3, 4, mlirTypeIsAFloat8E4M3FN,
                          mlirFloat8E4M3FNTypeGet},
    [ELEMENT_F8E5M2] = {"f8E5M2", "uint8_t", KIND_FLOAT, 1, 2, 5, mlirTypeIsAFloat8E5M2,
                        mlirFloat8E5M2TypeGet},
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

MlirType type_of(MlirValue value) {
  return mlirValueGetType(value);
}

MlirType scalar_of(MlirType type) {
  return mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
}

static Element find_float(MlirType scalar, Element last) {
  for (Element element = ELEMENT_NONE; element <= last; element++)
    if (ELEMENTS[element].is_type && ELEMENTS[element].is_type(scalar))
      return element;
  return ELEMENT_NONE;
}

Element float_of(MlirType type) {
  return find_float(scalar_of(type), ELEMENT_F64);
}

Element element_in(MlirValue value) {
  return element_of(type_of(value));
}

bool is_quantized(Element element) {
  return ELEMENTS[element].bytes == 1 && element != ELEMENT_I1;
}

Element float_in(MlirValue value) {
  return float_of(mlirValueGetType(value));
}

Element element_of(MlirType type) {
  type = scalar_of(type);
  if (mlirTypeIsAIndex(type))
    return ELEMENT_I64;
  if (!mlirTypeIsAInteger(type))
    return find_float(type, ELEMENT_COUNT - 1);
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
  const ElementInfo *info = &ELEMENTS[element];
  if (info->get_type)
    return info->get_type(context);
  return (info->kind == KIND_UNSIGNED ? mlirIntegerTypeUnsignedGet : mlirIntegerTypeGet)(
      context, element == ELEMENT_I1 ? 1 : 8 * info->bytes);
}

Element element_for_arithmetic(Element a, Element b) {
  return a == ELEMENT_F64 || b == ELEMENT_F64 ? ELEMENT_F64 : ELEMENT_F32;
}

double element_largest(Element element) {
  const ElementInfo *info = &ELEMENTS[element];
  if (info->kind != KIND_FLOAT)
    return ldexp(1, 8 * info->bytes - (info->kind == KIND_SIGNED)) - 1;
  // It has no infinity, and uses all but one code of that binade.
  if (element == ELEMENT_F8E4M3FN)
    return 448;
  return ldexp(2 - ldexp(1, -info->fraction_bits), (1 << info->exponent_bits) / 2 - 1);
}

double element_lowest(Element element) {
  ElementKind kind = ELEMENTS[element].kind;
  return kind == KIND_UNSIGNED ? 0 : -element_largest(element) - (kind == KIND_SIGNED);
}

double element_ulp(Element element, double value) {
  const ElementInfo *info = &ELEMENTS[element];
  // Subnormals have the spacing of the first normal binade.
  int least = 2 - (1 << info->exponent_bits) / 2;
  int exponent = value == 0 || !isfinite(value) || ilogb(value) < least ? least : ilogb(value);
  return ldexp(1, exponent - info->fraction_bits);
}

double element_round(Element element, double value) {
  if (element == ELEMENT_F64)
    return value;
  double ulp = element_ulp(element, value);
  double rounded = nearbyint(value / ulp) * ulp;
  double overflow = element == ELEMENT_F8E4M3FN ? NAN : copysign(INFINITY, value);
  return fabs(rounded) > element_largest(element) ? overflow : rounded;
}

bool element_holds(Element wide, Element narrow) {
  return narrow && ELEMENTS[wide].fraction_bits >= ELEMENTS[narrow].fraction_bits &&
         ELEMENTS[wide].exponent_bits >= ELEMENTS[narrow].exponent_bits;
}

//===--- Floats in memory ---===//

// These two are for the floats of one or two bytes. Subnormals have the spacing of the first normal
// binade.
static double decode(Element element, int bits) {
  const ElementInfo *info = &ELEMENTS[element];
  int sign = 1 << (8 * info->bytes - 1), code = bits & ~sign;
  int binade = code >> info->fraction_bits ? (code >> info->fraction_bits) - 1 : 0;
  double value = ldexp((code - (binade << info->fraction_bits)) * element_ulp(element, 0), binade);
  if (value > element_largest(element))
    value = code % (1 << info->fraction_bits) ? NAN : INFINITY;
  return bits & sign ? -value : value;
}

static int encode(Element element, double value) {
  const ElementInfo *info = &ELEMENTS[element];
  int sign = 1 << (8 * info->bytes - 1);
  double magnitude = fabs(element_round(element, value)), ulp = element_ulp(element, magnitude);
  int code = isnan(magnitude) ? sign - 1 : sign - (1 << info->fraction_bits);
  if (isfinite(magnitude))
    code = (ilogb(ulp / element_ulp(element, 0)) << info->fraction_bits) + (int)(magnitude / ulp);
  return code | (signbit(value) ? sign : 0);
}

// A resource may be aligned to less than its elements, hence memcpy.
double element_load(Element element, const void *array, int64_t index) {
  double wide;
  float single;
  uint16_t bits;
  const char *at = (const char *)array + index * ELEMENTS[element].bytes;
  if (element == ELEMENT_F64)
    return *(double *)memcpy(&wide, at, sizeof wide);
  if (element == ELEMENT_F32)
    return *(float *)memcpy(&single, at, sizeof single);
  return decode(element, is_quantized(element) ? *(const uint8_t *)at
                                               : *(uint16_t *)memcpy(&bits, at, sizeof bits));
}

void element_store(Element element, void *array, int64_t index, double value) {
  if (element == ELEMENT_F64)
    ((double *)array)[index] = value;
  else if (element == ELEMENT_F32)
    ((float *)array)[index] = (float)value;
  else if (is_quantized(element))
    ((uint8_t *)array)[index] = (uint8_t)encode(element, value);
  else
    ((uint16_t *)array)[index] = (uint16_t)encode(element, value);
}
