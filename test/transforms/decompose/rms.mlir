// RUN: norm-opt %s --norm-decompose | FileCheck %s --implicit-check-not norm.rms_norm

!x = tensor<?x4x8xf16>

// CHECK-LABEL: @each_keeps_its_epsilon
// CHECK-NEXT: norm.layer_norm %arg0 scale(%arg1) {{.*}}epsilon = 2.500000e-01{{.*}}subtract_mean = false
// CHECK-NEXT: norm.layer_norm {{.*}}epsilon = 5.000000e-01{{.*}}subtract_mean = false
func.func @each_keeps_its_epsilon(%x: !x, %g: tensor<8xf32>) -> !x {
  %0 = norm.rms_norm %x scale(%g) {epsilon = 0.25} : (!x, tensor<8xf32>) -> !x
  %1 = norm.rms_norm %0 {epsilon = 0.5} : (!x) -> !x
  return %1 : !x
}

// The mean of squares is the layer norm's variance, not its mean.
// CHECK-LABEL: @further_results
// CHECK-NEXT: %[[R:.*]]:4 = norm.layer_norm %arg0 skip(%arg1)
// CHECK-SAME: {axes = array<i64: 1>, return_sum = true, subtract_mean = false}
// CHECK-NEXT: return %[[R]]#0, %[[R]]#2, %[[R]]#3
func.func @further_results(%x: !x, %s: !x) -> (!x, tensor<?x1x8xf64>, !x) {
  %r:3 = norm.rms_norm %x skip(%s) {axes = array<i64: -2>, return_sum = true}
      : (!x, !x) -> (!x, tensor<?x1x8xf64>, !x)
  return %r#0, %r#1, %r#2 : !x, tensor<?x1x8xf64>, !x
}
