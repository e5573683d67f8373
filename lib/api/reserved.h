// The room that each public struct keeps for later releases.
#ifndef NORM_API_RESERVED_H
#define NORM_API_RESERVED_H

#include "lib/support/diagnostics.h"

// It follows the name of the struct.
#define SETS_UNKNOWN_FIELD " sets a field that norm " NORM_VERSION " lacks"

static inline bool has_nonzero(const int64_t *words, int count) {
  int64_t bits = 0;
  for (int i = 0; i < count; i++)
    bits |= words[i];
  return bits != 0;
}

// A caller built for a later release must not have a setting silently ignored. These take the array
// itself, which shrinks as its struct gains fields.
#define SETS_RESERVED(reserved) has_nonzero(reserved, COUNT_OF(reserved))
#define CHECK_RESERVED(reserved, type, location)                                                   \
  (!SETS_RESERVED(reserved) || error_at(location, type SETS_UNKNOWN_FIELD))

#endif
