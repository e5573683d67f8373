#include "lib/builder/openmp.h"

#include "lib/builder/arith.h"
#include "lib/builder/function.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>

#define NAME "omp_get_max_threads"

static bool is_function(MlirOperation op, const char *kind, MlirType type) {
  return op_is(op, kind) && op_attribute(op, "function_type").ptr == mlirTypeAttrGet(type).ptr;
}

Value ir_openmp_threads(Builder *b, MlirSymbolTable symbols) {
  MlirType i32 = ir_integer_type(b, 32);
  MlirType type = mlirFunctionTypeGet(b->context, 0, NULL, 1, &i32);
  MlirOperation function = mlirSymbolTableLookup(symbols, string_ref(NAME));
  if (!function.ptr) {
    function = ir_function(b, NAME, type, true);
    mlirOperationRemoveFromParent(function);
    mlirSymbolTableInsert(symbols, function);
  }
  MlirOperation call;
  if (is_function(function, "func.func", type))
    call = ir_call(b, function, NULL, 0);
  else if (is_function(function, "llvm.func", mlirLLVMFunctionTypeGet(i32, 0, NULL, false)))
    call = ir_op(b, "llvm.call", RESULTS(i32),
                 ATTRIBUTES({"callee", mlirFlatSymbolRefAttrGet(b->context, string_ref(NAME))},
                            {"op_bundle_sizes", mlirDenseI32ArrayGet(b->context, 0, NULL)},
                            SEGMENTS(b, 0, 0)));
  else
    return ir_index(b, 1);
  return ir_cast(b, "arith.index_cast", op_result(call, 0), ir_index_type(b));
}
