// --norm-optimize hands each of its options on.
// RUN: norm-opt %s --norm-optimize 2>&1 | FileCheck %s --implicit-check-not=norm.
// RUN: norm-opt %s --norm-optimize=into-weights=false | FileCheck %s --check-prefix=SELF
// RUN: norm-opt %s --norm-optimize=max-mean=0.5 | FileCheck %s --check-prefix=FAR
// RUN: norm-opt %s --norm-optimize=remarks 2>&1 | FileCheck %s --check-prefix=REMARKS

// CHECK: linalg.matmul
// SELF: norm.scale_shift
// FAR: norm.batch_norm
// REMARKS: remark: folded norm.batch_norm into the linalg.matmul before it
// REMARKS-NOT: remark:
func.func @linear(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c = arith.constant dense<[1.0, 4.0]> : tensor<2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = norm.batch_norm %m mean(%c) variance(%c) : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
