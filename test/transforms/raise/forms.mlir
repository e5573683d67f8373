// RUN: norm-opt %s --norm-raise=remarks --verify-diagnostics | FileCheck %s --implicit-check-not=tosa.reduce \
// RUN:   --implicit-check-not=linalg.reduce

!x = tensor<4x4xf32>
!col = tensor<4x1xf32>
!row = tensor<1x4xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

// CHECK-LABEL: @first_axis
// CHECK: norm.layer_norm %arg0 {axes = array<i64: 0>, epsilon = 1.250000e-01 : f32}
func.func @first_axis(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (!x) -> !row
  %mean = tosa.mul %sum, %quarter, %shift : (!row, !one, !shift) -> !row
  %d = tosa.sub %x, %mean : (!x, !row) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 0 : i32} : (!x) -> !row
  %variance = tosa.mul %squares, %quarter, %shift : (!row, !one, !shift) -> !row
  %padded = tosa.add %variance, %epsilon : (!row, !one) -> !row
  %inverse = tosa.rsqrt %padded : (!row) -> !row
  // expected-remark @below {{raised to norm.layer_norm}}
  %y = tosa.mul %d, %inverse, %shift : (!x, !row, !shift) -> !x
  return %y : !x
}

// CHECK-LABEL: @given
// CHECK: norm.batch_norm %arg0 mean(%arg1) variance(%arg2) {epsilon = 1.250000e-01 : f32}
func.func @given(%x: !x, %m: tensor<4xf32>, %v: tensor<4xf32>) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %mean = tensor.expand_shape %m [[0, 1]] output_shape [1, 4] : tensor<4xf32> into !row
  %variance = tensor.expand_shape %v [[0, 1]] output_shape [1, 4] : tensor<4xf32> into !row
  %padded = tosa.add %variance, %epsilon : (!row, !one) -> !row
  %inverse = tosa.rsqrt %padded : (!row) -> !row
  %d = tosa.sub %x, %mean : (!x, !row) -> !x
  // expected-remark @below {{raised to norm.batch_norm}}
  %y = tosa.mul %d, %inverse, %shift : (!x, !row, !shift) -> !x
  return %y : !x
}

// Named ops, a share that is rounded to f16, and a reduction over part of an axis.
// CHECK-LABEL: @part_of_an_axis
// CHECK: %[[X:.*]] = tensor.expand_shape %arg0 {{.*}} into tensor<?x2x3xf16>
// CHECK: %[[Y:.*]] = norm.rms_norm %[[X]] {axes = array<i64: 2>, epsilon = 0.000000e+00 : f32}
// CHECK: tensor.collapse_shape %[[Y]]
!flat = tensor<?x6xf16>
!split = tensor<?x2x3xf16>
!sums = tensor<?x2xf16>
func.func @part_of_an_axis(%x: !flat) -> !flat {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %third = arith.constant 0.3333 : f16
  %n = tensor.dim %x, %c0 : !flat
  %split = tensor.expand_shape %x [[0], [1, 2]] output_shape [%n, 2, 3] : !flat into !split
  %large = tensor.empty(%n) : !split
  %small = tensor.empty(%n) : !sums
  %zeros = linalg.fill ins(%zero : f16) outs(%small : !sums) -> !sums
  %thirds = linalg.fill ins(%third : f16) outs(%small : !sums) -> !sums
  %square = linalg.square ins(%split : !split) outs(%large : !split) -> !split
  %sum = linalg.reduce { arith.addf } ins(%square : !split) outs(%zeros : !sums) dimensions = [2]
  %mean = linalg.mul ins(%sum, %thirds : !sums, !sums) outs(%small : !sums) -> !sums
  %root = linalg.sqrt ins(%mean : !sums) outs(%small : !sums) -> !sums
  %wide = linalg.broadcast ins(%root : !sums) outs(%large : !split) dimensions = [2]
  %y = linalg.div ins(%split, %wide : !split, !split) outs(%large : !split) -> !split
  // expected-warning @below {{has an epsilon of 0, so a row of zeros gives NaN}}
  // expected-remark @below {{raised to norm.rms_norm}}
  %flat = tensor.collapse_shape %y [[0], [1, 2]] : !split into !flat
  return %flat : !flat
}

