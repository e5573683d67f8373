// The room that each public struct keeps for later releases.
#ifndef NORM_API_RESERVED_H
#define NORM_API_RESERVED_H

#include "lib/support/diagnostics.h"

enum { RESERVED_COUNT = 8 };

// A caller built for a later release must not have a setting silently ignored.
static inline bool check_reserved(const int64_t reserved[RESERVED_COUNT], const char *type,
                                  MlirLocation location) {
  for (int i = 0; i < RESERVED_COUNT; i++)
    if (reserved[i])
      return error_at(location, "%s sets a field that norm " NORM_VERSION " lacks", type);
  return true;
}

#endif
