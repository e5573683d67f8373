// RUN: norm-opt %s --convert-norm-to-linalg | FileCheck %s -DLOWERED=linalg.generic
// RUN: norm-opt %s --convert-norm-to-affine | FileCheck %s -DLOWERED=func.call
// RUN: norm-opt %s --convert-norm-to-gpu | FileCheck %s -DLOWERED=func.call

// CHECK: ^bb1:
// CHECK-NOT: = norm.
// CHECK: [[LOWERED]]
// CHECK-NOT: = norm.
func.func @main(%x: tensor<3x5xf32>) -> tensor<3x5xf32> {
  return %x : tensor<3x5xf32>
^never:
  %y = norm.layer_norm %x : (tensor<3x5xf32>) -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}
