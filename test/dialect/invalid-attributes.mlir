// RUN: norm-opt %s --split-input-file --verify-diagnostics

// Each function is named after the constraint of docs/ops.md that it breaks.

func.func @c3_misspelt(%x: tensor<4xf32>) {
  // expected-error @below {{has unknown attribute 'epsilom'; it takes activation, axes, epsilon, epsilon_at, gate_activation, gate_at, negative_slope, return_sum, subtract_mean}}
  %y = norm.layer_norm %x {epsilom = 0.1} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c3_of_another_op(%x: tensor<4xf32>) {
  // expected-error @below {{has unknown attribute 'epsilon'; it takes activation, gate_activation, gate_at, negative_slope, return_sum}}
  %y = norm.scale_shift %x {epsilon = 0.1} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c3_flag(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'training' must be true or false, but is 1}}
  %y = norm.batch_norm %x {training = 1} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_unit_flag(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'subtract_mean' must be true or false, but is unit}}
  %y = norm.layer_norm %x {subtract_mean} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_integer(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'num_groups' must be an integer, but is 2.0}}
  %y = norm.group_norm %x {num_groups = 2.0} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_boolean_integer(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'channel_axis' must be a signed integer of at most 64 bits, but is true}}
  %y = norm.instance_norm %x {channel_axis = true} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_wide_integer(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'num_groups' must be a signed integer of at most 64 bits, but is 2 : i128}}
  %y = norm.group_norm %x {num_groups = 2 : i128} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_unsigned_integer(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'num_groups' must be a signed integer of at most 64 bits, but is 2 : ui8}}
  %y = norm.group_norm %x {num_groups = 2 : ui8} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_float(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'epsilon' must be a float, but is 0 : i64}}
  %y = norm.layer_norm %x {epsilon = 0} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c3_array(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'axes' must be an array<i64: ...>, but is [0]}}
  %y = norm.layer_norm %x {axes = [0]} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c4_negative(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'epsilon' must be finite and zero or more, but is -1.0}}
  %y = norm.rms_norm %x {epsilon = -1.0} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c4_infinite(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'epsilon' must be finite and zero or more, but is 0x7F800000}}
  %y = norm.rms_norm %x {epsilon = 0x7F800000 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c4_nan(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'epsilon' must be finite and zero or more, but is 0x7FC00000}}
  %y = norm.rms_norm %x {epsilon = 0x7FC00000 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c5_unknown(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'activation' must be "relu", "silu", "gelu", "gelu_tanh", "relu6", "hardswish", "sigmoid" or "leaky_relu", but is "tanh"}}
  %y = norm.scale_shift %x {activation = "tanh"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c5_not_a_string(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'activation' must be "relu", "silu", "gelu", "gelu_tanh", "relu6", "hardswish", "sigmoid" or "leaky_relu", but is @relu}}
  %y = norm.scale_shift %x {activation = @relu} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c6_too_large(%x: tensor<2x4xf32>) {
  // expected-error @below {{axis 2 is out of range for an input of rank 2}}
  %y = norm.layer_norm %x {axes = array<i64: 2>} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c6_too_small(%x: tensor<2x4xf32>) {
  // expected-error @below {{axis -3 is out of range for an input of rank 2}}
  %y = norm.rms_norm %x {axes = array<i64: -3>} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c6_repeated(%x: tensor<2x4xf32>) {
  // expected-error @below {{axis 1 is repeated in array<i64: 1, -1>}}
  %y = norm.layer_norm %x {axes = array<i64: 1, -1>} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c6_repeated_unranked(%x: tensor<*xf32>) {
  // expected-error @below {{axis -1 is repeated in array<i64: -1, -1>}}
  %y = norm.layer_norm %x {axes = array<i64: -1, -1>} : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @c7_too_large(%x: tensor<2x4xf32>) {
  // expected-error @below {{channel_axis 2 is out of range for an input of rank 2}}
  %y = norm.instance_norm %x {channel_axis = 2} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c7_default_out_of_range(%x: tensor<4xf32>) {
  // expected-error @below {{channel_axis 1 is out of range for an input of rank 1}}
  %y = norm.batch_norm %x {training = true} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c7_batch_axis(%x: tensor<2x4xf32>) {
  // expected-error @below {{channel_axis must not be 0, which is the batch}}
  %y = norm.instance_norm %x {channel_axis = 0} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c7_batch_axis_from_the_end(%x: tensor<2x4xf32>) {
  // expected-error @below {{channel_axis must not be 0, which is the batch}}
  %y = norm.group_norm %x {num_groups = 2, channel_axis = -2} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c8_missing(%x: tensor<2x4xf32>) {
  // expected-error @below {{requires attribute 'num_groups'}}
  %y = norm.group_norm %x : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c8_zero(%x: tensor<2x4xf32>) {
  // expected-error @below {{num_groups 0 must be positive and divide the 4 channels}}
  %y = norm.group_norm %x {num_groups = 0} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c8_not_a_divisor(%x: tensor<2x4xf32>) {
  // expected-error @below {{num_groups 3 must be positive and divide the 4 channels}}
  %y = norm.group_norm %x {num_groups = 3} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c8_negative_with_dynamic_channels(%x: tensor<2x?xf32>) {
  // expected-error @below {{num_groups -2 must be positive}}
  %y = norm.group_norm %x {num_groups = -2} : (tensor<2x?xf32>) -> tensor<2x?xf32>
  return
}

// -----

func.func @c8_too_many(%x: tensor<2x?xf32>) {
  // expected-error @below {{num_groups 281474976710656 implies more than 2^48 elements}}
  %y = norm.group_norm %x {num_groups = 281474976710656} : (tensor<2x?xf32>) -> tensor<2x?xf32>
  return
}

// -----

func.func @c8_channels_of_a_parameter(%x: tensor<2x?xf32>, %scale: tensor<4xf32>) {
  // expected-error @below {{num_groups 3 must divide the 4 channels of scale}}
  %y = norm.group_norm %x scale(%scale) {num_groups = 3}
      : (tensor<2x?xf32>, tensor<4xf32>) -> tensor<2x?xf32>
  return
}

// -----

func.func @c11_above_one(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'momentum' must be between 0 and 1, but is 1.5}}
  %y = norm.batch_norm %x {training = true, momentum = 1.5} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c11_negative(%x: tensor<2x4xf32>) {
  // expected-error @below {{attribute 'momentum' must be between 0 and 1, but is -1.0}}
  %y = norm.batch_norm %x {training = true, momentum = -1.0} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c5_gate_activation(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'gate_activation' must be "relu", "silu", "gelu", "gelu_tanh", "relu6", "hardswish", "sigmoid" or "leaky_relu", but is "swish"}}
  %y = norm.rms_norm %x gate(%x) {gate_activation = "swish"}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c5_gate_at(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'gate_at' must be "output" or "input", but is "before"}}
  %y = norm.rms_norm %x gate(%x) {gate_at = "before"}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c5_negative_slope(%x: tensor<4xf32>) {
  // expected-error @below {{attribute 'negative_slope' must be finite in f32}}
  %y = norm.rms_norm %x {activation = "leaky_relu", negative_slope = 1.0e39}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c19_place_without_gate(%x: tensor<4xf32>) {
  // expected-error @below {{has attribute 'gate_at', but no gate operand}}
  %y = norm.rms_norm %x {gate_at = "input"}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c19_activation_without_gate(%x: tensor<4xf32>) {
  // expected-error @below {{has attribute 'gate_activation', but no gate operand}}
  %y = norm.scale_shift %x {gate_activation = "silu"}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c19_slope_without_leaky_relu(%x: tensor<4xf32>) {
  // expected-error @below {{has attribute 'negative_slope', but neither}}
  %y = norm.rms_norm %x {activation = "relu", negative_slope = 0.2}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}
