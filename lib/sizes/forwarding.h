// Follows sizes through the ops that upstream's simplifications stop at: elementwise ops on
// tensors, branches and counted loops. It edits the size analysis's copy of a module, which is
// never run.
#ifndef NORM_SIZES_FORWARDING_H
#define NORM_SIZES_FORWARDING_H

#include <mlir-c/IR.h>

// Marks the choice between two sizes that stands for a program's arith.select of whole tensors.
#define PICKED_AXIS_ATTRIBUTE "size.picked_axis"

bool is_dynamic_tensor(MlirValue value);
// Whether it is an elementwise arith or math op on tensors that have a dynamic size.
bool is_dynamic_elementwise(MlirOperation op);

// Call it once, before simplifying. The context must allow unregistered ops.
void prepare_size_forwarding(MlirModule module);
// Replaces the sizes that simplifying has shown a branch or a loop to keep. Returns whether there
// were any.
bool forward_sizes(MlirModule module);

#endif
