// A clamp to the largest number makes an overflow finite, which an op's ReLU would not.
// RUN: norm-opt %s --norm-optimize=remarks --verify-diagnostics -o %t
// RUN: norm-run %t --function half | FileCheck %s --check-prefix HALF
// RUN: norm-run %t --function lowered | FileCheck %s --check-prefix LOWERED
// RUN: norm-run %t --function scales | FileCheck %s --check-prefix SCALES

!h = tensor<2xf16>
!f = tensor<2xf32>

// HALF: [65504, 0]
func.func @half() -> !h {
  %x = arith.constant dense<[4.0e4, -1.0]> : !h
  %two = arith.constant dense<2.0> : !h
  // expected-remark @below {{not fused: the clamp after it has a finite upper bound}}
  %n = norm.scale_shift %x scale(%two) : (!h, !h) -> !h
  %y = tosa.clamp %n {min_val = 0.0 : f16, max_val = 65504.0 : f16} : (!h) -> !h
  return %y : !h
}

// LOWERED: [3.402823e+38, 0]
func.func @lowered() -> !f {
  %x = arith.constant dense<[3.0e38, -1.0]> : !f
  %zero = arith.constant 0.0 : f32
  %largest = arith.constant 3.40282347E+38 : f32
  // expected-remark @below {{not fused: the clamp after it has a finite upper bound}}
  %n = norm.scale_shift %x bias(%x) : (!f, !f) -> !f
  %y = linalg.map ins(%n : !f) outs(%x : !f) (%a: f32, %o: f32) {
    %0 = arith.minimumf %a, %largest : f32
    %1 = arith.maximumf %0, %zero : f32
    linalg.yield %1 : f32
  }
  return %y : !f
}

// Constant parameters bound the output of a norm that computes its statistics.
// SCALES: [3, 0]
// SCALES: [65504, 0]
func.func @scales() -> (!h, !h) {
  %x = arith.constant dense<[100.0, -100.0]> : !h
  %small = arith.constant dense<[3.0, 4.0]> : !h
  %large = arith.constant dense<[7.0e4, 4.0]> : !f
  %m = norm.layer_norm %x scale(%small) : (!h, !h) -> !h
  // expected-remark @below {{fused into norm.layer_norm as relu}}
  %y = tosa.clamp %m {min_val = 0.0 : f16, max_val = 65504.0 : f16} : (!h) -> !h
  // expected-remark @below {{not fused: the clamp after it has a finite upper bound}}
  %n = norm.layer_norm %x scale(%large) : (!h, !f) -> !h
  %z = tosa.clamp %n {min_val = 0.0 : f16, max_val = 65504.0 : f16} : (!h) -> !h
  return %y, %z : !h, !h
}
