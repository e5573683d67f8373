#include "dialect/dialect.h"

#include "dialect/attributes.h"
#include "dialect/interfaces.h"
#include "lib/builder/dialects.h"
#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Dialect/ControlFlow.h>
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
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__cf__(), context);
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
  FOR_EACH_BIT(operand, read_op_name(op_name).info->operands & ~BIT(OPERAND_INPUT))
    keywords[count++] = operand_name(operand);
  return count;
}

// Format 0.1 has the operands up to the skip, and no gradients.
static int dialect_first_segment_count(MlirStringRef op_name) {
  OpName name = read_op_name(op_name);
  int last = name.is_gradient ? OPERAND_SUM_GRAD : OPERAND_SKIP;
  return count_bits(name.info->operands & bits_below(last + 1));
}

// C21. The verifier compares the count with wrt.
static int gradient_result_segments(const OpInfo *info, MlirLocation location, int count,
                                    int32_t *segments) {
  if (count < 1 || count > MAX_RESULTS)
    return error_at(location, "'%s' op returns a result for each name in wrt, but has %d",
                    info->name, count);
  return segment_sizes(ALL_AXES(MAX_RESULTS), ALL_AXES(count), segments);
}

// C13
static int dialect_result_segments(MlirStringRef op_name, MlirLocation location,
                                   MlirAttribute attributes, int count, int32_t *segments) {
  OpName parsed = read_op_name(op_name);
  if (parsed.is_gradient)
    return gradient_result_segments(parsed.info, location, count, segments);
  MlirAttribute flag = mlirDictionaryAttrGetElementByName(
      attributes, string_ref(attribute_name(ATTRIBUTE_RETURN_SUM)));
  bool return_sum = flag.ptr && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
  NormOp op = {parsed.kind, .return_sum = return_sum};
  int fewest = norm_op_results(&op).count;
  op.return_statistics = true;
  int most = norm_op_results(&op).count;
  op.return_statistics = count != fewest;
  if (count == fewest || count == most)
    return segment_sizes(parsed.info->results, result_set(norm_op_results(&op)), segments);

  const char *name = parsed.info->name;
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
