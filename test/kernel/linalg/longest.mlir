// REQUIRES: full
// RUN: norm-run %s --lowering linalg --function static | FileCheck %s
// RUN: norm-run %s --lowering linalg --function dynamic | FileCheck %s

// The levels of a dynamic size are planned for 2^24 elements, and take more.

// CHECK: 1xf32 = [9]
func.func @static() -> tensor<1xf32> {
  %three = arith.constant 3.0 : f16
  %x = tensor.splat %three : tensor<67108865xf16>
  %y, %square = norm.rms_norm %x : (tensor<67108865xf16>) -> (tensor<67108865xf16>, tensor<1xf32>)
  return %square : tensor<1xf32>
}

func.func @dynamic() -> tensor<1xf32> {
  %three = arith.constant 3.0 : f16
  %length = func.call @length() : () -> index
  %x = tensor.splat %three[%length] : tensor<?xf16>
  %y, %square = norm.rms_norm %x : (tensor<?xf16>) -> (tensor<?xf16>, tensor<1xf32>)
  return %square : tensor<1xf32>
}

func.func private @length() -> index attributes {no_inline} {
  %length = arith.constant 67108865 : index
  return %length : index
}
