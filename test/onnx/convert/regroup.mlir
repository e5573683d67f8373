// An instance norm of a reshape that splits the channels is a group norm.
// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm | FileCheck %s

!x = tensor<?x6x4xf32>
!split = tensor<?x2x12xf32>
!list = tensor<3xi64>
!pair = tensor<2xf32>

// CHECK-LABEL: @whole
// CHECK-NOT: {{norm\.|linalg}}
// CHECK: %[[Y:.*]] = norm.group_norm %arg0 scale(%{{.*}}) bias(%{{.*}}) {{.*}}num_groups = 2
// CHECK-NEXT: return %[[Y]]
func.func @whole(%x: !x, %p: tensor<6x1xf32>) -> !x {
  %to = "onnx.Constant"() {value_ints = [0, 2, -1]} : () -> !list
  %ones = "onnx.Constant"() {value = dense<1.0> : !pair} : () -> !pair
  %zeros = "onnx.Constant"() {value = dense<0.0> : !pair} : () -> !pair
  %0 = "onnx.Reshape"(%x, %to) : (!x, !list) -> !split
  %1 = "onnx.InstanceNormalization"(%0, %ones, %zeros) : (!split, !pair, !pair) -> !split
  %back = "onnx.Shape"(%x) : (!x) -> !list
  %2 = "onnx.Reshape"(%1, %back) : (!split, !list) -> !x
  %3 = "onnx.Mul"(%p, %2) : (tensor<6x1xf32>, !x) -> !x
  %4 = "onnx.Add"(%3, %p) : (!x, tensor<6x1xf32>) -> !x
  return %4 : !x
}

// CHECK-LABEL: @groups_cut_channels
// CHECK: norm.instance_norm
func.func @groups_cut_channels(%x: !x, %p: tensor<4xf32>) -> tensor<?x4x6xf32> {
  %to = "onnx.Constant"() {value_ints = [0, 4, -1]} : () -> !list
  %0 = "onnx.Reshape"(%x, %to) : (!x, !list) -> tensor<?x4x6xf32>
  %1 = "onnx.InstanceNormalization"(%0, %p, %p) : (tensor<?x4x6xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<?x4x6xf32>
  return %1 : tensor<?x4x6xf32>
}

// CHECK-LABEL: @another_batch
// CHECK: norm.instance_norm
func.func @another_batch(%x: !x, %p: !pair) -> tensor<?x2x4xf32> {
  %to = "onnx.Constant"() {value_ints = [-1, 2, 4]} : () -> !list
  %0 = "onnx.Reshape"(%x, %to) : (!x, !list) -> tensor<?x2x4xf32>
  %1 = "onnx.InstanceNormalization"(%0, %p, %p) : (tensor<?x2x4xf32>, !pair, !pair) -> tensor<?x2x4xf32>
  return %1 : tensor<?x2x4xf32>
}

// A factor along another axis, one after a bias, and one of an output with other users.
// CHECK-LABEL: @factors_that_stay
// CHECK-COUNT-3: arith.mulf
func.func @factors_that_stay(%x: tensor<6x6x6xf32>, %last: tensor<6xf32>, %p: tensor<6x1xf32>) -> (tensor<6x6x6xf32>, tensor<6x6x6xf32>) {
  %0 = norm.group_norm %x {num_groups = 2} : (tensor<6x6x6xf32>) -> tensor<6x6x6xf32>
  %1 = "onnx.Mul"(%0, %last) : (tensor<6x6x6xf32>, tensor<6xf32>) -> tensor<6x6x6xf32>
  %2 = norm.group_norm %1 bias(%last) {num_groups = 2} : (tensor<6x6x6xf32>, tensor<6xf32>) -> tensor<6x6x6xf32>
  %3 = "onnx.Mul"(%2, %p) : (tensor<6x6x6xf32>, tensor<6x1xf32>) -> tensor<6x6x6xf32>
  %4 = norm.group_norm %3 {num_groups = 2} : (tensor<6x6x6xf32>) -> tensor<6x6x6xf32>
  %5 = "onnx.Mul"(%4, %p) : (tensor<6x6x6xf32>, tensor<6x1xf32>) -> tensor<6x6x6xf32>
  return %4, %5 : tensor<6x6x6xf32>, tensor<6x6x6xf32>
}
