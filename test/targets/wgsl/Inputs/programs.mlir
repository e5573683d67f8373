func.func private @normalize(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %y = norm.rms_norm %x {epsilon = 0.0} : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// Returns a result, a reshaped argument and a constant.
func.func @"a \22chain\22 </script>"(%x: tensor<?x2x2xf32>)
    -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<4xf16>) {
  %scale = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf16>
  %bias = arith.constant dense<0.5> : tensor<4xbf16>
  %rows = tensor.collapse_shape %x [[0], [1, 2]] : tensor<?x2x2xf32> into tensor<?x4xf32>
  %once = call @normalize(%rows) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %twice = call @normalize(%once) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %y = norm.scale_shift %twice scale(%scale) bias(%bias)
      : (tensor<?x4xf32>, tensor<4xf16>, tensor<4xbf16>) -> tensor<?x4xf32>
  return %y, %rows, %scale : tensor<?x4xf32>, tensor<?x4xf32>, tensor<4xf16>
}

func.func @square(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = norm.scale_shift %x scale(%x) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

func.func @scale(%x: tensor<?x?xf32>, %scale: tensor<?xf32>) -> tensor<?x?xf32> {
  %y = norm.scale_shift %x scale(%scale) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @variance(%x: tensor<?x0xf32>) -> tensor<?x1xf32> {
  %y, %variance = norm.rms_norm %x : (tensor<?x0xf32>) -> (tensor<?x0xf32>, tensor<?x1xf32>)
  return %variance : tensor<?x1xf32>
}

// Normalizes each pair, and has as many pairs as %like has elements.
func.func @pairs(%x: tensor<?xf32>, %like: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %like, %c0 : tensor<?xf32>
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %pairs = tensor.expand_shape %x [[0, 1]] output_shape [%count, 2]
      : tensor<?xf32> into tensor<?x2xf32>
  %y = norm.rms_norm %pairs {epsilon = 0.0} : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %shape = tensor.from_elements %length : tensor<1xindex>
  %flat = tensor.reshape %y(%shape) : (tensor<?x2xf32>, tensor<1xindex>) -> tensor<?xf32>
  return %flat : tensor<?xf32>
}
