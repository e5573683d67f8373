// Moves a run of ops into a private function, and calls that. Equal runs share a function.
#ifndef NORM_WORKAROUNDS_OUTLINE_H
#define NORM_WORKAROUNDS_OUTLINE_H

#include "lib/builder/ir.h"
#include "lib/support/pointer_map.h"

typedef struct {
  MlirSymbolTable symbols;
  MlirRewriterBase rewriter;
  // From a function's text, as a string attribute, to the function.
  PointerMap functions;
} Outliner;

Outliner outliner_of(MlirOperation module);
void outliner_deinit(Outliner *outliner);

// The function has its own copy of each constant, and with `copies_globals` of each global too.
// Those stay where they were. `end` follows the run. Reports and returns false if memory runs out.
bool outline(Outliner *outliner, MlirOperation first, MlirOperation end, bool copies_globals);

#endif
