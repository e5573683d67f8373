#include "lib/sizes/traced_copy.h"

#include "dialect/patterns.h"
#include "lib/builder/tensor.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Bufferization.h>

#define LOWER_TOSA                                                                                 \
  "symbol-dce,func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)"
#define RESOLVE_SIZES "resolve-shaped-type-result-dims,canonicalize,cse,"

static const char WRITTEN[] = "size.written";

//===--- Editing ---===//

typedef struct {
  MlirRewriterBase rewriter;
  // Gets a builder that emits after the op.
  void (*edit)(Builder *b, MlirOperation op, Value result);
} Editor;

// The walk has found the next op before it visits one, and so skips those that are emitted.
static MlirWalkResult edit_op(MlirOperation op, void *data) {
  const Editor *editor = data;
  MlirOperation next = mlirOperationGetNextInBlock(op);
  // A mask's region must hold one op.
  if (!next.ptr || op_is(mlirOperationGetParentOperation(op), "vector.mask"))
    return MlirWalkResultAdvance;
  Builder b = builder_before(editor->rewriter, next);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (mlirTypeIsATensor(type_of(op_result(op, i))))
      editor->edit(&b, op, op_result(op, i));
  return MlirWalkResultAdvance;
}

static void edit_tensors(MlirModule module, void (*edit)(Builder *, MlirOperation, Value)) {
  Editor editor = {mlirIRRewriterCreate(mlirModuleGetContext(module)), edit};
  mlirOperationWalk(mlirModuleGetOperation(module), edit_op, &editor, MlirWalkPostOrder);
  mlirIRRewriterDestroy(editor.rewriter);
}

// Any op with effects would do.
static void keep_alive(Builder *b, Value tensor) {
  ir_op(b, "bufferization.dealloc_tensor", OPERANDS(tensor));
}

//===--- As written ---===//

// In a branch or a loop, an op whose results go unused requires nothing.
static void keep_outside_regions(Builder *b, MlirOperation op, Value result) {
  if (op_is(mlirOperationGetParentOperation(op), "func.func") && !op_is_of(op, "scf"))
    keep_alive(b, result);
}

static bool lower(MlirModule copy, const char *passes) {
  if (!run_passes(copy, passes))
    return false;
  load_tensor_dialects(mlirModuleGetContext(copy));
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__bufferization__(), mlirModuleGetContext(copy));
  edit_tensors(copy, keep_outside_regions);
  return patterns_apply_repeatedly(mlirModuleGetOperation(copy), &(Pattern){0}, 0, NULL, 0);
}

MlirModule copy_as_written(MlirModule module) {
  MlirModule copy = clone_module(module);
  return module_if(lower(copy, LOWER_TOSA ",lower-affine,sccp"), copy);
}

//===--- Simplified ---===//

static bool may_hold_sizes(MlirType tensor) {
  MlirType element = mlirShapedTypeGetElementType(tensor);
  return mlirShapedTypeGetRank(tensor) == 1 &&
         (mlirTypeIsAIndex(element) || mlirTypeIsAInteger(element));
}

// Upstream folds these with the op that gives their operand.
static bool reads_sizes(MlirOperation user, MlirType tensor) {
  return op_is(user, "tensor.dim") ||
         (may_hold_sizes(tensor) &&
          (op_is(user, "tensor.extract") || op_is(user, "tensor.cast") || op_is_of(user, "shape")));
}

// Upstream resolves a size only where a tensor.dim asks for it. So the tensor's users get it in a
// new one that is made from such ops, and a trace reads the answers there. Nothing folds through
// the new tensor, which also keeps a cast to static sizes there to be checked.
static void ask_for_sizes(Builder *b, MlirOperation op, Value tensor) {
  MlirType type = type_of(tensor);
  if (!has_shape(type) ||
      (mlirShapedTypeHasStaticShape(type) && (!op_is(op, "tensor.cast") || may_hold_sizes(type))))
    return;
  if (op_is(op, "arith.select"))
    op_set_attribute(op, WRITTEN, ir_unit_attribute(b));
  Extents extents = ir_extents(b, tensor);
  Value sizes[MAX_RANK];
  int count = dynamic_sizes(&extents, sizes);
  Value empty =
      ir_value(b, "tensor.empty", .operands = sizes, .operand_count = count, RESULTS(type));
  Value copied = ir_value(b, "bufferization.materialize_in_destination", OPERANDS(tensor, empty),
                          RESULTS(type));
  // If a loop's result had one use left, upstream would take a static size that the loop starts
  // with to hold on every iteration.
  keep_alive(b, copied);
  FOR_EACH_USE_FROM(use, mlirValueGetFirstUse(tensor)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (user.ptr != defining_op(copied).ptr && !reads_sizes(user, type))
      set_use(use, copied);
  }
}

MlirModule copy_simplified(MlirModule module) {
  MlirModule copy = clone_module(module);
  if (!lower(copy, "inline{default-pipeline=}," LOWER_TOSA))
    return module_if(false, copy);
  edit_tensors(copy, ask_for_sizes);
  // Canonicalization brings out more sizes to resolve.
  return module_if(run_passes(copy, RESOLVE_SIZES RESOLVE_SIZES "lower-affine"), copy);
}

bool is_written_select(MlirOperation select) {
  return op_attribute(select, WRITTEN).ptr;
}
