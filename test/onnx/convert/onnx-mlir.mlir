// The forms that onnx-mlir prints with --mlir-print-op-generic.
// DEFINE: %{check} = FileCheck %s --implicit-check-not onnx.
// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm | %{check}
// RUN: mlir-opt %s --allow-unregistered-dialect --load-dialect-plugin=%plugin \
// RUN:   --load-pass-plugin=%plugin --pass-pipeline='builtin.module(convert-onnx-to-norm)' | %{check}

!x = tensor<2x6x4xf32>
!c = tensor<6xf32>
!row = tensor<4xf32>

// CHECK-LABEL: @properties_and_attributes
// CHECK-NEXT: norm.layer_norm %arg0 scale(%arg1) bias(%arg1) {axes = array<i64: 1, 2>, epsilon = 5.000000e-01
// CHECK-NEXT: norm.layer_norm %{{.*}} scale(%arg1) bias(%arg1) {axes = array<i64: 1, 2>, epsilon = 5.000000e-01
func.func @properties_and_attributes(%x: !x, %p: !row) -> !x {
  %0:3 = "onnx.LayerNormalization"(%x, %p, %p) <{axis = 1 : si64, epsilon = 0.5 : f32, stash_type = 1 : si64}> {onnx_node_name = "first"} : (!x, !row, !row) -> (!x, none, none)
  %1:3 = "onnx.LayerNormalization"(%0#0, %p, %p) {axis = 1 : si64, epsilon = 0.5 : f32, onnx_node_name = "second", stash_type = 1 : si64} : (!x, !row, !row) -> (!x, none, none)
  return %1#0 : !x
}

// CHECK-LABEL: @no_value
// CHECK-NEXT: %[[Y:[0-9]+]] = norm.layer_norm %arg0 scale(%arg1) {{[{:]}}
// CHECK-NEXT: return %[[Y]]
func.func @no_value(%x: !x, %s: !row) -> !x {
  %none = "onnx.NoValue"() <{value}> : () -> none
  %0:3 = "onnx.LayerNormalization"(%x, %s, %none) : (!x, !row, none) -> (!x, none, none)
  return %0#0 : !x
}

// CHECK-LABEL: @inference_mode
// CHECK-NEXT: norm.batch_norm %arg0 scale(%arg1) bias(%arg2) mean(%arg3) variance(%arg4) {epsilon = 5.000000e-01
// CHECK-NOT: training = true
func.func @inference_mode(%x: !x, %s: !c, %b: !c, %m: !c, %v: !c) -> !x {
  %y = "onnx.BatchNormalizationInferenceMode"(%x, %s, %b, %m, %v) <{epsilon = 0.5 : f32, momentum = 0.899999976 : f32}> : (!x, !c, !c, !c, !c) -> !x
  return %y : !x
}

// CHECK-LABEL: @batch_norm_with_no_opset
// CHECK-NEXT: norm.batch_norm {{.*}}momentum = 2.500000e-01{{.*}}training = true
// CHECK-NEXT: norm.batch_norm
// CHECK-NOT: training = true
func.func @batch_norm_with_no_opset(%x: !x, %c: !c) -> !x {
  %0:3 = "onnx.BatchNormalization"(%x, %c, %c, %c, %c) <{momentum = 0.25 : f32, training_mode = 1 : si64}> : (!x, !c, !c, !c, !c) -> (!x, none, none)
  %1:3 = "onnx.BatchNormalization"(%0#0, %c, %c, %c, %c) <{training_mode = 0 : si64}> : (!x, !c, !c, !c, !c) -> (!x, none, none)
  return %1#0 : !x
}

// CHECK-LABEL: @group_norms
// CHECK-NEXT: norm.group_norm %arg0 scale(%arg1) bias(%arg1) {{.*}}num_groups = 2
// CHECK-NEXT: norm.group_norm %{{.*}} scale(%arg2) bias(%arg2) {{.*}}num_groups = 2
func.func @group_norms(%x: !x, %g: tensor<2xf32>, %c: !c) -> !x {
  %0 = "onnx.GroupNormalizationV18"(%x, %g, %g) <{num_groups = 2 : si64}> : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  %1 = "onnx.GroupNormalization"(%0, %c, %c) <{num_groups = 2 : si64, stash_type = 1 : si64}> : (!x, !c, !c) -> !x
  return %1 : !x
}

// CHECK-LABEL: @rms_layer
// CHECK-NEXT: norm.rms_norm %arg0 scale(%arg1) bias(%arg2)
func.func @rms_layer(%x: !x, %s: !row, %b: !row) -> !x {
  %0:2 = "onnx.RMSLayerNormalization"(%x, %s, %b) <{axis = -1 : si64}> : (!x, !row, !row) -> (!x, none)
  return %0#0 : !x
}

// CHECK-LABEL: @custom
// CHECK-NEXT: norm.rms_norm %arg0 scale(%arg1) {{.*}}epsilon = 5.000000e-01
func.func @custom(%x: !x, %s: !row) -> !x {
  %y = "onnx.Custom"(%x, %s) <{function_name = "SimplifiedLayerNormalization"}> {domain_name = "", epsilon = 0.5 : f32} : (!x, !row) -> !x
  return %y : !x
}

// Before its shape inference, onnx-mlir's results are unranked.
// CHECK-LABEL: @unranked_results
// CHECK-NEXT: %[[A:.*]] = norm.instance_norm %arg0
// CHECK-NEXT: %[[B:.*]] = norm.instance_norm %[[A]]
// CHECK-NEXT: tensor.cast %[[B]] : tensor<2x6x4xf32> to tensor<*xf32>
func.func @unranked_results(%x: !x, %c: !c) -> tensor<*xf32> {
  %0 = "onnx.InstanceNormalization"(%x, %c, %c) : (!x, !c, !c) -> tensor<*xf32>
  %1 = "onnx.InstanceNormalization"(%0, %c, %c) : (tensor<*xf32>, !c, !c) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: @cast_and_mean
// CHECK: arith.extf
// CHECK: iterator_types = ["parallel", "reduction"]
func.func @cast_and_mean(%x: tensor<2x4xf16>) -> tensor<2x1xf32> {
  %0 = "onnx.Cast"(%x) <{saturate = 1 : si64, to = f32}> : (tensor<2x4xf16>) -> tensor<2x4xf32>
  %1 = "onnx.ReduceMeanV13"(%0) <{axes = [-1], keepdims = 1 : si64}> : (tensor<2x4xf32>) -> tensor<2x1xf32>
  return %1 : tensor<2x1xf32>
}
