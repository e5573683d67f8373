// The ops that fold and fuse look for beside a norm.
#include "test/fuzz/draw.h"

#include <inttypes.h>

Tensor keep_axes(const Tensor *type, AxisSet axes) {
  Tensor kept = {.element = type->element};
  FOR_EACH_BIT(axis, axes & ALL_AXES(type->rank))
    kept.sizes[kept.rank++] = type->sizes[axis];
  return kept;
}

static void print_loops(Text *text, AxisSet axes) {
  text_printf(text, "(");
  FOR_EACH_BIT(axis, axes)
    text_printf(text, "%sd%d", axis == next_bit(axes, 0) ? "" : ", ", axis);
  text_printf(text, ")");
}

static void print_map(Text *text, const char *before, int rank, AxisSet axes) {
  text_printf(text, "%saffine_map<", before);
  print_loops(text, ALL_AXES(rank));
  text_printf(text, " -> ");
  print_loops(text, axes);
  text_printf(text, ">");
}

// Defines %n<id>_<axis>.
// A claim that contradicts a hidden size is undefined behaviour, and upstream's canonicalization
// makes invalid IR of it.
static int64_t forget_or_claim(Draw *draw, int64_t size) {
  bool may_claim = size == DYNAMIC_SIZE && !draw->has_hidden_size;
  draw->has_hidden_size = true;
  return may_claim ? draw_size(draw) : DYNAMIC_SIZE;
}

static void print_dim(Draw *draw, const Value *tensor, int axis, int id) {
  text_printf(&draw->body, "%%c%d_%d = arith.constant %d : index\n", id, axis, axis);
  text_printf(&draw->body, "%%n%d_%d = tensor.dim %%v%d, %%c%d_%d : !v%d\n", id, axis, tensor->id,
              id, axis, tensor->id);
}

// Zeros, with the dynamic sizes of those axes of `like`.
static Value add_zeros(Draw *draw, const Value *like, AxisSet axes) {
  Tensor type = keep_axes(&like->type, axes);
  Value zeros = new_value(draw, &type);
  int id = zeros.id;
  Text sizes = {0};
  FOR_EACH_BIT(axis, axes) {
    if (like->type.sizes[axis] != DYNAMIC_SIZE)
      continue;
    print_dim(draw, like, axis, id);
    text_printf(&sizes, "%s%%n%d_%d", sizes.length ? ", " : "", id, axis);
  }
  text_printf(&draw->body, "%%e%d = tensor.empty(%s) : !v%d\n", id, text_string(&sizes), id);
  text_printf(&draw->body, "%%z%d = arith.constant 0.0 : %s\n", id, type.element);
  text_printf(&draw->body, "%%v%d = linalg.fill ins(%%z%d : %s) outs(%%e%d : !v%d) -> !v%d\n", id,
              id, type.element, id, id, id);
  text_deinit(&sizes);
  return zeros;
}

static void print_with_element(Text *text, const char *lines, const char *element) {
  for (const char *c = lines; *c; c++) {
    if (*c == '$')
      text_printf(text, "%s", element);
    else
      text_append(text, c, 1);
  }
}

Access add_generic(Draw *draw, const Access *a, const Access *b, AxisSet result_axes,
                   const char *body) {
  // The loops are the first input's dimensions.
  int rank = a->value.type.rank;
  AxisSet of_b = 0, of_result = 0;
  int loop = 0;
  FOR_EACH_BIT(axis, a->axes) {
    of_b |= b && HAS_BIT(b->axes, axis) ? BIT(loop) : 0;
    of_result |= HAS_BIT(result_axes, axis) ? BIT(loop) : 0;
    loop++;
  }
  Value start = add_zeros(draw, &a->value, of_result);
  Value result = new_value(draw, &start.type);
  Text *text = &draw->body;
  text_printf(text, "%%v%d = linalg.generic {indexing_maps = [", result.id);
  print_map(text, "", rank, ALL_AXES(rank));
  if (b)
    print_map(text, ", ", rank, of_b);
  print_map(text, ", ", rank, of_result);
  text_printf(text, "], iterator_types = [");
  for (int i = 0; i < rank; i++)
    text_printf(text, "%s\"%s\"", i ? ", " : "", HAS_BIT(of_result, i) ? "parallel" : "reduction");
  if (b)
    text_printf(text, "]} ins(%%v%d, %%v%d : !v%d, !v%d)", a->value.id, b->value.id, a->value.id,
                b->value.id);
  else
    text_printf(text, "]} ins(%%v%d : !v%d)", a->value.id, a->value.id);
  text_printf(text, " outs(%%v%d : !v%d) {\n", start.id, start.id);
  const char *element = result.type.element;
  print_with_element(text, b ? "^bb0(%a: $, %b: $, %sum: $):\n" : "^bb0(%a: $, %sum: $):\n",
                     element);
  print_with_element(text, body, element);
  text_printf(text, "\nlinalg.yield %%r : %s\n} -> !v%d\n", element, result.id);
  return (Access){result, result_axes};
}

