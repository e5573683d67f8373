// --norm-prepare-buffers: rewrites valid IR that upstream's passes get wrong on its way to buffers.
#include "lib/workarounds/passes.h"

#include "dialect/patterns.h"
#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/match/linalg.h"
#include "lib/match/reshape.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/long_blocks.h"
#include "lib/workarounds/switches.h"

#include <math.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>

// Canonicalization makes such a select of an scf.if, whose tensors may differ in size, and
// --convert-elementwise-to-linalg would map over both.
static bool branch_for_select(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  Value condition = op_operand(op, 0);
  Value chosen = op_operand(op, 1);
  if (mlirTypeIsAShaped(type_of(condition)) || !mlirTypeIsATensor(type_of(chosen)) ||
      mlirShapedTypeHasStaticShape(type_of(chosen)))
    return false;
  IR_IF_ELSE(b, branch, condition, CARRY(chosen))
    chosen = op_operand(op, branch.holds ? 1 : 2);
  return ir_replace_op(b, op, chosen);
}

// --lift-cf-to-scf leaves these for values that are never read, and they can't be bufferized.
static bool empty_for_poison(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  MlirType type = type_of(op_result(op, 0));
  if (!mlirTypeIsATensor(type) || !has_shape(type))
    return false;
  Extents extents = {shape_of(type)};
  fill_values(extents.sizes, extents.shape.rank, ir_index(b, 0));
  return ir_replace_op(b, op, ir_empty(b, &extents, scalar_of(type)));
}

// Bufferization takes a destination that a linalg body doesn't use for overwritten, though its map
// may skip elements, or a reduction may have no turn. A use keeps the contents, and dies later.
static bool read_partial_destinations(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  LinalgOp linalg;
  if (!linalg_read(&linalg, op))
    return false;
  bool is_changed = false;
  mlirRewriterBaseSetInsertionPointToStart(b->rewriter, linalg.body);
  for (int i = linalg.input_count; i < linalg.operand_count; i++) {
    Value element = mlirBlockGetArgument(linalg.body, i);
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(linalg.maps, i));
    if (is_used(element) || mlirAffineMapIsPermutation(map))
      continue;
    ir_value(b, "builtin.unrealized_conversion_cast", OPERANDS(element), RESULTS(type_of(element)));
    is_changed = true;
  }
  return is_changed;
}

// It makes the same mistake with a vector that is written at constant zeros, for it compares the
// two shapes axis by axis, whatever the map. So one zero is hidden from it.
static bool hide_partial_write(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "permutation_map"));
  if (!mlirOperationGetNumResults(op) || mlirAffineMapIsIdentity(map) ||
      static_value(op_operand(op, 2)) != 0)
    return false;
  Value zero = op_operand(op, 2);
  Value hidden = ir_value(b, "arith.addi", OPERANDS(zero, zero), RESULTS(type_of(zero)));
  ir_set_operand(b, op, 2, hidden);
  return true;
}

static bool is_returned_earlier(MlirOperation op, intptr_t index) {
  for (intptr_t i = 0; i < index; i++)
    if (mlirValueEqual(op_operand(op, i), op_operand(op, index)))
      return true;
  return false;
}

// Upstream replaces each returned allocation with the caller's buffer, one operand of one return at
// a time. It crashes on one that is returned twice. It does not look through a cast, and copies
// what comes from one.
static bool guard_results(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  bool is_changed = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    Value buffer = op_operand(op, i);
    if (!mlirTypeIsAMemRef(type_of(buffer)) || !is_returned_earlier(op, i))
      continue;
    Value hidden = ir_value(b, "memref.cast", OPERANDS(buffer), RESULTS(type_of(buffer)));
    ir_set_operand(b, op, i, hidden);
    is_changed = true;
  }
  return is_changed;
}

static bool splits_into_dynamic_sizes(const Reshape *reshape, const Shape *shape) {
  for (int group = 0; group < reshape->group_count; group++) {
    int count = 0;
    FOR_EACH_BIT(axis, reshape->groups[group])
      count += shape->sizes[axis] == DYNAMIC_SIZE;
    if (count > 1)
      return true;
  }
  return false;
}

