// RUN: norm-opt %s --convert-norm-to-linalg --canonicalize | FileCheck %s

// A gradient that is not asked for costs nothing.

!x = tensor<4x8xf32>
!g = tensor<8xf32>

// CHECK-LABEL: @bias_needs_no_statistics
// CHECK-SAME: %arg2
// CHECK-NOT: %arg0
// CHECK-NOT: math.sqrt
// CHECK: return
func.func @bias_needs_no_statistics(%x: !x, %g: !g, %dy: !x) -> !g {
  %db = norm.layer_norm_grad %x scale(%g) bias(%g) grad(%dy) {wrt = ["bias"]} : (!x, !g, !g, !x) -> !g
  return %db : !g
}

// CHECK-LABEL: @given_statistics_need_no_input
// CHECK-SAME: %arg2
// CHECK-NOT: %arg0
// CHECK-NOT: reduction
// CHECK: return
func.func @given_statistics_need_no_input(%x: !x, %g: !g, %dy: !x) -> !x {
  %dx = norm.batch_norm_grad %x scale(%g) mean(%g) variance(%g) grad(%dy) : (!x, !g, !g, !g, !x) -> !x
  return %dx : !x
}
