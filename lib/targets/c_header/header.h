// Writes the C header for compiled functions. docs/tools.md describes what it declares.
#ifndef NORM_TARGETS_C_HEADER_HEADER_H
#define NORM_TARGETS_C_HEADER_HEADER_H

#include "lib/sizes/interface.h"

// Fills an empty Text.
bool write_c_header(const Interfaces *interfaces, MlirLocation location, Text *header);

#endif
