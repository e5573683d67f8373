// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm \
// RUN:   | FileCheck %s --implicit-check-not onnx.

!x = tensor<2x6x4xf32>
!channels = tensor<6xf32>
!row = tensor<4xf32>
!statistic = tensor<2x6x1xf32>

// CHECK-LABEL: @instance
// CHECK-NEXT: norm.instance_norm %arg0 scale(%arg1) bias(%arg2) {epsilon = 5.000000e-01
func.func @instance(%x: !x, %s: !channels, %b: !channels) -> !x {
  %y = "onnx.InstanceNormalization"(%x, %s, %b) {epsilon = 0.5 : f32} : (!x, !channels, !channels) -> !x
  return %y : !x
}

// CHECK-LABEL: @group_21
// CHECK-NEXT: norm.group_norm %arg0 scale(%arg1) bias(%arg2) {{.*}}num_groups = 2
func.func @group_21(%x: !x, %s: !channels, %b: !channels) -> !x {
  %y = "onnx.GroupNormalization"(%x, %s, %b) {onnx.opset = 21 : si64, num_groups = 2 : si64, stash_type = 1 : si64} : (!x, !channels, !channels) -> !x
  return %y : !x
}

// A dynamic size would mean one value for each channel.
// CHECK-LABEL: @group_18_dynamic
// CHECK: norm.group_norm {{.*}} : (tensor<2x6x4xf32>, tensor<2xf32>, tensor<2xf32>)
func.func @group_18_dynamic(%x: !x, %p: tensor<?xf32>) -> !x {
  %y = "onnx.GroupNormalization"(%x, %p, %p) {onnx.opset = 18 : si64, num_groups = 2 : si64} : (!x, tensor<?xf32>, tensor<?xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @layer_reduces_from_axis_on
// CHECK-NEXT: norm.layer_norm %arg0 scale(%arg1) bias(%arg2) {axes = array<i64: 1, 2>
func.func @layer_reduces_from_axis_on(%x: !x, %s: !row, %b: tensor<6x1xf32>) -> !x {
  %y = "onnx.LayerNormalization"(%x, %s, %b) {axis = -2 : si64} : (!x, !row, tensor<6x1xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @layer_statistics
// CHECK: %[[R:.*]]:3 = norm.layer_norm
// CHECK: %[[INVERSE:.*]] = linalg.generic {{.*}} ins(%[[R]]#2
// CHECK: math.{{r?}}sqrt
// CHECK: return %[[R]]#0, %[[R]]#1, %[[INVERSE]]
func.func @layer_statistics(%x: !x, %s: !row) -> (!x, !statistic, !statistic) {
  %r:3 = "onnx.LayerNormalization"(%x, %s) : (!x, !row) -> (!x, !statistic, !statistic)
  return %r#0, %r#1, %r#2 : !x, !statistic, !statistic
}

// CHECK-LABEL: @rms_takes_the_type_of_the_scale
// CHECK: arith.extf
// CHECK: %[[Y:.*]] = norm.rms_norm %{{.*}} scale(%arg1) {{.*}} -> tensor<2x6x4xf32>
// CHECK-NEXT: return %[[Y]]
func.func @rms_takes_the_type_of_the_scale(%x: tensor<2x6x4xf16>, %s: !row) -> !x {
  %y = "onnx.RMSNormalization"(%x, %s) {onnx.opset = 23 : si64} : (tensor<2x6x4xf16>, !row) -> !x
  return %y : !x
}

// CHECK-LABEL: @mean_variance
// CHECK-NEXT: norm.layer_norm %arg0 {axes = array<i64: 0, 2, 3>, epsilon = 9.99999971E-10 : f32, epsilon_at = "deviation"}
// CHECK-NEXT: return
func.func @mean_variance(%x: tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32> {
  %y = "onnx.MeanVarianceNormalization"(%x) : (tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32>
  return %y : tensor<2x3x4x5xf32>
}

// CHECK-LABEL: @simplified
// CHECK-NEXT: norm.rms_norm %arg0 scale(%arg1)
func.func @simplified(%x: !x, %s: !row) -> !x {
  %y = "onnx.SimplifiedLayerNormalization"(%x, %s) {axis = -1 : si64} : (!x, !row) -> !x
  return %y : !x
}

// CHECK-LABEL: @skip
// CHECK-NEXT: %[[R:.*]]:2 = norm.layer_norm %arg0 scale(%arg2) bias(%arg3) skip(%arg1) {{.*}}epsilon = 9.99999996{{[0-9]*}}E-13{{.*}}return_sum = true
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1
func.func @skip(%x: !x, %skip: !x, %gamma: !row, %beta: !row) -> (!x, !x) {
  %r:4 = "onnx.Custom"(%x, %skip, %gamma, %beta) {domain_name = "com.microsoft", function_name = "SkipLayerNormalization"} : (!x, !x, !row, !row) -> (!x, none, none, !x)
  return %r#0, %r#3 : !x, !x
}

// CHECK-LABEL: @skip_bias_goes_in_before
// CHECK: %[[SKIP:.*]] = linalg.generic {{.*}} ins(%arg1, %arg3
// CHECK: norm.rms_norm %arg0 scale(%arg2) skip(%[[SKIP]])
func.func @skip_bias_goes_in_before(%x: !x, %skip: !x, %gamma: !row, %bias: !row) -> !x {
  %y = "onnx.Custom"(%x, %skip, %gamma, %bias) {domain_name = "com.microsoft", function_name = "SkipSimplifiedLayerNormalization"} : (!x, !x, !row, !row) -> !x
  return %y : !x
}

// CHECK-LABEL: @runtime_group
// CHECK-NEXT: norm.group_norm %arg0 scale(%arg1) bias(%arg2) {activation = "silu", channel_axis = {{3|-1}} {{.*}}num_groups = 2
func.func @runtime_group(%x: tensor<1x3x5x6xf16>, %s: !channels, %b: !channels) -> tensor<1x3x5x6xf16> {
  %y = "onnx.Custom"(%x, %s, %b) {domain_name = "com.microsoft", function_name = "GroupNorm", groups = 2 : si64, activation = 1 : si64} : (tensor<1x3x5x6xf16>, !channels, !channels) -> tensor<1x3x5x6xf16>
  return %y : tensor<1x3x5x6xf16>
}
