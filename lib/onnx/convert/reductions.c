// The sums and means with which exporters spell norms out, as linalg, and LpNormalization.
#include "lib/onnx/convert/node_kinds.h"

#include "dialect/build.h"
#include "lib/builder/arith.h"
#include "lib/onnx/convert/norm_node.h"
#include "lib/onnx/convert/sizes.h"
#include <float.h>
#include <math.h>

// The steps that a reduction has besides its sum.
enum { SQUARES = 1, DIVIDES = 2, TAKES_ROOT = 4 };

// linalg adds the terms in one long chain, which in f32 would lose digits as it grows.
static Value emit_reduction(Builder *b, Value x, AxisSet axes, bool keeps_axes, int steps) {
  Element element = float_in(x);
  Element wide = ELEMENT_F64;
  Extents extents = ir_origin_extents(b, x);
  int loops[MAX_RANK];
  Extents kept = extents_without(&extents, axes, loops);
  Generic reduction = {.rank = extents.shape.rank, .reduced = axes};
  generic_input(&reduction, x, NULL);
  generic_output(&reduction, ir_fill(b, ir_empty(b, &kept, ir_element_type(b, wide)), 0), loops);
  generic_open(b, &reduction);
  Value term = ir_convert(b, generic_element(&reduction, 0), wide);
  term = steps & SQUARES ? ir_mul(b, term, term) : term;
  Value sum = generic_yield(b, &reduction, ir_add(b, generic_element(&reduction, 1), term));

  Value count =
      steps & DIVIDES ? ir_index_to_float(b, ir_count(b, &extents, axes), wide) : NO_VALUE;
  Extents result = keeps_axes ? extents_reduced(&extents, axes) : kept;
  Generic finish = {.rank = result.shape.rank};
  generic_input(&finish, sum, keeps_axes ? loops : NULL);
  generic_open_empty(b, &finish, &result, ir_element_type(b, element));
  Value value = generic_element(&finish, 0);
  value = count.ptr ? ir_div(b, value, count) : value;
  value = steps & TAKES_ROOT ? ir_unary(b, "math.sqrt", value) : value;
  // In two plain steps: rounding to a half type at once takes bit operations, which hide a norm
  // from --norm-raise.
  return generic_yield(
      b, &finish,
      ir_convert(b, ir_convert(b, value, element_for_arithmetic(element, ELEMENT_F32)), element));
}

static bool replace_with_reduction(Node *node, int operands, Value x, AxisSet axes,
                                   bool keeps_axes) {
  Extents extents = {.shape = shape_of_value(x)};
  Extents result = keeps_axes ? extents_reduced(&extents, axes)
                              : extents_without(&extents, axes, (int[MAX_RANK]){0});
  node_expect(node, 0, shape_tensor_type(&result.shape, scalar_of(type_of(x))));
  int steps = node->kind->form;
  return node_finish(node, operands, 1) &&
         node_replace_with(node, axes || steps & SQUARES
                                     ? emit_reduction(node->b, x, axes, keeps_axes, steps)
                                     : x);
}

static bool convert_reduce(Node *node) {
  Value x = node_floats(node, 0, "data", false);
  int64_t list[MAX_RANK];
  int count = node_integer_list(node, "axes", 1, list);
  bool keeps_axes = node_flag(node, "keepdims", true);
  bool empty_means_none = node_flag(node, "noop_with_empty_axes", false);
  if (node->failed)
    return false;
  int rank = rank_of(x);
  AxisSet axes = count > 0          ? node_axes(node, list, count, rank)
                 : empty_means_none ? 0
                                    : ALL_AXES(rank);
  return replace_with_reduction(node, 2, x, axes, keeps_axes);
}

static bool convert_global_pool(Node *node) {
  Value x = node_floats(node, 0, "X", false);
  return x.ptr && replace_with_reduction(node, 1, x, ALL_AXES(rank_of(x)) & ~ALL_AXES(2), true);
}

// An L2 norm is an RMS norm over the root of a static length. The floor gives zeros for zeros, as
// ONNX Runtime does.
static bool convert_lp_norm(Node *node) {
  Value x = node_floats(node, 0, "input", false);
  int axis = x.ptr ? node_axis(node, "axis", node_integer(node, "axis", -1), rank_of(x)) : 0;
  if (node_integer(node, "p", 2) != 2 || node->failed || shape_of_value(x).sizes[axis] <= 0 ||
      !node_finish_with(node, 1, type_of(x)))
    return false;
  NormOp op = norm_op_defaults(OP_RMS_NORM, x);
  op.axes = BIT(axis);
  op.epsilon = DBL_MIN;
  op.epsilon_at = EPSILON_AT_FLOOR;
  op.operands[OPERAND_SCALE] = ir_constant(
      node->b,
      float_tensor_type(node, (Shape){0}, element_for_arithmetic(float_in(x), ELEMENT_F32)),
      1 / sqrt((double)shape_of_value(x).sizes[axis]));
  ir_norm_op(node->b, &op);
  return node_replace_with(node, op.results[RESULT_OUTPUT]);
}

const NodeKind REDUCTION_NODES[] = {
    {NULL, "LpNormalization", convert_lp_norm},
    {NULL, "ReduceMean", convert_reduce, .form = DIVIDES},
    {NULL, "ReduceSum", convert_reduce},
    {NULL, "ReduceSumSquare", convert_reduce, .form = SQUARES},
    {NULL, "ReduceL2", convert_reduce, .form = SQUARES | TAKES_ROOT},
    // tf2onnx writes it for a mean over the spatial axes.
    {NULL, "GlobalAveragePool", convert_global_pool, .form = DIVIDES},
    // onnx-mlir's name for it before opset 18.
    {NULL, "ReduceMeanV13", convert_reduce, .form = DIVIDES},
    {0},
};
