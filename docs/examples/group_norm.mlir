// The group norm and SiLU that open a diffusion U-Net's residual block.
func.func @main(%x: tensor<2x320x32x32xf32>, %scale: tensor<320xf32>, %bias: tensor<320xf32>)
    -> tensor<2x320x32x32xf32> {
  %y = norm.group_norm %x scale(%scale) bias(%bias) {num_groups = 32, activation = "silu"}
      : (tensor<2x320x32x32xf32>, tensor<320xf32>, tensor<320xf32>) -> tensor<2x320x32x32xf32>
  return %y : tensor<2x320x32x32xf32>
}
