// RUN: norm-opt %s --norm-to-llvm | FileCheck %s --implicit-check-not alloc( \
// RUN:   --implicit-check-not memcpy --implicit-check-not memrefCopy

// The tuned path reads the caller's inputs and writes the caller's results, with nothing between.

!rows = tensor<128x768xf32>
!image = tensor<?x64x?x?xf16>
!channel = tensor<64xf32>

// CHECK: llvm.func @_mlir_ciface_fused
func.func @fused(%x: !rows, %g: tensor<768xf32>, %r: !rows, %s: !rows) -> (!rows, !rows) {
  %y, %sum = norm.layer_norm %x scale(%g) residual(%r) skip(%s)
      {activation = "gelu", return_sum = true} : (!rows, tensor<768xf32>, !rows, !rows) -> (!rows, !rows)
  return %y, %sum : !rows, !rows
}

// CHECK: llvm.func @_mlir_ciface_dynamic_groups
func.func @dynamic_groups(%x: !image, %g: !channel) -> !image {
  %y = norm.group_norm %x scale(%g) {num_groups = 8} : (!image, !channel) -> !image
  return %y : !image
}

// CHECK: llvm.func @_mlir_ciface_running_statistics
func.func @running_statistics(%x: !image, %m: !channel, %v: !channel) -> (!image, !channel, !channel) {
  %r:3 = norm.batch_norm %x mean(%m) variance(%v) {training = true}
      : (!image, !channel, !channel) -> (!image, !channel, !channel)
  return %r#0, %r#1, %r#2 : !image, !channel, !channel
}

// CHECK: llvm.func @_mlir_ciface_columns
func.func @columns(%x: !rows) -> !rows {
  %y = norm.layer_norm %x {axes = array<i64: 0>} : (!rows) -> !rows
  return %y : !rows
}

// CHECK: llvm.func @_mlir_ciface_unused_sum
func.func @unused_sum(%x: tensor<8x64xbf16>) -> tensor<8x64xbf16> {
  %y, %sum = norm.rms_norm %x gate(%x) {gate_at = "input", return_sum = true}
      : (tensor<8x64xbf16>, tensor<8x64xbf16>) -> (tensor<8x64xbf16>, tensor<8x64xf32>)
  return %y : tensor<8x64xbf16>
}
