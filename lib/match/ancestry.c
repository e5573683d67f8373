#include "lib/match/ancestry.h"

#include "lib/builder/ir.h"
#include "lib/match/structured_op.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

// The value's own slot, or the free one that it would take.
static size_t slot_of(const Ancestry *ancestry, MlirValue value) {
  size_t slot = (uintptr_t)value.ptr / sizeof(void *) % (sizeof ancestry->slots - 1);
  while (ancestry->slots[slot] && ancestry->values[ancestry->slots[slot] - 1].ptr != value.ptr)
    slot = (slot + 1) % sizeof ancestry->slots;
  return slot;
}

bool ancestry_has(const Ancestry *ancestry, MlirValue value) {
  return ancestry->slots[slot_of(ancestry, value)];
}

static void add(Ancestry *ancestry, MlirValue value) {
  uint8_t *slot = &ancestry->slots[slot_of(ancestry, value)];
  if (*slot || ancestry->count == MAX_ANCESTORS)
    return;
  ancestry->values[ancestry->count++] = value;
  *slot = (uint8_t)ancestry->count;
}

static MlirWalkResult add_operands(MlirOperation op, void *data) {
  Ancestry *ancestry = data;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    add(ancestry, mlirOperationGetOperand(op, i));
  return ancestry->count < MAX_ANCESTORS ? MlirWalkResultAdvance : MlirWalkResultInterrupt;
}

// An elementwise op with more operands than a StructuredOp holds.
static bool is_wide_map(MlirOperation op) {
  LinalgOp linalg;
  if (!op_is(op, "linalg.generic") || !linalg_read(&linalg, op) ||
      linalg.operand_count <= MAX_STRUCTURED_OPERANDS)
    return false;
  return linalg_operand(&linalg, linalg.input_count).rank == linalg.loop_count;
}

static void add_parents(Ancestry *ancestry, MlirValue value, Reach reach) {
  MlirOperation op = defining_op(value);
  if (!op.ptr) {
    MlirOperation owner = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
    intptr_t index = mlirBlockArgumentGetArgNumber(value);
    if (op_is_of(owner, "linalg") && index < mlirOperationGetNumOperands(owner))
      add(ancestry, mlirOperationGetOperand(owner, index));
    return;
  }
  StructuredOp structured;
  bool is_elementwise = structured_op_read(&structured, op) && !structured.reduced;
  if ((is_elementwise && structured.body.ptr) || is_wide_map(op))
    add(ancestry, yielded_value(op_body(op, 0), (int)mlirOpResultGetResultNumber(value)));
  else if (is_elementwise || is_plain_reshape(op) || is_scalar_step(op) ||
           (reach == THROUGH_ANY_OP && !op_is(op, "tensor.dim")))
    mlirOperationWalk(op, add_operands, ancestry, MlirWalkPreOrder);
}

Ancestry ancestry_of(MlirValue value, Reach reach) {
  Ancestry ancestry = {0};
  add(&ancestry, value);
  for (int next = 0; next < ancestry.count && ancestry.count < MAX_ANCESTORS; next++)
    add_parents(&ancestry, ancestry.values[next], reach);
  return ancestry;
}

bool surely_depends_on(MlirValue value, MlirValue source, Reach reach) {
  Ancestry ancestry = ancestry_of(value, reach);
  return ancestry_has(&ancestry, source);
}

bool may_depend_on(MlirValue value, MlirValue source) {
  Ancestry ancestry = ancestry_of(value, THROUGH_ANY_OP);
  return ancestry.count == MAX_ANCESTORS || ancestry_has(&ancestry, source);
}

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

static bool is_defined_after(MlirValue value, MlirValue other) {
  MlirOperation op = defining_op(value), before = defining_op(other);
  return op.ptr && op.ptr != before.ptr &&
         (!before.ptr ||
          (mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(before)) &&
           mlirOperationIsBeforeInBlock(before, op)));
}

// Replaces the tensor that is defined last with its op's inputs.
static bool move_cut_back(Cut *cut) {
  int last = 0;
  for (int i = 1; i < cut->count; i++)
    last = is_defined_after(cut->values[i], cut->values[last]) ? i : last;
  MlirOperation op = defining_op(cut->values[last]);
  cut->values[last] = cut->values[--cut->count];
  if (is_plain_reshape(op))
    return add_to_cut(cut, mlirOperationGetOperand(op, 0));
  StructuredOp structured;
  bool moved = structured_op_read(&structured, op) && !structured.reduced;
  for (int i = 0; moved && i < structured.input_count; i++)
    moved = add_to_cut(cut, structured.operands[i].value);
  return moved;
}

int sole_sources_of(const MlirValue *values, int count, MlirValue sources[MAX_SOURCES]) {
  // More than any activation takes.
  enum { MAX_MOVES = 32 };
  Cut cut = {0};
  bool moved = true;
  for (int i = 0; i < count; i++)
    moved = moved && add_to_cut(&cut, values[i]);
  int found = 0;
  for (int i = 0; moved && cut.count && i < MAX_MOVES && found < MAX_SOURCES; i++) {
    if (cut.count == 1 && float_of(type_of(cut.values[0])))
      sources[found++] = cut.values[0];
    moved = move_cut_back(&cut);
  }
  return found;
}

bool is_reduced_value(MlirValue value) {
  StructuredOp structured;
  return structured_op_read(&structured, defining_op(value)) && structured.reduced;
}
