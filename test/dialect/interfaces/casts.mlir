// Upstream folds casts into a DPS op. That must not change which sizes the DPS op accepts.
// RUN: norm-opt %s --canonicalize | FileCheck %s
// RUN: not norm-run %s --function too_short 2>&1 | FileCheck %s --check-prefix FAILS
// RUN: not norm-run %s --function may_be_one --shape 2x4 2>&1 | FileCheck %s --check-prefix FAILS
// RUN: norm-run %s --function may_be_one --shape 2x1

// FAILS: error: {{.*}}scale

!x = tensor<2x4xf32>
!any = tensor<2x?xf32>
!g = tensor<?xf32>

// CHECK-LABEL: @too_short
// CHECK: cf.assert %false, "norm.rms_norm: dimension 0 of scale
func.func @too_short(%x: !x, %one: tensor<1xf32>, %out: !x) -> !x {
  %g = tensor.cast %one : tensor<1xf32> to !g
  %y = norm.rms_norm.into %x scale(%g) outs(%out) : (!x, !g, !x) -> !x
  return %y : !x
}

// CHECK-LABEL: @may_be_one
// CHECK: cf.assert {{.*}} dimension 0 of scale
// CHECK: norm.rms_norm.into %arg0 scale(%cst)
func.func @may_be_one(%x: !any) -> !any {
  %one = arith.constant dense<2.0> : tensor<1xf32>
  %g = tensor.cast %one : tensor<1xf32> to !g
  %y = norm.rms_norm.into %x scale(%g) outs(%x) : (!any, !g, !any) -> !any
  return %y : !any
}

// CHECK-LABEL: @may_count_groups
// CHECK: cf.assert {{.*}} dimension 0 of bias
func.func @may_count_groups(%x: !any, %two: tensor<2xf32>) -> !any {
  %b = tensor.cast %two : tensor<2xf32> to !g
  %y = norm.group_norm.into %x bias(%b) outs(%x) {num_groups = 2} : (!any, !g, !any) -> !any
  return %y : !any
}

// A size that would not verify is an error only if the op runs.
// CHECK-LABEL: @in_a_branch
// CHECK: scf.if
// CHECK: cf.assert %false
func.func @in_a_branch(%x: !x, %three: tensor<3xf32>, %runs: i1) -> !x {
  %g = tensor.cast %three : tensor<3xf32> to !g
  %z = scf.if %runs -> !x {
    %y = norm.rms_norm.into %x scale(%g) outs(%x) : (!x, !g, !x) -> !x
    scf.yield %y : !x
  } else {
    scf.yield %x : !x
  }
  return %z : !x
}

// CHECK-LABEL: @fits
// CHECK-NEXT: norm.rms_norm.into %arg0 scale(%arg1) outs(%arg2)
func.func @fits(%x: !x, %four: tensor<4xf32>, %out: !x) -> !x {
  %any = tensor.cast %x : !x to !any
  %g = tensor.cast %four : tensor<4xf32> to !g
  %y = norm.rms_norm.into %any scale(%g) outs(%out) : (!any, !g, !x) -> !x
  return %y : !x
}
