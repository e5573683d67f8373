// A sum beside a norm op stays unless it is that op's statistic, and the op can give it.
// RUN: norm-opt %s --norm-fuse > %t
// RUN: norm-opt %s | diff - %t

!x = tensor<4x4xf32>
!col = tensor<4x1xf32>
!row = tensor<1x4xf32>

func.func private @read(!col)

func.func @another_axis(%x: !x) -> (!x, !row) {
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (!x) -> !row
  %y = norm.layer_norm %x : (!x) -> !x
  return %y, %sum : !x, !row
}

func.func @mean_beside_an_rms_norm(%x: !x) -> (!x, !col) {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %y = norm.rms_norm %x : (!x) -> !x
  return %y, %sum : !x, !col
}

func.func @without_the_skip(%x: !x, %skip: !x) -> (!x, !col) {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %y = norm.layer_norm %x skip(%skip) : (!x, !x) -> !x
  return %y, %sum : !x, !col
}

func.func @more_precise(%x: !x) -> (!x, tensor<4x1xf64>) {
  %wide = arith.extf %x : !x to tensor<4x4xf64>
  %sum = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<4x4xf64>) -> tensor<4x1xf64>
  %y = norm.layer_norm %x : (!x) -> !x
  return %y, %sum : !x, tensor<4x1xf64>
}

func.func @operand_of_the_op(%x: !x) -> !x {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %bias = tosa.tanh %sum : (!col) -> !col
  %y = norm.layer_norm %x bias(%bias) : (!x, !col) -> !x
  return %y : !x
}

func.func @needed_sooner(%x: !x) -> !x {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  call @read(%sum) : (!col) -> ()
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}
