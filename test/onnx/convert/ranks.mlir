// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm | FileCheck %s

!any = tensor<*xf32>
!stream = tensor<?x?x8xf32>

// CHECK-LABEL: @residual_stream
// CHECK: %[[SUM:.*]] = "onnx.Add"{{.*}} -> tensor<?x?x8xf32>
// CHECK: norm.layer_norm %[[SUM]]
func.func @residual_stream(%x: !stream, %unknown: !any, %g: tensor<8xf32>) -> !stream {
  %sum = "onnx.Add"(%unknown, %x) : (!any, !stream) -> !any
  %n = "onnx.LayerNormalization"(%sum, %g) : (!any, tensor<8xf32>) -> !any
  %y = "onnx.Relu"(%n) : (!any) -> !stream
  return %y : !stream
}

// The sum could have rank 1, 2 or 3.
// CHECK-LABEL: @rank_left_open
// CHECK: "onnx.Add"{{.*}} -> tensor<*xf32>
func.func @rank_left_open(%x: !stream, %unknown: !any, %b: tensor<8xf32>) -> !stream {
  %sum = "onnx.Add"(%unknown, %b) : (!any, tensor<8xf32>) -> !any
  %y = "onnx.Mul"(%sum, %x) : (!any, !stream) -> !stream
  return %y : !stream
}

// CHECK-LABEL: @casts_of_masks
// CHECK: arith.sitofp %{{.*}} : i64 to f32
// CHECK: arith.uitofp %{{.*}} : i1 to f64
// CHECK: "onnx.Cast"
func.func @casts_of_masks(%i: tensor<?xi64>, %b: tensor<4xi1>) -> (tensor<?xi32>, tensor<4xf16>) {
  %0 = "onnx.Cast"(%i) {to = 1 : si64} : (tensor<?xi64>) -> tensor<?xf32>
  %1 = "onnx.Cast"(%b) {to = 10 : si64} : (tensor<4xi1>) -> tensor<4xf16>
  %2 = "onnx.Cast"(%0) {to = 6 : si64} : (tensor<?xf32>) -> tensor<?xi32>
  return %2, %1 : tensor<?xi32>, tensor<4xf16>
}
