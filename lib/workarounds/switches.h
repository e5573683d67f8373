// Bufferization doesn't see that the result of an scf.index_switch may be what a case yields, and
// would write to an input through it. The op's lowering also looks at just 32 bits of the index.
#ifndef NORM_WORKAROUNDS_SWITCHES_H
#define NORM_WORKAROUNDS_SWITCHES_H

#include "lib/builder/ir.h"

// A pattern that rewrites a switch as a balanced tree of scf.if.
bool switch_to_branches(Builder *b, MlirOperation op, const void *options);

#endif
