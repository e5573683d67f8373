// Written by norm 0.1, as is 0.1.mlirbc. Neither may ever change.
!x = tensor<2x4x3xf32>
!c = tensor<4xf32>
!d = tensor<3xf16>
!s = tensor<2x1x1xf32>

func.func @layer_norm(%x: !x, %g: !d, %r: !x) -> (!x, !s, !s, !x) {
  %0:4 = norm.layer_norm %x scale(%g) bias(%g) residual(%r) skip(%r) {activation = "gelu", axes = array<i64: 1, -1>, epsilon = 1.0e-3 : f32, return_sum = true, user.note = "kept"} : (!x, !d, !d, !x, !x) -> (!x, !s, !s, !x)
  return %0#0, %0#1, %0#2, %0#3 : !x, !s, !s, !x
}

func.func @layer_norm_given(%x: !x, %m: !s, %v: !s) -> !x {
  %0 = norm.layer_norm %x mean(%m) variance(%v) : (!x, !s, !s) -> !x
  %1 = norm.layer_norm %0 {subtract_mean = false} : (!x) -> !x
  return %1 : !x
}

func.func @rms_norm(%x: tensor<2x3xbf16>, %g: !d) -> (tensor<2x3xbf16>, tensor<2x1xf32>) {
  %0:2 = norm.rms_norm %x scale(%g) {activation = "gelu_tanh", axes = array<i64: 1>} : (tensor<2x3xbf16>, !d) -> (tensor<2x3xbf16>, tensor<2x1xf32>)
  return %0#0, %0#1 : tensor<2x3xbf16>, tensor<2x1xf32>
}

func.func @instance_norm(%x: tensor<2x4x3xf64>, %g: !d) -> tensor<2x4x3xf64> {
  %0 = norm.instance_norm %x scale(%g) {channel_axis = -1} : (tensor<2x4x3xf64>, !d) -> tensor<2x4x3xf64>
  return %0 : tensor<2x4x3xf64>
}

func.func @group_norm(%x: !x, %g: !c, %b: tensor<2xf32>) -> !x {
  %dynamic = tensor.cast %x : !x to tensor<?x4x?xf32>
  %0 = norm.group_norm %dynamic scale(%g) bias(%b) {activation = "silu", num_groups = 2} : (tensor<?x4x?xf32>, !c, tensor<2xf32>) -> tensor<?x4x?xf32>
  %1 = tensor.cast %0 : tensor<?x4x?xf32> to !x
  return %1 : !x
}

func.func @batch_norm(%x: !x, %m: !c, %v: !c) -> (!x, !c, !c) {
  %0:3 = norm.batch_norm %x mean(%m) variance(%v) {momentum = 0.75, training = true, unbiased = true} : (!x, !c, !c) -> (!x, !c, !c)
  %1 = norm.batch_norm %0#0 mean(%m) variance(%v) {activation = "relu"} : (!x, !c, !c) -> !x
  return %1, %0#1, %0#2 : !x, !c, !c
}

func.func @scale_shift(%x: !x, %g: !d) -> (!x, !x) {
  %0:2 = "norm.scale_shift"(%x, %g, %g) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 1>, return_sum = true} : (!x, !d, !d) -> (!x, !x)
  return %0#0, %0#1 : !x, !x
}
