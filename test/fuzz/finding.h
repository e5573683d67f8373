// What every fuzz target shares.
#ifndef NORM_FUZZ_FINDING_H
#define NORM_FUZZ_FINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Gives 0, or ends the process on a finding.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

void require(bool holds, const char *promise);

#endif
