// ReduceMean, with which older exporters spell norms out, as linalg.
#include "lib/onnx/convert/node.h"

#include "lib/builder/arith.h"

// linalg adds the terms in one long chain, which in f32 would lose digits as it grows.
static Value emit_mean(Builder *b, Value x, AxisSet axes, bool keeps_axes) {
  Element element = float_of(type_of(x));
  Element wide = ELEMENT_F64;
  Extents extents = ir_extents(b, x);
  int loops[MAX_RANK];
  Extents kept = extents_without(&extents, axes, loops);
  Generic reduction = {.rank = extents.shape.rank, .reduced = axes};
  generic_input(&reduction, x, NULL);
  generic_output(&reduction, ir_fill(b, ir_empty(b, &kept, ir_float_type(b, wide)), 0), loops);
  generic_open(b, &reduction);
  Value sum = ir_add(b, generic_element(&reduction, 1),
                     ir_convert(b, generic_element(&reduction, 0), wide));
  generic_close(b, &reduction, &sum);

  Value count = ir_index_to_float(b, ir_count(b, &extents, axes), wide);
  Extents result = keeps_axes ? extents_reduced(&extents, axes) : kept;
  Generic divide = {.rank = result.shape.rank};
  generic_input(&divide, sum, keeps_axes ? loops : NULL);
  generic_output(&divide, ir_empty(b, &result, ir_float_type(b, element)), NULL);
  generic_open(b, &divide);
  Value mean = ir_div(b, generic_element(&divide, 0), count);
  // In two plain steps: rounding to a half type at once takes bit operations, which hide a norm
  // from --norm-raise.
  mean = ir_convert(b, ir_convert(b, mean, element_for_arithmetic(element, ELEMENT_F32)), element);
  generic_close(b, &divide, &mean);
  return mean;
}

static bool convert_reduce_mean(Node *node) {
  Value x = node_floats(node, 0, "data", false);
  int64_t list[MAX_RANK];
  int count = node_integers(node, "axes", list);
  count = count < 0 ? node_constant_integers(node, 1, list) : count;
  bool keeps_axes = node_flag(node, "keepdims", true);
  bool empty_means_none = node_flag(node, "noop_with_empty_axes", false);
  if (node->failed)
    return false;
  Extents extents = {.shape = shape_of_value(x)};
  int rank = extents.shape.rank;
  AxisSet axes = count > 0          ? node_axes(node, list, count, rank)
                 : empty_means_none ? 0
                                    : ALL_AXES(rank);
  Extents result = keeps_axes ? extents_reduced(&extents, axes)
                              : extents_without(&extents, axes, (int[MAX_RANK]){0});
  node_expect(node, 0, shape_tensor_type(&result.shape, scalar_of(type_of(x))));
  return node_finish(node, 2, 1) &&
         node_replace_with(node, axes ? emit_mean(node->b, x, axes, keeps_axes) : x);
}

const NodeKind REDUCTION_NODES[] = {
    {NULL, "ReduceMean", convert_reduce_mean},
    // onnx-mlir's name for it before opset 18.
    {NULL, "ReduceMeanV13", convert_reduce_mean},
    {0},
};
