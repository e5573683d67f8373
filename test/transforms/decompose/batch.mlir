// RUN: norm-opt %s --norm-decompose --canonicalize | FileCheck %s --implicit-check-not norm.batch_norm

!x = tensor<2x3x4x5xf32>
!channel = tensor<3xf32>

// CHECK-LABEL: @inference
// CHECK-DAG: %[[MEAN:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<3x1x1xf32>
// CHECK-DAG: %[[VARIANCE:.*]] = tensor.expand_shape %arg2 {{.*}} into tensor<3x1x1xf32>
// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 mean(%[[MEAN]]) variance(%[[VARIANCE]])
// CHECK-SAME: {epsilon = 2.500000e-01 : f{{32|64}}}
// CHECK-NEXT: return %[[Y]]
func.func @inference(%x: !x, %m: !channel, %v: !channel) -> !x {
  %y = norm.batch_norm %x mean(%m) variance(%v) {epsilon = 0.25, momentum = 0.5}
      : (!x, !channel, !channel) -> !x
  return %y : !x
}

// CHECK-LABEL: @channels_last
// CHECK-NEXT: norm.layer_norm %arg0 mean(%arg1) variance(%arg2) :
func.func @channels_last(%x: tensor<?x?xf16>, %m: !channel, %v: !channel) -> tensor<?x?xf16> {
  %y = norm.batch_norm %x mean(%m) variance(%v)
      : (tensor<?x?xf16>, !channel, !channel) -> tensor<?x?xf16>
  return %y : tensor<?x?xf16>
}

// Training must not normalize with the running values.
// CHECK-LABEL: @training
// CHECK-NEXT: %[[Y:.*]] = norm.layer_norm %arg0 {axes = array<i64: 0, 2, 3>}
// CHECK-NEXT: return %[[Y]]
func.func @training(%x: !x, %m: !channel, %v: !channel) -> !x {
  %y = norm.batch_norm %x mean(%m) variance(%v) {training = true} : (!x, !channel, !channel) -> !x
  return %y : !x
}

// CHECK-LABEL: @training_on_axis_0
// CHECK-NEXT: norm.layer_norm %arg0 {axes = array<i64: 1, 2, 3>}
func.func @training_on_axis_0(%x: !x) -> !x {
  %y = norm.batch_norm %x {training = true, channel_axis = 0} : (!x) -> !x
  return %y : !x
}

// test/kernel/forward checks the arithmetic of the update.
// CHECK-LABEL: @running_statistics
// CHECK: %[[QUARTER:.*]] = arith.constant dense<2.500000e-01> : tensor<f32>
// CHECK: %[[R:.*]]:3 = norm.layer_norm %arg0 {axes = array<i64: 0, 2, 3>}
// CHECK-SAME: -> (tensor<2x3x4x5xf32>, tensor<1x3x1x1xf{{32|64}}>, tensor<1x3x1x1xf{{32|64}}>)
// A variance that overflows may have a share that does not, so it is taken at a smaller scale.
// CHECK: %[[SCALED:.*]]:3 = norm.layer_norm %arg0 gate(%[[QUARTER]])
// CHECK-DAG: %[[R]]#1
// CHECK-DAG: %[[SCALED]]#2
// CHECK: return %[[R]]#0,
func.func @running_statistics(%x: !x, %m: !channel, %v: !channel) -> (!x, !channel, !channel) {
  %r:3 = norm.batch_norm %x mean(%m) variance(%v) {training = true, unbiased = true}
      : (!x, !channel, !channel) -> (!x, !channel, !channel)
  return %r#0, %r#1, %r#2 : !x, !channel, !channel
}
