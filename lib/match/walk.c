#include "lib/match/walk.h"

#include "lib/builder/ir.h"
#include "lib/match/structured_op.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

// The value's own slot, or the free one that it would take.
static size_t slot_of(const ValueSet *set, MlirValue value) {
  size_t slot = (uintptr_t)value.ptr / sizeof(void *) % (sizeof set->slots - 1);
  while (set->slots[slot] && set->values[set->slots[slot] - 1].ptr != value.ptr)
    slot = (slot + 1) % sizeof set->slots;
  return slot;
}

bool value_set_add(ValueSet *set, MlirValue value) {
  uint8_t *slot = &set->slots[slot_of(set, value)];
  if (*slot || set->count == MAX_WALK)
    return false;
  set->values[set->count++] = value;
  *slot = (uint8_t)set->count;
  return true;
}

int value_set_find(const ValueSet *set, MlirValue value) {
  return set->slots[slot_of(set, value)] - 1;
}

bool value_set_has(const ValueSet *set, MlirValue value) {
  return value_set_find(set, value) >= 0;
}

//===--- Program order ---===//

bool is_no_later(MlirOperation op, MlirOperation place) {
  op = ancestor_in(mlirOperationGetBlock(place), op);
  return op.ptr && (op.ptr == place.ptr || mlirOperationIsBeforeInBlock(op, place));
}

bool is_defined_before(MlirValue value, MlirOperation op) {
  MlirOperation own = value.ptr ? defining_op(value) : (MlirOperation){0};
  return !own.ptr || !mlirBlockEqual(mlirOperationGetBlock(own), mlirOperationGetBlock(op)) ||
         mlirOperationIsBeforeInBlock(own, op);
}

bool is_defined_after(MlirValue value, MlirValue other) {
  MlirOperation op = defining_op(value), before = defining_op(other);
  return before.ptr ? op_precedes(before, op) : op.ptr != NULL;
}

//===--- Ancestors ---===//

bool is_elementwise(MlirOperation op) {
  StructuredOp structured;
  return structured_op_read(&structured, op) ? !structured.reduced
                                             : is_plain_reshape(op) || is_scalar_step(op);
}

bool is_reduced_value(MlirValue value) {
  StructuredOp structured;
  return structured_op_read(&structured, defining_op(value)) && structured.reduced;
}

// An elementwise op with more operands than a StructuredOp holds.
static bool is_wide_map(MlirOperation op) {
  LinalgOp linalg;
  return op_is(op, "linalg.generic") && linalg_read(&linalg, op) &&
         linalg.operand_count > MAX_STRUCTURED_OPERANDS &&
         linalg_operand(&linalg, linalg.input_count).rank == linalg.loop_count;
}

static void add_parents(ValueSet *set, MlirValue value, Reach reach) {
  MlirOperation op = defining_op(value);
  if (!op.ptr) {
    MlirOperation owner = owner_of(value);
    intptr_t index = mlirBlockArgumentGetArgNumber(value);
    if (op_is_of(owner, "linalg") && index < mlirOperationGetNumOperands(owner))
      value_set_add(set, op_operand(owner, index));
    return;
  }
  BroadcastExtract extract;
  bool is_followed = is_elementwise(op) || is_wide_map(op);
  if (is_followed && op_is_of(op, "linalg"))
    value_set_add(set, yielded_value(op_body(op, 0), (int)mlirOpResultGetResultNumber(value)));
  else if (broadcast_extract_read(&extract, op))
    value_set_add(set, extract.source.value);
  else if (is_followed || (reach == THROUGH_ANY_OP && !op_is(op, "tensor.dim")))
    for (MlirOperation inner = op; inner.ptr && set->count < MAX_WALK;
         inner = next_nested_op(op, inner))
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); i++)
        value_set_add(set, op_operand(inner, i));
}

ValueSet ancestors_of(MlirValue value, Reach reach) {
  ValueSet set = {0};
  value_set_add(&set, value);
  for (int next = 0; next < set.count && set.count < MAX_WALK; next++)
    add_parents(&set, set.values[next], reach);
  return set;
}

bool surely_depends_on(MlirValue value, MlirValue source, Reach reach) {
  ValueSet ancestors = ancestors_of(value, reach);
  return value_set_has(&ancestors, source);
}

bool may_depend_on(MlirValue value, MlirValue source) {
  ValueSet ancestors = ancestors_of(value, THROUGH_ANY_OP);
  return ancestors.count == MAX_WALK || value_set_has(&ancestors, source);
}

