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

// Reads and verifies MLIR text or bytecode. "-" is standard input. The Program must not move, and
// needs deinitializing even after a failure.
bool program_init(Program *program, const char *path);
void program_deinit(Program *program);

#endif
