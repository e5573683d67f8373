// RUN: norm-opt %s --norm-to-llvm --verify-diagnostics
// RUN: norm-opt %s --pass-pipeline='builtin.module(builtin.module(norm-to-llvm))' \
// RUN:   | FileCheck %s --implicit-check-not '= norm.' --implicit-check-not memref.

// CHECK: module @layers
// CHECK: llvm.func @_mlir_ciface_rms
module {
  // expected-error @below {{is nested in another module}}
  module @layers {
    func.func @rms(%x: tensor<3x20xf32>) -> tensor<3x20xf32> {
      %y = norm.rms_norm %x : (tensor<3x20xf32>) -> tensor<3x20xf32>
      return %y : tensor<3x20xf32>
    }
  }
}
