// A batch norm in inference, after a matmul.
!x = tensor<4x2xf32>
!channels = tensor<2xf32>

func.func @main(%x: !x) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %mean = arith.constant dense<[2.0, 4.0]> : !channels
  %variance = arith.constant dense<4.0> : !channels
  %weights = arith.constant dense<8.0> : tensor<2x2xf32>
  %h = linalg.matmul ins(%x, %weights : !x, tensor<2x2xf32>) outs(%zeros : !x) -> !x
  %y = norm.batch_norm %h mean(%mean) variance(%variance) {epsilon = 0.0}
      : (!x, !channels, !channels) -> !x
  return %y : !x
}
