#include "lib/support/constants.h"

#include "lib/bridge/bridge.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>
#include <string.h>

// Below this many elements, a constant is more use in line, where a reader sees it.
enum { MIN_RESOURCE_ELEMENTS = 64 };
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

bool constant_of_attribute(MlirAttribute attribute, Constant *constant) {
  *constant = (Constant){0};
  if (mlirAttributeIsAFloat(attribute)) {
    constant->splat = mlirFloatAttrGetValueDouble(attribute);
    constant->format = float_of(mlirAttributeGetType(attribute));
    return constant->format;
  }
  bool is_dense = mlirAttributeIsADenseElements(attribute);
  if (!is_dense && !mlirAttributeIsADenseResourceElements(attribute))
    return false;
  constant->format = float_of(mlirAttributeGetType(attribute));
  if (!constant->format)
    return false;
  if (is_dense) {
    if (mlirDenseElementsAttrIsSplat(attribute))
      constant->splat = mlirFloatAttrGetValueDouble(mlirDenseElementsAttrGetSplatValue(attribute));
    else
      constant->bytes = mlirDenseElementsAttrGetRawData(attribute);
    return true;
  }
  MlirStringRef blob;
  if (!bridge_read_resource(attribute, &constant->resource_name, &blob))
    return false;
  constant->bytes = blob.data;
  size_t size = (size_t)element_bytes(constant->format);
  return blob.length % size == 0 &&
         blob.length / size == (size_t)mlirElementsAttrGetNumElements(attribute);
}

bool constant_of_value(MlirValue value, Constant *constant) {
  MlirOperation op = defining_op(value);
  if (op_is(op, "arith.constant"))
    return constant_of_attribute(op_attribute(op, "value"), constant);
  return op_is(op, "tosa.const") && constant_of_attribute(op_attribute(op, "values"), constant);
}

bool constant_integer_at(MlirAttribute attribute, int64_t index, int64_t *value) {
  bool is_dense = mlirAttributeIsADenseElements(attribute);
  if (!is_dense && !mlirAttributeIsADenseResourceElements(attribute))
    return false;
  MlirType element = mlirShapedTypeGetElementType(mlirAttributeGetType(attribute));
  if (!mlirTypeIsAInteger(element) || !mlirIntegerTypeIsSignless(element) ||
      mlirIntegerTypeGetWidth(element) > 64)
    return false;
  if (is_dense && mlirDenseElementsAttrIsSplat(attribute)) {
    *value = mlirIntegerAttrGetValueInt(mlirDenseElementsAttrGetSplatValue(attribute));
    return true;
  }
  MlirStringRef name;
  MlirStringRef bytes = {is_dense ? mlirDenseElementsAttrGetRawData(attribute) : NULL, SIZE_MAX};
  size_t size = mlirIntegerTypeGetWidth(element) / 8;
  if ((size != sizeof(int32_t) && size != sizeof(int64_t)) ||
      (!is_dense && !bridge_read_resource(attribute, &name, &bytes)) || !bytes.data ||
      (size_t)index >= bytes.length / size)
    return false;
  int32_t narrow = 0;
  *value = 0;
  memcpy(size == sizeof narrow ? (void *)&narrow : (void *)value, bytes.data + (size_t)index * size,
         size);
  *value += narrow;
  return true;
}

// A resource may be aligned to less than its elements, hence memcpy.
double constant_at(const Constant *constant, int64_t index) {
  if (!constant->bytes)
    return constant->splat;
  const char *at =
      (const char *)constant->bytes + (size_t)index * (size_t)element_bytes(constant->format);
  if (constant->format == ELEMENT_F64) {
    double value;
    memcpy(&value, at, sizeof value);
    return value;
  }
  if (constant->format == ELEMENT_F32) {
    float value;
    memcpy(&value, at, sizeof value);
    return value;
  }
  uint16_t bits;
  memcpy(&bits, at, sizeof bits);
  return decode_half(half_of(constant->format), bits);
}

bool constant_buffer_init(ConstantBuffer *buffer, MlirType element, int64_t count) {
  *buffer = (ConstantBuffer){element, float_of(element), count};
  if (count >= 0 && buffer->format)
    buffer->bytes = calloc(count ? (size_t)count : 1, (size_t)element_bytes(buffer->format));
  return buffer->bytes;
}

void constant_buffer_deinit(ConstantBuffer *buffer) {
  free(buffer->bytes);
  *buffer = (ConstantBuffer){0};
}

bool constant_buffer_set(ConstantBuffer *buffer, int64_t index, double value) {
  if (buffer->format == ELEMENT_F64) {
    ((double *)buffer->bytes)[index] = value;
    return isfinite(value);
  }
  if (buffer->format == ELEMENT_F32) {
    ((float *)buffer->bytes)[index] = (float)value;
    return isfinite((float)value);
  }
  Half half = half_of(buffer->format);
  uint16_t bits = encode_half(half, value);
  ((uint16_t *)buffer->bytes)[index] = bits;
  return (bits & ~HALF_SIGN) < half.infinity;
}

Constant constant_buffer_view(const ConstantBuffer *buffer) {
  return (Constant){.format = buffer->format, .bytes = buffer->bytes};
}

static void free_resource(void *bytes, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  free(bytes);
}

MlirAttribute constant_buffer_finish(ConstantBuffer *buffer, MlirType type,
                                     MlirStringRef resource_name) {
  size_t alignment = (size_t)element_bytes(buffer->format);
  size_t size = (size_t)buffer->count * alignment;
  MlirAttribute attribute;
  if (resource_name.length && buffer->count >= MIN_RESOURCE_ELEMENTS) {
    attribute = mlirUnmanagedDenseResourceElementsAttrGet(
        type, resource_name, buffer->bytes, size, alignment, false, free_resource, buffer->bytes);
    buffer->bytes = NULL;
  } else {
    attribute = mlirDenseElementsAttrRawBufferGet(type, size, buffer->bytes);
  }
  constant_buffer_deinit(buffer);
  return attribute;
}
