// --norm-check-bounds: upstream's ops trust their sizes, indices and divisors. This asserts what
// each needs, where the types don't prove it. Upstream's --generate-runtime-verification
// would check each load in our kernels too, and prints the whole op into each message.
#include "lib/lowering/lowering.h"

#include "dialect/patterns.h"
#include "lib/builder/arith.h"
#include "lib/builder/tensor.h"
#include "lib/match/linalg.h"
#include "lib/match/reshape.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>

static void require(Builder *b, Value condition, const char *message) {
  if (static_value(condition) == 1)
    return;
  if (mlirLocationIsAFileLineColRange(b->location))
    ir_assert(
        b, condition,
        describe("line %d: %s", mlirLocationFileLineColRangeGetStartLine(b->location), message)
            .text);
  else
    ir_assert(b, condition, message);
}

static Value operand(MlirOperation op, int index) {
  return mlirOperationGetOperand(op, index);
}

// The comparison is unsigned, so a negative number fails it.
static Value is_below(Builder *b, Value number, Value limit) {
  bool is_negative = static_value(number) != DYNAMIC_SIZE && static_value(number) < 0;
  return is_negative ? ir_bool(b, false) : ir_less(b, number, limit);
}

static Value is_inside(Builder *b, Value index, Value buffer, int axis) {
  return is_below(b, index, ir_dim(b, buffer, axis));
}

static Value is_size(Builder *b, Value size) {
  return is_below(b, size, ir_index(b, MAX_ELEMENTS + 1));
}

static Value has_sizes(Builder *b, Value buffer, const Value *sizes) {
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < shape_of_value(buffer).rank; axis++)
    if (sizes[axis].ptr)
      all = ir_and(b, all, ir_equal(b, ir_dim(b, buffer, axis), sizes[axis]));
  return all;
}

// A list of numbers whose dynamic ones are the operands from `next` on. Returns its length.
static int read_mixed(Builder *b, MlirOperation op, const char *name, int *next, Value *values) {
  MlirAttribute list = op_attribute(op, name);
  int count = (int)mlirDenseArrayGetNumElements(list);
  for (int i = 0; i < count; i++) {
    int64_t number = mlirDenseI64ArrayGetElement(list, i);
    values[i] = number == DYNAMIC_SIZE ? operand(op, (*next)++) : ir_index(b, number);
  }
  return count;
}

//===--- New buffers and views ---===//

static void check_allocation(Builder *b, MlirOperation op) {
  Value all = ir_bool(b, true);
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (!op_is(defining_op(operand(op, i)), "memref.dim"))
      all = ir_and(b, all, is_size(b, operand(op, i)));
  require(b, all, "a size must lie between 0 and 2^48");
}

static void check_cast(Builder *b, MlirOperation op) {
  Shape shape = shape_of_value(mlirOperationGetResult(op, 0));
  Value sizes[MAX_RANK] = {0};
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] != DYNAMIC_SIZE)
      sizes[axis] = ir_index(b, shape.sizes[axis]);
  require(b, has_sizes(b, operand(op, 0), sizes),
          "a cast gives an axis a static size that it doesn't have");
}

static void require_count(Builder *b, Value keeps_count) {
  require(b, keeps_count, "a reshape must keep the number of elements");
}

static void check_expansion(Builder *b, MlirOperation op) {
  Reshape reshape;
  reshape_read(&reshape, op);
  Value sizes[MAX_RANK];
  read_mixed(b, op, "static_output_shape", (int[]){1}, sizes);
  Value products[MAX_RANK] = {0};
  for (int group = 0; group < reshape.group_count; group++)
    products[group] = ir_product(b, sizes, reshape.groups[group]);
  require_count(b, has_sizes(b, reshape.source, products));
}

static Value count_of(Builder *b, Value buffer) {
  Extents extents = ir_extents(b, buffer);
  return ir_count(b, &extents, ALL_AXES(extents.shape.rank));
}

// A reshape touches no element, so the check may follow it.
static void check_reshape(Builder *b, MlirOperation op) {
  ir_leave(b, op);
  Value before = count_of(b, operand(op, 0));
  require_count(b, ir_equal(b, before, count_of(b, mlirOperationGetResult(op, 0))));
}

