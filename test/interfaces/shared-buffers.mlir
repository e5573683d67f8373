// RUN: norm-opt %s --one-shot-bufferize -o %t
// RUN: FileCheck %s --check-prefix IR < %t
// RUN: norm-run %t --function gradient_of_single_elements | FileCheck %s
// RUN: norm-run %t --function unused_statistics | FileCheck %s --check-prefix UNUSED

!x = tensor<2x1xf32>

// The scale's gradient takes the buffer of %dy, which that of the input still needs.
// IR: norm.rms_norm_grad.into {{.*}} grad(%[[DY:.*]]) outs(%[[DY]],
// CHECK: 1.41421{{.*}}-1.41421
// CHECK: 0.70710{{.*}}0.70710
func.func @gradient_of_single_elements() -> (!x, !x) {
  %x = arith.constant dense<[[1.0], [-1.0]]> : !x
  %one = arith.constant dense<1.0> : !x
  %dy = norm.scale_shift %one bias(%one) : (!x, !x) -> !x
  %dg, %dx = norm.rms_norm_grad %x scale(%one) grad(%dy) {epsilon = 1.0, wrt = ["scale", "input"]}
      : (!x, !x, !x) -> (!x, !x)
  return %dg, %dx : !x, !x
}

// --cse leaves two results that nothing reads with one destination.
// UNUSED: -1{{.*}}1
func.func @unused_statistics() -> tensor<1x2xf32> {
  %x = arith.constant dense<[[3.0, 5.0]]> : tensor<1x2xf32>
  %out = tensor.empty() : tensor<1x2xf32>
  %both = tensor.empty() : tensor<1x1xf32>
  %r:3 = norm.layer_norm.into %x outs(%out, %both, %both) {epsilon = 0.0}
      : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x1xf32>, tensor<1x1xf32>)
      -> (tensor<1x2xf32>, tensor<1x1xf32>, tensor<1x1xf32>)
  return %r#0 : tensor<1x2xf32>
}
