// The hooks that make the IRDL definition a whole dialect. BridgeDialect describes each.
#ifndef NORM_DIALECT_DIALECT_H
#define NORM_DIALECT_DIALECT_H

#include <mlir-c/IR.h>

bool dialect_load(MlirContext context);
int dialect_keywords(MlirStringRef op_name, const char **keywords);
int dialect_result_segments(MlirStringRef op_name, MlirLocation location, MlirAttribute attributes,
                            int count, int32_t *segments);
bool dialect_verify(MlirOperation operation);

#endif