static void check_subview(Builder *b, MlirOperation op) {
  Value offsets[MAX_RANK];
  Value sizes[MAX_RANK];
  Value strides[MAX_RANK];
  int next = 1;
  int rank = read_mixed(b, op, "static_offsets", &next, offsets);
  read_mixed(b, op, "static_sizes", &next, sizes);
  read_mixed(b, op, "static_strides", &next, strides);
  Value is_empty = ir_bool(b, false);
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < rank; axis++) {
    Value steps = ir_with(b, ir_sub, sizes[axis], 1);
    Value last = ir_add(b, offsets[axis], ir_mul(b, steps, strides[axis]));
    all = ir_and(b, all, is_size(b, sizes[axis]));
    all = ir_and(b, all, is_inside(b, offsets[axis], operand(op, 0), axis));
    all = ir_and(b, all, is_inside(b, last, operand(op, 0), axis));
    is_empty = ir_or(b, is_empty, ir_with(b, ir_equal, sizes[axis], 0));
  }
  require(b, ir_or(b, is_empty, all), "a slice must lie inside its tensor");
}

//===--- Accesses ---===//

static void check_copy(Builder *b, MlirOperation op) {
  require(b, has_sizes(b, operand(op, 1), ir_extents(b, operand(op, 0)).sizes),
          "a tensor must have the sizes of the place that it is put in");
}

static const char OUTSIDE[] = "an index must lie inside its tensor";

// A load's buffer is its first operand, and a store's its second. The indices follow it.
static int buffer_operand(MlirOperation op) {
  return mlirTypeIsAMemRef(type_of(operand(op, 0))) ? 0 : 1;
}

// The indices of the `open` axes may lie past the end.
static void check_indices(Builder *b, MlirOperation op, AxisSet open) {
  int first = buffer_operand(op);
  Value buffer = operand(op, first);
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < shape_of_value(buffer).rank; axis++) {
    Value index = operand(op, first + 1 + axis);
    all =
        ir_and(b, all, HAS_BIT(open, axis) ? is_size(b, index) : is_inside(b, index, buffer, axis));
  }
  require(b, all, OUTSIDE);
}

static void check_access(Builder *b, MlirOperation op) {
  check_indices(b, op, 0);
}

// A transfer looks for the end of an axis itself, unless it is told that it is in bounds.
static void check_transfer(Builder *b, MlirOperation op) {
  int first = buffer_operand(op);
  Shape lanes = shape_of_value(first ? operand(op, 0) : mlirOperationGetResult(op, 0));
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "permutation_map"));
  bool is_masked = mlirDenseI32ArrayGetElement(op_attribute(op, "operandSegmentSizes"), 3);
  AxisSet open = 0;
  for (int i = 0; i < mlirAffineMapGetNumResults(map); i++) {
    if (!mlirAffineExprIsADim(mlirAffineMapGetResult(map, i)))
      continue;
    int axis = (int)mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, i));
    open |= BIT(axis);
    if (is_masked ||
        !mlirBoolAttrGetValue(mlirArrayAttrGetElement(op_attribute(op, "in_bounds"), i)))
      continue;
    Value last = ir_with(b, ir_add, operand(op, first + 1 + axis), (double)lanes.sizes[i] - 1);
    require(b, is_inside(b, last, operand(op, first), axis), OUTSIDE);
  }
  check_indices(b, op, open);
}

// Sets the size of each loop, from the first axis that follows it.
static Value loops_agree(Builder *b, const LinalgOp *linalg, Value *loops) {
  Value all = ir_bool(b, true);
  for (int i = 0; i < linalg->operand_count; i++) {
    IndexedOperand indexed = linalg_operand(linalg, i);
    for (int axis = 0; axis < indexed.rank; axis++) {
      if (indexed.loops[axis] < 0)
        continue;
      Value size = ir_dim(b, indexed.value, axis);
      Value *loop = &loops[indexed.loops[axis]];
      if (loop->ptr && loop->ptr != size.ptr)
        all = ir_and(b, all, ir_equal(b, *loop, size));
      *loop = loop->ptr ? *loop : size;
    }
  }
  return all;
}

// For the axes that follow no one loop, such as a convolution's. Like upstream's verifier, this
// looks at the first turn and the last.
static Value turn_is_inside(Builder *b, const LinalgOp *linalg, const Value *turn) {
  Value all = ir_bool(b, true);
  for (int i = 0; i < linalg->operand_count; i++) {
    IndexedOperand indexed = linalg_operand(linalg, i);
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(linalg->maps, i));
    for (intptr_t axis = 0; axis < indexed.rank; axis++) {
      if (indexed.loops[axis] >= 0)
        continue;
      MlirAttribute part = mlirAffineMapAttrGet(mlirAffineMapGetSubMap(map, 1, &axis));
      Value index =
          ir_value(b, "affine.apply", .operands = turn, .operand_count = linalg->loop_count,
                   RESULTS(ir_index_type(b)), ATTRIBUTES({"map", part}));
      all = ir_and(b, all, is_inside(b, index, indexed.value, (int)axis));
    }
  }
  return all;
}