//===--- Descendants ---===//

// The floats inside a linalg.generic come before its results.
static void add_values_of(ValueSet *set, MlirOperation op, Reach reach) {
  if (!op.ptr || mlirOperationGetNumResults(op) == 0 || value_set_has(set, op_result(op, 0)))
    return;
  MlirValue first = op_result(op, 0);
  bool is_followed =
      reach == THROUGH_RESHAPES
          ? source_of(first).ptr != first.ptr
          : is_elementwise(op) || (reach == THROUGH_REDUCTIONS && is_reduced_value(first));
  if (!is_followed)
    return;
  if (reach == THROUGH_ELEMENTWISE_OPS && op_is(op, "linalg.generic")) {
    FOR_EACH_OP(inner, op_body(op, 0)) {
      MlirValue value = mlirOperationGetNumResults(inner) == 1 ? op_result(inner, 0) : NO_VALUE;
      if (value.ptr && float_in(value) && !mlirTypeIsAShaped(type_of(value)) &&
          !op_is(only_user(value), "linalg.yield"))
        value_set_add(set, value);
    }
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    value_set_add(set, op_result(op, i));
}

static int compare_places(const void *a, const void *b) {
  const MlirValue *first = a, *second = b;
  return is_defined_after(*first, *second) - is_defined_after(*second, *first);
}

ValueSet descendants_of(MlirValue start, MlirBlock block, Reach reach) {
  ValueSet set = {0};
  if (reach == THROUGH_ELEMENTWISE_OPS)
    add_values_of(&set, defining_op(start), reach);
  int uses_left = 4 * MAX_WALK;
  for (int next = set.count ? 0 : -1; next < set.count && set.count < MAX_WALK; next++) {
    MlirValue value = next < 0 ? start : set.values[next];
    for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr && uses_left-- > 0;
         use = mlirOpOperandGetNextUse(use))
      add_values_of(&set, ancestor_in(block, mlirOpOperandGetOwner(use)), reach);
  }
  if (reach == THROUGH_ELEMENTWISE_OPS)
    return set;
  qsort(set.values, (size_t)set.count, sizeof *set.values, compare_places);
  ValueSet sorted = {0};
  for (int i = 0; i < set.count; i++)
    value_set_add(&sorted, set.values[i]);
  return sorted;
}

//===--- Sole sources ---===//

// The tensors that every path from some values leads through.
typedef struct {
  MlirValue values[MAX_STRUCTURED_OPERANDS];
  int count;
} Cut;

static bool add_to_cut(Cut *cut, MlirValue value) {
  Constant constant;
  if (!is_plain_tensor(value) || element_count(value) == 1 ||
      (constant_of_value(value, &constant) && !constant.bytes))
    return true;
  for (int i = 0; i < cut->count; i++)
    if (cut->values[i].ptr == value.ptr)
      return true;
  if (cut->count == COUNT_OF(cut->values))
    return false;
  cut->values[cut->count++] = value;
  return true;
}

// Replaces the tensor that is defined last with its op's inputs.
static bool move_cut_back(Cut *cut) {
  int last = 0;
  for (int i = 1; i < cut->count; i++)
    last = is_defined_after(cut->values[i], cut->values[last]) ? i : last;
  MlirOperation op = defining_op(cut->values[last]);
  cut->values[last] = cut->values[--cut->count];
  if (is_plain_reshape(op))
    return add_to_cut(cut, op_operand(op, 0));
  StructuredOp structured;
  bool moved = structured_op_read(&structured, op) && !structured.reduced;
  for (int i = 0; moved && i < structured.input_count; i++)
    moved = add_to_cut(cut, structured.operands[i].value);
  return moved;
}

ValueSet sole_sources_of(const MlirValue *values, int count) {
  // More than any activation takes. The caller lifts once for each source.
  enum { MAX_SOURCES = 16 };
  Cut cut = {0};
  bool moved = true;
  for (int i = 0; i < count; i++)
    moved = moved && add_to_cut(&cut, values[i]);
  ValueSet sources = {0};
  for (int i = 0; moved && cut.count && i < MAX_WALK && sources.count < MAX_SOURCES; i++) {
    if (cut.count == 1 && float_in(cut.values[0]))
      value_set_add(&sources, cut.values[0]);
    moved = move_cut_back(&cut);
  }
  return sources;
}
