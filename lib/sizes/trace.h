// The one producer of size rules. It runs a function on sizes alone: each integer and each dynamic
// size becomes a step over the arguments' sizes, or is unknown, and what an op requires of them
// becomes a constraint. It changes no IR, and an op that it has no rule for has unknown results.
// For those, see traced_copy.h.
#ifndef NORM_SIZES_TRACE_H
#define NORM_SIZES_TRACE_H

#include "lib/sizes/signature.h"
#include "lib/sizes/values.h"

enum { MAX_CALL_DEPTH = 256 };

typedef struct SizeTrace SizeTrace;
struct SizeTrace {
  TracedValues values;
  // Gets each op that may run, in order. It is trace_op, unless a target wraps that to do more.
  bool (*visit)(SizeTrace *trace, MlirOperation op);
  Interface *interface;
  MlirSymbolTable symbols;
  // The functions that are being traced, outermost first.
  MlirOperation calls[MAX_CALL_DEPTH + 1];
  int call_depth;
  // For each value that a loop carries, the set of its steps that an iteration has been seen to
  // change.
  PointerMap changing;
  // Links the blocks of a region that can be reached, in the order that they were found. The last
  // one leads to itself.
  PointerMap next_blocks;
  // Whether the function is in a copy_simplified.
  bool is_simplified;
};

// `interface` has the function's signature.
void size_trace_init(SizeTrace *trace, Interface *interface);
// Gives the arguments their sizes. `symbols` is the table of the function's module. After a run, a
// trace may enter another form of the same function, to add what that one tells.
void size_trace_enter(SizeTrace *trace, MlirOperation function, MlirSymbolTable symbols);
// Visits the function's ops, and sets those of its results' size steps that are still unknown.
bool size_trace_run(SizeTrace *trace);
// Leaves the interface with just the steps that it needs, and those given to steps_keep.
bool size_trace_finish(SizeTrace *trace);
void size_trace_deinit(SizeTrace *trace);

// False only if memory runs out or a visit fails, which is reported.
bool trace_op(SizeTrace *trace, MlirOperation op);
MlirOperation trace_callee(const SizeTrace *trace, MlirOperation call);
// Whether the callee has a body, and the call is neither recursive nor too deep.
bool trace_can_enter(const SizeTrace *trace, MlirOperation callee);

#endif
