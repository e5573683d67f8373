// (x + bias) * scale is exact where the sum cancels, and x * scale + bias * scale is not.
// RUN: norm-opt %s --norm-optimize=remarks --verify-diagnostics -o %t
// RUN: norm-run %t --function far_mean | FileCheck %s --check-prefix FAR
// RUN: norm-run %t --function small_deviation | FileCheck %s --check-prefix SMALL
// RUN: norm-run %t --function second_bias | FileCheck %s --check-prefix SECOND

!x = tensor<1x2xf32>
!one = tensor<1xf32>

// FAR: [0.3, -0.6]
func.func @far_mean() -> !x {
  %x = arith.constant dense<[[1000001.0, 999998.0]]> : !x
  %one = arith.constant dense<1.0> : !one
  %bias = arith.constant dense<-1.0e6> : !one
  %scale = arith.constant dense<0.3> : !one
  // expected-remark @below {{not fused: its bias or residual may cancel a large input}}
  %0 = norm.scale_shift %x scale(%one) bias(%bias) : (!x, !one, !one) -> !x
  %1 = norm.scale_shift %0 scale(%scale) : (!x, !one) -> !x
  return %1 : !x
}

// SMALL: [0.9536743, 0]
func.func @small_deviation() -> !x {
  %x = arith.constant dense<[[3.00000095367431640625, 3.0]]> : !x
  %bias = arith.constant dense<-3.0> : !one
  %scale = arith.constant dense<1.0e6> : !x
  // expected-remark @below {{not fused: its bias or residual may cancel a large input}}
  %0 = norm.scale_shift %x bias(%bias) : (!x, !one) -> !x
  %1 = arith.mulf %0, %scale : !x
  return %1 : !x
}

// SECOND: [1.01, -1.99]
func.func @second_bias() -> !x {
  %x = arith.constant dense<[[1000001.0, 999998.0]]> : !x
  %bias = arith.constant dense<-1.0e6> : !one
  %more = arith.constant dense<0.01> : !one
  // expected-remark @below {{not fused: its bias or residual may cancel a large input}}
  %0 = norm.scale_shift %x bias(%bias) : (!x, !one) -> !x
  %1 = norm.scale_shift %0 bias(%more) : (!x, !one) -> !x
  return %1 : !x
}

func.func @unknown_bias(%x: !x, %bias: !one, %scale: !one) -> !x {
  // expected-remark @below {{not fused: its bias or residual may cancel a large input}}
  %0 = norm.scale_shift %x bias(%bias) : (!x, !one) -> !x
  %1 = norm.scale_shift %0 scale(%scale) : (!x, !one) -> !x
  return %1 : !x
}

func.func @small_bias(%x: !x) -> !x {
  %bias = arith.constant dense<-3.0> : !one
  %0 = norm.scale_shift %x bias(%bias) : (!x, !one) -> !x
  // expected-remark @below {{fused into norm.scale_shift as scale, bias}}
  %1 = norm.scale_shift %0 scale(%bias) : (!x, !one) -> !x
  return %1 : !x
}
