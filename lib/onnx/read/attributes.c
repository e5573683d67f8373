#include "lib/onnx/read/attributes.h"

#include "lib/onnx/read/tensors.h"
#include "lib/onnx/read/types.h"

#include <stdlib.h>

#define KIND(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

MlirAttribute si64_attribute(MlirContext context, int64_t value) {
  return mlirIntegerAttrGet(mlirIntegerTypeSignedGet(context, 64), value);
}

static MlirAttribute f32_attribute(MlirContext context, float value) {
  return mlirFloatAttrDoubleGet(context, mlirF32TypeGet(context), value);
}

static MlirAttribute type_attribute(const Onnx__TypeProto *proto, MlirLocation location) {
  MlirType type = read_type(proto, location);
  return type.ptr ? mlirTypeAttrGet(type) : mlirAttributeGetNull();
}

static size_t value_count(const Onnx__AttributeProto *attribute, int kind) {
  const size_t counts[] = {[KIND(FLOAT)] = attribute->has_f != 0,
                           [KIND(INT)] = attribute->has_i != 0,
                           [KIND(STRING)] = attribute->has_s != 0,
                           [KIND(TENSOR)] = attribute->t != NULL,
                           [KIND(GRAPH)] = attribute->g != NULL,
                           [KIND(SPARSE_TENSOR)] = attribute->sparse_tensor != NULL,
                           [KIND(TYPE_PROTO)] = attribute->tp != NULL,
                           [KIND(FLOATS)] = attribute->n_floats,
                           [KIND(INTS)] = attribute->n_ints,
                           [KIND(STRINGS)] = attribute->n_strings,
                           [KIND(TENSORS)] = attribute->n_tensors,
                           [KIND(GRAPHS)] = attribute->n_graphs,
                           [KIND(SPARSE_TENSORS)] = attribute->n_sparse_tensors,
                           [KIND(TYPE_PROTOS)] = attribute->n_type_protos};
  return counts[kind];
}

static MlirAttribute read_item(ModelReader *reader, Onnx__AttributeProto *list, size_t index,
                               MlirLocation location) {
  switch (list->type) {
  case KIND(FLOATS):
    return f32_attribute(reader->context, list->floats[index]);
  case KIND(INTS):
    return mlirIntegerAttrGet(mlirIntegerTypeGet(reader->context, 64), list->ints[index]);
  case KIND(STRINGS):
    return mlirStringAttrGet(reader->context, bytes_ref(list->strings[index]));
  case KIND(TENSORS):
    return read_tensor(reader, list->tensors[index], location);
  case KIND(SPARSE_TENSORS):
    return read_sparse_tensor(reader, list->sparse_tensors[index], location);
  default:
    return type_attribute(list->type_protos[index], location);
  }
}

static MlirAttribute read_list(ModelReader *reader, Onnx__AttributeProto *list, size_t count,
                               MlirLocation location) {
  MlirAttribute *items = calloc(count + 1, sizeof *items);
  if (!items) {
    error_out_of_memory(location);
    return mlirAttributeGetNull();
  }
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    items[i] = read_item(reader, list, i, location);
    ok = items[i].ptr != NULL;
  }
  MlirAttribute array =
      ok ? mlirArrayAttrGet(reader->context, (intptr_t)count, items) : mlirAttributeGetNull();
  free(items);
  return array;
}

// A bit for each type whose field is filled in.
static unsigned present_values(const Onnx__AttributeProto *attribute) {
  unsigned present = 0;
  for (int kind = KIND(FLOAT); kind <= KIND(TYPE_PROTOS); kind++)
    present |= (unsigned)(value_count(attribute, kind) > 0) << kind;
  return present;
}

bool check_attribute(const Onnx__AttributeProto *attribute, MlirLocation location) {
  MlirContext context = mlirLocationGetContext(location);
  int kind = (int)attribute->type;
  if (kind < KIND(FLOAT) || kind > KIND(TYPE_PROTOS))
    return error_at(location, "attribute %s has the unknown type %d",
                    quote(context, attribute->name).text, kind);
  if (!is_empty(attribute->ref_attr_name))
    return error_at(location, "attribute %s refers to another, which only a function's may",
                    quote(context, attribute->name).text);
  // A writer may leave out a zero or an empty list, but not a message.
  bool is_message = kind == KIND(TENSOR) || kind == KIND(GRAPH) || kind == KIND(SPARSE_TENSOR) ||
                    kind == KIND(TYPE_PROTO);
  unsigned present = present_values(attribute);
  return present == 1U << kind || (present == 0 && !is_message) ||
         error_at(location, "the value of attribute %s is not of its type",
                  quote(context, attribute->name).text);
}

MlirAttribute read_attribute(ModelReader *reader, Onnx__AttributeProto *attribute,
                             MlirLocation location) {
  switch (attribute->type) {
  case KIND(FLOAT):
    return f32_attribute(reader->context, attribute->f);
  case KIND(INT):
    return si64_attribute(reader->context, attribute->i);
  case KIND(STRING):
    return mlirStringAttrGet(reader->context, bytes_ref(attribute->s));
  case KIND(TENSOR):
    return read_tensor(reader, attribute->t, location);
  case KIND(SPARSE_TENSOR):
    return read_sparse_tensor(reader, attribute->sparse_tensor, location);
  case KIND(TYPE_PROTO):
    return type_attribute(attribute->tp, location);
  default:
    return read_list(reader, attribute, value_count(attribute, (int)attribute->type), location);
  }
}