static Value draw_elementwise(Draw *draw, const Value *input) {
  static const char *const BODIES[] = {
      "%r = arith.addf %a, %b : $",
      "%r = arith.mulf %b, %a : $",
      "%r = arith.subf %a, %b : $",
      "%r = arith.divf %a, %b : $",
      "%z = arith.constant 0.0 : $\n%r = arith.maximumf %a, %z : $",
      "%z = arith.constant 0.0 : $\n%s = arith.addf %b, %a : $\n%r = arith.maximumf %s, %z : $",
      ("%u = arith.constant 1.0 : $\n%n = arith.negf %a : $\n%e = math.exp %n : $\n"
       "%d = arith.addf %e, %u : $\n%r = arith.divf %a, %d : $"),
      "%r = arith.mulf %a, %a : $",
      "%m = arith.mulf %a, %b : $\n%r = arith.addf %m, %sum : $"};
  Access a = {*input, ALL_AXES(input->type.rank)};
  Access b = {*input, a.axes};
  if (!draw_one_in(draw, 8)) {
    b.axes &= ~(AxisSet)draw_below(draw, 256);
    Tensor type = keep_axes(&input->type, b.axes);
    if (type.rank > 0 && draw_one_in(draw, 8))
      type.sizes[0] = forget_or_claim(draw, type.sizes[0]);
    b.value = draw_source(draw, &type);
  }
  return add_generic(draw, &a, &b, a.axes, DRAW_FROM(draw, BODIES)).value;
}

static Value draw_tosa(Draw *draw, const Value *input) {
  Tensor type = input->type;
  AxisSet broadcast = (AxisSet)draw_below(draw, 256) & ALL_AXES(type.rank);
  FOR_EACH_BIT(axis, broadcast)
    type.sizes[axis] = 1;
  draw_damage(draw, &type);
  Value other = draw_source(draw, &type);
  type = input->type;
  draw_damage(draw, &type);
  Value result = new_value(draw, &type);
  text_printf(&draw->body, "%%v%d = tosa.%s %%v%d, %%v%d : (!v%d, !v%d) -> !v%d\n", result.id,
              draw_one_in(draw, 4) ? "maximum" : "add", input->id, other.id, input->id, other.id,
              result.id);
  return result;
}

// A matmul or a convolution with a window of one, by the input's rank.
static Value draw_contraction(Draw *draw, const Value *input) {
  static const char *const NAMES[] = {"matmul", "conv_1d_ncw_fcw", "conv_2d_nchw_fchw"};
  Tensor output = input->type, weights = input->type;
  output.sizes[1] = draw_size(draw);
  weights.sizes[output.rank == 2 ? 0 : 1] = input->type.sizes[1];
  weights.sizes[output.rank == 2 ? 1 : 0] = output.sizes[1];
  weights.sizes[2] = weights.sizes[3] = 1;
  if (draw_one_in(draw, 4))
    weights.element = output.element = draw_element(draw);
  Value factor = draw_source(draw, &weights);
  Value start = draw_source(draw, &output);
  Value result = new_value(draw, &output);
  text_printf(&draw->body,
              "%%v%d = linalg.%s ins(%%v%d, %%v%d : !v%d, !v%d) outs(%%v%d : !v%d) -> !v%d\n",
              result.id, NAMES[output.rank - 2], input->id, factor.id, input->id, factor.id,
              start.id, start.id, result.id);
  return result;
}

