// Which tensors may share a buffer, found in one walk in program order. Upstream's analysis decides
// which of them do, and this must come before it.
#ifndef NORM_WORKAROUNDS_ALIASES_H
#define NORM_WORKAROUNDS_ALIASES_H

#include "lib/builder/ir.h"
#include "lib/support/pointer_map.h"

typedef struct {
  // Of the longest chain of ops that pass a buffer on to this tensor. A loop or a branch counts as
  // several.
  int length;
  // Whether its op may have written to the buffer, as opposed to making a view.
  bool is_written;
  // Whether it may be strided, and whether it may be memory that must never be written.
  bool is_view;
  bool is_read_only;
} Alias;

// Start from `Aliases aliases = {0}`. Once memory runs out, `failed` is set.
typedef struct {
  struct AliasNode *nodes;
  int count;
  PointerMap numbers;
  bool failed;
} Aliases;

void aliases_deinit(Aliases *aliases);
// A time that grows with each definition.
int aliases_now(const Aliases *aliases);

// The walk calls these for each op before its regions, and for each tensor after its op's regions.
void aliases_note_uses(Aliases *aliases, MlirOperation op);
Alias aliases_define(Aliases *aliases, Value tensor);

// Whether all tensors that may share a buffer with one that has just been defined were defined
// since that time, and are never used again.
bool aliases_is_last(Aliases *aliases, Value tensor, int since);
// Whether an op since that time may have written to the tensor's buffer.
bool aliases_is_written(Aliases *aliases, Value tensor, int since);
bool aliases_may_share(Aliases *aliases, Value tensor, Value other);
// False if the tensor may be read-only, or may share a buffer with one from before that time or
// with one that the op has claimed already.
bool aliases_claim(Aliases *aliases, Value tensor, MlirOperation op, int since);

#endif
