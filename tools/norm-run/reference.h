// docs/ops.md in f64. It is naive on purpose, and takes from the dialect only an op's attributes.
#ifndef NORM_RUN_REFERENCE_H
#define NORM_RUN_REFERENCE_H

#include "dialect/op.h"
#include "tools/common/array.h"

// Arrays of f64, neither rounded nor quantized. An op that computes no statistics leaves theirs
// empty.
typedef struct {
  Array results[RESULT_COUNT];
  // Of the data behind each mean.
  Array deviation;
  // How far s, and through it y, may be from the values above because an input gate's activation is
  // not exact. Empty without such a gate.
  Array sum_slack;
  Array output_slack;
  // The same for each mean, and each deviation. Zero without such a gate.
  Array mean_slack;
  Array found_scale_slack;
  // For each gradient: how large its terms are, and how far it may be off because of that gate or
  // because an activation is so near a kink that rounding picks the side.
  Array gradient_size[RESULT_COUNT];
  Array gradient_slack[RESULT_COUNT];
} ReferenceOutput;

// `operands` is indexed by Operand, and absent ones are zeroed. Deinitialize the output even after
// a failure, which means that memory ran out.
// `gate_error` is that of an activation in f32, relative to 1 + its value.
bool reference_evaluate(const NormOp *op, const Array *operands, double gate_error,
                        ReferenceOutput *output);
bool reference_differentiate(const NormOp *op, const Array *operands, double gate_error,
                             ReferenceOutput *output);
typedef struct {
  Element element;
  double scale;
  double zero_point;
} Quantization;

// Of element i of the output. `found` has the scales that the op returned, if it finds them.
Quantization quantization_at(const NormOp *op, const Array *operands, const Array *found,
                             int64_t i);
double reference_quantize(Quantization how, double v);
double reference_activate(const NormOp *op, Activation activation, double y);
long double reference_divisor(const NormOp *op, long double variance);
void reference_output_deinit(ReferenceOutput *output);

#endif
