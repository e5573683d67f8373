// Loads the program that a tool works on, and prints MLIR's diagnostics about it.
#ifndef NORM_TOOLS_PROGRAM_H
#define NORM_TOOLS_PROGRAM_H

#include <mlir-c/IR.h>

typedef struct {
  // For messages.
  const char *name;
  MlirContext context;
  MlirModule module;
} Program;

// Reads and verifies MLIR text, bytecode or ONNX. It converts ONNX ops, and fails if any are left.
// "-" is standard input. The Program must not move, and needs deinitializing even after a failure.
bool program_init(Program *program, const char *path);
// Likewise, but takes any file for ONNX, and keeps the ops that have no conversion.
bool program_init_onnx(Program *program, const char *path);
void program_deinit(Program *program);

#endif
