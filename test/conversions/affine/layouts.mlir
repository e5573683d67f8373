// RUN: norm-opt %s --convert-norm-to-affine=vector-bits=256 --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not '= norm.' --implicit-check-not linalg.

// Every layout gets loops of vector ops. The checks are loose, so that kernels can be retuned.

!x = tensor<128x768xf32>
// CHECK-LABEL: func.func @trailing_axis
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @trailing_axis(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<?x?xf32>
// CHECK-LABEL: func.func @dynamic_sizes
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @dynamic_sizes(%x: !x) -> !x {
  %y = norm.rms_norm %x : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<4x100x50xf32>
// CHECK-LABEL: func.func @middle_axis
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @middle_axis(%x: !x) -> !x {
  %y = norm.layer_norm %x {axes = array<i64: 1>} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<2x64x14x14xf32>
// CHECK-LABEL: func.func @channels_first
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @channels_first(%x: !x) -> !x {
  %y = norm.group_norm %x {num_groups = 8} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<2x14x14x64xf32>
// CHECK-LABEL: func.func @channels_last
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @channels_last(%x: !x) -> !x {
  %y = norm.group_norm %x {num_groups = 8, channel_axis = -1} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<2x56x56x3xf32>
// CHECK-LABEL: func.func @three_channels_last
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @three_channels_last(%x: !x) -> !x {
  %y = norm.instance_norm %x {channel_axis = -1} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<8x16x7x7xf32>
// CHECK-LABEL: func.func @batch_statistics
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @batch_statistics(%x: !x) -> !x {
  %y = norm.batch_norm %x {training = true} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<8x16x7x7xf32>
// CHECK-LABEL: func.func @given_statistics
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @given_statistics(%x: !x, %p: tensor<16xf32>) -> !x {
  %y = norm.batch_norm %x mean(%p) variance(%p) : (!x, tensor<16xf32>, tensor<16xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<128x768xf32>
// CHECK-LABEL: func.func @scale_along_the_rows
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<8xf32>
func.func @scale_along_the_rows(%x: !x, %p: tensor<128x1xf32>) -> !x {
  %y = norm.scale_shift %x scale(%p) : (!x, tensor<128x1xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<128x768xbf16>
// CHECK-LABEL: func.func @half_type
// CHECK: func.func private
// CHECK: affine.for
// CHECK: {{arith.mulf|math.fma|vector.fma}} {{.*}}vector<16xf32>
func.func @half_type(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}
