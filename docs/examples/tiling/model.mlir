// A matmul and a layer norm. docs/plugin.md tiles them into one loop.
func.func private @layer(%a: tensor<64x32xf32>, %w: tensor<32x128xf32>) -> tensor<64x128xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x128xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x128xf32>) -> tensor<64x128xf32>
  %product = linalg.matmul ins(%a, %w : tensor<64x32xf32>, tensor<32x128xf32>)
      outs(%zeros : tensor<64x128xf32>) -> tensor<64x128xf32>
  %y = norm.layer_norm %product : (tensor<64x128xf32>) -> tensor<64x128xf32>
  return %y : tensor<64x128xf32>
}

// Each row of the product counts up in equal steps, so its last element is 1.71857 deviations above
// its mean.
func.func @main() -> f32 {
  %a = arith.constant dense<1.0> : tensor<64x32xf32>
  %w = tensor.generate {
  ^bb0(%row: index, %column: index):
    %integer = arith.index_cast %column : index to i32
    %weight = arith.sitofp %integer : i32 to f32
    tensor.yield %weight : f32
  } : tensor<32x128xf32>
  %y = call @layer(%a, %w) : (tensor<64x32xf32>, tensor<32x128xf32>) -> tensor<64x128xf32>
  %c63 = arith.constant 63 : index
  %c127 = arith.constant 127 : index
  %last = tensor.extract %y[%c63, %c127] : tensor<64x128xf32>
  return %last : f32
}
