#include "lib/onnx/read/tensors.h"

#include "lib/onnx/read/types.h"
#include "lib/support/constants.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ONNX's raw data is used as it is");

enum { MIN_RESOURCE_ELEMENTS = 256 };

typedef struct {
  Onnx__TensorProto *proto;
  MlirLocation location;
  StoredType element;
  MlirType type;
  size_t count;
  // As raw data, in which elements of under 8 bits share bytes.
  size_t size;
} TensorReader;

static bool count_elements(const int64_t *sizes, size_t rank, MlirLocation location,
                           size_t *count) {
  if (rank > MAX_ONNX_RANK)
    return error_at(location, "a rank of %zu is more than %d", rank, MAX_ONNX_RANK);
  int64_t product = 1;
  bool has_zero = false;
  for (size_t i = 0; i < rank; i++) {
    if (sizes[i] < 0)
      return error_at(location, "the tensor has the negative size %" PRId64, sizes[i]);
    if (sizes[i] > MAX_ELEMENTS / product)
      return error_at(location, "the tensor's sizes multiply to more than 2^48");
    has_zero |= sizes[i] == 0;
    product *= sizes[i] ? sizes[i] : 1;
  }
  *count = has_zero ? 0 : (size_t)product;
  return true;
}

static MlirType tensor_type(size_t rank, const int64_t *sizes, MlirType element) {
  return mlirRankedTensorTypeGet((intptr_t)rank, sizes, element, mlirAttributeGetNull());
}

static bool tensor_init(TensorReader *tensor, Onnx__TensorProto *proto, MlirLocation location) {
  *tensor = (TensorReader){.proto = proto, .location = location};
  if (proto->segment)
    return error_at(location, "a tensor that is split into segments is not supported");
  if (!read_element_type(proto->data_type, location, &tensor->element) ||
      !count_elements(proto->dims, proto->n_dims, location, &tensor->count))
    return false;
  tensor->type = tensor_type(proto->n_dims, proto->dims, tensor->element.type);
  tensor->size = (tensor->count * (size_t)tensor->element.bits + 7) / 8;
  return true;
}

//===--- Data ---===//

static bool check_amount(const TensorReader *tensor, size_t given, size_t needed,
                         const char *unit) {
  return given == needed ||
         error_at(tensor->location, "the tensor has %zu %s of data, but a %s needs %zu", given,
                  unit, describe_type(tensor->type).text, needed);
}

static void *allocate_bytes(size_t size, MlirLocation location) {
  void *bytes = calloc(size + 1, 1);
  if (!bytes)
    error_out_of_memory(location);
  return bytes;
}

// A value of the field may be wider than an element, or be half of a complex one.
static uint8_t *pack_values(const TensorReader *tensor, const void *values, size_t count,
                            size_t width) {
  size_t element_width = ((size_t)tensor->element.bits + 7) / 8;
  size_t kept = element_width > 0 && element_width < width ? element_width : width;
  if (!check_amount(tensor, count, tensor->size / kept, "values"))
    return NULL;
  uint8_t *bytes = allocate_bytes(tensor->size, tensor->location);
  for (size_t i = 0; bytes && i < count; i++)
    memcpy(bytes + i * kept, (const uint8_t *)values + i * width, kept);
  return bytes;
}

// Unlike those of 2 and 4 bits, each of these has a value of the field to itself.
static uint8_t *pack_six_bit_values(const TensorReader *tensor) {
  if (!check_amount(tensor, tensor->proto->n_int32_data, tensor->count, "values"))
    return NULL;
  uint8_t *bytes = allocate_bytes(tensor->size + 1, tensor->location);
  for (size_t i = 0; bytes && i < tensor->count; i++) {
    unsigned shifted = ((unsigned)tensor->proto->int32_data[i] & 0x3F) << (i * 6 % 8);
    bytes[i * 6 / 8] |= (uint8_t)shifted;
    bytes[i * 6 / 8 + 1] |= (uint8_t)(shifted >> 8);
  }
  return bytes;
}

static uint8_t *pack_typed_field(const TensorReader *tensor) {
  const Onnx__TensorProto *proto = tensor->proto;
  if (tensor->element.bits == 6)
    return pack_six_bit_values(tensor);
  switch (tensor->element.field) {
  case IN_FLOATS:
    return pack_values(tensor, proto->float_data, proto->n_float_data, sizeof(float));
  case IN_DOUBLES:
    return pack_values(tensor, proto->double_data, proto->n_double_data, sizeof(double));
  case IN_INT64S:
    return pack_values(tensor, proto->int64_data, proto->n_int64_data, sizeof(int64_t));
  case IN_UINT64S:
    return pack_values(tensor, proto->uint64_data, proto->n_uint64_data, sizeof(uint64_t));
  default:
    return pack_values(tensor, proto->int32_data, proto->n_int32_data, sizeof(int32_t));
  }
}

