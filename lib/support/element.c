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

Element float_of(MlirType type) {
  type = scalar_of(type);
  for (Element element = ELEMENT_NONE; element < ELEMENT_COUNT; element++)
    if (ELEMENTS[element].is_type && ELEMENTS[element].is_type(type))
      return element;
  return ELEMENT_NONE;
}

Element float_in(MlirValue value) {
  return float_of(mlirValueGetType(value));
}

Element element_of(MlirType type) {
  type = scalar_of(type);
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
  return fabs(rounded) > element_largest(element) ? copysign(INFINITY, value) : rounded;
}

bool element_holds(Element wide, Element narrow) {
  return narrow && ELEMENTS[wide].fraction_bits >= ELEMENTS[narrow].fraction_bits &&
         ELEMENTS[wide].exponent_bits >= ELEMENTS[narrow].exponent_bits;
}

//===--- Floats in memory ---===//

enum { HALF_SIGN = 0x8000 };

// The layout of a 16-bit float.
typedef struct {
  int fraction_bits;
  int min_exponent;
  int infinity;
} Half;

static Half half_of(Element format) {
  const ElementInfo *info = element_info(format);
  int exponents = 1 << info->exponent_bits;
  return (Half){info->fraction_bits, 2 - exponents / 2, (exponents - 1) << info->fraction_bits};
}

static double decode_half(Half half, uint16_t bits) {
  int magnitude = bits & ~HALF_SIGN;
  double value = magnitude == half.infinity ? INFINITY : NAN;
  if (magnitude < half.infinity) {
    // Subnormals have the spacing of the first normal binade.
    int field = magnitude >> half.fraction_bits;
    int binade = field ? field - 1 : 0;
    value = ldexp(magnitude - (binade << half.fraction_bits),
                  binade + half.min_exponent - half.fraction_bits);
  }
  return bits & HALF_SIGN ? -value : value;
}

static uint16_t encode_half(Half half, double value) {
  int magnitude = isnan(value) ? half.infinity | 1 << (half.fraction_bits - 1) : half.infinity;
  if (isfinite(value)) {
    int exponent = fabs(value) < ldexp(1, half.min_exponent) ? half.min_exponent : ilogb(value);
    // A significand that rounds up to the next power of two carries into the exponent.
    int rounded = ((exponent - half.min_exponent) << half.fraction_bits) +
                  (int)nearbyint(ldexp(fabs(value), half.fraction_bits - exponent));
    magnitude = rounded < half.infinity ? rounded : half.infinity;
  }
  return (uint16_t)(magnitude | (signbit(value) ? HALF_SIGN : 0));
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
  return decode_half(half_of(element), *(uint16_t *)memcpy(&bits, at, sizeof bits));
}

void element_store(Element element, void *array, int64_t index, double value) {
  if (element == ELEMENT_F64)
    ((double *)array)[index] = value;
  else if (element == ELEMENT_F32)
    ((float *)array)[index] = (float)value;
  else
    ((uint16_t *)array)[index] = encode_half(half_of(element), value);
}
