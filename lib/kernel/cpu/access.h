// A kernel's buffers, and the one place that reads, writes and converts their elements.
#ifndef NORM_KERNEL_CPU_ACCESS_H
#define NORM_KERNEL_CPU_ACCESS_H

#include "lib/kernel/cpu/plan.h"
#include "lib/kernel/cpu/sweep.h"
#include "lib/kernel/formulas.h"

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
  Value prefetches;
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
Position position_sum(const Kernel *k, Position a, Position b);
Position position_difference(const Kernel *k, Position a, Position b);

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

// A vector that is in the order of memory, in the order that the span's loads give.
Value in_lane_order(const Kernel *k, Span span, Value vector);
// Exactly, in f32 or f64. A scalar if the operand is broadcast along the span, and null if absent.
Value load_exact(const Kernel *k, Operand operand, Span span);
// The same, in the type of the arithmetic.
Value load_operand(const Kernel *k, Operand operand, Span span);
// s: the input, plus the skip if there is one.
Value load_input(const Kernel *k, Span span);
void store_result(const Kernel *k, Result result, Span span, Value value);

// Loads what `line` leaves out, and stores the output and the sum.
typedef struct {
  Linear line;
  bool has_scale;
  bool has_bias;
} Composed;
void emit_output(const Kernel *k, Composed composed, Span span);

// For each cache line of a sweep, prefetches the one that is `steps` along `dim` ahead (one step if
// null), or with NO_AXIS a fixed way ahead in memory. The skip goes with the input, and the
// residual with the output.
void prefetch_input(const Kernel *k, const Sweep *sweep, const Position *at, int dim, Value steps);
void prefetch_output(const Kernel *k, const Sweep *sweep, const Position *at, int dim, Value steps);

// A negative zero, which the first add folds away.
Value empty_sum(const Kernel *k, int lanes);
void add_to_total(const Kernel *k, Value term, Value *total, Value *lost);

// Scratch on the stack, in the type of the arithmetic.
Value allocate_table(const Kernel *k, int64_t size);
// These pass a null table or value by.
Value load_table(const Kernel *k, Value table, Value offset, int lanes);
void store_table(const Kernel *k, Value value, Value table, const Lanes *at);

#endif
