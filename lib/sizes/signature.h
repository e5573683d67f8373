// What the caller of a compiled function must know: its types, and the rules for their sizes.
#ifndef NORM_SIZES_SIGNATURE_H
#define NORM_SIZES_SIGNATURE_H

#include "lib/sizes/rules.h"
#include "lib/support/element.h"

// An argument or a result.
typedef struct {
  MlirType type;
  Element scalar;
  // A plain scalar, which only an argument can be. It has rank 0.
  bool is_by_value;
  Shape shape;
  // For each axis of a result that has a dynamic one, the step that gives its size.
  int size_steps[MAX_RANK];
} Port;

bool port_is_dynamic(const Port *port);

typedef struct {
  MlirLocation location;
  // The context owns it.
  MlirStringRef name;
  Port *arguments;
  int argument_count;
  Port *results;
  int result_count;
  SizeRules rules;
} Interface;

// Reads a function's name and types, and leaves the rules empty. Reports a type that can't be
// passed. Deinitialize even after a failure.
bool interface_init(Interface *interface, MlirOperation function);
void interface_deinit(Interface *interface);

#endif
