// RUN: norm-opt %s --split-input-file --verify-diagnostics

func.func @c1_quantized_input(%x: tensor<4xi8>) {
  // expected-error @below {{only a forward op's output and its zero_point can have 8 bits}}
  %y = norm.rms_norm %x : (tensor<4xi8>) -> tensor<4xf32>
  return
}

// -----

func.func @c1_quantized_scale(%x: tensor<4xf32>, %s: tensor<f8E5M2>) {
  // expected-error @below {{quant_scale must be a tensor of f16, bf16, f32 or f64}}
  %y = norm.rms_norm %x quant_scale(%s) : (tensor<4xf32>, tensor<f8E5M2>) -> tensor<4xi8>
  return
}

// -----

func.func @c1_quantized_sum(%x: tensor<4xf32>) {
  // expected-error @below {{the result sum must be a tensor of f16, bf16, f32 or f64}}
  %y:2 = norm.rms_norm %x skip(%x) {return_sum = true}
      : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi8>)
  return
}

// -----

func.func @c1_quantized_grad(%x: tensor<4xf32>, %dy: tensor<4xi8>) {
  // expected-error @below {{grad must be a tensor of f16, bf16, f32 or f64}}
  %dx = norm.rms_norm_grad %x grad(%dy) : (tensor<4xf32>, tensor<4xi8>) -> tensor<4xf32>
  return
}

// -----

func.func @c1_signed(%x: tensor<4xf32>, %s: tensor<f32>) {
  // expected-error @below {{a quantized output may be i8, ui8, f8E4M3FN or f8E5M2}}
  %y = norm.rms_norm %x quant_scale(%s) : (tensor<4xf32>, tensor<f32>) -> tensor<4xsi8>
  return
}

// -----

func.func @c5_epsilon_at(%x: tensor<4xf32>) {
  // expected-error @below {{"deviation"}}
  %y = norm.rms_norm %x {epsilon_at = "std"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c9_scale_for_blocks(%x: tensor<4xf32>, %s: tensor<2xf32>) {
  // expected-error @below {{quant_scale}}
  %y = norm.rms_norm %x quant_scale(%s) : (tensor<4xf32>, tensor<2xf32>) -> tensor<4xi8>
  return
}

// -----

func.func @c13_no_result_for_the_scale(%x: tensor<4xf32>) {
  // expected-error @below {{or a last result for the scale that it finds}}
  %y = norm.rms_norm %x : (tensor<4xf32>) -> tensor<4xi8>
  return
}

// -----

func.func @c13_given_and_found(%x: tensor<4xf32>, %s: tensor<1xf32>) {
  // expected-error @below {{returns a scale only for an 8-bit output without quant_scale}}
  %y:2 = "norm.rms_norm"(%x, %s) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 0>,
                                  resultSegmentSizes = array<i32: 1, 0, 0, 1>}
      : (tensor<4xf32>, tensor<1xf32>) -> (tensor<4xi8>, tensor<1xf32>)
  return
}

// -----

func.func @c23_float_output(%x: tensor<4xf32>, %s: tensor<f32>) {
  // expected-error @below {{has quant_scale, so its output must be i8, ui8, f8E4M3FN or f8E5M2, but is f32}}
  %y = norm.rms_norm %x quant_scale(%s) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @c23_other_zero_point(%x: tensor<4xf32>, %s: tensor<f32>, %z: tensor<ui8>) {
  // expected-error @below {{zero_point must have the output's element type i8, but is tensor<ui8>}}
  %y = norm.rms_norm %x quant_scale(%s) zero_point(%z)
      : (tensor<4xf32>, tensor<f32>, tensor<ui8>) -> tensor<4xi8>
  return
}

// -----

func.func @c24_unsigned(%x: tensor<4xf32>) {
  // expected-error @below {{needs quant_scale(...) for an output of ui8}}
  %y:2 = norm.rms_norm %x : (tensor<4xf32>) -> (tensor<4xui8>, tensor<1xf32>)
  return
}

// -----

func.func @c24_zero_point(%x: tensor<4xf32>, %z: tensor<i8>) {
  // expected-error @below {{needs quant_scale(...) for a zero_point}}
  %y:2 = norm.rms_norm %x zero_point(%z) : (tensor<4xf32>, tensor<i8>) -> (tensor<4xi8>, tensor<1xf32>)
  return
}

// -----

func.func @c24_given_statistics(%x: tensor<2x4xf32>, %s: tensor<4xf32>) {
  // expected-error @below {{it computes no statistics, and so can find no scale}}
  %y = norm.batch_norm %x mean(%s) variance(%s)
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xi8>
  return
}

// -----

func.func @c25_element(%x: tensor<4xf64>) {
  // expected-error @below {{the scale that it finds must be tensor<1xf32>, but is tensor<1xf64>}}
  %y:2 = norm.rms_norm %x : (tensor<4xf64>) -> (tensor<4xi8>, tensor<1xf64>)
  return
}

// -----

func.func @c25_for_each_channel(%x: tensor<?x6x5xf32>) {
  // expected-error @below {{the scale that it finds must be tensor<?x2x1xf32>}}
  %y:2 = norm.group_norm %x {num_groups = 2}
      : (tensor<?x6x5xf32>) -> (tensor<?x6x5xi8>, tensor<?x6x1xf32>)
  return
}
