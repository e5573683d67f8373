// A layer norm of BERT-base, on 128 tokens.
func.func @main(%x: tensor<128x768xf32>, %scale: tensor<768xf32>, %bias: tensor<768xf32>)
    -> tensor<128x768xf32> {
  %y = norm.layer_norm %x scale(%scale) bias(%bias) {epsilon = 1.0e-12}
      : (tensor<128x768xf32>, tensor<768xf32>, tensor<768xf32>) -> tensor<128x768xf32>
  return %y : tensor<128x768xf32>
}
