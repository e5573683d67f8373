// Checks each norm op of a running program against the reference. A call after the op hands over
// its operands and results, so other ops around it, loops and calls make no difference. On a device
// without callbacks, the function returns them after its own results instead.
#ifndef NORM_RUN_CHECK_H
#define NORM_RUN_CHECK_H

#include "tools/norm-run/device.h"

#include <stdio.h>

typedef struct Checker Checker;

// Instruments a function, and drops the rest of the module. Returns null on failure, as for a
// function without a norm op.
Checker *checker_create(MlirModule module, const char *function, const Device *device);
void checker_destroy(Checker *checker);
// Defines what the instrumented module calls, for as long as the checker lives.
void checker_add_symbols(const Checker *checker, NormCompileOptions *options);
// After a run on a device without callbacks, takes the results that instrumenting added.
void checker_observe_results(Checker *checker, const Array *added);
// After a run, prints the largest error, or returns false. Wrong values have been reported by then.
bool checker_conclude(const Checker *checker, FILE *stream);

#endif
