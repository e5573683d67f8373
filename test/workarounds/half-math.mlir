// Stock mlir-translate reads the result of math on 16-bit floats.
// RUN: norm-opt %s --norm-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s

// CHECK-LABEL: define void @half(
// CHECK: call half @llvm.sqrt.f16
// CHECK: call float @erff
func.func @half(%x: tensor<4xf16>) -> tensor<4xf16> {
  %root = math.rsqrt %x : tensor<4xf16>
  %y = math.erf %root : tensor<4xf16>
  return %y : tensor<4xf16>
}

// CHECK-LABEL: define void @brain(
// CHECK: call float @llvm.sqrt.f32
// CHECK: call float @erff
func.func @brain(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %root = math.rsqrt %x : tensor<4xbf16>
  %y = math.erf %root : tensor<4xbf16>
  return %y : tensor<4xbf16>
}
