// RUN: norm-opt %s --norm-to-llvm=vector-bits=128 | FileCheck %s --check-prefix SIMD
// RUN: norm-opt %s --norm-to-llvm=target=aarch64-linux-gnu | FileCheck %s --check-prefix SIMD
// RUN: norm-opt %s --norm-to-llvm=lowering=linalg | FileCheck %s --check-prefix LINALG
// RUN: not norm-opt %s --norm-to-llvm=lowering=fast 2>&1 | FileCheck %s --check-prefix UNKNOWN

// SIMD: llvm.{{.*}} vector<4xf32>
// LINALG-NOT: vector<
// LINALG: llvm.func @_mlir_ciface_rows
// LINALG-NOT: vector<
// UNKNOWN: 'fast'

func.func @rows(%x: tensor<16x100xf32>) -> tensor<16x100xf32> {
  %y = norm.rms_norm %x : (tensor<16x100xf32>) -> tensor<16x100xf32>
  return %y : tensor<16x100xf32>
}
