#include "lib/onnx/read/types.h"

#include <inttypes.h>

bool read_element_type(int32_t data_type, MlirLocation location, StoredType *element) {
  MlirContext context = mlirLocationGetContext(location);
  if (data_type <= 0)
    return error_at(location, "unknown element type %" PRId32, data_type);
  if (!onnx_stored_type(context, data_type, element))
    *element = (StoredType){onnx_opaque_type(context, describe("DataType%" PRId32, data_type).text),
                            .field = IN_UNKNOWN_FIELD};
  return true;
}

static MlirType read_tensor_type(int32_t data_type, const Onnx__TensorShapeProto *shape,
                                 MlirLocation location) {
  if (data_type == ONNX__TENSOR_PROTO__DATA_TYPE__UNDEFINED)
    return mlirNoneTypeGet(mlirLocationGetContext(location));
  StoredType element = {0};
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
  type =
      ok ? onnx_opaque_type(mlirLocationGetContext(location), text_string(&text)) : (MlirType){0};
  text_deinit(&text);
  return type;
}

static MlirType read_map_type(const Onnx__TypeProto__Map *map, MlirLocation location) {
  StoredType key = {0};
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
