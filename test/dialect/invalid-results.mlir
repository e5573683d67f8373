// RUN: norm-opt %s --split-input-file --verify-diagnostics

// Each function is named after the constraint of docs/ops.md that it breaks.

func.func @c12_sum_without_skip(%x: tensor<4xf32>) {
  // expected-error @below {{needs a skip operand for return_sum = true}}
  %r:2 = norm.rms_norm %x {return_sum = true} : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c13_no_result(%x: tensor<4xf32>) {
  // expected-error @below {{'norm.scale_shift' op returns 1 result without return_sum, but has 0}}
  norm.scale_shift %x : (tensor<4xf32>) -> ()
  return
}

// -----

func.func @c13_one_statistic(%x: tensor<4xf32>) {
  // expected-error @below {{'norm.layer_norm' op returns 1 or 3 results without return_sum, but has 2}}
  %r:2 = norm.layer_norm %x : (tensor<4xf32>) -> (tensor<4xf32>, tensor<1xf32>)
  return
}

// -----

func.func @c13_sum_missing(%x: tensor<2x4xf32>, %skip: tensor<2x4xf32>) {
  // expected-error @below {{'norm.instance_norm' op returns 2 results with return_sum, but has 1}}
  %y = norm.instance_norm %x skip(%skip) {return_sum = true}
      : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c13_generic_segments(%x: tensor<4xf32>) {
  // expected-error @below {{has results that don't match return_sum = false: resultSegmentSizes is array<i32: 1, 1, 0>}}
  %r:2 = "norm.scale_shift"(%x, %x)
      {operandSegmentSizes = array<i32: 1, 0, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 1>}
      : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @generic_segments_absent(%x: tensor<2x4xf32>) {
  // expected-error @below {{'resultSegmentSizes' attribute is expected but not provided}}
  %y = "norm.instance_norm"(%x)
      {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>}
      : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @generic_segments_no_array(%x: tensor<2x4xf32>) {
  // expected-error @below {{is expected to be a dense i32 array}}
  %y = "norm.instance_norm"(%x)
      {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, resultSegmentSizes = 1}
      : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @generic_segments_too_few(%x: tensor<2x4xf32>) {
  // expected-error @below {{must have 3 elements, but got 1}}
  %y = "norm.instance_norm"(%x)
      {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1>}
      : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @generic_segments_too_many_results(%x: tensor<2x4xf32>) {
  // expected-error @below {{must be equal to the number of results}}
  %y = "norm.instance_norm"(%x)
      {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 1>}
      : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c14_output_shape(%x: tensor<4xf32>) {
  // expected-error @below {{the output must have the shape of the input tensor<4xf32>, but is tensor<?xf32>}}
  %y = norm.layer_norm %x : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @c14_sum(%x: tensor<4xf16>, %skip: tensor<4xf32>) {
  // expected-error @below {{the sum must have the shape of the input tensor<4xf16>, but is tensor<2xf32>}}
  %r:2 = norm.rms_norm %x skip(%skip) {return_sum = true}
      : (tensor<4xf16>, tensor<4xf32>) -> (tensor<4xf16>, tensor<2xf32>)
  return
}

// -----

func.func @c15_half_statistic(%x: tensor<4xf16>) {
  // expected-error @below {{the variance result must be at least f32, but is tensor<1xf16>}}
  %r:2 = norm.rms_norm %x : (tensor<4xf16>) -> (tensor<4xf16>, tensor<1xf16>)
  return
}

// -----

func.func @c15_narrower_than_the_input(%x: tensor<4xf64>) {
  // expected-error @below {{the mean result must be at least f64, but is tensor<1xf32>}}
  %r:3 = norm.layer_norm %x : (tensor<4xf64>) -> (tensor<4xf64>, tensor<1xf32>, tensor<1xf64>)
  return
}

// -----

func.func @c15_reduced_axis_dropped(%x: tensor<2x4xf32>) {
  // expected-error @below {{the mean result must be tensor<2x1xf32>, but is tensor<2xf32>}}
  %r:3 = norm.layer_norm %x : (tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>, tensor<2x1xf32>)
  return
}

// -----

func.func @c16_inference(%x: tensor<2x4xf32>, %mean: tensor<4xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{returns running statistics only with training = true}}
  %r:3 = norm.batch_norm %x mean(%mean) variance(%variance)
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c16_no_old_values(%x: tensor<2x4xf32>) {
  // expected-error @below {{needs mean and variance to return the running statistics}}
  %r:3 = norm.batch_norm %x {training = true}
      : (tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c16_type(%x: tensor<2x4xf32>, %mean: tensor<4xf32>, %variance: tensor<4xf16>) {
  // expected-error @below {{the running variance must have its operand's type tensor<4xf16>, but is tensor<4xf32>}}
  %r:3 = norm.batch_norm %x mean(%mean) variance(%variance) {training = true}
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf16>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c16_shared_by_the_channels(%x: tensor<2x4xf32>, %mean: tensor<1xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{the running mean tensor<1xf32> must have one value per channel of tensor<2x4xf32>}}
  %r:3 = norm.batch_norm %x mean(%mean) variance(%variance) {training = true}
      : (tensor<2x4xf32>, tensor<1xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<1xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c16_varies_along_the_batch(%x: tensor<2x4xf32>, %mean: tensor<2x4xf32>, %variance: tensor<4xf32>) {
  // expected-error @below {{the running mean tensor<2x4xf32> must have one value per channel of tensor<2x4xf32>}}
  %r:3 = norm.batch_norm %x mean(%mean) variance(%variance) {training = true}
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c12_sum_with_output_gate(%x: tensor<4xf32>) {
  // expected-error @below {{or a gate with gate_at = "input"}}
  %r:2 = norm.rms_norm %x gate(%x) {return_sum = true}
      : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @c14_other_type_and_shape(%x: tensor<4xf32>) {
  // expected-error @below {{the output must have the shape of the input}}
  %y = norm.rms_norm %x : (tensor<4xf32>) -> tensor<?xbf16>
  return
}
