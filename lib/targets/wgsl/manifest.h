// A translated module's functions as JSON. docs/wgsl.md describes the format.
#ifndef NORM_TARGETS_WGSL_MANIFEST_H
#define NORM_TARGETS_WGSL_MANIFEST_H

#include "lib/targets/wgsl/program.h"

// Appends to `json`, whose `failed` tells whether memory ran out.
void write_manifest(const WgslProgram *program, Text *json);

#endif
