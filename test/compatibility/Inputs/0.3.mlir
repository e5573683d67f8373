!x = tensor<2x4x6xf32>
!row = tensor<2x4x1xf32>

func.func @quantized(%x: !x, %scale: tensor<f32>, %zero: tensor<6xui8>)
    -> (tensor<2x4x6xi8>, !row, tensor<2x4x6xui8>, tensor<2x4x6xf8E4M3FN>, tensor<2x2x1xf32>,
        tensor<2x4x6xf8E5M2>) {
  %0:5 = norm.layer_norm %x skip(%x) {return_sum = true}
      : (!x, !x) -> (tensor<2x4x6xi8>, !row, !row, !x, !row)
  %1 = norm.rms_norm %x gate(%x) quant_scale(%scale) zero_point(%zero)
      : (!x, !x, tensor<f32>, tensor<6xui8>) -> tensor<2x4x6xui8>
  %2:2 = norm.group_norm %x {num_groups = 2} : (!x) -> (tensor<2x4x6xf8E4M3FN>, tensor<2x2x1xf32>)
  %3 = norm.scale_shift %x quant_scale(%scale) : (!x, tensor<f32>) -> tensor<2x4x6xf8E5M2>
  return %0#0, %0#4, %1, %2#0, %2#1, %3 : tensor<2x4x6xi8>, !row, tensor<2x4x6xui8>,
      tensor<2x4x6xf8E4M3FN>, tensor<2x2x1xf32>, tensor<2x4x6xf8E5M2>
}

func.func @epsilon_at(%x: !x) -> (!x, !x) {
  %0 = norm.instance_norm %x {epsilon_at = "deviation"} : (!x) -> !x
  %1 = norm.rms_norm_grad %x grad(%0) {epsilon = 0.5, epsilon_at = "floor"} : (!x, !x) -> !x
  return %0, %1 : !x, !x
}

func.func @into(%x: memref<2x4xf32>, %y: memref<2x4xi8>, %found: memref<2x1xf32>, %given: memref<f32>) {
  norm.rms_norm.into %x outs(%y, %found) : (memref<2x4xf32>, memref<2x4xi8>, memref<2x1xf32>) -> ()
  norm.batch_norm.into %x quant_scale(%given) zero_point(%y) outs(%y)
      {epsilon_at = "variance", training = true}
      : (memref<2x4xf32>, memref<f32>, memref<2x4xi8>, memref<2x4xi8>) -> ()
  return
}