static void check_linalg(Builder *b, const LinalgOp *linalg) {
  MlirStringRef name = op_name(linalg->op);
  Description message =
      describe("the sizes of %.*s's operands must agree", (int)name.length, name.data);
  Value loops[MAX_RANK] = {0};
  require(b, loops_agree(b, linalg, loops), message.text);
  Value first[MAX_RANK];
  Value last[MAX_RANK];
  Value is_empty = ir_bool(b, false);
  for (int loop = 0; loop < linalg->loop_count; loop++) {
    first[loop] = ir_index(b, 0);
    last[loop] = ir_with(b, ir_sub, loops[loop], 1);
    is_empty = ir_or(b, is_empty, ir_with(b, ir_equal, loops[loop], 0));
  }
  Value starts_inside = turn_is_inside(b, linalg, first);
  Value ends_inside = turn_is_inside(b, linalg, last);
  require(b, ir_or(b, is_empty, ir_and(b, starts_inside, ends_inside)), message.text);
}

//===--- Divisions ---===//

// Either failure would end the process on x86.
static void check_division(Builder *b, MlirOperation op, bool is_signed) {
  Value divisor = operand(op, 1);
  MlirType type = type_of(divisor);
  int64_t known = 0;
  if (mlirTypeIsAShaped(type) || (as_integer_constant(divisor, &known) && known > 0))
    return;
  require(b, ir_with(b, ir_not_equal, divisor, 0), "an integer must not be divided by zero");
  int bits = mlirTypeIsAIndex(type) ? 64 : (int)mlirIntegerTypeGetWidth(type);
  if (!is_signed || bits > 64)
    return;
  Value is_above_least = ir_with(b, ir_not_equal, operand(op, 0), -ldexp(1, bits - 1));
  require(b, ir_or(b, is_above_least, ir_with(b, ir_not_equal, divisor, -1)),
          "the quotient of two integers must fit their type");
}

static void check_unsigned_division(Builder *b, MlirOperation op) {
  check_division(b, op, false);
}

static void check_signed_division(Builder *b, MlirOperation op) {
  check_division(b, op, true);
}

//===--- The pass ---===//

static const struct {
  const char *name;
  void (*check)(Builder *b, MlirOperation op);
} CHECKS[] = {
    {"memref.alloc", check_allocation},
    {"memref.cast", check_cast},
    {"memref.expand_shape", check_expansion},
    {"memref.reshape", check_reshape},
    {"memref.subview", check_subview},
    {"memref.copy", check_copy},
    {"memref.load", check_access},
    {"memref.store", check_access},
    {"vector.transfer_read", check_transfer},
    {"vector.transfer_write", check_transfer},
    {"arith.divui", check_unsigned_division},
    {"arith.remui", check_unsigned_division},
    {"arith.ceildivui", check_unsigned_division},
    {"arith.divsi", check_signed_division},
    {"arith.remsi", check_signed_division},
    {"arith.ceildivsi", check_signed_division},
    {"arith.floordivsi", check_signed_division},
};

// An op needs no check if it has neither an integer nor a dynamic size, for then the verifier has
// seen all. The checks can't follow a rank that is unknown.
static bool needs_check(MlirOperation op) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  bool is_dynamic = false;
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++) {
    MlirType type =
        type_of(i < operands ? operand(op, (int)i) : mlirOperationGetResult(op, i - operands));
    if (mlirTypeIsAShaped(type) && !has_shape(type))
      return false;
    is_dynamic |= mlirTypeIsAShaped(type) ? !mlirShapedTypeHasStaticShape(type)
                                          : mlirTypeIsAIndex(type) || mlirTypeIsAInteger(type);
  }
  return is_dynamic;
}

static MlirWalkResult check_op(MlirOperation op, void *rewriter) {
  // A mask's region must hold one op.
  if (op_attribute(op, "norm.kernel").ptr || op_is(op, "vector.mask"))
    return MlirWalkResultSkip;
  if (!needs_check(op))
    return MlirWalkResultAdvance;
  Builder b = builder_before(*(MlirRewriterBase *)rewriter, op);
  LinalgOp linalg;
  if (linalg_read(&linalg, op))
    check_linalg(&b, &linalg);
  for (int i = 0; i < COUNT_OF(CHECKS); i++)
    if (op_is(op, CHECKS[i].name))
      CHECKS[i].check(&b, op);
  return MlirWalkResultAdvance;
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  MlirRewriterBase rewriter = mlirIRRewriterCreate(mlirOperationGetContext(root));
  mlirOperationWalk(root, check_op, &rewriter, MlirWalkPreOrder);
  mlirIRRewriterDestroy(rewriter);
  return true;
}

const BridgePass CHECK_BOUNDS_PASS = {
    .name = "norm-check-bounds",
    .description = "Assert that sizes, indices and divisors are in range (a step of norm-to-llvm)",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
