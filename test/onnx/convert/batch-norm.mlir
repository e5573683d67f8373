// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm \
// RUN:   | FileCheck %s --implicit-check-not onnx.

!x = tensor<2x3x4xf32>
!c = tensor<3xf32>

// CHECK-LABEL: @opsets_1_to_6_train_by_default
// CHECK: norm.batch_norm %arg0 scale(%arg1) bias(%arg2) mean(%arg3) variance(%arg4) {{.*}}training = true
func.func @opsets_1_to_6_train_by_default(%x: !x, %s: !c, %b: !c, %m: !c, %v: !c) -> !x {
  %y = "onnx.BatchNormalization"(%x, %s, %b, %m, %v) {onnx.opset = 6 : si64} : (!x, !c, !c, !c, !c) -> !x
  return %y : !x
}

// CHECK-LABEL: @inference
// CHECK-NOT: training = true
// CHECK: norm.batch_norm
// CHECK-NOT: training = true
// CHECK: norm.batch_norm
// CHECK-NOT: training = true
// CHECK: norm.batch_norm
// CHECK-NOT: training = true
// CHECK: norm.batch_norm
// CHECK-NOT: training = true
func.func @inference(%x: !x, %c: !c) -> !x {
  %0 = "onnx.BatchNormalization"(%x, %c, %c, %c, %c) {onnx.opset = 1 : si64, is_test = 1 : si64, consumed_inputs = [0, 0, 0, 1, 1]} : (!x, !c, !c, !c, !c) -> !x
  %1 = "onnx.BatchNormalization"(%0, %c, %c, %c, %c) {onnx.opset = 7 : si64} : (!x, !c, !c, !c, !c) -> !x
  %2 = "onnx.BatchNormalization"(%1, %c, %c, %c, %c) {onnx.opset = 14 : si64} : (!x, !c, !c, !c, !c) -> !x
  %3 = "onnx.BatchNormalization"(%2, %c, %c, %c, %c) {onnx.opset = 15 : si64, training_mode = 0 : si64, momentum = 0.5 : f32} : (!x, !c, !c, !c, !c) -> !x
  return %3 : !x
}

// CHECK-LABEL: @opsets_7_to_13_train_by_outputs
// CHECK: norm.batch_norm {{.*}}training = true
func.func @opsets_7_to_13_train_by_outputs(%x: !x, %c: !c) -> !x {
  %y, %m, %v = "onnx.BatchNormalization"(%x, %c, %c, %c, %c) {onnx.opset = 13 : si64} : (!x, !c, !c, !c, !c) -> (!x, !c, !c)
  return %y : !x
}

// CHECK-LABEL: @training_mode
// CHECK: %[[R:.*]]:3 = norm.batch_norm {{.*}} {epsilon = 2.500000e-01 : f{{..}}, momentum = 7.500000e-01 : f{{..}}, training = true}
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1, %[[R]]#2
func.func @training_mode(%x: !x, %c: !c) -> (!x, !c, !c) {
  %y, %m, %v = "onnx.BatchNormalization"(%x, %c, %c, %c, %c) {onnx.opset = 14 : si64, training_mode = 1 : si64, epsilon = 0.25 : f32, momentum = 0.75 : f32} : (!x, !c, !c, !c, !c) -> (!x, !c, !c)
  return %y, %m, %v : !x, !c, !c
}

// CHECK-LABEL: @saved_statistics
// CHECK: norm.batch_norm %arg0
// CHECK: %[[R:.*]]:3 = norm.layer_norm %arg0 {axes = array<i64: 0, 2>
// CHECK: %[[MEAN:.*]] = tensor.collapse_shape %[[R]]#1
// CHECK: %[[VARIANCE:.*]] = tensor.collapse_shape %[[R]]#2
// CHECK: return %{{.*}}, %[[MEAN]], %[[VARIANCE]]
func.func @saved_statistics(%x: !x, %c: !c) -> (!x, !c, !c) {
  %r:5 = "onnx.BatchNormalization"(%x, %c, %c, %c, %c) {onnx.opset = 9 : si64} : (!x, !c, !c, !c, !c) -> (!x, !c, !c, !c, !c)
  return %r#0, %r#3, %r#4 : !x, !c, !c
}

// CHECK-LABEL: @not_spatial
// CHECK: norm.batch_norm {{.*}} : (tensor<2x12xf32>, tensor<12xf32>,
// CHECK: tensor.expand_shape {{.*}} into tensor<2x3x4xf32>
func.func @not_spatial(%x: !x, %p: tensor<3x4xf32>) -> !x {
  %y = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {onnx.opset = 7 : si64, spatial = 0 : si64} : (!x, tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @rank_1_is_one_channel
// CHECK: norm.batch_norm {{.*}} -> tensor<?x1xf32>
func.func @rank_1_is_one_channel(%x: tensor<?xf32>, %p: tensor<1xf32>) -> tensor<?xf32> {
  %y = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) : (tensor<?xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @three_types_need_no_cast
// CHECK-NEXT: norm.batch_norm %arg0 scale(%arg1) bias(%arg1) mean(%arg2) variance(%arg2)
// CHECK-NEXT: return
func.func @three_types_need_no_cast(%x: tensor<2x3xf16>, %p: tensor<3xbf16>, %c: !c) -> tensor<2x3xf16> {
  %y = "onnx.BatchNormalization"(%x, %p, %p, %c, %c) {onnx.opset = 15 : si64} : (tensor<2x3xf16>, tensor<3xbf16>, tensor<3xbf16>, !c, !c) -> tensor<2x3xf16>
  return %y : tensor<2x3xf16>
}