// The raw data, wherever the tensor keeps it. The caller frees it.
static uint8_t *take_data(ModelReader *reader, const TensorReader *tensor) {
  Onnx__TensorProto *proto = tensor->proto;
  if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    return read_external_data(&reader->external, proto, tensor->size, tensor->location);
  if (proto->raw_data.len == 0)
    return pack_typed_field(tensor);
  if (!check_amount(tensor, proto->raw_data.len, tensor->size, "bytes"))
    return NULL;
  // protobuf-c got these bytes from malloc, so they need no second copy.
  uint8_t *bytes = proto->raw_data.data;
  proto->raw_data = (ProtobufCBinaryData){0};
  return bytes;
}

//===--- Attributes ---===//

static MlirAttribute string_elements(const TensorReader *tensor) {
  const Onnx__TensorProto *proto = tensor->proto;
  if (!check_amount(tensor, proto->n_string_data, tensor->count, "strings"))
    return mlirAttributeGetNull();
  MlirStringRef *strings = allocate_bytes(tensor->count * sizeof *strings, tensor->location);
  if (!strings)
    return mlirAttributeGetNull();
  for (size_t i = 0; i < tensor->count; i++)
    strings[i] = bytes_ref(proto->string_data[i]);
  MlirAttribute elements =
      mlirDenseElementsAttrStringGet(tensor->type, (intptr_t)tensor->count, strings);
  free(strings);
  return elements;
}

static MlirAttribute bool_elements(const TensorReader *tensor, const uint8_t *bytes) {
  int *values = allocate_bytes(tensor->count * sizeof *values, tensor->location);
  if (!values)
    return mlirAttributeGetNull();
  for (size_t i = 0; i < tensor->count; i++)
    values[i] = bytes[i] != 0;
  MlirAttribute elements =
      mlirDenseElementsAttrBoolGet(tensor->type, (intptr_t)tensor->count, values);
  free(values);
  return elements;
}

// MLIR gives each element a byte of its own.
static MlirAttribute narrow_elements(const TensorReader *tensor, const uint8_t *packed) {
  uint8_t *bytes = allocate_bytes(tensor->count, tensor->location);
  if (!bytes)
    return mlirAttributeGetNull();
  size_t bits = (size_t)tensor->element.bits;
  for (size_t i = 0; i < tensor->count; i++) {
    size_t first = i * bits / 8;
    unsigned pair = packed[first] | (first + 1 < tensor->size ? packed[first + 1] << 8 : 0);
    bytes[i] = (pair >> (i * bits % 8)) & ((1U << bits) - 1);
  }
  MlirAttribute elements = mlirDenseElementsAttrRawBufferGet(tensor->type, tensor->count, bytes);
  free(bytes);
  return elements;
}

static MlirAttribute read_dense(ModelReader *reader, const TensorReader *tensor) {
  if (tensor->element.field == IN_STRINGS)
    return string_elements(tensor);
  uint8_t *bytes = take_data(reader, tensor);
  if (!bytes)
    return mlirAttributeGetNull();
  MlirAttribute elements;
  if (tensor->proto->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__BOOL)
    elements = bool_elements(tensor, bytes);
  else if (tensor->element.bits < 8)
    elements = narrow_elements(tensor, bytes);
  else
    elements = mlirDenseElementsAttrRawBufferGet(tensor->type, tensor->size, bytes);
  free(bytes);
  return elements;
}

static MlirAttribute read_resource(ModelReader *reader, const TensorReader *tensor) {
  const char *given = tensor->proto->name ? tensor->proto->name : "";
  MlirStringRef name =
      unique_identifier(&reader->resource_names, reader->context, string_ref(given), "tensor");
  uint8_t *bytes =
      name.data || error_out_of_memory(tensor->location) ? take_data(reader, tensor) : NULL;
  if (!bytes)
    return mlirAttributeGetNull();
  size_t alignment = tensor->element.bits < 64 ? (size_t)tensor->element.bits / 8 : 8;
  return resource_attribute(tensor->type, name, bytes, tensor->size, alignment);
}

static MlirAttribute without_data(const TensorReader *tensor, MlirType type) {
  warning_at(tensor->location,
             "the tensor's data is left out, since its element type %" PRId32
             " is newer than the newest known",
             tensor->proto->data_type);
  return mlirTypeAttrGet(type);
}

