// RUN: norm-opt %s --norm-fuse | FileCheck %s --implicit-check-not '= tosa.{{[^c]|cl|ca}}' \
// RUN:   --implicit-check-not '= arith.{{[^c]}}' --implicit-check-not '= linalg.'
// test/transforms/fuse/spellings.py tries more spellings in linalg.

!x = tensor<3x8xf32>
!half = tensor<3x8xf16>
!d = tensor<8xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

// CHECK-LABEL: @relu6
// CHECK: norm.layer_norm %arg0 {activation = "relu6"
func.func @relu6(%x: !x) -> !x {
  %n = norm.layer_norm %x : (!x) -> !x
  %y = tosa.clamp %n {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @hardswish
// CHECK: norm.layer_norm %arg0 {activation = "hardswish"
func.func @hardswish(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %three = "tosa.const"() <{values = dense<3.0> : !one}> : () -> !one
  %sixth = "tosa.const"() <{values = dense<0.166666672> : !one}> : () -> !one
  %n = norm.layer_norm %x : (!x) -> !x
  %0 = tosa.add %n, %three : (!x, !one) -> !x
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!x) -> !x
  %2 = tosa.mul %n, %sixth, %shift : (!x, !one, !shift) -> !x
  %y = tosa.mul %1, %2, %shift : (!x, !x, !shift) -> !x
  return %y : !x
}

// CHECK-LABEL: @leaky_relu
// CHECK: norm.layer_norm %arg0 {activation = "leaky_relu", {{.*}}negative_slope = 2.5{{0*}}e-01
func.func @leaky_relu(%x: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %slope = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %n = norm.layer_norm %x : (!x) -> !x
  %0 = tosa.greater_equal %n, %zero : (!x, !one) -> tensor<3x8xi1>
  %1 = tosa.mul %n, %slope, %shift : (!x, !one, !shift) -> !x
  %y = tosa.select %0, %n, %1 : (tensor<3x8xi1>, !x, !x) -> !x
  return %y : !x
}

// CHECK-LABEL: @gate_after_an_activation
// CHECK: norm.rms_norm %arg0 gate(%arg1) {activation = "sigmoid", {{.*}}gate_activation = "sigmoid"}
func.func @gate_after_an_activation(%x: !x, %z: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %n = norm.rms_norm %x : (!x) -> !x
  %0 = tosa.sigmoid %n : (!x) -> !x
  %1 = tosa.sigmoid %z : (!x) -> !x
  %y = tosa.mul %1, %0, %shift : (!x, !x, !shift) -> !x
  return %y : !x
}

// CHECK-LABEL: @scale_after_a_gate
// CHECK: norm.rms_norm %arg0 scale(%{{.*}}) gate(%arg1)
func.func @scale_after_a_gate(%x: !x, %z: !x, %w: tensor<1x8xf32>) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %n = norm.rms_norm %x gate(%z) : (!x, !x) -> !x
  %y = tosa.mul %n, %w, %shift : (!x, tensor<1x8xf32>, !shift) -> !x
  return %y : !x
}

// The product is reshaped to groups before the norm, and returned as it was.
// CHECK-LABEL: @groups
// CHECK: %[[OP:.*]]:2 = norm.rms_norm {{.*}}gate_at = "input", return_sum = true
// CHECK: tensor.collapse_shape %[[OP]]#1
func.func @groups(%x: tensor<?x8xf32>, %z: tensor<?x8xf32>) -> (tensor<?x2x4xf32>, tensor<?x8xf32>) {
  %c0 = arith.constant 0 : index
  %s = linalg.mul ins(%x, %z : tensor<?x8xf32>, tensor<?x8xf32>) outs(%x : tensor<?x8xf32>)
      -> tensor<?x8xf32>
  %rows = tensor.dim %s, %c0 : tensor<?x8xf32>
  %groups = tensor.expand_shape %s [[0], [1, 2]] output_shape [%rows, 2, 4]
      : tensor<?x8xf32> into tensor<?x2x4xf32>
  %y = norm.rms_norm %groups : (tensor<?x2x4xf32>) -> tensor<?x2x4xf32>
  return %y, %s : tensor<?x2x4xf32>, tensor<?x8xf32>
}

// Only a returned sum can stay in f32.
// CHECK-LABEL: @casts_around_a_skip
// CHECK: norm.layer_norm %arg0 skip(%arg1) {{.*}} -> (tensor<3x8xf16>, tensor<3x8xf32>)
func.func @casts_around_a_skip(%x: !half, %skip: !x) -> !half {
  %wide = arith.extf %x : !half to !x
  %n = norm.layer_norm %wide skip(%skip) : (!x, !x) -> !x
  %y = arith.truncf %n : !x to !half
  return %y : !half
}

// CHECK-LABEL: @widened_input
// CHECK: norm.layer_norm %arg0 {{.*}}: (tensor<3x8xf16>) -> tensor<3x8xf32>
func.func @widened_input(%x: !half) -> !x {
  %wide = arith.extf %x : !half to !x
  %y = norm.layer_norm %wide : (!x) -> !x
  return %y : !x
}

// The output's size is asked for before the place of the fused op.
// CHECK-LABEL: @tail_of_another_type
// CHECK: norm.rms_norm %arg0 residual(%arg1) {{.*}} -> tensor<?x8xf16>
func.func @tail_of_another_type(%x: tensor<?x8xf32>, %r: tensor<?x8xf16>)
    -> (tensor<?x8xf16>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %n = norm.rms_norm %x : (tensor<?x8xf32>) -> tensor<?x8xf16>
  %rows = tensor.dim %n, %c0 : tensor<?x8xf16>
  %ones = tensor.splat %one[%rows] : tensor<?xf32>
  %y = linalg.add ins(%n, %r : tensor<?x8xf16>, tensor<?x8xf16>) outs(%n : tensor<?x8xf16>)
      -> tensor<?x8xf16>
  return %y, %ones : tensor<?x8xf16>, tensor<?xf32>
}
