// RUN: norm-opt %s --canonicalize | FileCheck %s
// RUN: norm-opt %s --cse | FileCheck %s

!x = tensor<2x4xf32>

// CHECK-LABEL: @unused
// CHECK-NEXT: return
func.func @unused(%x: !x, %unranked: tensor<*xf32>) {
  %0 = norm.layer_norm %x : (!x) -> !x
  %1 = norm.rms_norm %x : (!x) -> !x
  %2 = norm.instance_norm %x : (!x) -> !x
  %3 = norm.group_norm %x {num_groups = 2} : (!x) -> !x
  %4 = norm.batch_norm %x {training = true} : (!x) -> !x
  %5 = norm.scale_shift %x : (!x) -> !x
  %6 = norm.layer_norm %unranked : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// CHECK-LABEL: @only_a_statistic_used
// CHECK-NEXT: %[[R:.*]]:2 = norm.rms_norm
// CHECK-NEXT: return %[[R]]#1
func.func @only_a_statistic_used(%x: !x) -> tensor<2x1xf32> {
  %y, %mean_square = norm.rms_norm %x : (!x) -> (!x, tensor<2x1xf32>)
  return %mean_square : tensor<2x1xf32>
}
