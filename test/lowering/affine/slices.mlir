// A slice reaches the kernel with no copy, in either order and under either kind of layout.

// DEFINE: %{check} = FileCheck %s --implicit-check-not memref.copy
// DEFINE: %{default} = --one-shot-bufferize=bufferize-function-boundaries
// DEFINE: %{identity} = --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map'
// RUN: norm-opt %s --convert-norm-to-affine %{default} --canonicalize | %{check}
// RUN: norm-opt %s --convert-norm-to-affine %{identity} --canonicalize | %{check}
// RUN: norm-opt %s %{default} --convert-norm-to-affine --canonicalize | %{check}
// RUN: norm-opt %s %{identity} --convert-norm-to-affine --canonicalize | %{check}

!heads = tensor<?x4x64xf32>

// CHECK-LABEL: @query_of_each_head
// CHECK-COUNT-1: memref.alloc(
// CHECK-NOT: memref.alloc(
// CHECK: call @norm_kernel
// CHECK: vector<{{4|8|16}}xf32>
func.func @query_of_each_head(%qkv: tensor<?x4x192xf32>, %modulation: tensor<128xf32>) -> !heads {
  %c0 = arith.constant 0 : index
  %tokens = tensor.dim %qkv, %c0 : tensor<?x4x192xf32>
  %q = tensor.extract_slice %qkv[0, 0, 64] [%tokens, 4, 64] [1, 1, 1] : tensor<?x4x192xf32> to !heads
  %g = tensor.extract_slice %modulation[64] [64] [1] : tensor<128xf32> to tensor<64xf32>
  %y = norm.rms_norm %q scale(%g) : (!heads, tensor<64xf32>) -> !heads
  return %y : !heads
}
