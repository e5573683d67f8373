// RUN: norm-opt %s --one-shot-bufferize -o %t
// RUN: FileCheck %s --check-prefix IR < %t
// RUN: norm-run %t --function gradient_of_single_elements | FileCheck %s
// RUN: norm-run %t --function unused_statistics | FileCheck %s --check-prefix UNUSED
// RUN: norm-run %t --function input_is_a_destination | FileCheck %s --check-prefix KEPT
// RUN: norm-opt %s --one-shot-bufferize=copy-before-write \
// RUN:   | norm-run - --function input_is_a_destination | FileCheck %s --check-prefix KEPT
// RUN: norm-opt %s --one-shot-bufferize="test-analysis-only print-conflicts dump-alias-sets" \
// RUN:   | FileCheck %s --check-prefix ANALYSIS

!x = tensor<2x1xf32>

// The scale's gradient takes the buffer of %dy, which that of the input still needs.
// IR: norm.rms_norm_grad.into {{.*}} grad(%[[DY:.*]]) outs(%[[DY]],
// ANALYSIS: norm.rms_norm_grad {{.*}}__inplace_operands_attr__ = ["true", "true", "true"]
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

// Once the multiply has a buffer of its own, the norm's input looks like a dead temporary. But the
// analysis has given its buffer to the subtraction.
// ANALYSIS: norm.rms_norm {{.*}}"C_{{[0-9]+}}[READ: 0]"
// KEPT: result 0: 2x1xf32 = [1, -1]
func.func @input_is_a_destination() -> (!x, !x, !x) {
  %x = arith.constant dense<[[3.0], [-5.0]]> : !x
  %empty = tensor.empty() : !x
  %twice = linalg.add ins(%x, %x : !x, !x) outs(%empty : !x) -> !x
  %square = linalg.mul ins(%x, %x : !x, !x) outs(%twice : !x) -> !x
  %y = norm.rms_norm %twice {epsilon = 0.0} : (!x) -> !x
  %last = linalg.sub ins(%square, %x : !x, !x) outs(%empty : !x) -> !x
  return %y, %square, %last : !x, !x, !x
}
