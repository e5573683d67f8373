// RUN: norm-opt %s --norm-raise=remarks --verify-diagnostics > %t
// RUN: norm-opt %s | diff - %t

!x = tensor<4x4xf32>
!col = tensor<4x1xf32>
!row = tensor<1x4xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

func.func @exponent(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.01> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %d = tosa.sub %x, %mean : (!x, !col) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  // expected-remark @below {{not raised: an exponent is not exactly 2}}
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @epsilon_outside_the_root(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %half = "tosa.const"() <{values = dense<0.5> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %d = tosa.sub %x, %mean : (!x, !col) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  // expected-remark @below {{not raised: its epsilon is added outside the root}}
  %root = tosa.pow %variance, %half : (!col, !one) -> !col
  %padded = tosa.add %root, %epsilon : (!col, !one) -> !col
  %inverse = tosa.reciprocal %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @unbiased(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %share = "tosa.const"() <{values = dense<0.333333343> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %d = tosa.sub %x, %mean : (!x, !col) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %share, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  // expected-remark @below {{not raised: a sum is not divided by the number of its elements}}
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @mean_along_the_wrong_axis(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %turned = tosa.transpose %mean {perms = array<i32: 1, 0>} : (!col) -> !row
  %d = tosa.sub %x, %turned : (!x, !row) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  // expected-remark @below {{not raised: a statistic is broadcast along other axes}}
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @mean_over_another_axis(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (!x) -> !row
  %mean = tosa.mul %sum, %quarter, %shift : (!row, !one, !shift) -> !row
  %d = tosa.sub %x, %mean : (!x, !row) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  // expected-remark @below {{not raised}}
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @rounded_mean(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %half = tosa.cast %mean : (!col) -> tensor<4x1xf16>
  %rounded = tosa.cast %half : (tensor<4x1xf16>) -> !col
  %d = tosa.sub %x, %rounded : (!x, !col) -> !x
  %square = tosa.pow %d, %two : (!x, !one) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  // expected-remark @below {{not raised: a step is rounded to a narrower type}}
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @given_mean_from_the_input(%x: !x, %m: tensor<4xf32>, %v: tensor<4xf32>) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %mean = tosa.reduce_max %x {axis = 0 : i32} : (!x) -> !row
  %variance = tensor.expand_shape %v [[0, 1]] output_shape [1, 4] : tensor<4xf32> into !row
  %padded = tosa.add %variance, %epsilon : (!row, !one) -> !row
  // expected-remark @below {{not raised: its variance is given, but its mean depends on its input}}
  %inverse = tosa.rsqrt %padded : (!row) -> !row
  %d = tosa.sub %x, %mean : (!x, !row) -> !x
  %y = tosa.mul %d, %inverse, %shift : (!x, !row, !shift) -> !x
  return %y : !x
}
