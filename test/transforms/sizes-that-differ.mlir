// RUN: norm-opt %s --norm-fold=remarks --verify-diagnostics | FileCheck %s

// These verify, because the input's size is dynamic, and fail when they run.

// CHECK-LABEL: @parameters
// CHECK-NEXT: norm.batch_norm
func.func @parameters(%x: tensor<6x?xf32>, %a: tensor<8xf32>, %b: tensor<4xf32>) -> tensor<6x?xf32> {
  // expected-remark @below {{did not fold norm.batch_norm: its parameters differ in size}}
  %y = norm.batch_norm %x mean(%a) variance(%b)
      : (tensor<6x?xf32>, tensor<8xf32>, tensor<4xf32>) -> tensor<6x?xf32>
  return %y : tensor<6x?xf32>
}
