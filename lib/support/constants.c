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

double constant_at(const Constant *constant, int64_t index) {
  return constant->bytes ? element_load(constant->format, constant->bytes, index) : constant->splat;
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
  element_store(buffer->format, buffer->bytes, index, value);
  return isfinite(element_load(buffer->format, buffer->bytes, index));
}

Constant constant_buffer_view(const ConstantBuffer *buffer) {
  return (Constant){.format = buffer->format, .bytes = buffer->bytes};
}

static void free_resource(void *bytes, const void *data, size_t size, size_t alignment) {
  (void)data, (void)size, (void)alignment;
  free(bytes);
}

MlirAttribute resource_attribute(MlirType type, MlirStringRef name, void *bytes, size_t size,
                                 size_t alignment) {
  return mlirUnmanagedDenseResourceElementsAttrGet(type, name, bytes, size, alignment, false,
                                                   free_resource, bytes);
}

MlirAttribute constant_buffer_finish(ConstantBuffer *buffer, MlirType type,
                                     MlirStringRef resource_name) {
  size_t alignment = (size_t)element_bytes(buffer->format);
  size_t size = (size_t)buffer->count * alignment;
  MlirAttribute attribute;
  if (resource_name.length && buffer->count >= MIN_RESOURCE_ELEMENTS) {
    attribute = resource_attribute(type, resource_name, buffer->bytes, size, alignment);
    buffer->bytes = NULL;
  } else {
    attribute = mlirDenseElementsAttrRawBufferGet(type, size, buffer->bytes);
  }
  constant_buffer_deinit(buffer);
  return attribute;
}
