#include "lib/match/reshape.h"

#include "lib/support/inspect.h"
#include "lib/support/text.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static const struct {
  const char *name;
  ReshapeKind kind;
} RESHAPES[] = {
    {"tensor.cast", RESHAPE_CAST},
    {"tensor.collapse_shape", RESHAPE_COLLAPSE},
    {"memref.collapse_shape", RESHAPE_COLLAPSE},
    {"tensor.expand_shape", RESHAPE_EXPAND},
    {"memref.expand_shape", RESHAPE_EXPAND},
    {"tensor.reshape", RESHAPE_TO_LIST},
    {"tosa.reshape", RESHAPE_TOSA},
};

ReshapeKind reshape_kind(MlirOperation op) {
  for (int i = 0; i < COUNT_OF(RESHAPES); i++)
    if (op_is(op, RESHAPES[i].name) && has_shape(type_of(op_operand(op, 0))) &&
        has_shape(type_of(op_result(op, 0))))
      return RESHAPES[i].kind;
  return RESHAPE_NONE;
}

bool reshape_has_groups(const Reshape *reshape) {
  return reshape->kind == RESHAPE_COLLAPSE || reshape->kind == RESHAPE_EXPAND;
}

bool reshape_read(Reshape *reshape, MlirOperation op) {
  *reshape = (Reshape){reshape_kind(op)};
  if (!reshape->kind)
    return false;
  reshape->source = op_operand(op, 0);
  reshape->result = op_result(op, 0);
  if (!reshape_has_groups(reshape))
    return true;
  MlirAttribute groups = op_attribute(op, "reassociation");
  reshape->group_count = (int)mlirArrayAttrGetNumElements(groups);
  for (int group = 0; group < reshape->group_count; group++) {
    MlirAttribute axes = mlirArrayAttrGetElement(groups, group);
    for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(axes); i++)
      reshape->groups[group] |= BIT(mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(axes, i)));
  }
  return true;
}

int reshape_group_of(const Reshape *reshape, int axis) {
  int group = reshape->group_count - 1;
  while (group >= 0 && !HAS_BIT(reshape->groups[group], axis))
    group--;
  return group;
}

Shape reshape_other_shape(const Reshape *reshape, MlirValue end) {
  return shape_of_value(mlirValueEqual(end, reshape->result) ? reshape->source : reshape->result);
}

bool is_plain_tensor(MlirValue value) {
  MlirType type = type_of(value);
  return mlirTypeIsARankedTensor(type) && has_shape(type) &&
         !mlirRankedTensorTypeGetEncoding(type).ptr &&
         shape_is_within_limit((Shape[]){shape_of(type)});
}

int64_t element_count(MlirValue tensor) {
  Shape shape = shape_of_value(tensor);
  return shape_count(&shape, ALL_AXES(shape.rank));
}

bool is_plain_reshape(MlirOperation op) {
  return reshape_kind(op) && is_plain_tensor(op_operand(op, 0)) &&
         is_plain_tensor(op_result(op, 0));
}
