// RUN: norm-opt %s --norm-fold | FileCheck %s --implicit-check-not=norm. --implicit-check-not=linalg.transpose
// RUN: norm-opt %s --norm-fold=into-weights=false | FileCheck %s --check-prefix=SELF --implicit-check-not=_folded

// SELF-COUNT-5: norm.scale_shift

// CHECK-LABEL: @convolution
// CHECK: %[[EMPTY:.*]] = tensor.empty
// CHECK-NEXT: %[[WEIGHTS:.*]] = arith.constant dense<{{\[\[\[}}2.000000e+00, 4.000000e+00]], {{\[\[}}9.000000e+00, 1.200000e+01]]]>
// CHECK-NEXT: %[[BIAS:.*]] = arith.constant dense<[-2.000000e+00, -3.000000e+00]>
// CHECK-NEXT: %[[START:.*]] = linalg.broadcast ins(%[[BIAS]] : {{.*}} outs(%[[EMPTY]] : {{.*}} dimensions = [0, 2]
// CHECK-NEXT: %[[Y:.*]] = linalg.conv_1d_ncw_fcw ins(%arg0, %[[WEIGHTS]] : {{.*}} outs(%[[START]] :
// CHECK: return %[[Y]]
func.func @convolution(%x: tensor<?x1x4xf32>, %batch: index) -> (tensor<?x2x3xf32>, index) {
  %w = arith.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %one = arith.constant dense<1.0> : tensor<2xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%batch) : tensor<?x2x3xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x2x3xf32>) -> tensor<?x2x3xf32>
  %c = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<?x1x4xf32>, tensor<2x1x2xf32>) outs(%start : tensor<?x2x3xf32>) -> tensor<?x2x3xf32>
  // Asking for a size is no use of the values.
  %c0 = arith.constant 0 : index
  %size = tensor.dim %c, %c0 : tensor<?x2x3xf32>
  %y = norm.batch_norm %c scale(%scale) mean(%one) variance(%one) {epsilon = 0.0}
      : (tensor<?x2x3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2x3xf32>
  return %y, %size : tensor<?x2x3xf32>, index
}

// A linear layer as torch-mlir writes it.
// CHECK-LABEL: @linear
// CHECK: %[[WEIGHTS:.*]] = arith.constant dense_resource<[[BLOB:weights_folded_[0-9a-f]+]]> : tensor<32x2xf32>
// CHECK: arith.constant dense<[1.800000e+01, 5.700000e+01]>
// CHECK: %[[Y:.*]] = linalg.matmul ins(%arg0, %[[WEIGHTS]] :
// CHECK-NEXT: return %[[Y]]
func.func @linear(%x: tensor<4x32xf32>) -> tensor<4x2xf32> {
  %w = arith.constant dense_resource<weights> : tensor<2x32xf32>
  %bias = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %one = arith.constant dense<1.0> : tensor<2xf32>
  %start = arith.constant dense<0.0> : tensor<4x2xf32>
  %empty = tensor.empty() : tensor<32x2xf32>
  %t = linalg.transpose ins(%w : tensor<2x32xf32>) outs(%empty : tensor<32x2xf32>) permutation = [1, 0]
  %m = linalg.matmul ins(%x, %t : tensor<4x32xf32>, tensor<32x2xf32>) outs(%start : tensor<4x2xf32>) -> tensor<4x2xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                         iterator_types = ["parallel", "parallel"]}
      ins(%m, %bias : tensor<4x2xf32>, tensor<2xf32>) outs(%m : tensor<4x2xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<4x2xf32>
  %y = norm.batch_norm %sum scale(%scale) mean(%one) variance(%one) {epsilon = 0.0}
      : (tensor<4x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @into_the_next
// CHECK-NEXT: %[[WEIGHTS:.*]] = arith.constant dense<{{\[\[}}2.000000e+00, 4.000000e+00], [9.000000e+00, 1.200000e+01]]>
// CHECK-NEXT: %[[START:.*]] = arith.constant dense<{{\[\[}}-1.100000e+01, -1.600000e+01]]>
// CHECK-NEXT: linalg.matmul ins(%arg0, %[[WEIGHTS]] : {{.*}} outs(%[[START]] :
func.func @into_the_next(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %one = arith.constant dense<1.0> : tensor<2xf32>
  %start = arith.constant dense<0.0> : tensor<1x2xf32>
  %n = norm.batch_norm %x scale(%scale) mean(%one) variance(%one) {epsilon = 0.0}
      : (tensor<1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  %y = linalg.matmul ins(%n, %w : tensor<1x2xf32>, tensor<2x2xf32>) outs(%start : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// A tie, a hair over one that rounding by way of f32 would lose, a carry, and a subnormal.
// CHECK-LABEL: @rounds_to_f16
// CHECK: arith.constant dense<{{\[\[}}2.048000e+03, -2.050000e+03, 4.096000e+03, 1.788140e-07]]> : tensor<1x4xf16>
func.func @rounds_to_f16(%x: tensor<1x1xf16>, %start: tensor<1x4xf16>) -> tensor<1x4xf16> {
  %w = arith.constant dense<[[1.0, -1.0, 1.0, 0x0001]]> : tensor<1x4xf16>
  %scale = arith.constant dense<[2049.0, 2049.0000001, 4095.5, 3.0]> : tensor<4xf64>
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %m = linalg.matmul ins(%x, %w : tensor<1x1xf16>, tensor<1x4xf16>) outs(%start : tensor<1x4xf16>) -> tensor<1x4xf16>
  %y = norm.batch_norm %m scale(%scale) mean(%one) variance(%one) {epsilon = 0.0}
      : (tensor<1x4xf16>, tensor<4xf64>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4xf16>
  return %y : tensor<1x4xf16>
}

// The same for bf16.
// CHECK-LABEL: @rounds_to_bf16
// CHECK: arith.constant dense<{{\[\[}}2.560000e+02, -2.580000e+02, 5.120000e+02, 2.755060e-40]]> : tensor<1x4xbf16>
func.func @rounds_to_bf16(%x: tensor<1x1xbf16>, %start: tensor<1x4xbf16>) -> tensor<1x4xbf16> {
  %w = arith.constant dense<[[1.0, -1.0, 1.0, 0x0001]]> : tensor<1x4xbf16>
  %scale = arith.constant dense<[257.0, 257.0000001, 511.5, 3.0]> : tensor<4xf64>
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %m = linalg.matmul ins(%x, %w : tensor<1x1xbf16>, tensor<1x4xbf16>) outs(%start : tensor<1x4xbf16>) -> tensor<1x4xbf16>
  %y = norm.batch_norm %m scale(%scale) mean(%one) variance(%one) {epsilon = 0.0}
      : (tensor<1x4xbf16>, tensor<4xf64>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4xbf16>
  return %y : tensor<1x4xbf16>
}

// CHECK: [[BLOB]]: "0x0400000000000040000040400000004000004040
{-# dialect_resources: { builtin: { weights: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F" } } #-}
