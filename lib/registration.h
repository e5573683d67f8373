// What the tools need beyond the public header.
#ifndef NORM_REGISTRATION_H
#define NORM_REGISTRATION_H

#include <norm/norm.h>

// Inserts this dialect, and all of upstream's with their extensions.
void register_dialects(MlirDialectRegistry registry);

#endif
