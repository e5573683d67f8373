// Sizes and reshapes of ranked tensors, and linalg.generic.
#ifndef NORM_BUILDER_TENSOR_H
#define NORM_BUILDER_TENSOR_H

#include "lib/builder/ir.h"

// A shape with the values of its dynamic sizes.
typedef struct {
  Shape shape;
  Value sizes[MAX_LOOPS];
} Extents;

// Of a tensor or memref.
Value ir_dim(Builder *b, Value shaped, int axis);
// Always as an op on that very value.
Value ir_dim_op(Builder *b, Value shaped, int axis);
Extents ir_extents(Builder *b, Value shaped);
Value ir_count(Builder *b, const Extents *extents, AxisSet axes);
// With size 1 on the axes.
Extents extents_reduced(const Extents *extents, AxisSet axes);
// Without the axes. Sets `loops` to those that are left.
Extents extents_without(const Extents *extents, AxisSet axes, int *loops);
// Copies out the sizes that the shape leaves dynamic, and returns their number.
int dynamic_sizes(const Extents *extents, Value *sizes);
// Reads a list of numbers whose dynamic ones are the operands from `next` on. Returns its length.
int ir_mixed_list(Builder *b, MlirOperation op, const char *name, int *next, Value *values);

Value ir_empty(Builder *b, const Extents *extents, MlirType element);
// A tensor.extract_slice or a memref.subview, with steps of 1.
Value ir_part(Builder *b, Value shaped, const Extents *offsets, const Extents *sizes);
// A tensor.insert_slice at the start of a tensor.
Value ir_insert_part(Builder *b, Value part, Value tensor, const Extents *sizes);

// Which neighbouring axes of a reshape's longer shape are one axis of the shorter: `starts` has the
// first axis of each group.
Value ir_expand(Builder *b, Value tensor, const Extents *expanded, AxisSet starts);
Value ir_collapse(Builder *b, Value tensor, const Shape *collapsed, AxisSet starts);
// A tensor.cast, unless the tensor has that type.
Value ir_cast_tensor(Builder *b, Value tensor, MlirType type);
// A tensor.bitcast of a ranked tensor, unless that changes nothing or undoes another.
Value ir_bitcast_tensor(Builder *b, Value tensor, Element element);

enum { MAX_GENERIC_OPERANDS = 80, CONSTANT_ZERO = -1 };

// A linalg.generic under construction. Set `rank` and `reduced`, add the inputs and then the
// outputs, open it, emit the body and close it.
typedef struct {
  int rank;
  AxisSet reduced;
  int input_count;
  int count;
  Value operands[MAX_GENERIC_OPERANDS];
  MlirAttribute maps[MAX_GENERIC_OPERANDS];
  MlirOperation op;
  MlirBlock body;
} Generic;

// `loops` has the loop that each of the tensor's axes follows, or CONSTANT_ZERO. Null means loop i
// for axis i. These return a handle for generic_element, and skip a null tensor.
int generic_input(Generic *generic, Value tensor, const int *loops);
int generic_output(Generic *generic, Value tensor, const int *loops);
// An input that broadcasts as in NumPy.
int generic_broadcast_input(Generic *generic, Value tensor);
void generic_open(Builder *b, Generic *generic);
// First adds an empty tensor as the only output.
void generic_open_empty(Builder *b, Generic *generic, const Extents *extents, MlirType element);
// The body's argument for an operand, or null for a skipped one.
Value generic_element(const Generic *generic, int handle);
// Yields `values`, one for each output, and replaces them with the op's results.
void generic_close(Builder *b, Generic *generic, Value *values);
// The same, for one output.
Value generic_yield(Builder *b, Generic *generic, Value value);

// Opens an elementwise op from one tensor to one of `element`, and returns the body's argument.
Value generic_open_map(Builder *b, Generic *generic, Value tensor, Element element);

Value ir_convert_tensor(Builder *b, Value tensor, Element element);
// The product is taken in the tensor's type, or in `element` if that is wider.
Value ir_multiply_tensor(Builder *b, Value tensor, double factor, Element element);
// `y` broadcasts onto `x`, which has those extents.
Value ir_add_tensors(Builder *b, Value x, Value y, const Extents *extents, Element element);
// A named linalg op whose body yields its input.
Value ir_named_copy(Builder *b, const char *name, Value source, Value destination,
                    Attribute attribute);
Value ir_fill(Builder *b, Value tensor, double value);

#endif
