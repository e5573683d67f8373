#include "lib/builder/control.h"

#include "lib/builder/arith.h"
#include "lib/support/inspect.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static Carried without_nulls(Carried carried) {
  FOR_EACH_BIT(i, carried.picked)
    carried.picked &= carried.values[i].ptr ? ~UINT64_C(0) : ~BIT(i);
  return carried;
}

// Returns their number.
static int list_carried(Carried carried, Value *list) {
  FOR_EACH_BIT(i, carried.picked)
    *list++ = carried.values[i];
  return count_bits(carried.picked);
}

static int list_carried_types(Carried carried, MlirType *types) {
  FOR_EACH_BIT(i, carried.picked)
    *types++ = type_of(carried.values[i]);
  return count_bits(carried.picked);
}

static void take_results(Carried carried, MlirOperation op) {
  int next = 0;
  FOR_EACH_BIT(i, carried.picked)
    carried.values[i] = op_result(op, next++);
}

static void yield(Builder *b, const char *name, Carried carried) {
  Value operands[MAX_CARRIED];
  ir_op(b, name, .operands = operands, .operand_count = list_carried(carried, operands));
}

// Values at the top level of a function are valid affine symbols.
static bool is_top_level(Value value) {
  MlirOperation op = defining_op(value);
  MlirBlock block = op.ptr ? mlirOperationGetBlock(op) : mlirBlockArgumentGetOwner(value);
  return op_is(mlirBlockGetParentOperation(block), "func.func");
}

// Moves the index arithmetic that gives a value to the top level, as far as that is safe, and
// returns whether the value is then there.
static bool hoist(Builder *b, Value value) {
  if (is_top_level(value))
    return true;
  MlirOperation op = defining_op(value);
  bool divides = op_is(op, "arith.divui") || op_is(op, "arith.remui");
  bool can_move = op_is_any(op, "arith.constant", "arith.addi", "arith.subi", "arith.muli",
                            "arith.cmpi", "arith.select") ||
                  (divides && static_value(op_operand(op, 1)) > 0);
  for (intptr_t i = 0; can_move && i < mlirOperationGetNumOperands(op); i++)
    can_move = hoist(b, op_operand(op, i));
  MlirOperation outermost = op;
  while (can_move && !op_is(mlirOperationGetParentOperation(outermost), "func.func"))
    outermost = mlirOperationGetParentOperation(outermost);
  if (can_move)
    mlirRewriterBaseMoveOpBefore(b->rewriter, op, outermost);
  return can_move;
}

// A GPU kernel is no affine scope.
static bool is_in_function(Builder *b) {
  MlirOperation op = mlirBlockGetParentOperation(mlirRewriterBaseGetInsertionBlock(b->rewriter));
  while (op.ptr && !op_is(op, "func.func"))
    op = mlirOperationGetParentOperation(op);
  return op.ptr;
}

// Appends the bound to the operands unless it is static.
static MlirAttribute affine_bound(Builder *b, Value bound, Value *operands, int *count) {
  if (static_value(bound) != DYNAMIC_SIZE)
    return mlirAffineMapAttrGet(mlirAffineMapConstantGet(b->context, static_value(bound)));
  operands[(*count)++] = bound;
  MlirAffineExpr symbol = mlirAffineSymbolExprGet(b->context, 0);
  return mlirAffineMapAttrGet(mlirAffineMapGet(b->context, 0, 1, 1, &symbol));
}

