// ONNX's types as MLIR's. Those that MLIR lacks are spelled as in onnx-mlir.
#include "lib/onnx/read/reader.h"

#include <inttypes.h>

typedef struct {
  MlirType (*make)(MlirContext context);
  int bits;
  TypedField field;
  // Integers have no `make`.
  bool is_unsigned;
} DataType;

static MlirType opaque_type(MlirContext context, const char *text) {
  return mlirOpaqueTypeGet(context, string_ref("onnx"), string_ref(text));
}

static MlirType string_type(MlirContext context) {
  return opaque_type(context, "String");
}

static MlirType bool_type(MlirContext context) {
  return mlirIntegerTypeGet(context, 1);
}

static MlirType complex64_type(MlirContext context) {
  return mlirComplexTypeGet(mlirF32TypeGet(context));
}

static MlirType complex128_type(MlirContext context) {
  return mlirComplexTypeGet(mlirF64TypeGet(context));
}

// By TensorProto.DataType. They are numbers here because the schema may be older than the file.
static const DataType DATA_TYPES[] = {
    [1] = {mlirF32TypeGet, 32, IN_FLOATS},
    [2] = {NULL, 8, IN_INT32S, .is_unsigned = true},
    [3] = {NULL, 8, IN_INT32S},
    [4] = {NULL, 16, IN_INT32S, .is_unsigned = true},
    [5] = {NULL, 16, IN_INT32S},
    [6] = {NULL, 32, IN_INT32S},
    [7] = {NULL, 64, IN_INT64S},
    [8] = {string_type, 0, IN_STRINGS},
    [9] = {bool_type, 8, IN_INT32S},
    [10] = {mlirF16TypeGet, 16, IN_INT32S},
    [11] = {mlirF64TypeGet, 64, IN_DOUBLES},
    [12] = {NULL, 32, IN_UINT64S, .is_unsigned = true},
    [13] = {NULL, 64, IN_UINT64S, .is_unsigned = true},
    [14] = {complex64_type, 64, IN_FLOATS},
    [15] = {complex128_type, 128, IN_DOUBLES},
    [16] = {mlirBF16TypeGet, 16, IN_INT32S},
    [17] = {mlirFloat8E4M3FNTypeGet, 8, IN_INT32S},
    [18] = {mlirFloat8E4M3FNUZTypeGet, 8, IN_INT32S},
    [19] = {mlirFloat8E5M2TypeGet, 8, IN_INT32S},
    [20] = {mlirFloat8E5M2FNUZTypeGet, 8, IN_INT32S},
    [21] = {NULL, 4, IN_INT32S, .is_unsigned = true},
    [22] = {NULL, 4, IN_INT32S},
    [23] = {mlirFloat4E2M1FNTypeGet, 4, IN_INT32S},
    [24] = {mlirFloat8E8M0FNUTypeGet, 8, IN_INT32S},
    [25] = {NULL, 2, IN_INT32S, .is_unsigned = true},
    [26] = {NULL, 2, IN_INT32S},
};

bool read_element_type(int32_t data_type, MlirLocation location, StoredType *element) {
  *element = (StoredType){0};
  if (data_type < 1 || data_type >= COUNT_OF(DATA_TYPES))
    return error_at(location, "unknown element type %" PRId32, data_type);
  MlirContext context = mlirLocationGetContext(location);
  const DataType *info = &DATA_TYPES[data_type];
  *element = (StoredType){.bits = info->bits, .field = info->field};
  if (info->make)
    element->type = info->make(context);
  else if (info->is_unsigned)
    element->type = mlirIntegerTypeUnsignedGet(context, (unsigned)info->bits);
  else
    element->type = mlirIntegerTypeGet(context, (unsigned)info->bits);
  return true;
}

static MlirType read_tensor_type(int32_t data_type, const Onnx__TensorShapeProto *shape,
                                 MlirLocation location) {
  if (data_type == ONNX__TENSOR_PROTO__DATA_TYPE__UNDEFINED)
    return mlirNoneTypeGet(mlirLocationGetContext(location));
  StoredType element;
  if (!read_element_type(data_type, location, &element))
    return (MlirType){0};
  if (!shape)
    return mlirUnrankedTensorTypeGet(element.type);
  if (shape->n_dim > MAX_ONNX_RANK) {
    error_at(location, "a rank of %zu is more than %d", shape->n_dim, MAX_ONNX_RANK);
    return (MlirType){0};
  }
  int64_t sizes[MAX_ONNX_RANK];
  for (size_t i = 0; i < shape->n_dim; i++) {
    const Onnx__TensorShapeProto__Dimension *size = shape->dim[i];
    // Some exporters write -1 for a size that they don't know.
    bool is_known = size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
                    size->dim_value >= 0;
    sizes[i] = is_known ? size->dim_value : mlirShapedTypeGetDynamicSize();
  }
  return mlirRankedTensorTypeGet((intptr_t)shape->n_dim, sizes, element.type,
                                 mlirAttributeGetNull());
}

static MlirType read_container_type(const char *name, const Onnx__TypeProto *content,
                                    MlirLocation location) {
  MlirType type = read_type(content, location);
  if (!type.ptr)
    return type;
  Text text = {0};
  text_printf(&text, "%s<", name);
  mlirTypePrint(type, text_callback, &text);
  text_printf(&text, ">");
  bool ok = !text.failed || error_out_of_memory(location);
  type = ok ? opaque_type(mlirLocationGetContext(location), text_string(&text)) : (MlirType){0};
  text_deinit(&text);
  return type;
}

static MlirType read_map_type(const Onnx__TypeProto__Map *map, MlirLocation location) {
  StoredType key;
  if (!read_element_type(map->key_type, location, &key))
    return (MlirType){0};
  MlirType value = read_type(map->value_type, location);
  if (!value.ptr)
    return value;
  return mlirTupleTypeGet(mlirLocationGetContext(location), 2, (MlirType[]){key.type, value});
}

MlirType read_type(const Onnx__TypeProto *type, MlirLocation location) {
  switch (type ? type->value_case : ONNX__TYPE_PROTO__VALUE__NOT_SET) {
  case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
    return read_tensor_type(type->tensor_type->elem_type, type->tensor_type->shape, location);
  case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
    return read_tensor_type(type->sparse_tensor_type->elem_type, type->sparse_tensor_type->shape,
                            location);
  case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
    return read_container_type("Seq", type->sequence_type->elem_type, location);
  case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
    return read_container_type("Opt", type->optional_type->elem_type, location);
  case ONNX__TYPE_PROTO__VALUE_MAP_TYPE:
    return read_map_type(type->map_type, location);
  default:
    return mlirNoneTypeGet(mlirLocationGetContext(location));
  }
}