// One reduction for both sums, a run-time count, and everything else in the output's body.
// CHECK-LABEL: @both_sums_at_once
// CHECK-NEXT: norm.layer_norm %arg0 scale(%arg1) {axes = array<i64: 1>, epsilon = 1.250000e-01 : f32}
// CHECK-NEXT: return
#all = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#columns = affine_map<(i, j) -> (j)>
!any = tensor<?x?xf32>
!vector = tensor<?xf32>
func.func @both_sums_at_once(%x: !any, %g: !vector) -> !any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0.0 : f32
  %eps = arith.constant 0.125 : f32
  %n = tensor.dim %x, %c0 : !any
  %d = tensor.dim %x, %c1 : !any
  %di = arith.index_cast %d : index to i64
  %df = arith.sitofp %di : i64 to f32
  %e = tensor.empty(%n) : !vector
  %f = linalg.fill ins(%z : f32) outs(%e : !vector) -> !vector
  %s:2 = linalg.generic {indexing_maps = [#all, #rows, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : !any) outs(%f, %f : !vector, !vector) {
  ^bb0(%a: f32, %o: f32, %p: f32):
    %0 = arith.divf %a, %df : f32
    %1 = arith.addf %o, %0 : f32
    %2 = math.fma %a, %a, %p : f32
    linalg.yield %1, %2 : f32, f32
  } -> (!vector, !vector)
  // expected-remark @below {{raised to norm.layer_norm}}
  %y = linalg.generic {indexing_maps = [#all, #rows, #rows, #columns, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %s#0, %s#1, %g : !any, !vector, !vector, !vector) outs(%x : !any) {
  ^bb0(%a: f32, %mu: f32, %q: f32, %w: f32, %o: f32):
    %0 = arith.divf %q, %df : f32
    %1 = arith.mulf %mu, %mu : f32
    %2 = arith.subf %0, %1 : f32
    %3 = arith.addf %2, %eps : f32
    %4 = math.rsqrt %3 : f32
    %5 = arith.subf %a, %mu : f32
    %6 = arith.mulf %5, %4 : f32
    %7 = arith.mulf %6, %w : f32
    linalg.yield %7 : f32
  } -> !any
  return %y : !any
}

// jax.numpy.var gives NaN unless its count is positive.
// CHECK-LABEL: @checked_count
// CHECK: norm.rms_norm %arg0 {axes = array<i64: 1>
!four = tensor<4xf32>
func.func @checked_count(%x: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %count = arith.constant dense<4.0> : tensor<f32>
  %counts = arith.constant dense<4.0> : !four
  %zeros = arith.constant dense<0.0> : !four
  %flag = tensor.empty() : tensor<i1>
  %test = linalg.map ins(%count : tensor<f32>) outs(%flag : tensor<i1>) (%n: f32, %o: i1) {
    %0 = arith.cmpf ogt, %n, %zero : f32
    linalg.yield %0 : i1
  }
  %is_positive = tensor.extract %test[] : tensor<i1>
  %square = linalg.square ins(%x : !x) outs(%x : !x) -> !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !four) dimensions = [1]
  %mean = linalg.div ins(%sum, %counts : !four, !four) outs(%zeros : !four) -> !four
  %checked = linalg.map ins(%mean : !four) outs(%zeros : !four) (%m: f32, %o: f32) {
    %0 = arith.select %is_positive, %m, %nan : f32
    linalg.yield %0 : f32
  }
  %root = linalg.sqrt ins(%checked : !four) outs(%zeros : !four) -> !four
  %wide = linalg.broadcast ins(%root : !four) outs(%x : !x) dimensions = [1]
  // expected-warning @below {{has an epsilon of 0, so a row of zeros gives NaN}}
  // expected-remark @below {{raised to norm.rms_norm}}
  %y = linalg.div ins(%x, %wide : !x, !x) outs(%x : !x) -> !x
  return %y : !x
}

// Only an assertion that the deviation is not zero goes with the norm.
// CHECK-LABEL: @other_assertion
// CHECK: norm.rms_norm
// CHECK: cf.assert
func.func @other_assertion(%x: !x) -> !x {
  %infinity = arith.constant 0x7F800000 : f32
  %count = arith.constant 4.0 : f32
  %zeros = arith.constant dense<0.0> : !four
  %sum = linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : !x) outs(%zeros : !four) {
  ^bb0(%a: f32, %o: f32):
    %0 = math.fma %a, %a, %o : f32
    linalg.yield %0 : f32
  } -> !four
  // expected-warning @below {{has an epsilon of 0, so a row of zeros gives NaN}}
  // expected-remark @below {{raised to norm.rms_norm}}
  %y = linalg.generic {indexing_maps = [#all, #rows, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %sum : !x, !four) outs(%x : !x) {
  ^bb0(%a: f32, %s: f32, %o: f32):
    %is_finite = arith.cmpf one, %s, %infinity : f32
    cf.assert %is_finite, "overflow"
    %0 = arith.divf %s, %count : f32
    %1 = math.sqrt %0 : f32
    %2 = arith.divf %a, %1 : f32
    linalg.yield %2 : f32
  } -> !x
  return %y : !x
}
