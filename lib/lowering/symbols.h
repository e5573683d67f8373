// Moves a program's names out of the way of the C library's, and makes them safe to print.
#ifndef NORM_LOWERING_SYMBOLS_H
#define NORM_LOWERING_SYMBOLS_H

#include "lib/support/inspect.h"

// MLIR puts this before the name of a function's C interface.
#define C_INTERFACE_PREFIX "_mlir_ciface_"
// After rename_symbols, a public function's name is this and then its export name.
#define EXPORT_PREFIX "export."

// Makes it the module's only public function, and drops what it doesn't use.
bool isolate_function(MlirModule module, MlirOperation function);

// Renames all that the module defines. Declarations keep their names, for the linker to resolve.
bool rename_symbols(MlirModule module);
// Of a renamed public function: its old name, with '_' for each character that a C identifier
// can't hold, and a number after it if that made two names the same.
MlirStringRef export_name(MlirOperation function);

#endif