// --expand-strided-metadata crashes where one axis becomes several dynamic ones.
static bool spell_out_expansion(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  Reshape reshape;
  if (!reshape_read(&reshape, op))
    return false;
  MlirType type = type_of(reshape.result);
  Shape shape = shape_of(type);
  if (!splits_into_dynamic_sizes(&reshape, &shape) || !has_strides(type))
    return false;

  Value sizes[MAX_RANK] = {0};
  ir_mixed_list(b, op, "static_output_shape", (int[]){1}, sizes);
  MlirOperation metadata = ir_metadata(b, op_operand(op, 0));
  Value offset = op_result(metadata, 1);
  Value strides[MAX_RANK] = {0};
  intptr_t source_stride = mlirOperationGetNumResults(metadata);
  for (int axis = shape.rank; axis-- > 0;) {
    bool ends_group = axis + 1 == shape.rank ||
                      reshape_group_of(&reshape, axis) != reshape_group_of(&reshape, axis + 1);
    strides[axis] = ends_group ? op_result(metadata, --source_stride)
                               : ir_mul(b, strides[axis + 1], sizes[axis + 1]);
  }

  return ir_replace_op(b, op,
                       ir_reinterpret(b, op_result(metadata, 0), type, offset, sizes, strides));
}

// The region around a kernel's call matters only to passes that run before bufferization, and would
// slow those after it.
static bool dissolve_region(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  MlirBlock body = op_body(op, 0);
  MlirOperation end = mlirBlockGetTerminator(body);
  if (mlirOperationGetNumResults(op) || mlirBlockGetNextInRegion(body).ptr ||
      !(op_is(end, "scf.yield") || op_is(end, "memref.alloca_scope.return")))
    return false;
  mlirRewriterBaseEraseOp(b->rewriter, end);
  mlirRewriterBaseInlineBlockBefore(b->rewriter, body, op, 0, NULL);
  mlirRewriterBaseEraseOp(b->rewriter, op);
  return true;
}

// This pipeline fuses no loops, and the prefetches beside each call would double its time on a long
// function. They are known by their region, since the op's parser can't read an attribute back.
static bool drop_touch(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!op_is(parent, "scf.execute_region") || !op_attribute(parent, "no_inline").ptr)
    return false;
  mlirRewriterBaseEraseOp(b->rewriter, op);
  return true;
}

// --convert-scf-to-openmp wraps each loop body in a scope, in which no loop or branch can be
// lowered. Canonicalization keeps one that holds a call, though a callee has its own frame.
static bool dissolve_scope(Builder *b, MlirOperation op, const void *options) {
  return !has_alloca(op) && dissolve_region(b, op, options);
}

// --convert-scf-to-openmp starts each thread's maximum or minimum at a finite number, and its sum
// at +0. Only an infinity and -0 leave every term as it is.
static bool mend_identity(Builder *b, MlirOperation constant, const void *options) {
  (void)options;
  MlirAttribute value = op_attribute(constant, "value");
  if (!op_is(mlirOperationGetParentOperation(constant), "omp.declare_reduction") ||
      !op_is(only_user(op_result(constant, 0)), "omp.yield") || !mlirAttributeIsAFloat(value))
    return false;
  double start = mlirFloatAttrGetValueDouble(value);
  double identity = start == 0 ? -0.0 : start == 1 ? 1 : copysign(INFINITY, start);
  ir_set_attribute(b, constant, "value",
                   mlirFloatAttrDoubleGet(b->context, mlirAttributeGetType(value), identity));
  return true;
}

// Bufferization takes no to_tensor without `restrict`, which torch-mlir's lowering of tm_tensor
// omits. Nothing is written through a tensor that is not `writable`, so its aliases do no harm.
static bool restrict_tensor(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  if (op_attribute(op, "restrict").ptr || op_attribute(op, "writable").ptr)
    return false;
  ir_set_attribute(b, op, "restrict", mlirUnitAttrGet(b->context));
  return true;
}

static const Pattern PATTERNS[] = {
    {"memref.alloca_scope", dissolve_scope},       {"scf.execute_region", dissolve_region},
    {"arith.select", branch_for_select},           {"func.return", guard_results},
    {"memref.expand_shape", spell_out_expansion},  {"memref.prefetch", drop_touch},
    {"bufferization.to_tensor", restrict_tensor},  {"scf.index_switch", switch_to_branches},
    {"linalg.generic", read_partial_destinations}, {"linalg.reduce", read_partial_destinations},
    {"vector.transfer_write", hide_partial_write}, {"ub.poison", empty_for_poison},
    {"llvm.mlir.constant", mend_identity},
};

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return patterns_apply_once(root, PATTERNS, COUNT_OF(PATTERNS), NULL, 0);
}

const BridgePass PREPARE_BUFFERS_PASS = {
    .name = "norm-prepare-buffers",
    .description = "Rewrite ops that upstream lowers wrongly (a step of norm-to-llvm)",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
