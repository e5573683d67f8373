// The dialects of the ops that the builder creates: those on tensors, those on buffers too, and
// all.
#ifndef NORM_BUILDER_DIALECTS_H
#define NORM_BUILDER_DIALECTS_H

#include <mlir-c/IR.h>

void insert_tensor_dialects(MlirDialectRegistry registry);
void insert_buffer_dialects(MlirDialectRegistry registry);
void insert_gpu_dialects(MlirDialectRegistry registry);

void load_tensor_dialects(MlirContext context);
void load_gpu_dialects(MlirContext context);

// All that MLIR has, with their interfaces.
void insert_upstream_dialects(MlirDialectRegistry registry);

#endif
