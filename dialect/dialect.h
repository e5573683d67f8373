// The dialect: its IRDL definition, with the hooks that make that whole.
#ifndef NORM_DIALECT_DIALECT_H
#define NORM_DIALECT_DIALECT_H

#include "lib/bridge/bridge.h"

extern const BridgeDialect NORM_DIALECT;
// The dependent dialects of a pass that creates norm ops where there may be none.
void insert_norm_and_tensor_dialects(MlirDialectRegistry registry);

// Two of its hooks, which BridgeDialect describes.
void add_canonicalization_patterns(MlirRewritePatternSet set, MlirContext context);
bool dialect_verify(MlirOperation operation);

#endif
