// A norm that cannot be converted exactly is an error.
// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm --split-input-file \
// RUN:   --verify-diagnostics

func.func @unranked_input(%x: tensor<*xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{needs the shape of its input X, which is not recorded. Run ONNX's shape inference}}
  %0 = "onnx.LayerNormalization"(%x, %p) : (tensor<*xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @integer_input(%x: tensor<2x4xi32>, %p: tensor<4xf32>) {
  // expected-error @below {{input X must be a tensor of f16, bf16, f32 or f64, but is}}
  %0 = "onnx.LayerNormalization"(%x, %p) : (tensor<2x4xi32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @too_many_elements(%x: tensor<1000000000x1000000000x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{input X must have rank 32 and 2^48 elements at most}}
  %0 = "onnx.LayerNormalization"(%x, %p) : (tensor<1000000000x1000000000x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @rank_too_low(%x: tensor<6xf32>) {
  // expected-error @below {{input X must have rank 2 to 31}}
  %0 = "onnx.InstanceNormalization"(%x, %x, %x) : (tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @missing_input(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{needs its input scale}}
  %0 = "onnx.LayerNormalization"(%x) : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @extra_input(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{takes 3 inputs at most, but has 4}}
  %0 = "onnx.LayerNormalization"(%x, %p, %p, %p) : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @extra_output(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{has 1 output at most here, but 2 are asked for}}
  %0:2 = "onnx.RMSNormalization"(%x, %p) : (tensor<2x6x4xf32>, tensor<4xf32>) -> (tensor<2x6x4xf32>, tensor<2x6x4xf32>)
  return
}

// -----

func.func @wrong_result_type(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{but is declared as}}
  %0 = "onnx.LayerNormalization"(%x, %p) : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf16>
  return
}

// -----

func.func @unknown_attribute(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{has unknown attribute "epsilom"}}
  %0 = "onnx.LayerNormalization"(%x, %p) {epsilom = 0.1 : f32} : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @epsilon_is_no_float(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{attribute 'epsilon' must be a float}}
  %0 = "onnx.LayerNormalization"(%x, %p) {epsilon = 1 : si64} : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @negative_epsilon(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{epsilon must be finite and zero or more, but is -1}}
  %0 = "onnx.LayerNormalization"(%x, %p) {epsilon = -1.0 : f32} : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @axis_is_no_integer(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{attribute 'axis' must be an integer}}
  %0 = "onnx.LayerNormalization"(%x, %p) {axis = "last"} : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @axis_out_of_range(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{axis -4 is out of range for an input of rank 3}}
  %0 = "onnx.LayerNormalization"(%x, %p) {axis = -4 : si64} : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @stash_type(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{stash_type 7 is no float type}}
  %0:2 = "onnx.LayerNormalization"(%x, %p) {stash_type = 7 : si64} : (tensor<2x6x4xf32>, tensor<4xf32>) -> (tensor<2x6x4xf32>, tensor<2x6x1xf32>)
  return
}

// -----

func.func @scale_does_not_broadcast(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{does not broadcast onto}}
  %0 = "onnx.LayerNormalization"(%x, %p) : (tensor<2x6x4xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @scale_widens_the_input(%x: tensor<4xf32>, %p: tensor<2x6x4xf32>) {
  // expected-error @below {{does not broadcast onto}}
  %0 = "onnx.LayerNormalization"(%x, %p) : (tensor<4xf32>, tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @training_mode_value(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{attribute 'training_mode' must be 0 or 1, but is 2}}
  %0 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {onnx.opset = 15 : si64, training_mode = 2 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @training_mode_too_early(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{has unknown attribute "training_mode"}}
  %0 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {onnx.opset = 13 : si64, training_mode = 1 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @is_test_too_late(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{has unknown attribute "is_test"}}
  %0 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {onnx.opset = 7 : si64, is_test = 0 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @spatial_too_late(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{has unknown attribute "spatial"}}
  %0 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {onnx.opset = 9 : si64, spatial = 0 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @momentum(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{momentum must be between 0 and 1, but is 1.5}}
  %0:3 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {momentum = 1.5 : f32} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>)
  return
}

// -----

func.func @statistics_in_inference(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{returns statistics only in training}}
  %0:3 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {onnx.opset = 15 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>)
  return
}

// -----

func.func @wrong_channels(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{input scale must be tensor<6xf32>, but is tensor<4xf32>}}
  %0 = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @no_groups(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{needs attribute 'num_groups'}}
  %0 = "onnx.GroupNormalization"(%x, %p, %p) : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @zero_groups(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{num_groups 0 must be positive}}
  %0 = "onnx.GroupNormalization"(%x, %p, %p) {num_groups = 0 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @groups_do_not_divide(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{num_groups 4 must divide the 6 channels}}
  %0 = "onnx.GroupNormalization"(%x, %p, %p) {num_groups = 4 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @per_channel_in_opset_20(%x: tensor<2x6x4xf32>, %p: tensor<6xf32>) {
  // expected-error @below {{input scale must be tensor<2xf32>, but is tensor<6xf32>}}
  %0 = "onnx.GroupNormalization"(%x, %p, %p) {onnx.opset = 20 : si64, num_groups = 2 : si64} : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @per_group_in_opset_21(%x: tensor<2x6x4xf32>, %p: tensor<2xf32>) {
  // expected-error @below {{input scale must be tensor<6xf32>, but is tensor<2xf32>}}
  %0 = "onnx.GroupNormalization"(%x, %p, %p) {onnx.opset = 21 : si64, num_groups = 2 : si64} : (tensor<2x6x4xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @before_its_first_opset(%x: tensor<2x6x4xf32>, %p: tensor<2xf32>) {
  // expected-error @below {{opset}}
  %0 = "onnx.GroupNormalization"(%x, %p, %p) {onnx.opset = 17 : si64, num_groups = 2 : si64} : (tensor<2x6x4xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @activation(%x: tensor<2x6x4xf32>, %p: tensor<4xf32>) {
  // expected-error @below {{attribute 'activation' must be 0 or 1, but is 2}}
  %0 = "onnx.Custom"(%x, %p, %p) {domain_name = "com.microsoft", function_name = "GroupNorm", groups = 2 : si64, activation = 2 : si64} : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @default_axes_need_rank_4(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{axis 3 is out of range for an input of rank 3}}
  %0 = "onnx.MeanVarianceNormalization"(%x) : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @repeated_axis(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{repeats axis 2}}
  %0 = "onnx.MeanVarianceNormalization"(%x) {axes = [2, -1]} : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @axes_are_no_list(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{attribute 'axes' must be a list}}
  %0 = "onnx.MeanVarianceNormalization"(%x) {axes = 1 : si64} : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @scalar_input(%x: tensor<f32>) {
  // expected-error @below {{input X must have rank 1 or more}}
  %0 = "onnx.MeanVarianceNormalization"(%x) : (tensor<f32>) -> tensor<f32>
  return
}
