// The one primitive that creates ops, and short ways to make their types and attributes.
//
// C leaves the order of a call's arguments open, so no argument list may hold more than one call
// that emits IR.
#ifndef NORM_BUILDER_IR_H
#define NORM_BUILDER_IR_H

#include "lib/support/inspect.h"
#include "lib/support/shape.h"
#include "lib/support/text.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Rewrite.h>

typedef MlirValue Value;
#define NO_VALUE ((Value){0})

// How a target wants float arithmetic spelled. All false leaves it to the math and arith dialects.
typedef struct {
  // Use polynomials in f32, where the op would become a scalar library call or has no counterpart.
  bool expands_exp;
  bool expands_erf;
  // Every f64 stands in for an f32, so polynomials that are good to 1e-10 serve it too.
  bool is_widened;
  // Use a GPU's own exponential and reciprocal in activations, which are off by a few last places.
  bool approximates;
  // Convert bf16 with integer ops. bf16.h explains `guards_nan`.
  bool expands_bf16;
  bool guards_nan;
  // Convert f16 with integer and f32 ops.
  bool expands_f16;
  // Compare magnitudes as integers, where arith.maximumf is slow or drops a NaN.
  bool orders_by_bits;
  // The target may reassociate float arithmetic, and may give any value for an overflow.
  bool may_reassociate;
  // The target may fuse a multiply with an add, and drop a rounding that is widened again.
  bool may_contract;
  // The functions of pair.h keep their rounding errors in low words.
  bool is_double_word;
} MathStyle;

typedef struct {
  MlirRewriterBase rewriter;
  MlirContext context;
  MlirLocation location;
  MathStyle style;
} Builder;

// Emits before an op, at that op's location.
Builder builder_before(MlirRewriterBase rewriter, MlirOperation op);
Builder builder_at_end(MlirRewriterBase rewriter, MlirBlock block, MlirLocation location);

// One with a null value is left out.
typedef struct {
  const char *name;
  MlirAttribute value;
} Attribute;

typedef struct {
  const char *name;
  const Value *operands;
  int operand_count;
  const MlirType *results;
  int result_count;
  const Attribute *attributes;
  int attribute_count;
  int region_count;
} OpSpec;

#define IR_LIST(type, field, ...)                                                                  \
  .field##s = (type[]){__VA_ARGS__}, .field##_count = COUNT_OF(((type[]){__VA_ARGS__}))
#define OPERANDS(...) IR_LIST(Value, operand, __VA_ARGS__)
#define RESULTS(...) IR_LIST(MlirType, result, __VA_ARGS__)
#define ATTRIBUTES(...) IR_LIST(Attribute, attribute, __VA_ARGS__)

// ir_op(b, "arith.negf", OPERANDS(x), RESULTS(type)) gives the op, and ir_value its first result.
#define ir_op(b, ...) ir_create(b, &(OpSpec){.name = __VA_ARGS__})
#define ir_value(b, ...) op_result(ir_op(b, __VA_ARGS__), 0)
MlirOperation ir_create(Builder *b, const OpSpec *spec);

// Gives a region of an op its block, and goes on emitting in there.
MlirBlock ir_enter(Builder *b, MlirOperation op, int region, const MlirType *arguments, int count);
// Goes on emitting after the op.
void ir_leave(Builder *b, MlirOperation op);

// These tell the pattern driver of the change. The last returns true, as a pattern then does.
void ir_set_operand(Builder *b, MlirOperation op, intptr_t index, Value value);
void ir_set_attribute(Builder *b, MlirOperation op, const char *name, MlirAttribute value);
bool ir_replace_op(Builder *b, MlirOperation op, Value value);

void fill_values(Value *values, int count, Value value);

MlirType ir_index_type(Builder *b);
MlirType ir_integer_type(Builder *b, int bits);
MlirType ir_element_type(Builder *b, Element element);

// The scalar itself for one lane.
MlirType ir_lanes_type(MlirType scalar, int lanes);

// A memref of rank 1.
MlirType ir_flat_buffer_type(MlirType element, int64_t size);

MlirAttribute ir_bool_attribute(Builder *b, bool value);
MlirAttribute ir_integer_attribute(Builder *b, int bits, int64_t value);
MlirAttribute ir_string_attribute(Builder *b, const char *value);
MlirAttribute ir_unit_attribute(Builder *b);
// For the enums of other dialects, which the C API can't construct.
MlirAttribute ir_parse_attribute(Builder *b, const char *text);
#define SEGMENTS(b, ...)                                                                           \
  {"operandSegmentSizes", mlirDenseI32ArrayGet((b)->context, COUNT_OF(((int32_t[]){__VA_ARGS__})), \
                                               (int32_t[]){__VA_ARGS__})}

#endif
