// Reads the public option structs, which may be null for the defaults. A failure is reported.
#ifndef NORM_API_OPTIONS_H
#define NORM_API_OPTIONS_H

#include <norm/norm.h>

#include "lib/lowering/lowering.h"
#include "lib/transforms/transforms.h"

bool read_optimize_options(const NormOptimizeOptions *given, MlirLocation location,
                           OptimizeOptions *values);
bool read_lowering_options(const NormLoweringOptions *given, MlirLocation location,
                           ToLlvmOptions *values);

#endif
