// Gives each tensor and memref of a host function the buffer that holds it.
#ifndef NORM_TARGETS_WGSL_BUFFERS_H
#define NORM_TARGETS_WGSL_BUFFERS_H

#include "lib/sizes/values.h"
#include "lib/targets/wgsl/program.h"

// Whether the type is a contiguous tensor or memref of f32, f16, bf16 or an 8-bit type.
bool is_buffer_type(MlirType type);
// Whether the op's result is a new buffer, or its first operand's under other sizes.
bool is_buffer_op(MlirOperation op);

// These take values whose sizes are traced, and report a failure.
bool add_buffer(WgslFunction *function, TracedValues *values, MlirValue value, WgslBufferKind kind);
bool assign_buffer(WgslFunction *function, TracedValues *values, MlirOperation op);

#endif
