// RUN: norm-opt %s --norm-decompose --canonicalize --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not norm.instance_norm --implicit-check-not _shape

!x = tensor<2x3x4x5x6xf32>
// CHECK-LABEL: @rank_5
// CHECK-DAG: %[[SCALE:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<3x1x1x1xf32>
// CHECK-DAG: %[[BIAS:.*]] = tensor.expand_shape %arg2 {{.*}} into tensor<3x1x1x1xf32>
// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%[[SCALE]]) bias(%[[BIAS]])
// CHECK-SAME: axes = array<i64: 2, 3, 4>
// CHECK-NEXT: return %[[Y]]
func.func @rank_5(%x: !x, %g: tensor<3xf32>, %b: tensor<3xf32>) -> !x {
  %y = norm.instance_norm %x scale(%g) bias(%b) : (!x, tensor<3xf32>, tensor<3xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<2x4x5x3xf32>
// CHECK-LABEL: @channels_last
// CHECK-NEXT: norm.layer_norm %arg0 scale(%arg1) {axes = array<i64: 1, 2>}
func.func @channels_last(%x: !x, %g: tensor<3xf32>) -> !x {
  %y = norm.instance_norm %x scale(%g) {channel_axis = -1} : (!x, tensor<3xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<?x?x?x?xf16>
// CHECK-LABEL: @dynamic_middle_channel
// CHECK: %[[SCALE:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<?x1xf32>
// CHECK: norm.layer_norm %arg0 scale(%[[SCALE]]) {axes = array<i64: 1, 3>}
func.func @dynamic_middle_channel(%x: !x, %g: tensor<?xf32>) -> !x {
  %y = norm.instance_norm %x scale(%g) {channel_axis = 2} : (!x, tensor<?xf32>) -> !x
  return %y : !x
}

// -----

// With no axis left to reduce, the default of the last axis would be wrong.
// CHECK-LABEL: @rank_2
// CHECK-NEXT: norm.layer_norm %arg0 {axes = array<i64>}
func.func @rank_2(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = norm.instance_norm %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

!x = tensor<2x3x4x5xf32>
// CHECK-LABEL: @everything_carried_over
// CHECK-NEXT: %[[R:.*]]:2 = norm.layer_norm %arg0 residual(%arg1) skip(%arg2)
// CHECK-SAME: activation = "gelu", axes = array<i64: 2, 3>, epsilon = 2.500000e-01
// CHECK-SAME: model.layer = "head", return_sum = true
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1
func.func @everything_carried_over(%x: !x, %r: tensor<2x3x1x1xf32>, %s: !x) -> (!x, !x) {
  %y, %sum = norm.instance_norm %x residual(%r) skip(%s)
      {activation = "gelu", epsilon = 0.25 : f32, return_sum = true, model.layer = "head"}
      : (!x, tensor<2x3x1x1xf32>, !x) -> (!x, !x)
  return %y, %sum : !x, !x
}
