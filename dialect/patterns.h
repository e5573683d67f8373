// Rewrite patterns as tables of C functions.
#ifndef NORM_DIALECT_PATTERNS_H
#define NORM_DIALECT_PATTERNS_H

#include "dialect/op.h"
#include "lib/builder/dialects.h"
#include "lib/builder/ir.h"

// Exactly one of the functions is set. It gets a builder that emits before the root, and returns
// false, having emitted nothing, if it does not apply.
typedef struct {
  // The op that `rewrite` starts from.
  const char *root;
  bool (*rewrite)(Builder *b, MlirOperation root, const void *options);
  // A bit set of OpKind: the ops that `rewrite_norm` starts from, if they are ranked.
  uint64_t kinds;
  bool (*rewrite_norm)(Builder *b, const NormOp *op, const void *options);
  // Whether it starts from their DPS forms too, and from their gradients.
  bool takes_dps;
  bool takes_gradients;
  // Whether it is tried before upstream's patterns for the same op.
  bool goes_first;
} Pattern;

#define ALL_KINDS ALL_AXES(OP_KIND_COUNT)

// Each pattern keeps a copy of its table entry and of the options. Reports and returns false if
// memory runs out.
bool patterns_add(MlirRewritePatternSet set, MlirContext context, const Pattern *patterns,
                  int count, const void *options, size_t options_size);

// Offers each op under `root` to the patterns once, folding nothing. It visits unreachable blocks
// too, since a lowering must leave no op behind.
bool patterns_apply_once(MlirOperation root, const Pattern *patterns, int count,
                         const void *options, size_t options_size);

// Applies the patterns, in program order, until none applies. It folds nothing, but erases dead
// ops.
bool patterns_apply_repeatedly(MlirOperation root, const Pattern *patterns, int count,
                               const void *options, size_t options_size);

#endif
