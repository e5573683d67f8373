// --norm-check-bounds: upstream's ops trust their sizes, indices and divisors. This asserts what
// each needs, where the types don't prove it. Upstream's --generate-runtime-verification
// would check each load in our kernels too, and prints the whole op into each message.
#include "lib/lowering/lowering.h"

#include "lib/builder/dialects.h"
#include "lib/lowering/checks/checks.h"

#include <mlir-c/BuiltinTypes.h>

// With neither an integer nor a dynamic size, the verifier has seen all. Few checks can follow a
// rank that is unknown.
static bool needs_check(MlirOperation op) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  bool is_dynamic = false;
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++) {
    MlirType type = type_of(i < operands ? op_operand(op, (int)i) : op_result(op, i - operands));
    if (mlirTypeIsAShaped(type) && !has_shape(type))
      return op_is(op, "memref.cast") || op_is(op, "memref.dim");
    MlirType scalar = mlirTypeIsAVector(type) ? scalar_of(type) : type;
    is_dynamic |= mlirTypeIsAShaped(scalar)
                      ? !mlirShapedTypeHasStaticShape(type)
                      : mlirTypeIsAIndex(scalar) || mlirTypeIsAInteger(scalar);
  }
  return is_dynamic;
}

typedef struct {
  MlirRewriterBase rewriter;
  bool is_on_tensors;
} Pass;

static void check_by_name(Builder *b, MlirOperation op, const Check *checks) {
  for (; checks->name; checks++)
    if (op_is(op, checks->name) && needs_check(op))
      checks->check(b, op);
}

static MlirWalkResult check_op(MlirOperation op, void *data) {
  const Pass *pass = data;
  // A mask's region must hold one op.
  if (is_kernel(op) || op_is(op, "gpu.module") || op_is(op, "vector.mask"))
    return MlirWalkResultSkip;
  if (!mlirOperationGetBlock(op).ptr)
    return MlirWalkResultAdvance;
  Builder b = builder_before(pass->rewriter, op);
  LinalgOp linalg;
  if (pass->is_on_tensors) {
    check_by_name(&b, op, TENSOR_SIZE_CHECKS);
  } else if (linalg_read(&linalg, op)) {
    check_linalg(&b, &linalg);
  } else {
    check_by_name(&b, op, BUFFER_SIZE_CHECKS);
    check_by_name(&b, op, ACCESS_CHECKS);
    check_by_name(&b, op, DIVISION_CHECKS);
  }
  return MlirWalkResultAdvance;
}

static bool run(MlirOperation root, const void *is_on_tensors) {
  Pass pass = {mlirIRRewriterCreate(mlirOperationGetContext(root)), *(const bool *)is_on_tensors};
  mlirOperationWalk(root, check_op, &pass, MlirWalkPreOrder);
  mlirIRRewriterDestroy(pass.rewriter);
  return true;
}

static const BridgeOption ON_TENSORS = {"on-tensors", "Check only what bufferization would hide",
                                        BRIDGE_BOOL, 0};

const BridgePass CHECK_BOUNDS_PASS = {
    .name = "norm-check-bounds",
    .description = "Assert that sizes, indices and divisors are in range (a step of norm-to-llvm)",
    .options = {(const BridgeOption *const[]){&ON_TENSORS, NULL}, &(const bool){false},
                sizeof(bool)},
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
