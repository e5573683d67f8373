// RUN: norm-opt %s --split-input-file --verify-diagnostics

// Each function is named after the constraint of docs/ops.md that it breaks.

func.func @c1_buffers_without_outs(%x: memref<4xf32>) {
  // expected-error @below {{must be a tensor of f16}}
  %y = norm.rms_norm %x : (memref<4xf32>) -> memref<4xf32>
  return
}

// -----

func.func @c17_no_outs(%x: memref<4xf32>) {
  // expected-error @below {{needs outs(...)}}
  norm.rms_norm.into %x : (memref<4xf32>) -> ()
  return
}

// -----

func.func @c17_mixed(%x: memref<4xf32>, %y: tensor<4xf32>) {
  // expected-error @below {{be a memref, as the input is}}
  norm.rms_norm.into %x outs(%y) : (memref<4xf32>, tensor<4xf32>) -> ()
  return
}

// -----

func.func @c17_unranked(%x: tensor<*xf32>) {
  // expected-error @below {{be a ranked tensor or memref}}
  %y = norm.rms_norm.into %x outs(%x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @c17_not_strided(%x: memref<4xf32, affine_map<(i) -> (i floordiv 2)>>, %y: memref<4xf32>) {
  // expected-error @below {{have a strided layout}}
  norm.rms_norm.into %x outs(%y)
      : (memref<4xf32, affine_map<(i) -> (i floordiv 2)>>, memref<4xf32>) -> ()
  return
}

// -----

func.func @c17_result_on_buffers(%x: memref<4xf32>) {
  // expected-error @below {{returns nothing on memrefs}}
  %y = norm.rms_norm.into %x outs(%x) : (memref<4xf32>, memref<4xf32>) -> memref<4xf32>
  return
}

// -----

func.func @c17_no_result_on_tensors(%x: tensor<4xf32>) {
  // expected-error @below {{must return a tensor for each of its 1 outs}}
  norm.rms_norm.into %x outs(%x) : (tensor<4xf32>, tensor<4xf32>) -> ()
  return
}

// -----

func.func @c17_result_type(%x: tensor<4xf32>) {
  // expected-error @below {{returns tensor<?xf32> for outs of type tensor<4xf32>}}
  %y = norm.rms_norm.into %x outs(%x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @c14_smaller_outs(%x: memref<4xf32>, %y: memref<3xf32>) {
  // expected-error @below {{does not fit}}
  norm.rms_norm.into %x outs(%y) : (memref<4xf32>, memref<3xf32>) -> ()
  return
}

// -----

func.func @c14_outs_of_size_one(%x: memref<4xf32>, %y: memref<1xf32>) {
  // expected-error @below {{does not fit}}
  norm.rms_norm.into %x outs(%y) : (memref<4xf32>, memref<1xf32>) -> ()
  return
}

// -----

func.func @c18_statistic_over_scale(%x: memref<2x4xf32>, %g: memref<2x1xf32>) {
  // expected-error @below {{can't write a statistic over its scale}}
  norm.rms_norm.into %x scale(%g) outs(%x, %g)
      : (memref<2x4xf32>, memref<2x1xf32>, memref<2x4xf32>, memref<2x1xf32>) -> ()
  return
}
