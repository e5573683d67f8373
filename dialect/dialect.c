#include "dialect/dialect.h"

#include "dialect/attributes.h"
#include "dialect/interfaces.h"
#include "lib/builder/dialects.h"
#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Dialect/IRDL.h>
#include <mlir-c/Dialect/MemRef.h>
#include <mlir-c/Dialect/Tensor.h>

_Static_assert(OPERAND_COUNT + RESULT_COUNT <= BRIDGE_MAX_SEGMENTS &&
                   (int)MAX_RANK <= BRIDGE_MAX_RANK,
               "the bridge has room for every operand and axis");

static const unsigned char DEFINITION[] = {
#include "norm.irdl.mlir.inc"
    '\0'};

static bool dialect_load(MlirContext context) {
  // The interfaces create their ops, inside passes that may not know of them.
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__memref__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__tensor__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__irdl__(), context);
  MlirModule definition = mlirModuleCreateParse(context, string_ref((const char *)DEFINITION));
  if (mlirModuleIsNull(definition))
    return false;
  bool loaded = mlirLogicalResultIsSuccess(mlirLoadIRDLDialects(definition));
  mlirModuleDestroy(definition);
  return loaded;
}

static int dialect_keywords(MlirStringRef op_name, const char **keywords) {
  int count = 0;
  FOR_EACH_BIT(operand, op_info(op_kind_named(op_name))->operands & ~BIT(OPERAND_INPUT))
    keywords[count++] = operand_name(operand);
  return count;
}

// Format 0.1 has the operands up to the skip.
static int dialect_first_segment_count(MlirStringRef op_name) {
  return count_bits(op_info(op_kind_named(op_name))->operands & bits_below(OPERAND_SKIP + 1));
}

// C13
static int dialect_result_segments(MlirStringRef op_name, MlirLocation location,
                                   MlirAttribute attributes, int count, int32_t *segments) {
  OpKind kind = op_kind_named(op_name);
  MlirAttribute flag = mlirDictionaryAttrGetElementByName(
      attributes, string_ref(attribute_name(ATTRIBUTE_RETURN_SUM)));
  bool return_sum = flag.ptr && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
  int fewest = count_bits(norm_op_result_set(kind, false, return_sum));
  int most = count_bits(norm_op_result_set(kind, true, return_sum));
  if (count == fewest || count == most)
    return segment_sizes(op_info(kind)->results,
                         norm_op_result_set(kind, count != fewest, return_sum), segments);

  const char *name = op_info(kind)->name;
  const char *sum = return_sum ? "with" : "without";
  if (fewest == most)
    error_at(location, "'%s' op returns %d result%s %s return_sum, but has %d", name, most,
             most == 1 ? "" : "s", sum, count);
  else
    error_at(location, "'%s' op returns %d or %d results %s return_sum, but has %d", name, fewest,
             most, sum, count);
  return 0;
}

const BridgeDialect NORM_DIALECT = {
    .name = "norm",
    .load = dialect_load,
    .keywords = dialect_keywords,
    .first_segment_count = dialect_first_segment_count,
    .result_segments = dialect_result_segments,
    .verify = dialect_verify,
    .add_canonicalizations = add_canonicalization_patterns,
    .interfaces = &NORM_INTERFACES,
};

void insert_norm_and_tensor_dialects(MlirDialectRegistry registry) {
  insert_tensor_dialects(registry);
  bridge_insert_dialect(registry, &NORM_DIALECT);
}
