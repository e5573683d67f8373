// A kernel's buffers, and the one place that reads, writes and converts their elements.
#ifndef NORM_SIMD_ACCESS_H
#define NORM_SIMD_ACCESS_H

#include "lib/builder/formulas.h"
#include "lib/conversions/simd/sweep.h"
#include "lib/kernel/plan.h"

// Each operand has a layout. The output and the sum have the input's.
enum { LAYOUT_STATISTICS = OPERAND_COUNT, LAYOUT_COUNT };

typedef struct {
  Builder *b;
  const Problem *problem;
  const Plan *plan;
  MlirBlock entry;
  Value operands[OPERAND_COUNT];
  Value results[RESULT_COUNT];
  Value sizes[MAX_DIMS];
  Value strides[LAYOUT_COUNT][MAX_DIMS];
  // Whether the stores that are being emitted bypass the caches.
  bool is_streaming;
} Kernel;

// Reads the arguments of OperandBuffers off a function's entry block.
void kernel_init(Kernel *k, Builder *b, const Problem *problem, MlirBlock entry);

// An element, by its offset in each layout.
typedef struct {
  Value offsets[LAYOUT_COUNT];
} Position;

Position position_origin(const Kernel *k);
Position position_moved(const Kernel *k, Position from, int dim, Value steps);

// Nested loops over the dimensions `dims`, up to `extents`. The block finds itself at `nest.at`.
typedef struct {
  AxisSet dims;
  const Value *extents;
  Position at;
  Carried carried;

  Loop loops[MAX_DIMS];
  bool is_open;
} Nest;

#define IR_NEST(k, nest, ...)                                                                      \
  for (Nest nest = nest_open(k, (Nest){__VA_ARGS__}); (nest).is_open; nest_close(k, &(nest)))
Nest nest_open(const Kernel *k, Nest nest);
void nest_close(const Kernel *k, Nest *nest);

// A vector of elements that follow one another along `dim`, and on through the dimensions that the
// plan walks as one with it. Without `lanes`, the one element at `start`.
typedef struct {
  const Position *start;
  int dim;
  const Lanes *lanes;
} Span;

// Exactly, in f32 or f64. A scalar if the operand is broadcast along the span, and null if absent.
Value load_exact(const Kernel *k, Operand operand, Span span);
// The same, in the type of the arithmetic.
Value load_operand(const Kernel *k, Operand operand, Span span);
// s: the input, plus the skip if there is one.
Value load_input(const Kernel *k, Span span);
void store_result(const Kernel *k, Result result, Span span, Value value);

// Loads what `line` leaves out, and stores the output and the sum.
typedef struct {
  Line line;
  bool has_scale;
  bool has_bias;
} Composed;
void emit_output(const Kernel *k, Composed composed, Span span);

// Of a sweep's vectors, only those that start a cache line prefetch: `steps` along `dim` ahead.
void prefetch_inputs(const Kernel *k, const Sweep *sweep, const Position *at, int dim, Value steps);
void prefetch_outputs(const Kernel *k, const Sweep *sweep, const Position *at);

// Scratch on the stack, in the type of the arithmetic.
Value allocate_table(const Kernel *k, int64_t size);
// These pass a null table or value by.
Value load_table(const Kernel *k, Value table, Value offset, int lanes);
void store_table(const Kernel *k, Value value, Value table, const Lanes *at);

#endif
