#include "tools/norm-run/indexing.h"

Mapping map_onto(const Shape *input, const Shape *places) {
  Mapping mapping = {.count = shape_count(places, ALL_AXES(places->rank))};
  for (int axis = 0; axis < input->rank; axis++) {
    int64_t size = places->sizes[axis];
    mapping.runs[axis] = size > 0 ? input->sizes[axis] / size : 1;
    mapping.strides[axis] = size == 1 ? 0 : shape_count(places, ~ALL_AXES(axis + 1));
  }
  return mapping;
}

Cursor cursor_at(const Array *input, int64_t index) {
  Cursor at = {input, index};
  for (int axis = input->shape.rank - 1; axis >= 0; index /= input->shape.sizes[axis--])
    at.coordinates[axis] = index % input->shape.sizes[axis];
  return at;
}

bool is_inside(const Cursor *at) {
  return at->index < at->input->count;
}

void advance(Cursor *at) {
  at->index++;
  for (int axis = at->input->shape.rank - 1; axis >= 0; axis--) {
    if (++at->coordinates[axis] < at->input->shape.sizes[axis])
      return;
    at->coordinates[axis] = 0;
  }
}

int64_t place_of(const Cursor *at, const Mapping *mapping) {
  int64_t place = 0;
  for (int axis = 0; axis < at->input->shape.rank; axis++)
    if (mapping->strides[axis] != 0)
      place += at->coordinates[axis] / mapping->runs[axis] * mapping->strides[axis];
  return place;
}

static bool has_channels(const NormOp *op) {
  return op->kind == OP_INSTANCE_NORM || op->kind == OP_GROUP_NORM || op->kind == OP_BATCH_NORM;
}

// One value per group needs no case of its own: it is a run of channels to each place.
Mapping map_parameter(const NormOp *op, const Shape *input, const Shape *parameter) {
  Shape places = *input;
  int first =
      parameter->rank == 1 && has_channels(op) ? op->channel_axis : input->rank - parameter->rank;
  for (int axis = 0; axis < input->rank; axis++) {
    bool is_covered = axis >= first && axis < first + parameter->rank;
    places.sizes[axis] = is_covered ? parameter->sizes[axis - first] : 1;
  }
  return map_onto(input, &places);
}

Shape statistics_shape(const NormOp *op, const Shape *input) {
  Shape shape = *input;
  for (int axis = 0; axis < input->rank; axis++) {
    bool is_kept = has_channels(op)
                       ? axis == op->channel_axis || (axis == 0 && op->kind != OP_BATCH_NORM)
                       : !HAS_BIT(op->axes, axis);
    shape.sizes[axis] = is_kept ? input->sizes[axis] : 1;
  }
  if (op->kind == OP_GROUP_NORM)
    shape.sizes[op->channel_axis] = op->num_groups;
  return shape;
}
