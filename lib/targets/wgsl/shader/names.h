// WGSL identifiers from names that may hold anything.
#ifndef NORM_TARGETS_WGSL_SHADER_NAMES_H
#define NORM_TARGETS_WGSL_SHADER_NAMES_H

#include "lib/support/text.h"

// The name's ASCII letters and digits, with one '_' for each run of other characters. It is short
// enough to take suffixes, and is `fallback` where that leaves no identifier.
Description identifier_for(MlirStringRef name, const char *fallback);
// Likewise for a NameLoc. Any other location gives the fallback.
Description identifier_at(MlirLocation location, const char *fallback);
// Whether WGSL code holds the identifier as a whole word.
bool mentions(const char *code, const char *identifier);

#endif
