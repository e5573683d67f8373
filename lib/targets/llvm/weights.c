#include "lib/targets/llvm/weights.h"

#include "lib/bridge/bridge.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

// A smaller constant is worth showing to LLVM, which may fold it.
enum { MIN_WEIGHT_BYTES = 1024, MIN_ALIGNMENT = 64 };

// 0 unless MLIR and LLVM store such elements alike.
static size_t plain_width(MlirType type) {
  unsigned bits = mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type)
                  : mlirTypeIsAFloat(type) ? mlirFloatTypeGetWidth(type)
                                           : 0;
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits / 8 : 0;
}

// Empty unless the value holds every element. The translation reports a resource that is short.
static MlirStringRef bytes_of(MlirAttribute value) {
  MlirStringRef name, bytes = {0};
  bool is_dense = mlirAttributeIsADenseElements(value) && !mlirDenseElementsAttrIsSplat(value);
  if (!is_dense && !bridge_read_resource(value, &name, &bytes))
    return bytes;
  size_t size = plain_width(mlirShapedTypeGetElementType(mlirAttributeGetType(value))) *
                (size_t)mlirElementsAttrGetNumElements(value);
  if (is_dense)
    return mlirStringRefCreate(mlirDenseElementsAttrGetRawData(value), size);
  return bytes.length == size ? bytes : (MlirStringRef){0};
}

static bool is_weight(MlirOperation op) {
  return op_is(op, "llvm.mlir.global") && op_attribute(op, "constant").ptr &&
         op_attribute(op, "value").ptr &&
         bytes_of(op_attribute(op, "value")).length >= MIN_WEIGHT_BYTES;
}

static Weight detach(MlirOperation global, MlirAttribute external) {
  MlirAttribute given = op_attribute(global, "alignment");
  size_t alignment = given.ptr ? (size_t)mlirIntegerAttrGetValueInt(given) : 0;
  Weight weight = {symbol_name(global).data, bytes_of(op_attribute(global, "value")),
                   alignment > MIN_ALIGNMENT ? alignment : MIN_ALIGNMENT};
  mlirOperationSetInherentAttributeByName(global, string_ref("value"), mlirAttributeGetNull());
  mlirOperationSetInherentAttributeByName(global, string_ref("linkage"), external);
  return weight;
}

bool detach_weights(MlirModule module, Weights *weights) {
  size_t count = 0;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    count += is_weight(op);
  *weights = (Weights){calloc(count + 1, sizeof(Weight))};
  if (!weights->list)
    return error_out_of_memory(mlirOperationGetLocation(mlirModuleGetOperation(module)));
  MlirAttribute external =
      mlirAttributeParseGet(mlirModuleGetContext(module), string_ref("#llvm.linkage<external>"));
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_weight(op))
      weights->list[weights->count++] = detach(op, external);
  return true;
}
