// The interfaces of a module's public functions, for a caller on the CPU.
#ifndef NORM_SIZES_INTERFACE_H
#define NORM_SIZES_INTERFACE_H

#include "lib/sizes/signature.h"

typedef struct {
  Interface *functions;
  int count;
} Interfaces;

// Describes the public functions, in order and under their export names, of a module that
// rename_symbols has been through. Reports a type that can't be passed, or a result whose size the
// arguments' sizes don't give. Deinitialize even after a failure.
bool interfaces_init(Interfaces *interfaces, MlirModule module);
void interfaces_deinit(Interfaces *interfaces);

#endif
