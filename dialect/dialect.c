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

// Format 0.1 has the operands up to the skip and the results up to the sum, and no gradients.
static BridgeSegmentCounts dialect_segment_counts(MlirStringRef op_name, bool of_results) {
  OpName name = read_op_name(op_name);
  uint64_t all = of_results ? name.info->results : name.info->operands;
  uint64_t first =
      name.is_gradient ? all : all & ALL_AXES(of_results ? RESULT_SUM + 1 : OPERAND_SKIP + 1);
  return (BridgeSegmentCounts){count_bits(first), count_bits(all)};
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
                                   MlirAttribute attributes, MlirType output, int count,
                                   int32_t *segments) {
  OpName parsed = read_op_name(op_name);
  if (parsed.is_gradient)
    return gradient_result_segments(parsed.info, location, count, segments);
  MlirAttribute flag = mlirDictionaryAttrGetElementByName(
      attributes, string_ref(attribute_name(ATTRIBUTE_RETURN_SUM)));
  bool return_sum = flag.ptr && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
  NormOp op = {parsed.kind, .return_sum = return_sum};
  int quant_scale = count_bits(parsed.info->operands & bits_below(OPERAND_QUANT_SCALE));
  MlirAttribute operands =
      mlirDictionaryAttrGetElementByName(attributes, string_ref(OPERAND_SEGMENTS));
  if (output.ptr && !mlirDenseI32ArrayGetElement(operands, quant_scale))
    op.output_element = element_of(output);
  int fewest = norm_op_results(&op).count;
  op.return_statistics = true;
  int most = norm_op_results(&op).count;
  // The verifier can tell better why a scale is missing.
  bool lacks_scale = norm_op_finds_scale(&op) && count != fewest && count != most;
  op.return_statistics = count + lacks_scale != fewest;
  uint64_t present =
      result_set(norm_op_results(&op)) & ~(lacks_scale ? BIT(RESULT_QUANT_SCALE) : 0);
  if (count == count_bits(present))
    return segment_sizes(parsed.info->results, present, segments);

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
    .segment_counts = dialect_segment_counts,
    .result_segments = dialect_result_segments,
    .verify = dialect_verify,
    .add_canonicalizations = add_canonicalization_patterns,
    .interfaces = &NORM_INTERFACES,
};

void insert_norm_and_tensor_dialects(MlirDialectRegistry registry) {
  insert_tensor_dialects(registry);
  bridge_insert_dialect(registry, &NORM_DIALECT);
}
