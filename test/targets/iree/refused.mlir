// RUN: norm-opt %s --convert-norm-to-iree --split-input-file --verify-diagnostics

func.func @f64(%x: tensor<4x8xf64>) -> tensor<4x8xf64> {
  // expected-error @below {{narrows f64 to f32}}
  %y = norm.layer_norm %x : (tensor<4x8xf64>) -> tensor<4x8xf64>
  return %y : tensor<4x8xf64>
}

// -----

func.func @buffers(%x: memref<4x8xf32>, %y: memref<4x8xf32>) {
  // expected-error @below {{takes tensors and no memrefs}}
  norm.layer_norm.into %x outs(%y) : (memref<4x8xf32>, memref<4x8xf32>) -> ()
  return
}

// -----

module {
  module {
    func.func @nested(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
      // expected-error @below {{from a nested module}}
      %y = norm.layer_norm %x : (tensor<4x8xf32>) -> tensor<4x8xf32>
      return %y : tensor<4x8xf32>
    }
  }
}
