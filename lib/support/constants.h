// Tensor constants of f16, bf16, f32 and f64: read in place as doubles, and written from them.
#ifndef NORM_SUPPORT_CONSTANTS_H
#define NORM_SUPPORT_CONSTANTS_H

#include "lib/support/element.h"

// Borrows its bytes, which for an attribute live as long as the context.
typedef struct {
  Element format;
  // Null for a splat.
  const void *bytes;
  double splat;
  // Empty unless the constant is a dense_resource.
  MlirStringRef resource_name;
} Constant;

// Of a float, dense or dense_resource attribute. False for any other, and for a resource whose data
// is elided or of the wrong size.
bool constant_of_attribute(MlirAttribute attribute, Constant *constant);
// Of the result of an arith.constant or tosa.const.
bool constant_of_value(MlirValue value, Constant *constant);
// `index` counts in row-major order.
double constant_at(const Constant *constant, int64_t index);

// An element of a dense or dense_resource attribute of signless i32 or i64, or of a splat of any
// narrower width. False for any other.
bool constant_integer_at(MlirAttribute attribute, int64_t index, int64_t *value);

// A dense_resource, which takes over bytes from malloc.
MlirAttribute resource_attribute(MlirType type, MlirStringRef name, void *bytes, size_t size,
                                 size_t alignment);

// The elements of a constant in the making.
typedef struct {
  MlirType element;
  Element format;
  int64_t count;
  void *bytes;
} ConstantBuffer;

// Starts as zeros. False if the type is none of the four, or memory runs out.
bool constant_buffer_init(ConstantBuffer *buffer, MlirType element, int64_t count);
void constant_buffer_deinit(ConstantBuffer *buffer);
// Rounds once, to nearest even. Returns whether what it stored is finite.
bool constant_buffer_set(ConstantBuffer *buffer, int64_t index, double value);
// Valid until the buffer is finished or released.
Constant constant_buffer_view(const ConstantBuffer *buffer);
// Empties the buffer into an attribute of a tensor type with as many elements. Given a name, all
// but small ones become a dense_resource, which takes the bytes over without a copy.
MlirAttribute constant_buffer_finish(ConstantBuffer *buffer, MlirType type,
                                     MlirStringRef resource_name);

#endif
