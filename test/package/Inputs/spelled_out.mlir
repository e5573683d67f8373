// An RMS norm in TOSA.
!x = tensor<2x8xf32>
!row = tensor<2x1xf32>
!scalar = tensor<1x1xf32>
!shift = tensor<1xi8>

func.func @layer(%x: !x) -> !x {
  %none = "tosa.const"() {values = dense<0> : !shift} : () -> !shift
  %eighth = "tosa.const"() {values = dense<0.125> : !scalar} : () -> !scalar
  %epsilon = "tosa.const"() {values = dense<1.0e-5> : !scalar} : () -> !scalar
  %squares = tosa.mul %x, %x, %none : (!x, !x, !shift) -> !x
  %sum = tosa.reduce_sum %squares {axis = 1 : i32} : (!x) -> !row
  %mean = tosa.mul %sum, %eighth, %none : (!row, !scalar, !shift) -> !row
  %guarded = tosa.add %mean, %epsilon : (!row, !scalar) -> !row
  %factor = tosa.rsqrt %guarded : (!row) -> !row
  %y = tosa.mul %x, %factor, %none : (!x, !row, !shift) -> !x
  return %y : !x
}
