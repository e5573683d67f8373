func.func @layer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = norm.rms_norm %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
