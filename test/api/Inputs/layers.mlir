!rows = tensor<?x?xf32>

func.func @layer.0(%x: !rows, %scale: tensor<?xf32>) -> !rows {
  %y = norm.layer_norm %x scale(%scale) : (!rows, tensor<?xf32>) -> !rows
  return %y : !rows
}

func.func private @hidden() -> tensor<2xi32> {
  %y = arith.constant dense<[7, -7]> : tensor<2xi32>
  return %y : tensor<2xi32>
}

func.func @stacked(%x: tensor<?xf64>, %count: index) -> (tensor<?xf64>, tensor<index>) {
  %y = norm.rms_norm %x {epsilon = 0.0} : (tensor<?xf64>) -> tensor<?xf64>
  %both = tensor.concat dim(0) %x, %y : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
  %boxed = tensor.from_elements %count : tensor<index>
  return %both, %boxed : tensor<?xf64>, tensor<index>
}

// The first norm's buffer is live when the assertion fails.
func.func @asserts(%x: !rows, %scale: tensor<?xf32>, %holds: i1) -> !rows {
  %zero = arith.constant 0 : index
  %h = norm.layer_norm %x : (!rows) -> !rows
  %first = tensor.extract %h[%zero, %zero] : !rows
  %is_number = arith.cmpf ord, %first, %first : f32
  %both = arith.andi %is_number, %holds : i1
  cf.assert %both, "the flag is off"
  %y = norm.layer_norm %h scale(%scale) : (!rows, tensor<?xf32>) -> !rows
  return %y : !rows
}
