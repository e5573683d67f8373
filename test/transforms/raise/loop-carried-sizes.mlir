// A dynamic size from before a loop is that of a tensor which the loop carries, if no turn changes it.
// RUN: norm-opt %s --norm-raise | FileCheck %s
// RUN: sed 's/scf.yield %%y/scf.yield %%other/' %s | norm-opt --norm-raise \
// RUN:   | FileCheck %s --check-prefix CHANGED

!x = tensor<?x8xf32>
!v = tensor<?xf32>

// CHECK: norm.rms_norm
// CHANGED-NOT: norm.rms_norm
func.func @scan(%x: !x, %other: !x, %turns: index) -> (!x, !x) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %count = arith.constant 8.0 : f32
  %epsilon = arith.constant 0.125 : f32
  %batch = tensor.dim %x, %c0 : !x
  %repeats = arith.cmpi eq, %batch, %c1 : index
  %last:2 = scf.for %i = %c0 to %turns step %c1 iter_args(%h = %x, %unused = %x) -> (!x, !x) {
    %rows = tensor.dim %h, %c0 : !x
    %small = tensor.empty(%rows) : !v
    %large = tensor.empty(%rows) : !x
    %zeros = linalg.fill ins(%zero : f32) outs(%small : !v) -> !v
    %square = linalg.square ins(%h : !x) outs(%large : !x) -> !x
    %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
    %y = linalg.map ins(%h : !x) outs(%large : !x) (%element: f32, %o: f32) {
      %row = linalg.index 0 : index
      %at = arith.select %repeats, %c0, %row : index
      %0 = tensor.extract %sum[%at] : !v
      %1 = arith.divf %0, %count : f32
      %2 = arith.addf %1, %epsilon : f32
      %3 = math.rsqrt %2 : f32
      %4 = arith.mulf %element, %3 : f32
      linalg.yield %4 : f32
    }
    scf.yield %y, %y : !x, !x
  }
  return %last#0, %last#1 : !x, !x
}
