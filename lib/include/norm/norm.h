// norm: an MLIR dialect for normalization layers, with its rewrites and lowerings.
#ifndef NORM_NORM_H
#define NORM_NORM_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// The dialect's handle, for mlirDialectHandleInsertDialect and its relatives.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Norm, norm);

// Makes the passes and pipelines known by name to MLIR's pipeline parser, along with the upstream
// passes that the pipelines use. Any thread may call it, any number of times.
void normRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif
