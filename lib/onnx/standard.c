#include "lib/onnx/standard.h"

#include "lib/support/text.h"

#include <mlir-c/BuiltinTypes.h>
#include <string.h>

typedef struct {
  MlirType (*make)(MlirContext context);
  int bits;
  TypedField field;
  // For an integer, which has neither `make` nor `element`.
  bool is_unsigned;
  Element element;
  const char *cast_name;
} DataType;

MlirType onnx_opaque_type(MlirContext context, const char *text) {
  return mlirOpaqueTypeGet(context, string_ref("onnx"), string_ref(text));
}

static MlirType string_type(MlirContext context) {
  return onnx_opaque_type(context, "String");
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
    [1] = {NULL, 32, IN_FLOATS, .element = ELEMENT_F32, "FLOAT"},
    [2] = {NULL, 8, IN_INT32S, .is_unsigned = true},
    [3] = {NULL, 8, IN_INT32S},
    [4] = {NULL, 16, IN_INT32S, .is_unsigned = true},
    [5] = {NULL, 16, IN_INT32S},
    [6] = {NULL, 32, IN_INT32S},
    [7] = {NULL, 64, IN_INT64S},
    [8] = {string_type, 0, IN_STRINGS},
    [9] = {bool_type, 8, IN_INT32S},
    [10] = {NULL, 16, IN_INT32S, .element = ELEMENT_F16, "FLOAT16"},
    [11] = {NULL, 64, IN_DOUBLES, .element = ELEMENT_F64, "DOUBLE"},
    [12] = {NULL, 32, IN_UINT64S, .is_unsigned = true},
    [13] = {NULL, 64, IN_UINT64S, .is_unsigned = true},
    [14] = {complex64_type, 64, IN_FLOATS},
    [15] = {complex128_type, 128, IN_DOUBLES},
    [16] = {NULL, 16, IN_INT32S, .element = ELEMENT_BF16},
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
    [27] = {mlirFloat6E2M3FNTypeGet, 6, IN_INT32S},
    [28] = {mlirFloat6E3M2FNTypeGet, 6, IN_INT32S},
};

static bool is_known_code(int64_t code) {
  return code >= 1 && code < COUNT_OF(DATA_TYPES);
}

bool onnx_stored_type(MlirContext context, int64_t code, StoredType *stored) {
  *stored = (StoredType){0};
  if (!is_known_code(code))
    return false;
  const DataType *row = &DATA_TYPES[code];
  *stored = (StoredType){.bits = row->bits, .field = row->field};
  if (row->element)
    stored->type = element_type(context, row->element);
  else if (row->make)
    stored->type = row->make(context);
  else if (row->is_unsigned)
    stored->type = mlirIntegerTypeUnsignedGet(context, (unsigned)row->bits);
  else
    stored->type = mlirIntegerTypeGet(context, (unsigned)row->bits);
  return true;
}

Element onnx_float_element(int64_t code) {
  return is_known_code(code) ? DATA_TYPES[code].element : ELEMENT_NONE;
}

int64_t onnx_code_named(MlirStringRef name) {
  for (int code = 0; code < COUNT_OF(DATA_TYPES); code++)
    if (DATA_TYPES[code].cast_name && string_is(name, DATA_TYPES[code].cast_name))
      return code;
  return 0;
}

int onnx_newest_opset(const char *domain) {
  // Those of onnx 1.24.
  static const struct {
    const char *domain;
    int version;
  } NEWEST[] = {{"", 29}, {"ai.onnx.ml", 5}, {RUNTIME_DOMAIN, 1}};
  for (int i = 0; i < COUNT_OF(NEWEST); i++)
    if (strcmp(domain, NEWEST[i].domain) == 0)
      return NEWEST[i].version;
  return 0;
}
