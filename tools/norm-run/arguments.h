// Gives a function its arguments. On failure these print the cause, and some of the arrays may
// need deinitializing.
#ifndef NORM_RUN_ARGUMENTS_H
#define NORM_RUN_ARGUMENTS_H

#include "lib/sizes/interface.h"
#include "tools/common/array.h"
#include "tools/common/command_line.h"

// Whether a shape has the port's rank and static sizes.
bool shape_fits_port(const Shape *shape, const Port *port);

// From one .npy file for each, converted to the argument's type.
bool read_arguments(const Interface *interface, WordList paths, Array *arguments);

// `shapes`, as in "8x768", are for the first few arguments that have a dynamic size. The sizes
// of the others are chosen to suit the function's rules.
bool make_random_arguments(const Interface *interface, MlirOperation function, WordList shapes,
                           int seed, Array *arguments);

#endif
