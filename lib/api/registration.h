// Readies a context for any of the library's work.
#ifndef NORM_API_REGISTRATION_H
#define NORM_API_REGISTRATION_H

#include <mlir-c/IR.h>

// normRegisterPasses and normRegisterDialects.
void register_everything(MlirContext context);

#endif