// Merges the first two axes.
static Value add_collapse(Draw *draw, const Value *input) {
  const int64_t *sizes = input->type.sizes;
  Tensor type = keep_axes(&input->type, ~BIT(0));
  if (sizes[0] < 0 || sizes[1] < 0 || __builtin_mul_overflow(sizes[0], sizes[1], &type.sizes[0]))
    type.sizes[0] = DYNAMIC_SIZE;
  Value result = new_value(draw, &type);
  text_printf(&draw->body, "%%v%d = tensor.collapse_shape %%v%d [[0, 1]", result.id, input->id);
  for (int axis = 2; axis < input->type.rank; axis++)
    text_printf(&draw->body, ", [%d]", axis);
  text_printf(&draw->body, "] : !v%d into !v%d\n", input->id, result.id);
  return result;
}

// Swaps two axes.
static Value draw_transpose(Draw *draw, const Value *input) {
  int rank = input->type.rank, first = draw_below(draw, rank);
  Tensor type = input->type;
  type.sizes[first] = input->type.sizes[rank - 1];
  type.sizes[rank - 1] = input->type.sizes[first];
  Value result = new_value(draw, &type);
  text_printf(&draw->body, "%%v%d = tosa.transpose %%v%d {perms = array<i32", result.id, input->id);
  for (int axis = 0; axis < rank; axis++) {
    int source = axis == first ? rank - 1 : axis;
    text_printf(&draw->body, "%s%d", axis ? ", " : ": ", axis == rank - 1 ? first : source);
  }
  text_printf(&draw->body, ">} : (!v%d) -> !v%d\n", input->id, result.id);
  return result;
}

static Value draw_cast(Draw *draw, const Value *input) {
  Tensor type = input->type;
  int64_t *size = &type.sizes[draw_below(draw, type.rank)];
  *size = forget_or_claim(draw, *size);
  Value result = new_value(draw, &type);
  text_printf(&draw->body, "%%v%d = tensor.cast %%v%d : !v%d to !v%d\n", result.id, input->id,
              input->id, result.id);
  return result;
}

// Splits the second axis, as a group norm does.
static Value draw_expand(Draw *draw, const Value *input) {
  Tensor type = input->type;
  for (int axis = type.rank++; axis > 1; axis--)
    type.sizes[axis] = type.sizes[axis - 1];
  type.sizes[1] = type.sizes[1] % 2 == 0 && !draw_one_in(draw, 4) ? 2 : 1;
  if (type.sizes[2] != DYNAMIC_SIZE)
    type.sizes[2] /= type.sizes[1];
  Value result = new_value(draw, &type);
  int id = result.id;
  Text sizes = {0};
  for (int axis = 0; axis < type.rank; axis++) {
    text_printf(&sizes, "%s", axis ? ", " : "");
    if (type.sizes[axis] != DYNAMIC_SIZE) {
      text_printf(&sizes, "%" PRId64, type.sizes[axis]);
      continue;
    }
    print_dim(draw, input, axis - (axis > 1), id);
    text_printf(&sizes, "%%%s%d_%d", axis == 2 ? "q" : "n", id, axis - (axis > 1));
  }
  if (type.sizes[2] == DYNAMIC_SIZE)
    text_printf(&draw->body,
                "%%g%d = arith.constant %" PRId64 " : index\n"
                "%%q%d_1 = arith.divui %%n%d_1, %%g%d : index\n",
                id, type.sizes[1], id, id, id);
  text_printf(&draw->body, "%%v%d = tensor.expand_shape %%v%d [[0], [1, 2]", id, input->id);
  for (int axis = 3; axis < type.rank; axis++)
    text_printf(&draw->body, ", [%d]", axis);
  text_printf(&draw->body, "] output_shape [%s] : !v%d into !v%d\n", text_string(&sizes), input->id,
              id);
  text_deinit(&sizes);
  return result;
}

Value draw_neighbour(Draw *draw, const Value *input) {
  int kind = draw_below(draw, 9), rank = input->type.rank;
  if (kind == 8 && rank >= 2 && rank < MAX_DRAWN_RANK)
    return draw_expand(draw, input);
  if (kind == 7 && rank >= 1)
    return draw_cast(draw, input);
  if (kind == 6 && rank >= 1)
    return draw_transpose(draw, input);
  if (kind == 5 && rank >= 2)
    return add_collapse(draw, input);
  if (kind >= 3 && rank >= 2 && rank <= 4)
    return draw_contraction(draw, input);
  return kind == 2 ? draw_tosa(draw, input) : draw_elementwise(draw, input);
}
