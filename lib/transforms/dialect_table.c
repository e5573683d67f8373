// The whole dialect: its definition, with the canonicalization patterns of this layer.
#include "lib/transforms/transforms.h"

#include "dialect/dialect.h"
#include "lib/builder/patterns.h"

const BridgeDialect NORM_DIALECT = {
    .name = "norm",
    .load = dialect_load,
    .keywords = dialect_keywords,
    .result_segments = dialect_result_segments,
    .verify = dialect_verify,
    .add_canonicalizations = add_canonicalization_patterns,
};

void insert_norm_and_tensor_dialects(MlirDialectRegistry registry) {
  insert_tensor_dialects(registry);
  bridge_insert_dialect(registry, &NORM_DIALECT);
}
