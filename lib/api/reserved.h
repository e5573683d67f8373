// The room that each public struct keeps for later releases.
#ifndef NORM_API_RESERVED_H
#define NORM_API_RESERVED_H

#include "lib/support/diagnostics.h"

enum { RESERVED_COUNT = 8 };

// It follows the name of the struct.
#define SETS_UNKNOWN_FIELD " sets a field that norm " NORM_VERSION " lacks"

// A caller built for a later release must not have a setting silently ignored.
static inline bool sets_reserved(const int64_t reserved[RESERVED_COUNT]) {
  int64_t bits = 0;
  for (int i = 0; i < RESERVED_COUNT; i++)
    bits |= reserved[i];
  return bits != 0;
}

static inline bool check_reserved(const int64_t reserved[RESERVED_COUNT], const char *type,
                                  MlirLocation location) {
  return !sets_reserved(reserved) || error_at(location, "%s" SETS_UNKNOWN_FIELD, type);
}

#endif
