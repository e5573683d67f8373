// A norm that stays gets a remark that says what to do.
// RUN: norm-opt %s --norm-raise=remarks --verify-diagnostics > %t
// RUN: norm-opt %s | diff - %t

// RUN: norm-opt %S/samples/torch-layer.mlir --one-shot-bufferize > %t.buffers
// RUN: norm-opt %t.buffers --norm-raise=remarks 2>&1 | FileCheck %s
// RUN: norm-opt %t.buffers --convert-linalg-to-loops --norm-raise=remarks 2>&1 | FileCheck %s
// CHECK: remark: not raised: this square root works on memrefs, {{.*}} before bufferization

!x = tensor<4x4xf32>
!v = tensor<4xf32>

func.func @upper_bound(%x: !x) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %epsilon = arith.constant dense<1.0e-12> : !v
  %two = arith.constant dense<2.0> : !x
  %magnitude = math.absf %x : !x
  %square = math.powf %magnitude, %two : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  // expected-remark @below {{not raised: its divisor is none of sqrt(variance + epsilon), sqrt(variance) + epsilon and max(}}
  %length = math.sqrt %sum : !v
  %divisor = arith.minimumf %length, %epsilon : !v
  %wide = linalg.broadcast ins(%divisor : !v) outs(%x : !x) dimensions = [1]
  %y = arith.divf %x, %wide : !x
  return %y : !x
}

func.func private @variance(!x) -> !v
func.func private @divide(!x, !v) -> !x

func.func @variance_in_a_call(%x: !x) -> !x {
  %variance = call @variance(%x) : (!x) -> !v
  // expected-remark @below {{through func.call; run --inline first}}
  %deviation = math.sqrt %variance : !v
  %wide = linalg.broadcast ins(%deviation : !v) outs(%x : !x) dimensions = [1]
  %y = arith.divf %x, %wide : !x
  return %y : !x
}

func.func @division_in_a_call(%x: !x) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %count = arith.constant dense<4.0> : !v
  %square = arith.mulf %x, %x : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  %variance = arith.divf %sum, %count : !v
  // expected-remark @below {{its deviation reaches its input only through func.call; run --inline first}}
  %deviation = math.sqrt %variance : !v
  %y = call @divide(%x, %deviation) : (!x, !v) -> !x
  return %y : !x
}

func.func @unknown_step(%x: !x) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %square = arith.mulf %x, %x : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  %variance = linalg.floor ins(%sum : !v) outs(%zeros : !v) -> !v
  // expected-remark @below {{not raised: it has an op that no norm has: math.floor}}
  %deviation = math.sqrt %variance : !v
  %wide = linalg.broadcast ins(%deviation : !v) outs(%x : !x) dimensions = [1]
  %y = arith.divf %x, %wide : !x
  return %y : !x
}

// The sum splits the axis into 4 x 3, and the broadcast into 3 x 4.
func.func @groups_that_differ(%x: tensor<12xf32>) -> tensor<12xf32> {
  %zeros = arith.constant dense<0.0> : !v
  %count = arith.constant dense<3.0> : !v
  %empty = tensor.empty() : tensor<3x4xf32>
  %square = arith.mulf %x, %x : tensor<12xf32>
  %groups = tensor.expand_shape %square [[0, 1]] output_shape [4, 3] : tensor<12xf32> into tensor<4x3xf32>
  %sum = linalg.reduce { arith.addf } ins(%groups : tensor<4x3xf32>) outs(%zeros : !v) dimensions = [1]
  %variance = arith.divf %sum, %count : !v
  // expected-remark @below {{not raised: a statistic is broadcast along other axes}}
  %deviation = math.sqrt %variance : !v
  %wide = linalg.broadcast ins(%deviation : !v) outs(%empty : tensor<3x4xf32>) dimensions = [0]
  %flat = tensor.collapse_shape %wide [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %y = arith.divf %x, %flat : tensor<12xf32>
  return %y : tensor<12xf32>
}
