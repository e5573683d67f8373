// torch-mlir and JAX broadcast to a dynamic size with a tensor.extract at `size == 1 ? 0 : index`.
// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not=linalg.

// It is no broadcast if the select asks about another size, compares or picks another number, or
// the index is another loop's.
// DEFINE: %{left} = norm-opt --norm-raise=remarks 2>&1 | FileCheck %s --implicit-check-not='= norm.'
// RUN: sed 's/eq, %%batch, %%c1/eq, %%columns, %%c1/' %s | %{left} --check-prefix=EXTRACT
// RUN: sed 's/eq, %%batch, %%c1/eq, %%batch, %%c2/' %s | %{left} --check-prefix=EXTRACT
// RUN: sed 's/eq, %%batch, %%c1/ne, %%batch, %%c1/' %s | %{left} --check-prefix=EXTRACT
// RUN: sed 's/%%repeats, %%c0/%%repeats, %%c1/' %s | %{left} --check-prefix=EXTRACT
// RUN: sed 's/linalg.index 0/linalg.index 1/' %s | %{left} --check-prefix=EXTRACT
// EXTRACT: remark: not raised: it has an op that no norm has: tensor.extract

!x = tensor<?x?xf32>
!v = tensor<?xf32>
#all = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @rms
// CHECK: %[[Y:.*]] = norm.rms_norm %arg0 {axes = array<i64: 1>, epsilon = 1.250000e-01 : f32}
// CHECK: return %[[Y]]
func.func @rms(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %epsilon = arith.constant 0.125 : f32
  %rows = tensor.dim %x, %c0 : !x
  %columns = tensor.dim %x, %c1 : !x
  %symbol = arith.index_cast %rows : index to i32
  %batch = arith.index_cast %symbol : i32 to index
  %integer = arith.index_cast %columns : index to i64
  %count = arith.sitofp %integer : i64 to f32
  %small = tensor.empty(%rows) : !v
  %large = tensor.empty(%batch, %columns) : !x
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !v) -> !v
  %square = linalg.square ins(%x : !x) outs(%large : !x) -> !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  %inverse = linalg.map ins(%sum : !v) outs(%small : !v) (%s: f32, %o: f32) {
    %0 = arith.divf %s, %count : f32
    %1 = arith.addf %0, %epsilon : f32
    %2 = math.rsqrt %1 : f32
    linalg.yield %2 : f32
  }
  %repeats = arith.cmpi eq, %batch, %c1 : index
  %wide = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%large : !x) {
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %row = arith.select %repeats, %c0, %i : index
    %element = tensor.extract %inverse[%row] : !v
    linalg.yield %element : f32
  } -> !x
  %y = linalg.mul ins(%x, %wide : !x, !x) outs(%large : !x) -> !x
  return %y : !x
}
