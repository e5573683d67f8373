// Takes a norm op from tensors to a kernel's flat buffers, and back.
#ifndef NORM_LOWERING_OPERAND_BUFFERS_H
#define NORM_LOWERING_OPERAND_BUFFERS_H

#include "lib/builder/ir.h"
#include "lib/kernel/problem.h"

enum { MAX_KERNEL_ARGUMENTS = OPERAND_COUNT + RESULT_COUNT + MAX_DIMS };

typedef struct {
  Problem problem;
  // What a kernel takes: the operands and then the results that the problem has, as memrefs of rank
  // 1, and then its dynamic sizes.
  Value arguments[MAX_KERNEL_ARGUMENTS];
  int argument_count;

  // Each result's allocation, and the tensor that it stands for.
  Value allocations[RESULT_COUNT];
  Value tensors[RESULT_COUNT];
} OperandBuffers;

// Checks the sizes and allocates the results. The caller then emits the kernel's call.
void operand_buffers_open(Builder *b, OperandBuffers *buffers, const NormOp *op);
// Moves the call and its operands' to_buffer ops into a region of their own. Bufferization sees a
// read only at a to_buffer, and --cse or a hoist would move that before an in-place write.
void operand_buffers_pin(Builder *b, const OperandBuffers *buffers, MlirOperation call);
// Replaces the op with the results.
void operand_buffers_close(Builder *b, const OperandBuffers *buffers, const NormOp *op);

// Takes the arguments apart again, in the kernel.
void read_kernel_arguments(Builder *b, const Problem *problem, MlirBlock entry, Value *operands,
                           Value *results, Value *sizes);

#endif