// Reading a tensor may take its data over, so that happens only once.
static MlirAttribute remember(ModelReader *reader, const void *proto, MlirAttribute elements) {
  bool ok = elements.ptr && (pointer_map_set(&reader->tensors, proto, elements.ptr) ||
                             error_out_of_memory(reader->location));
  return ok ? elements : mlirAttributeGetNull();
}

MlirAttribute read_tensor(ModelReader *reader, Onnx__TensorProto *proto, MlirLocation location) {
  MlirAttribute earlier = {pointer_map_get(&reader->tensors, proto)};
  TensorReader tensor;
  if (earlier.ptr || !tensor_init(&tensor, proto, location))
    return earlier;
  if (tensor.element.field == IN_UNKNOWN_FIELD)
    return remember(reader, proto, without_data(&tensor, tensor.type));
  bool has_mlir_layout =
      tensor.element.bits >= 8 && proto->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__BOOL;
  return remember(reader, proto,
                  has_mlir_layout && tensor.count >= MIN_RESOURCE_ELEMENTS
                      ? read_resource(reader, &tensor)
                      : read_dense(reader, &tensor));
}

//===--- Sparse tensors ---===//

// ONNX gives each value either its coordinates or its row-major position. False if out of range.
static bool locate(const Onnx__SparseTensorProto *sparse, const int64_t *given, bool is_position,
                   int64_t *coordinates) {
  int64_t rest = is_position ? given[0] : 0;
  for (size_t axis = sparse->n_dims; axis-- > 0;) {
    int64_t size = sparse->dims[axis];
    if (size == 0)
      return false;
    coordinates[axis] = is_position ? rest % size : given[axis];
    rest /= size;
    if (coordinates[axis] < 0 || coordinates[axis] >= size)
      return false;
  }
  return rest == 0;
}

static MlirAttribute read_coordinates(ModelReader *reader, const Onnx__SparseTensorProto *sparse,
                                      const TensorReader *indices, size_t count) {
  size_t rank = sparse->n_dims;
  bool is_position = indices->proto->n_dims == 1;
  size_t stride = is_position ? 1 : rank;
  if (indices->count != count * stride) {
    error_at(indices->location, "the sparse tensor has %zu indices, but its values need %zu",
             indices->count, count * stride);
    return mlirAttributeGetNull();
  }
  int64_t *given = (void *)take_data(reader, indices);
  size_t size = count * rank * sizeof *given;
  int64_t *coordinates = given ? allocate_bytes(size, indices->location) : NULL;
  bool ok = coordinates != NULL;
  for (size_t i = 0; ok && i < count; i++)
    ok = locate(sparse, given + i * stride, is_position, coordinates + i * rank) ||
         error_at(indices->location, "index %zu of the sparse tensor is outside its shape", i);
  MlirType type = tensor_type(2, (int64_t[]){(int64_t)count, (int64_t)rank}, indices->element.type);
  MlirAttribute elements =
      ok ? mlirDenseElementsAttrRawBufferGet(type, size, coordinates) : mlirAttributeGetNull();
  free(coordinates);
  free(given);
  return elements;
}

MlirAttribute read_sparse_tensor(ModelReader *reader, Onnx__SparseTensorProto *sparse,
                                 MlirLocation location) {
  MlirAttribute failure = mlirAttributeGetNull();
  MlirAttribute earlier = {pointer_map_get(&reader->tensors, sparse)};
  if (earlier.ptr)
    return earlier;
  if (sparse->n_dims == 0 || !sparse->values || sparse->values->n_dims != 1 || !sparse->indices ||
      sparse->indices->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__INT64) {
    error_at(location, "a sparse tensor needs a shape, values of rank 1 and int64 indices");
    return failure;
  }
  TensorReader values;
  TensorReader indices;
  size_t dense_count = 0;
  if (!count_elements(sparse->dims, sparse->n_dims, location, &dense_count) ||
      !tensor_init(&values, sparse->values, location) ||
      !tensor_init(&indices, sparse->indices, location))
    return failure;
  MlirType type = tensor_type(sparse->n_dims, sparse->dims, values.element.type);
  if (values.element.field == IN_UNKNOWN_FIELD)
    return remember(reader, sparse, without_data(&values, type));
  MlirAttribute elements = read_dense(reader, &values);
  MlirAttribute coordinates =
      elements.ptr ? read_coordinates(reader, sparse, &indices, values.count) : failure;
  if (!coordinates.ptr)
    return failure;
  return remember(reader, sparse, mlirSparseElementsAttribute(type, coordinates, elements));
}
