// RUN: norm-opt %s --inline | FileCheck %s --implicit-check-not @layer

!x = tensor<2x4xf32>

func.func private @layer(%x: !x, %g: tensor<4xf32>) -> !x {
  %y = norm.rms_norm %x scale(%g) {activation = "silu"} : (!x, tensor<4xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @main
// CHECK-NEXT: %[[FIRST:.*]] = norm.rms_norm %arg0 scale(%arg1) {activation = "silu"}
// CHECK-NEXT: %[[SECOND:.*]] = norm.rms_norm %[[FIRST]] scale(%arg2) {activation = "silu"}
// CHECK-NEXT: return %[[SECOND]]
func.func @main(%x: !x, %a: tensor<4xf32>, %b: tensor<4xf32>) -> !x {
  %0 = call @layer(%x, %a) : (!x, tensor<4xf32>) -> !x
  %1 = call @layer(%0, %b) : (!x, tensor<4xf32>) -> !x
  return %1 : !x
}
