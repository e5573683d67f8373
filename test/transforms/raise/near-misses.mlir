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

func.func @epsilon_taken_from_the_root(%x: !x) -> !x {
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
  // expected-remark @below {{not raised: its epsilon is negative}}
  %root = tosa.pow %variance, %half : (!col, !one) -> !col
  %padded = tosa.sub %root, %epsilon : (!col, !one) -> !col
  %inverse = tosa.reciprocal %padded : (!col) -> !col
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

func.func @divided_by_one_more(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %share = "tosa.const"() <{values = dense<0.2> : !one}> : () -> !one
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

// The variance does not depend on the broadcast mean, which must not be taken for the input.
func.func @input_in_the_place_of_the_mean(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %empty = tensor.empty() : !x
  %centre = tosa.reduce_min %x {axis = 1 : i32} : (!x) -> !col
  %flat = tensor.collapse_shape %centre [[0, 1]] : !col into tensor<4xf32>
  %mean = linalg.broadcast ins(%flat : tensor<4xf32>) outs(%empty : !x) dimensions = [1]
  %variance = tosa.reduce_max %x {axis = 1 : i32} : (!x) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  // expected-remark @below {{not raised: a reduction is not a sum}}
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %d = tosa.sub %x, %mean : (!x, !x) -> !x
  %y = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  return %y : !x
}

!any = tensor<?x?xf32>
!vector = tensor<?xf32>

func.func @count_of_another_axis(%a: !any) -> !any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : !any
  %columns = tensor.dim %a, %c1 : !any
  %large = tensor.empty(%rows, %columns) : !any
  %x = linalg.exp ins(%a : !any) outs(%large : !any) -> !any
  %integer = arith.index_cast %rows : index to i64
  %count = arith.sitofp %integer : i64 to f32
  %small = tensor.empty(%rows) : !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !vector) -> !vector
  %counts = linalg.fill ins(%count : f32) outs(%small : !vector) -> !vector
  %square = linalg.square ins(%x : !any) outs(%large : !any) -> !any
  %sum = linalg.reduce { arith.addf } ins(%square : !any) outs(%zeros : !vector) dimensions = [1]
  %mean = linalg.div ins(%sum, %counts : !vector, !vector) outs(%small : !vector) -> !vector
  // expected-remark @below {{not raised}}
  %root = linalg.sqrt ins(%mean : !vector) outs(%small : !vector) -> !vector
  %wide = linalg.broadcast ins(%root : !vector) outs(%large : !any) dimensions = [1]
  %y = linalg.div ins(%x, %wide : !any, !any) outs(%large : !any) -> !any
  return %y : !any
}

func.func @count_rounded_down(%a: !any) -> !any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : !any
  %columns = tensor.dim %a, %c1 : !any
  %large = tensor.empty(%rows, %columns) : !any
  %x = linalg.exp ins(%a : !any) outs(%large : !any) -> !any
  %c2 = arith.constant 2 : index
  %half = arith.divui %columns, %c2 : index
  %even = arith.muli %half, %c2 : index
  %integer = arith.index_cast %even : index to i64
  %count = arith.sitofp %integer : i64 to f32
  %small = tensor.empty(%rows) : !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !vector) -> !vector
  %counts = linalg.fill ins(%count : f32) outs(%small : !vector) -> !vector
  %square = linalg.square ins(%x : !any) outs(%large : !any) -> !any
  %sum = linalg.reduce { arith.addf } ins(%square : !any) outs(%zeros : !vector) dimensions = [1]
  %mean = linalg.div ins(%sum, %counts : !vector, !vector) outs(%small : !vector) -> !vector
  // expected-remark @below {{not raised}}
  %root = linalg.sqrt ins(%mean : !vector) outs(%small : !vector) -> !vector
  %wide = linalg.broadcast ins(%root : !vector) outs(%large : !any) dimensions = [1]
  %y = linalg.div ins(%x, %wide : !any, !any) outs(%large : !any) -> !any
  return %y : !any
}
