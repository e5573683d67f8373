// A group norm as onnx-mlir prints it, with one scale and one bias for each group.
func.func @main(%x: tensor<3x4x6x8xf32>, %scale: tensor<2xf32>, %bias: tensor<2xf32>) -> tensor<3x4x6x8xf32> {
  %y = "onnx.GroupNormalizationV18"(%x, %scale, %bias) <{epsilon = 0.00999999977 : f32, num_groups = 2 : si64}>
      : (tensor<3x4x6x8xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x4x6x8xf32>
  return %y : tensor<3x4x6x8xf32>
}
