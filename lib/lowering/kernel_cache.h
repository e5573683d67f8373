// One kernel for each distinct recipe in a module.
//
// A kernel carries a hash of its recipe and its back end's options, so the module itself says which
// kernels it has. A cache only saves reading that again.
#ifndef NORM_LOWERING_KERNEL_CACHE_H
#define NORM_LOWERING_KERNEL_CACHE_H

#include "lib/kernel/recipe.h"
#include "lib/support/pointer_map.h"

typedef struct {
  // Adds a function with the arguments of lib/kernel/arguments.h to the symbol table's module.
  MlirOperation (*emit)(Builder *b, MlirSymbolTable symbols, const char *name, const Recipe *recipe,
                        const void *options);
  // Appends all of the options that the function depends on.
  void (*describe)(const void *options, Text *text);
  const void *options;
  // Whether its kernels take views, and work in place.
  bool takes_views;
  // As for may_be_view.
  bool dense_arguments;
  // Whether a call allocates its results in a GPU's memory, and copies constants there.
  bool is_on_device;
} BackEnd;

// A name that ends in the hash. Empty if memory runs out.
Description unique_kernel_name(const Recipe *recipe, const BackEnd *back_end);

// Start from `KernelCache cache = {0}`. It is valid while nobody else changes the modules' symbols.
typedef struct {
  MlirOperation module;
  MlirSymbolTable symbols;
  PointerMap kernels;
} KernelCache;

void kernel_cache_deinit(KernelCache *cache);
// Finds or emits the kernel. Reports and returns null if memory runs out.
MlirOperation kernel_for(KernelCache *cache, MlirOperation module, const Recipe *recipe,
                         const BackEnd *back_end, MlirLocation location);

#endif
