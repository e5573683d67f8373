// What the caller of a compiled function must know: its types, and the rules for their sizes.
#ifndef NORM_SIZES_INTERFACE_H
#define NORM_SIZES_INTERFACE_H

#include "lib/sizes/rules.h"
#include "lib/support/element.h"

// An argument or a result.
typedef struct {
  MlirType type;
  Element scalar;
  // A plain scalar, which only an argument can be. It has rank 0.
  bool is_by_value;
  Shape shape;
  // For each dynamic axis of a result, the step that gives its size.
  int size_steps[MAX_RANK];
} Port;

bool port_is_dynamic(const Port *port);

typedef struct {
  MlirLocation location;
  // The export name, which the context owns.
  MlirStringRef name;
  Port *arguments;
  int argument_count;
  Port *results;
  int result_count;
  SizeRules rules;
} Interface;

typedef struct {
  Interface *functions;
  int count;
} Interfaces;

// Describes the public functions, in order, of a module that rename_symbols has been through.
// Reports a type that can't be passed, or a result whose size the arguments' sizes don't give.
// Deinitialize even after a failure.
bool interfaces_init(Interfaces *interfaces, MlirModule module);
void interfaces_deinit(Interfaces *interfaces);

#endif
