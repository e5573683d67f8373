#include "lib/kernel/linalg/domain.h"

//===--- Extents ---===//

void extents_set(Extents *extents, int axis, Value size) {
  extents->shape.sizes[axis] = static_value(size);
  extents->sizes[axis] = size;
}

void extents_append(Extents *extents, Value size) {
  extents_set(extents, extents->shape.rank++, size);
}

Value extents_size(Builder *b, const Extents *extents, int axis) {
  return ir_count(b, extents, BIT(axis));
}

static Extents with_factors(const Extents *extents, int axis, const Extents *factors) {
  Extents split = {0};
  for (int own = 0; own < extents->shape.rank; own++)
    for (int i = 0; i < (own == axis ? factors->shape.rank : 1); i++) {
      const Extents *from = own == axis ? factors : extents;
      split.sizes[split.shape.rank] = from->sizes[own == axis ? i : own];
      split.shape.sizes[split.shape.rank++] = from->shape.sizes[own == axis ? i : own];
    }
  return split;
}

// The axes from `first` up to the next of `starts`.
static AxisSet group_at(AxisSet starts, int first, int rank) {
  int next = next_bit(starts, first + 1);
  return ALL_AXES(next < 0 ? rank : next) & ~bits_below(first);
}

//===--- Tensors ---===//

Value ir_slice_axis(Builder *b, Value tensor, int axis, Value start, Value length) {
  int64_t size = shape_of_value(tensor).sizes[axis];
  if (size != DYNAMIC_SIZE && size == static_value(length))
    return tensor;
  Extents sizes = ir_extents(b, tensor);
  Extents offsets = {.shape.rank = sizes.shape.rank};
  extents_set(&sizes, axis, length);
  extents_set(&offsets, axis, start);
  // MLIR 22 takes any slice of a dimension of size 0 to be out of bounds.
  for (int other = 0; other < sizes.shape.rank; other++)
    if (sizes.shape.sizes[other] == 0)
      return ir_empty(b, &sizes, scalar_of(type_of(tensor)));
  return ir_part(b, tensor, &offsets, &sizes);
}

Value ir_split_axis(Builder *b, Value tensor, int axis, const Extents *factors) {
  Extents extents = ir_extents(b, tensor);
  extents = with_factors(&extents, axis, factors);
  AxisSet added = bits_below(axis + factors->shape.rank) & ~bits_below(axis + 1);
  return ir_expand(b, tensor, &extents, ALL_AXES(extents.shape.rank) & ~added);
}

Value ir_join_axes(Builder *b, Value tensor, AxisSet starts) {
  Shape shape = shape_of_value(tensor);
  Shape joined = {0};
  starts &= ALL_AXES(shape.rank);
  FOR_EACH_BIT(first, starts)
    joined.sizes[joined.rank++] = shape_count(&shape, group_at(starts, first, shape.rank));
  return ir_collapse(b, tensor, &joined, starts);
}

//===--- Domains ---===//

Input input_along(Value tensor, AxisSet along) {
  Input input = {tensor};
  int axis = 0;
  FOR_EACH_BIT(loop, along)
    input.loops[axis++] = loop;
  return input;
}

// The input's axis that follows a loop, or -1.
static int axis_of(const Input *input, int loop) {
  for (int axis = 0; input->tensor.ptr && axis < rank_of(input->tensor); axis++)
    if (input->loops[axis] == loop)
      return axis;
  return -1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `input` is declared here.
#define FOR_EACH_INPUT(input, domain)                                                              \
  for (Input *input = (domain)->inputs; (input) < (domain)->inputs + INPUT_COUNT; (input)++)       \
    if ((input)->tensor.ptr)
// NOLINTEND(bugprone-macro-parentheses)

static void join_input(Builder *b, Input *input, AxisSet loop_starts) {
  AxisSet starts = 0;
  for (int axis = 0; axis < rank_of(input->tensor); axis++) {
    int loop = input->loops[axis];
    if (loop != CONSTANT_ZERO && !HAS_BIT(loop_starts, loop))
      continue;
    input->loops[count_bits(starts)] =
        loop == CONSTANT_ZERO ? loop : count_bits(loop_starts & bits_below(loop));
    starts |= BIT(axis);
  }
  input->tensor = ir_join_axes(b, input->tensor, starts);
}

void domain_join(Builder *b, Domain *domain) {
  const Extents old = domain->loops;
  const AxisSet reduced = domain->reduced;
  AxisSet starts = ALL_AXES(old.shape.rank) & ~(reduced & reduced << 1);
  FOR_EACH_BIT(loop, reduced & ~starts)
    FOR_EACH_INPUT(input, domain)
  starts |= (axis_of(input, loop - 1) < 0) != (axis_of(input, loop) < 0) ? BIT(loop) : 0;
  FOR_EACH_INPUT(input, domain)
  join_input(b, input, starts);
  domain->loops.shape.rank = 0;
  domain->reduced = 0;
  FOR_EACH_BIT(first, starts) {
    domain->reduced |= HAS_BIT(reduced, first) ? BIT(domain->loops.shape.rank) : 0;
    extents_append(&domain->loops, ir_count(b, &old, group_at(starts, first, old.shape.rank)));
  }
}

void domain_slice(Builder *b, Domain *domain, int loop, Value start, Value length) {
  FOR_EACH_INPUT(input, domain)
  if (axis_of(input, loop) >= 0)
    input->tensor = ir_slice_axis(b, input->tensor, axis_of(input, loop), start, length);
  extents_set(&domain->loops, loop, length);
}

void domain_split(Builder *b, Domain *domain, int loop, const Extents *factors) {
  int added = factors->shape.rank - 1;
  FOR_EACH_INPUT(input, domain) {
    const Input old = *input;
    int *next = input->loops;
    for (int axis = 0; axis < rank_of(old.tensor); axis++)
      for (int i = 0; i <= (old.loops[axis] == loop ? added : 0); i++)
        *next++ = old.loops[axis] + (old.loops[axis] > loop ? added : i);
    if (axis_of(&old, loop) >= 0)
      input->tensor = ir_split_axis(b, old.tensor, axis_of(&old, loop), factors);
  }
  domain->loops = with_factors(&domain->loops, loop, factors);
  AxisSet outer = domain->reduced & bits_below(loop);
  domain->reduced = outer | ALL_AXES(added) << loop | (domain->reduced & ~outer) << added;
}
