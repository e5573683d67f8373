// Gives a call its arguments. These print the cause of a failure.
#ifndef NORM_RUN_ARGUMENTS_H
#define NORM_RUN_ARGUMENTS_H

#include "tools/common/command_line.h"
#include "tools/norm-run/call.h"

// Whether a shape has the port's rank and static sizes.
bool shape_fits_port(const Shape *shape, const NormPort *port);

// From one .npy file for each, converted to the argument's type.
bool read_arguments(const Call *call, WordList paths);

// `shapes`, as in "8x768", are for the first few arguments that have a dynamic size. The sizes
// of the others are chosen to suit the function's rules.
bool make_random_arguments(const Call *call, MlirOperation function, WordList shapes, int seed);

#endif
