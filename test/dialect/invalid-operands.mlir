// RUN: norm-opt %s --split-input-file --verify-diagnostics

// Each function is named after the constraint of docs/ops.md that it breaks.

func.func @c9_rank(%x: tensor<4xf32>, %scale: tensor<1x4xf32>) {
  // expected-error @below {{scale tensor<1x4xf32> has rank 2, more than the input's 1}}
  %y = norm.layer_norm %x scale(%scale) : (tensor<4xf32>, tensor<1x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c9_size(%x: tensor<2x4xf32>, %bias: tensor<2xf32>) {
  // expected-error @below {{bias tensor<2xf32> does not broadcast onto tensor<2x4xf32>: it has size 2 where axis 1 has 4}}
  %y = norm.layer_norm %x bias(%bias) : (tensor<2x4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c9_widens(%x: tensor<1x4xf32>, %residual: tensor<2x4xf32>) {
  // expected-error @below {{residual tensor<2x4xf32> does not broadcast onto tensor<1x4xf32>: it has size 2 where axis 0 has 1}}
  %y = norm.scale_shift %x residual(%residual)
      : (tensor<1x4xf32>, tensor<2x4xf32>) -> tensor<1x4xf32>
  return
}

// -----

func.func @c9_rank_1_runs_along_the_channel(%x: tensor<2x3x4xf32>, %skip: tensor<4xf32>) {
  // expected-error @below {{skip tensor<4xf32> does not broadcast onto tensor<2x3x4xf32>: it has size 4 where axis 1 has 3}}
  %y = norm.instance_norm %x skip(%skip) : (tensor<2x3x4xf32>, tensor<4xf32>) -> tensor<2x3x4xf32>
  return
}

// -----

func.func @c9_neither_groups_nor_channels(%x: tensor<2x8xf32>, %scale: tensor<4xf32>) {
  // expected-error @below {{scale tensor<4xf32> does not broadcast onto tensor<2x8xf32>: it has size 4 where axis 1 has 8}}
  %y = norm.group_norm %x scale(%scale) {num_groups = 2}
      : (tensor<2x8xf32>, tensor<4xf32>) -> tensor<2x8xf32>
  return
}

// -----

func.func @c9_per_group_needs_rank_1(%x: tensor<2x4xf32>, %scale: tensor<1x2xf32>) {
  // expected-error @below {{it has size 2 where axis 1 has 4}}
  %y = norm.group_norm %x scale(%scale) {num_groups = 2}
      : (tensor<2x4xf32>, tensor<1x2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c10_only_mean(%x: tensor<4xf32>, %mean: tensor<4xf32>) {
  // expected-error @below {{takes mean and variance together, but has only mean}}
  %y = norm.layer_norm %x mean(%mean) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c10_only_variance(%x: tensor<2x4xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{takes mean and variance together, but has only variance}}
  %y = norm.batch_norm %x variance(%variance) : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c10_inference_without_statistics(%x: tensor<2x4xf32>) {
  // expected-error @below {{needs mean and variance unless training = true}}
  %y = norm.batch_norm %x : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c10_given_and_axes(%x: tensor<4xf32>, %mean: tensor<4xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{takes no axes when mean and variance are given}}
  %y = norm.layer_norm %x mean(%mean) variance(%variance) {axes = array<i64: 0>}
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c10_given_and_no_mean(%x: tensor<4xf32>, %mean: tensor<4xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{takes no mean and variance when subtract_mean = false}}
  %y = norm.layer_norm %x mean(%mean) variance(%variance) {subtract_mean = false}
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c10_given_and_returned(%x: tensor<4xf32>, %mean: tensor<4xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{returns no statistics when mean and variance are given}}
  %r:3 = norm.layer_norm %x mean(%mean) variance(%variance)
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
  return
}

// -----

func.func @syntax_out_of_order(%x: tensor<4xf32>, %bias: tensor<4xf32>, %scale: tensor<4xf32>) {
  // expected-error @below {{has unexpected operand 'scale'; it takes, in this order: scale, bias, mean, variance, residual, skip}}
  %y = norm.layer_norm %x bias(%bias) scale(%scale)
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @syntax_operand_of_another_op(%x: tensor<4xf32>, %mean: tensor<4xf32>) {
  // expected-error @below {{has unexpected operand 'mean'; it takes, in this order: scale, bias, residual, skip}}
  %y = norm.rms_norm %x mean(%mean) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @syntax_missing_type(%x: tensor<4xf32>) {
  // expected-error @below {{number of operands and types do not match: got 2 operands and 1 types}}
  %y = norm.layer_norm %x scale(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @generic_without_segments(%x: tensor<4xf32>) {
  // expected-error @below {{'operandSegmentSizes' attribute is expected but not provided}}
  %y = "norm.layer_norm"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @generic_with_too_few_segments(%x: tensor<4xf32>) {
  // expected-error @below {{must have 8 elements, but got 1}}
  %y = "norm.rms_norm"(%x)
      {operandSegmentSizes = array<i32: 1>, resultSegmentSizes = array<i32: 1, 0, 0>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c9_gate_widens(%x: tensor<4xf32>, %z: tensor<2x4xf32>) {
  // expected-error @below {{gate tensor<2x4xf32>}}
  %y = norm.rms_norm %x gate(%z) : (tensor<4xf32>, tensor<2x4xf32>) -> tensor<4xf32>
  return
}
