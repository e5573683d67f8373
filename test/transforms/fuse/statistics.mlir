// The op gives the statistics that a program returns, so that no sum stays beside it.
// RUN: norm-opt %s --norm-optimize | FileCheck %s --implicit-check-not=reduce

!x = tensor<4x6xf32>
!col = tensor<4x1xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

// CHECK-LABEL: @mean_and_inverse_deviation
// CHECK: %[[R:.*]]:3 = norm.layer_norm %arg0 scale(
// CHECK: %[[PADDED:.*]] = tosa.add %[[R]]#2,
// CHECK: %[[INVERSE:.*]] = tosa.rsqrt %[[PADDED]]
// CHECK: return %[[R]]#0, %[[R]]#1, %[[INVERSE]]
func.func @mean_and_inverse_deviation(%x: !x, %g: tensor<1x6xf32>) -> (!x, !col, !col) {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %sixth = "tosa.const"() <{values = dense<0.166666672> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %sixth, %shift : (!col, !one, !shift) -> !col
  %d = tosa.sub %x, %mean : (!x, !col) -> !x
  %square = tosa.mul %d, %d, %shift : (!x, !x, !shift) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %sixth, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %n = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  %y = tosa.mul %n, %g, %shift : (!x, tensor<1x6xf32>, !shift) -> !x
  return %y, %mean, %inverse : !x, !col, !col
}

// No tensor is the variance here, but one is a multiple of it.
// CHECK-LABEL: @sum_of_squares
// CHECK: %[[R:.*]]:2 = norm.rms_norm %arg0
// CHECK: linalg.generic {{.*}} ins(%[[R]]#1
!rows = tensor<?x6xf32>
!v = tensor<?xf32>
func.func @sum_of_squares(%x: !rows) -> (!rows, !v) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %count = arith.constant 6.0 : f32
  %rows = tensor.dim %x, %c0 : !rows
  %small = tensor.empty(%rows) : !v
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !v) -> !v
  %square = arith.mulf %x, %x : !rows
  %sum = linalg.reduce { arith.addf } ins(%square : !rows) outs(%zeros : !v) dimensions = [1]
  %inverse = linalg.map ins(%sum : !v) outs(%small : !v) (%s: f32, %o: f32) {
    %0 = arith.divf %s, %count : f32
    %1 = arith.addf %0, %count : f32
    %2 = math.rsqrt %1 : f32
    linalg.yield %2 : f32
  }
  %wide = linalg.broadcast ins(%inverse : !v) outs(%x : !rows) dimensions = [1]
  %y = arith.mulf %x, %wide : !rows
  return %y, %inverse : !rows, !v
}

// Only a layer norm returns statistics, so a group norm becomes one.
// CHECK-LABEL: @groups
// CHECK: %[[R:.*]]:3 = norm.layer_norm {{.*}} {axes = array<i64: 2, 3>
!image = tensor<2x6x4xf32>
!groups = tensor<2x3x8xf32>
!sums = tensor<2x3xf32>
func.func @groups(%x: !image, %g: tensor<6xf32>) -> (!image, !sums) {
  %zeros = arith.constant dense<0.0> : !sums
  %count = arith.constant dense<8.0> : !sums
  %flat = tensor.collapse_shape %x [[0], [1, 2]] : !image into tensor<2x24xf32>
  %split = tensor.expand_shape %flat [[0], [1, 2]] output_shape [2, 3, 8] : tensor<2x24xf32> into !groups
  %sum = linalg.reduce { arith.addf } ins(%split : !groups) outs(%zeros : !sums) dimensions = [2]
  %mean = arith.divf %sum, %count : !sums
  %y = norm.group_norm %x scale(%g) {num_groups = 3} : (!image, tensor<6xf32>) -> !image
  return %y, %mean : !image, !sums
}
