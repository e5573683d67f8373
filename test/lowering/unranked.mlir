// RUN: norm-opt %s --convert-norm-to-linalg --split-input-file --verify-diagnostics
// RUN: norm-opt %s --convert-norm-to-affine --split-input-file --verify-diagnostics

func.func @input(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error-re @below {{'norm.layer_norm' op {{.*}}input{{.*}}tensor<*xf32>}}
  %y = norm.layer_norm %x : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @parameter(%x: tensor<4xf32>, %b: tensor<*xf16>) -> tensor<4xf32> {
  // expected-error-re @below {{'norm.scale_shift' op {{.*}}bias{{.*}}tensor<*xf16>}}
  %y = norm.scale_shift %x bias(%b) : (tensor<4xf32>, tensor<*xf16>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
