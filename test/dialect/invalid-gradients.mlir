// RUN: norm-opt %s --split-input-file --verify-diagnostics

// Each function is named after the constraint of docs/ops.md that it breaks.

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c3_wrt_on_a_forward_op(%x: !x, %g: !g) {
  // expected-error @below {{has unknown attribute 'wrt'}}
  %y = norm.rms_norm %x {wrt = ["input"]} : (!x) -> !x
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c8_forward_constraints_hold(%x: !x, %g: !g) {
  // expected-error @below {{num_groups 3 must be positive and divide}}
  %d = norm.group_norm_grad %x grad(%x) {num_groups = 3} : (!x, !x) -> !x
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c9_grad_of_another_size(%x: !x, %g: !g) {
  // expected-error @below {{grad tensor<2x4xf32> has rank 2}}
  %d = norm.rms_norm_grad %g grad(%x) : (!g, !x) -> !g
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c20_no_grad(%x: !x, %g: !g) {
  // expected-error @below {{needs grad(...), the gradient of the output}}
  %d = norm.rms_norm_grad %x : (!x) -> !x
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c20_sum_grad_without_a_sum(%x: !x, %g: !g) {
  // expected-error @below {{needs a skip operand for sum_grad}}
  %d = norm.rms_norm_grad %x grad(%x) sum_grad(%x) : (!x, !x, !x) -> !x
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_not_a_list(%x: !x, %g: !g) {
  // expected-error @below {{attribute 'wrt' must be a list of one name or more}}
  %d = norm.rms_norm_grad %x grad(%x) {wrt = "input"} : (!x, !x) -> !x
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_empty(%x: !x, %g: !g) {
  // expected-error @below {{attribute 'wrt' must be a list of one name or more}}
  %d = norm.rms_norm_grad %x grad(%x) {wrt = []} : (!x, !x) -> !x
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_statistics_are_constants(%x: !x, %g: !g) {
  // expected-error @below {{wrt names "mean", but takes only}}
  %d = norm.batch_norm_grad %x mean(%g) variance(%g) grad(%x) {wrt = ["mean"]}
      : (!x, !g, !g, !x) -> !g
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_twice(%x: !x, %g: !g) {
  // expected-error @below {{wrt names "input" twice}}
  %d:2 = norm.rms_norm_grad %x grad(%x) {wrt = ["input", "input"]} : (!x, !x) -> (!x, !x)
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_absent(%x: !x, %g: !g) {
  // expected-error @below {{wrt names "scale", but the op has no such operand}}
  %d = norm.rms_norm_grad %x grad(%x) {wrt = ["scale"]} : (!x, !x) -> !g
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_too_many_results(%x: !x, %g: !g) {
  // expected-error @below {{has 2 results, but wrt names 1}}
  %d:2 = norm.rms_norm_grad %x scale(%g) grad(%x) : (!x, !g, !x) -> (!x, !g)
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c21_no_result(%x: !x, %g: !g) {
  // expected-error @below {{returns a result for each name in wrt, but has 0}}
  norm.rms_norm_grad %x grad(%x) : (!x, !x) -> ()
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c22_order(%x: !x, %g: !g) {
  // expected-error @below {{the gradient of input must have its type tensor<2x4xf32>, but is tensor<4xf32>}}
  %d:2 = norm.rms_norm_grad %x scale(%g) grad(%x) {wrt = ["scale", "input"]}
      : (!x, !g, !x) -> (!x, !g)
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c22_outs_not_broadcast(%x: !x, %g: !g, %one: tensor<1xf32>) {
  // expected-error @below {{has size 4 where its operand has 1}}
  %d = norm.rms_norm_grad.into %x scale(%one) grad(%x) outs(%g) {wrt = ["scale"]}
      : (!x, tensor<1xf32>, !x, !g) -> !g
  return
}

// -----

!x = tensor<2x4xf32>
!g = tensor<4xf32>

func.func @c18_sum_over_its_operand(%x: memref<2x4xf32>, %g: memref<4xf32>) {
  // expected-error @below {{can't write a summed gradient over its scale}}
  norm.rms_norm_grad.into %x scale(%g) grad(%x) outs(%g) {wrt = ["scale"]}
      : (memref<2x4xf32>, memref<4xf32>, memref<2x4xf32>, memref<4xf32>) -> ()
  return
}
