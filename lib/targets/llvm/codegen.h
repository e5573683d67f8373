// From a module on tensors to an object file, for the JIT and for ahead-of-time output alike.
#ifndef NORM_TARGETS_LLVM_CODEGEN_H
#define NORM_TARGETS_LLVM_CODEGEN_H

#include "lib/support/text.h"

// Followed by an export name. `void (void *const *arguments)` calls that function with a pointer
// to each of its descriptors and plain scalars.
#define PACKED_ENTRY_PREFIX "packed."

typedef enum { LOWERING_SIMD, LOWERING_LINALG, LOWERING_COUNT } Lowering;
// Ends with a null pointer.
extern const char *const LOWERING_NAMES[LOWERING_COUNT + 1];

typedef struct {
  // A Lowering.
  int lowering;
  // 0 leaves the count to OpenMP.
  int threads;
  // 0 for the target's own width.
  int vector_bits;
  // Null for the host's.
  const char *triple;
  const char *cpu;
  bool adds_packed_entries;
} CodegenOptions;

typedef struct {
  Text bytes;
  bool calls_openmp;
} ObjectFile;

// Lowers, in place, a module that rename_symbols has been through. The object is position-
// independent, and its only global symbols are the public functions' C interfaces and packed
// entries. The caller deinitializes the bytes.
bool compile_to_object(MlirModule module, const CodegenOptions *options, ObjectFile *object);

#endif
