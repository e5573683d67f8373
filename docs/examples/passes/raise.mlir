// An RMS norm, as an exporter spells it out.
!x = tensor<4x768xf32>
!row = tensor<4x1xf32>

func.func @main(%x: !x) -> !x {
  %no_shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %one_over_n = "tosa.const"() {values = dense<0.00130208337> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %epsilon = "tosa.const"() {values = dense<1.0e-5> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %square = tosa.mul %x, %x, %no_shift : (!x, !x, tensor<1xi8>) -> !x
  %sum = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !row
  %mean = tosa.mul %sum, %one_over_n, %no_shift : (!row, tensor<1x1xf32>, tensor<1xi8>) -> !row
  %padded = tosa.add %mean, %epsilon : (!row, tensor<1x1xf32>) -> !row
  %r = tosa.rsqrt %padded : (!row) -> !row
  %y = tosa.mul %x, %r, %no_shift : (!x, !row, tensor<1xi8>) -> !x
  return %y : !x
}
