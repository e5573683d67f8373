// Names that the C library has, names that C can't spell, and two that come out the same.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = call @free(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %z = call @free(%y) : (tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}

func.func private @free(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = norm.layer_norm %x {epsilon = 0.0} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

func.func @malloc(%x: tensor<?x?x1xf32>, %scale: tensor<?xf32>) -> tensor<?xf32> {
  %y = norm.group_norm %x scale(%scale) {num_groups = 2, epsilon = 0.0}
      : (tensor<?x?x1xf32>, tensor<?xf32>) -> tensor<?x?x1xf32>
  %flat = tensor.collapse_shape %y [[0, 1, 2]] : tensor<?x?x1xf32> into tensor<?xf32>
  return %flat : tensor<?xf32>
}

func.func @"a*/b"(%x: f64) -> tensor<bf16> {
  %narrow = arith.truncf %x : f64 to bf16
  %y = tensor.from_elements %narrow : tensor<bf16>
  return %y : tensor<bf16>
}

func.func @a__b() {
  return
}
