// Norms that arith and math spell out beside linalg: on scalars, or on whole tensors.
// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not=linalg.reduce --implicit-check-not=sqrt

!x = tensor<6xf32>
!one = tensor<f32>

// CHECK-LABEL: @scalar_statistics
// CHECK: norm.layer_norm %arg0 scale(%arg1) {axes = array<i64: 0>, epsilon = 1.250000e-01 : f32}
func.func @scalar_statistics(%x: !x, %g: !x) -> !x {
  %zero = arith.constant dense<0.0> : !one
  %count = arith.constant 6.0 : f32
  %epsilon = arith.constant 0.125 : f32
  %sums = linalg.reduce { arith.addf } ins(%x : !x) outs(%zero : !one) dimensions = [0]
  %sum = tensor.extract %sums[] : !one
  %mean = arith.divf %sum, %count : f32
  %d = linalg.map ins(%x : !x) outs(%x : !x) (%a: f32, %o: f32) {
    %0 = arith.subf %a, %mean : f32
    linalg.yield %0 : f32
  }
  %square = linalg.square ins(%d : !x) outs(%x : !x) -> !x
  %squares = linalg.reduce { arith.addf } ins(%square : !x) outs(%zero : !one) dimensions = [0]
  %total = tensor.extract %squares[] : !one
  %variance = arith.divf %total, %count : f32
  %padded = arith.addf %variance, %epsilon : f32
  %deviation = math.sqrt %padded : f32
  %y = linalg.map ins(%d, %g : !x, !x) outs(%x : !x) (%a: f32, %w: f32, %o: f32) {
    %0 = arith.mulf %a, %w : f32
    %1 = arith.divf %0, %deviation : f32
    linalg.yield %1 : f32
  }
  return %y : !x
}

// CHECK-LABEL: @splat_of_a_statistic
// CHECK: norm.rms_norm %arg0 {axes = array<i64: 1>, epsilon = 1.250000e-01 : f32}
!row = tensor<1x6xf32>
func.func @splat_of_a_statistic(%x: !row) -> !row {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %count = arith.constant 6.0 : f32
  %epsilon = arith.constant 0.125 : f32
  %square = arith.mulf %x, %x : !row
  %squares = linalg.reduce { arith.addf } ins(%square : !row) outs(%zero : tensor<1xf32>) dimensions = [1]
  %total = tensor.extract %squares[%c0] : tensor<1xf32>
  %variance = arith.divf %total, %count : f32
  %padded = arith.addf %variance, %epsilon : f32
  %inverse = math.rsqrt %padded : f32
  %wide = tensor.splat %inverse : !row
  %y = arith.mulf %x, %wide : !row
  return %y : !row
}

// CHECK-LABEL: @whole_tensors
// CHECK: norm.rms_norm %arg0 {axes = array<i64: 1>, epsilon = 1.250000e-01 : f32}
!rows = tensor<6x4xf32>
func.func @whole_tensors(%x: !rows) -> !rows {
  %zeros = arith.constant dense<0.0> : !x
  %count = arith.constant dense<4.0> : !x
  %epsilon = arith.constant dense<0.125> : !x
  %square = arith.mulf %x, %x : !rows
  %squares = linalg.reduce { arith.addf } ins(%square : !rows) outs(%zeros : !x) dimensions = [1]
  %variance = arith.divf %squares, %count : !x
  %padded = arith.addf %variance, %epsilon : !x
  %inverse = math.rsqrt %padded : !x
  %wide = linalg.broadcast ins(%inverse : !x) outs(%x : !rows) dimensions = [1]
  %y = arith.mulf %x, %wide : !rows
  return %y : !rows
}
