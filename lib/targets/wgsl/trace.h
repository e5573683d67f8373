// The state of the host interpreter, which host.c and host_values.c share.
#ifndef NORM_TARGETS_WGSL_TRACE_H
#define NORM_TARGETS_WGSL_TRACE_H

#include "lib/targets/wgsl/shader.h"
#include "lib/targets/wgsl/steps.h"

enum { NO_BUFFER = -1 };

// A tensor or memref of floats, which is a buffer and its sizes. Without a buffer, it is one
// integer or a short list of them.
typedef struct {
  int buffer;
  int count;
  int steps[MAX_RANK];
} HostValue;

typedef struct {
  WgslFunction *function;
  Shader *shader;
  MlirSymbolTable symbols;
  Steps steps;
  // Of HostValue.
  Map values;
  // The step that tells whether the current op runs.
  int condition;
  int call_depth;
} Trace;

// Whether the type is a contiguous tensor or memref of f32, f16 or bf16.
bool is_buffer_type(MlirType type);
const HostValue *trace_operand(const Trace *trace, MlirOperation op, intptr_t index);
bool trace_define(Trace *trace, MlirValue value, const HostValue *known);
// Defines `value` as a new buffer of the sizes in `sized`.
bool trace_new_buffer(Trace *trace, MlirValue value, WgslBufferKind kind, HostValue sized);
// Adds the check that a step isn't 0 wherever the current op runs.
void trace_require(Trace *trace, MlirOperation op, int step, MlirStringRef message);
// Interprets an op that has one result and no regions, or reports that it can't.
bool trace_value_op(Trace *trace, MlirOperation op);
bool refuse_host_op(MlirOperation op);

#endif
