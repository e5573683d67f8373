// A norm plus its own mean is raised, since that term corrects no rounding.
// RUN: norm-opt %s --norm-raise=remarks --verify-diagnostics -o /dev/null

!x = tensor<3x4xf32>
!col = tensor<3x1xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

func.func @mean(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %d = tosa.sub %x, %mean : (!x, !col) -> !x
  %square = tosa.mul %d, %d, %shift : (!x, !x, !shift) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %inverse = tosa.rsqrt %variance : (!col) -> !col
  // expected-remark @below {{raised to norm.layer_norm}}
  %n = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  %y = tosa.add %n, %mean : (!x, !col) -> !x
  return %y : !x
}
