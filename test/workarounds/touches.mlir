// RUN: norm-opt %s --convert-norm-to-affine | norm-opt | FileCheck %s --check-prefix LOWERED
// RUN: norm-opt %s --norm-to-llvm | FileCheck %s

// The pipeline drops the prefetches that guard a kernel's call, and keeps the program's own.
// LOWERED: scf.execute_region
// LOWERED-COUNT-2: memref.prefetch
// CHECK: llvm.intr.prefetch
// CHECK-NOT: llvm.intr.prefetch
func.func @main(%x: tensor<2x8xf32>, %other: memref<4xf32>) -> tensor<2x8xf32> {
  %c0 = arith.constant 0 : index
  memref.prefetch %other[%c0], read, locality<3>, data : memref<4xf32>
  %y = norm.rms_norm %x : (tensor<2x8xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}
