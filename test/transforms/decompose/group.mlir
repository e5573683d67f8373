// RUN: norm-opt %s --norm-decompose --canonicalize --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not '= norm.group_norm' --implicit-check-not '{{tensor.[a-z]*_shape}}'

!x = tensor<3x4x6x8x16xf32>
// CHECK-LABEL: @per_group
// CHECK-DAG: %[[X:.*]] = tensor.expand_shape %arg0 {{.*}} into tensor<3x2x2x6x8x16xf32>
// CHECK-DAG: %[[SCALE:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<2x1x1x1x1xf32>
// CHECK-DAG: %[[BIAS:.*]] = tensor.expand_shape %arg2 {{.*}} into tensor<2x1x1x1x1xf32>
// CHECK: %[[GROUPED:.*]] = norm.layer_norm %[[X]] scale(%[[SCALE]]) bias(%[[BIAS]])
// CHECK-SAME: axes = array<i64: 2, 3, 4, 5>
// CHECK-NEXT: %[[Y:.*]] = tensor.collapse_shape %[[GROUPED]] {{.*}} into tensor<3x4x6x8x16xf32>
// CHECK-NEXT: return %[[Y]]
func.func @per_group(%x: !x, %g: tensor<2xf32>, %b: tensor<2xf32>) -> !x {
  %y = norm.group_norm %x scale(%g) bias(%b) {num_groups = 2}
      : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<1x6x5xf32>
// CHECK-LABEL: @per_channel
// CHECK-DAG: tensor.expand_shape %arg0 {{.*}} into tensor<1x2x3x5xf32>
// CHECK-DAG: tensor.expand_shape %arg1 {{.*}} into tensor<2x3x1xf32>
// CHECK: norm.layer_norm {{.*}} {axes = array<i64: 2, 3>}
// CHECK-NEXT: tensor.collapse_shape
func.func @per_channel(%x: !x, %g: tensor<6xf32>) -> !x {
  %y = norm.group_norm %x scale(%g) {num_groups = 2} : (!x, tensor<6xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<2x4x5x6xf32>
// CHECK-LABEL: @channels_last
// CHECK-DAG: tensor.expand_shape %arg0 {{.*}} into tensor<2x4x5x2x3xf32>
// CHECK-DAG: tensor.expand_shape %arg1 {{.*}} into tensor<2x3xf32>
// CHECK-DAG: tensor.expand_shape %arg2 {{.*}} into tensor<2x1xf32>
// CHECK: norm.layer_norm {{.*}} {axes = array<i64: 1, 2, 4>}
// CHECK-NEXT: tensor.collapse_shape
func.func @channels_last(%x: !x, %g: tensor<6xf32>, %b: tensor<2xf32>) -> !x {
  %y = norm.group_norm %x scale(%g) bias(%b) {num_groups = 2, channel_axis = -1}
      : (!x, tensor<6xf32>, tensor<2xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<?x?x?xf32>
// CHECK-LABEL: @dynamic_channel
// CHECK-DAG: tensor.expand_shape %arg0 {{.*}} into tensor<?x4x?x?xf32>
// CHECK-DAG: tensor.expand_shape %arg1 {{.*}} into tensor<4x?x1xf32>
// CHECK-DAG: tensor.expand_shape %arg2 {{.*}} into tensor<4x1x1xf32>
// CHECK: norm.layer_norm {{.*}} {axes = array<i64: 2, 3>}
// CHECK-NEXT: tensor.collapse_shape {{.*}} into tensor<?x?x?xf32>
func.func @dynamic_channel(%x: !x, %g: tensor<?xf32>, %b: tensor<4xf32>) -> !x {
  %y = norm.group_norm %x scale(%g) bias(%b) {num_groups = 4}
      : (!x, tensor<?xf32>, tensor<4xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<2x6x5xf32>
// CHECK-LABEL: @skip_and_residual
// CHECK-DAG: %[[X:.*]] = tensor.expand_shape %arg0 {{.*}} into tensor<2x2x3x5xf32>
// CHECK-DAG: %[[RESIDUAL:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<2x1x1x5xf32>
// CHECK-DAG: %[[SKIP:.*]] = tensor.expand_shape %arg2 {{.*}} into tensor<2x2x3x5xf32>
// CHECK: %[[R:.*]]:2 = norm.layer_norm %[[X]] residual(%[[RESIDUAL]]) skip(%[[SKIP]])
// CHECK-DAG: %[[Y:.*]] = tensor.collapse_shape %[[R]]#0
// CHECK-DAG: %[[SUM:.*]] = tensor.collapse_shape %[[R]]#1
// CHECK: return %[[Y]], %[[SUM]]
func.func @skip_and_residual(%x: !x, %r: tensor<2x1x5xf32>, %s: !x) -> (!x, !x) {
  %y, %sum = norm.group_norm %x residual(%r) skip(%s) {num_groups = 2, return_sum = true}
      : (!x, tensor<2x1x5xf32>, !x) -> (!x, !x)
  return %y, %sum : !x, !x
}

// -----

!x = tensor<2x6x4x5xf32>
// CHECK-LABEL: @one_group_needs_no_reshape
// CHECK-NEXT: %[[Y:.*]] = norm.layer_norm %arg0 {axes = array<i64: 1, 2, 3>}
// CHECK-NEXT: return %[[Y]]
func.func @one_group_needs_no_reshape(%x: !x) -> !x {
  %y = norm.group_norm %x {num_groups = 1} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @one_channel_per_group_reshapes_only_the_scale
// CHECK-NEXT: %[[SCALE:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<6x1x1xf32>
// CHECK-NEXT: %[[Y:.*]] = norm.layer_norm %arg0 scale(%[[SCALE]]) {axes = array<i64: 2, 3>}
// CHECK-NEXT: return %[[Y]]
func.func @one_channel_per_group_reshapes_only_the_scale(%x: !x, %g: tensor<6xf32>) -> !x {
  %y = norm.group_norm %x scale(%g) {num_groups = 6} : (!x, tensor<6xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @neighbours_share_their_reshapes
// CHECK-NEXT: tensor.expand_shape
// CHECK-NEXT: norm.layer_norm
// CHECK-NEXT: norm.layer_norm
// CHECK-NEXT: tensor.collapse_shape
func.func @neighbours_share_their_reshapes(%x: !x) -> !x {
  %0 = norm.group_norm %x {num_groups = 2, activation = "silu"} : (!x) -> !x
  %1 = norm.group_norm %0 {num_groups = 2} : (!x) -> !x
  return %1 : !x
}
