#include "lib/transforms/fold/table.h"

#include "lib/builder/arith.h"
#include "lib/support/inspect.h"

#include <inttypes.h>

double first_term(const double *terms) {
  return terms[0];
}

double product_of_terms(const double *terms) {
  return terms[0] * terms[1];
}

double product_plus_term(const double *terms) {
  return terms[0] * terms[1] + terms[2];
}

static bool broadcast_into(Shape *shape, const Shape *other) {
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->sizes[axis] == 1)
      shape->sizes[axis] = other->sizes[axis];
    else if (other->sizes[axis] != 1 && other->sizes[axis] != shape->sizes[axis])
      return false;
  }
  return true;
}

static bool fill_table(Table *table, const TableSpec *spec, int term_count, const Shape *shape) {
  int64_t index[MAX_RANK] = {0};
  int64_t offsets[MAX_TABLE_TERMS] = {0};
  for (int i = 0; i < term_count; i++)
    offsets[i] = spec->terms[i]->offset;
  int64_t target = 0;
  for (int64_t left = shape_count(shape, ALL_AXES(shape->rank)); left > 0; left--) {
    double terms[MAX_TABLE_TERMS] = {0};
    for (int i = 0; i < term_count; i++)
      terms[i] = constant_at(&spec->terms[i]->constant, offsets[i]);
    double value = spec->formula(terms);
    if (spec->summed)
      value += constant_at(&table->known.constant, target);
    if (!constant_buffer_set(&table->buffer, target, value))
      return false;

    for (int axis = shape->rank - 1; axis >= 0; axis--) {
      bool wraps = index[axis] + 1 == shape->sizes[axis];
      int64_t step = wraps ? -index[axis] : 1;
      index[axis] += step;
      target += step * table->known.strides[axis];
      for (int i = 0; i < term_count; i++)
        offsets[i] += step * spec->terms[i]->strides[axis];
      if (!wraps)
        break;
    }
  }
  return true;
}

bool table_compute(Table *table, MlirType element, TableSpec spec) {
  Shape shape = spec.at_least ? *spec.at_least : spec.terms[0]->shape;
  int term_count = 0;
  for (; term_count < MAX_TABLE_TERMS && spec.terms[term_count]; term_count++)
    if (!broadcast_into(&shape, &spec.terms[term_count]->shape))
      return false;
  Shape kept = shape_reduced(&shape, spec.summed);
  Table computed;
  if (!shape_is_within_limit(&shape) ||
      !constant_buffer_init(&computed.buffer, element, shape_count(&kept, ALL_AXES(kept.rank))))
    return false;
  computed.known = known_row_major(constant_buffer_view(&computed.buffer), &kept);
  bool is_finite = fill_table(&computed, &spec, term_count, &shape);
  table_deinit(table);
  *table = computed;
  return is_finite;
}

void table_deinit(Table *table) {
  constant_buffer_deinit(&table->buffer);
}

bool known_reshape_or_copy(KnownTensor *known, Table *storage, MlirOperation op, Value to) {
  Reshape reshape;
  reshape_read(&reshape, op);
  if (known_reshape(known, &reshape, to))
    return true;
  Shape source = reshape_other_shape(&reshape, to);
  if (reshape.kind == RESHAPE_TOSA || source.rank <= rank_of(to))
    return false;
  AxisSet merged = 0;
  for (int group = 0; group < reshape.group_count; group++)
    merged |= reshape.groups[group] & known_axes(known) ? reshape.groups[group] : 0;
  int64_t count = shape_is_within_limit(&source) ? shape_count(&source, merged) : 0;
  Shape sizes = shape_reduced(&source, ALL_AXES(source.rank) & ~merged);
  MlirType f64 = element_type(mlirValueGetContext(to), ELEMENT_F64);
  if (count <= 0 || count > MAX_SPELLED_OUT ||
      !table_compute(storage, f64, (TableSpec){first_term, {known}, &sizes}))
    return false;
  *known = storage->known;
  return known_reshape(known, &reshape, to);
}

Value ir_table(Builder *b, Table *table, AxisSet axes, const KnownTensor *origin) {
  Shape shape = {0};
  FOR_EACH_BIT(axis, axes)
    shape.sizes[shape.rank++] = table->known.shape.sizes[axis];
  MlirType type = shape_tensor_type(&shape, table->buffer.element);
  Text name = {0};
  // A hash tells apart the folds of one shared resource, which MLIR would number in whatever order
  // threads arrive.
  if (origin && origin->constant.resource_name.length) {
    size_t hashed = table->buffer.count < 4096 ? (size_t)table->buffer.count : 4096;
    text_callback(origin->constant.resource_name, &name);
    text_printf(&name, "_folded_%08" PRIx32, (uint32_t)hash_bytes(table->buffer.bytes, hashed));
  }
  MlirAttribute value =
      constant_buffer_finish(&table->buffer, type, string_ref(text_string(&name)));
  text_deinit(&name);
  return ir_attribute_constant(b, value);
}

// Reusing the destination of a fill or broadcast lets that op die, which asking for its sizes would
// not.
static Value destination_like(Builder *b, Value model) {
  BasicOp op;
  if (basic_op_read(&op, defining_op(model)) && op.kind == BASIC_COPY &&
      op_is(defining_op(op.output.value), "tensor.empty"))
    return op.output.value;
  Extents extents = ir_extents(b, model);
  return ir_empty(b, &extents, scalar_of(type_of(model)));
}

Value ir_table_like(Builder *b, Table *table, Value model, const KnownTensor *origin) {
  Shape shape = shape_of_value(model);
  if (shape_equal(&shape, &table->known.shape))
    return ir_table(b, table, ALL_AXES(shape.rank), origin);

  AxisSet varying = known_axes(&table->known);
  int64_t added[MAX_RANK];
  int added_count = 0;
  Shape sized = shape;
  for (int axis = 0; axis < shape.rank; axis++)
    if (HAS_BIT(varying, axis))
      sized.sizes[axis] = table->known.shape.sizes[axis];
    else
      added[added_count++] = axis;
  Value source = ir_table(b, table, varying, origin);
  if (!added_count)
    return ir_cast_tensor(b, source, type_of(model));

  MlirType type = shape_tensor_type(&sized, scalar_of(type_of(model)));
  Value destination = ir_cast_tensor(b, destination_like(b, model), type);
  Attribute dimensions = {"dimensions", mlirDenseI64ArrayGet(b->context, added_count, added)};
  Value broadcast = ir_named_copy(b, "linalg.broadcast", source, destination, dimensions);
  return ir_cast_tensor(b, broadcast, type_of(model));
}