static MlirOperation create_loop(Builder *b, const Loop *loop, const MlirType *types) {
  Value operands[3 + MAX_CARRIED] = {loop->start, loop->end};
  int carried = count_bits(loop->carried.picked);
  OpSpec spec = {
      .operands = operands, .results = types, .result_count = carried, .region_count = 1};
  Attribute attributes[4];
  spec.attributes = attributes;

  if (!loop->is_parallel && !loop->dynamic_step.ptr && is_in_function(b) && hoist(b, loop->start) &&
      hoist(b, loop->end)) {
    spec.name = "affine.for";
    MlirAttribute lower = affine_bound(b, loop->start, operands, &spec.operand_count);
    int lower_count = spec.operand_count;
    MlirAttribute upper = affine_bound(b, loop->end, operands, &spec.operand_count);
    attributes[0] = (Attribute){"lowerBoundMap", lower};
    attributes[1] = (Attribute){"upperBoundMap", upper};
    attributes[2] = (Attribute){"step", mlirIntegerAttrGet(ir_index_type(b), loop->step)};
    attributes[3] = (Attribute)SEGMENTS(b, lower_count, spec.operand_count - lower_count, carried);
    spec.attribute_count = 4;
  } else {
    spec.name = loop->is_parallel ? "scf.parallel" : "scf.for";
    operands[2] = loop->dynamic_step.ptr ? loop->dynamic_step : ir_index(b, loop->step);
    spec.operand_count = 3;
    attributes[0] = (Attribute)SEGMENTS(b, 1, 1, 1, 0);
    if (loop->unrolls)
      attributes[0] =
          (Attribute){"loop_annotation",
                      ir_parse_attribute(b, "#llvm.loop_annotation<unroll = <full = true>>")};
    spec.attribute_count = loop->is_parallel || loop->unrolls;
  }
  spec.operand_count += list_carried(loop->carried, operands + spec.operand_count);
  return ir_create(b, &spec);
}

Loop loop_open(Builder *b, Loop loop) {
  loop.start = loop.start.ptr ? loop.start : ir_index(b, 0);
  loop.step = loop.step ? loop.step : 1;
  int64_t start = static_value(loop.start);
  int64_t end = static_value(loop.end);
  if (end == 0)
    return loop;
  if (start != DYNAMIC_SIZE && end != DYNAMIC_SIZE && end - start <= loop.step) {
    loop.index = loop.start;
    loop.is_open = start < end;
    return loop;
  }

  MlirType types[1 + MAX_CARRIED] = {ir_index_type(b)};
  loop.carried = without_nulls(loop.carried);
  int count = list_carried_types(loop.carried, types + 1);
  loop.op = create_loop(b, &loop, types + 1);
  MlirBlock body = ir_enter(b, loop.op, 0, types, 1 + count);
  loop.index = mlirBlockGetArgument(body, 0);
  int next = 1;
  FOR_EACH_BIT(i, loop.carried.picked)
    loop.carried.values[i] = mlirBlockGetArgument(body, next++);
  loop.is_open = true;
  return loop;
}

void loop_close(Builder *b, Loop *loop) {
  loop->is_open = false;
  if (!loop->op.ptr)
    return;
  const char *terminator = op_is(loop->op, "affine.for") ? "affine.yield" : "scf.yield";
  yield(b, loop->is_parallel ? "scf.reduce" : terminator, loop->carried);
  ir_leave(b, loop->op);
  take_results(loop->carried, loop->op);
}

Branch branch_open(Builder *b, Branch branch) {
  int64_t known = static_value(branch.condition);
  branch.holds = known != 0;
  branch.is_open = branch.holds || branch.has_else;
  if (known != DYNAMIC_SIZE)
    return branch;

  MlirType types[MAX_CARRIED];
  branch.carried = without_nulls(branch.carried);
  FOR_EACH_BIT(i, branch.carried.picked)
    branch.before[i] = branch.carried.values[i];
  branch.op = ir_op(b, "scf.if", OPERANDS(branch.condition), .results = types,
                    .result_count = list_carried_types(branch.carried, types), .region_count = 2);
  ir_enter(b, branch.op, 0, NULL, 0);
  return branch;
}

void branch_next(Builder *b, Branch *branch) {
  branch->is_open = false;
  if (!branch->op.ptr)
    return;
  yield(b, "scf.yield", branch->carried);
  if (branch->holds && (branch->has_else || branch->carried.picked)) {
    ir_enter(b, branch->op, 1, NULL, 0);
    FOR_EACH_BIT(i, branch->carried.picked)
      branch->carried.values[i] = branch->before[i];
    branch->holds = false;
    branch->is_open = branch->has_else;
    if (branch->has_else)
      return;
    yield(b, "scf.yield", branch->carried);
  }
  ir_leave(b, branch->op);
  take_results(branch->carried, branch->op);
}
