// One function for each op, which example.js runs.

func.func @layer_norm(%x: tensor<?x768xf32>, %scale: tensor<768xf32>, %bias: tensor<768xf32>)
    -> tensor<?x768xf32> {
  %y = norm.layer_norm %x scale(%scale) bias(%bias)
      : (tensor<?x768xf32>, tensor<768xf32>, tensor<768xf32>) -> tensor<?x768xf32>
  return %y : tensor<?x768xf32>
}

func.func @rms_norm(%x: tensor<?x2048xbf16>, %scale: tensor<2048xbf16>) -> tensor<?x2048xbf16> {
  %y = norm.rms_norm %x scale(%scale)
      : (tensor<?x2048xbf16>, tensor<2048xbf16>) -> tensor<?x2048xbf16>
  return %y : tensor<?x2048xbf16>
}

func.func @instance_norm(%x: tensor<1x3x?x?xf32>) -> tensor<1x3x?x?xf32> {
  %y = norm.instance_norm %x : (tensor<1x3x?x?xf32>) -> tensor<1x3x?x?xf32>
  return %y : tensor<1x3x?x?xf32>
}

func.func @group_norm(%x: tensor<2x64x32x32xf16>, %scale: tensor<64xf16>, %bias: tensor<64xf16>)
    -> tensor<2x64x32x32xf16> {
  %y = norm.group_norm %x scale(%scale) bias(%bias) {num_groups = 32, activation = "silu"}
      : (tensor<2x64x32x32xf16>, tensor<64xf16>, tensor<64xf16>) -> tensor<2x64x32x32xf16>
  return %y : tensor<2x64x32x32xf16>
}

func.func @batch_norm(%x: tensor<?x56x56x32xf32>, %scale: tensor<32xf32>, %bias: tensor<32xf32>,
                      %mean: tensor<32xf32>, %variance: tensor<32xf32>) -> tensor<?x56x56x32xf32> {
  %y = norm.batch_norm %x scale(%scale) bias(%bias) mean(%mean) variance(%variance)
      {channel_axis = -1, activation = "relu"}
      : (tensor<?x56x56x32xf32>, tensor<32xf32>, tensor<32xf32>, tensor<32xf32>, tensor<32xf32>)
      -> tensor<?x56x56x32xf32>
  return %y : tensor<?x56x56x32xf32>
}

func.func @batch_norm_training(%x: tensor<8x28x28x16xf32>) -> tensor<8x28x28x16xf32> {
  %y = norm.batch_norm %x {channel_axis = -1, training = true}
      : (tensor<8x28x28x16xf32>) -> tensor<8x28x28x16xf32>
  return %y : tensor<8x28x28x16xf32>
}

func.func @scale_shift(%x: tensor<?x3xf16>, %scale: tensor<3xf32>, %bias: tensor<3xf32>)
    -> tensor<?x3xf16> {
  %y = norm.scale_shift %x scale(%scale) bias(%bias)
      : (tensor<?x3xf16>, tensor<3xf32>, tensor<3xf32>) -> tensor<?x3xf16>
  return %y : tensor<?x3xf16>
}
