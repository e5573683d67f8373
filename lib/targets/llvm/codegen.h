// From a module on tensors to an object file, for the JIT and for ahead-of-time output alike.
#ifndef NORM_TARGETS_LLVM_CODEGEN_H
#define NORM_TARGETS_LLVM_CODEGEN_H

#include "lib/lowering/lowering.h"
#include "lib/support/text.h"
#include "lib/targets/llvm/weights.h"

// Followed by an export name. `void (void *const *arguments)` calls that function with a pointer
// to each of its descriptors and plain scalars.
#define PACKED_ENTRY_PREFIX "packed."

// The object's only global symbols: one of these for each public function.
typedef enum {
  EXPORT_C_INTERFACES,
  EXPORT_PACKED_ENTRIES,
  // The same, but the weights stay in the object.
  EXPORT_PACKED_ENTRIES_WHOLE,
} Exports;

typedef struct {
  Text bytes;
  bool calls_openmp;
  // With packed entries, the constants that the loader must define.
  Weights weights;
} ObjectFile;

// Whether a function of that name is one of libomp's.
bool is_of_openmp(MlirStringRef name);

// Lowers, in place, a module that rename_symbols has been through. The object is position-
// independent. The caller deinitializes the bytes, and frees the list of weights.
bool compile_to_object(MlirModule module, const ToLlvmOptions *options, Exports exports,
                       ObjectFile *object);

#endif
