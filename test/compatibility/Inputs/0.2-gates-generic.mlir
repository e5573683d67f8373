"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x4x6xf32>, tensor<2x4x6xbf16>, tensor<4xf32>) -> (tensor<2x4x6xbf16>, tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<2x4x6xbf16>), sym_name = "gates"}> ({
  ^bb0(%arg0: tensor<2x4x6xf32>, %arg1: tensor<2x4x6xbf16>, %arg2: tensor<4xf32>):
    %0:2 = "norm.layer_norm"(%arg1, %arg0, %arg1) {gate_at = "input", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 1>, resultSegmentSizes = array<i32: 1, 0, 0, 1>, return_sum = true} : (tensor<2x4x6xbf16>, tensor<2x4x6xf32>, tensor<2x4x6xbf16>) -> (tensor<2x4x6xbf16>, tensor<2x4x6xf32>)
    %1 = "norm.rms_norm"(%arg0, %arg1) {gate_activation = "silu", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 0, 0>} : (tensor<2x4x6xf32>, tensor<2x4x6xbf16>) -> tensor<2x4x6xf32>
    %2 = "norm.instance_norm"(%1) {activation = "leaky_relu", negative_slope = 2.500000e-01 : f64, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (tensor<2x4x6xf32>) -> tensor<2x4x6xf32>
    %3 = "norm.group_norm"(%arg0, %arg2) {activation = "hardswish", gate_activation = "sigmoid", num_groups = 2 : i64, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 0>} : (tensor<2x4x6xf32>, tensor<4xf32>) -> tensor<2x4x6xf32>
    %4 = "norm.batch_norm"(%arg0, %arg1) {activation = "relu6", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 0, 0, 0>, training = true} : (tensor<2x4x6xf32>, tensor<2x4x6xbf16>) -> tensor<2x4x6xf32>
    %5 = "norm.scale_shift"(%arg0, %arg0) {gate_at = "output", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 0>} : (tensor<2x4x6xf32>, tensor<2x4x6xf32>) -> tensor<2x4x6xbf16>
    "func.return"(%0#0, %0#1, %2, %3, %4, %5) : (tensor<2x4x6xbf16>, tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<2x4x6xbf16>) -> ()
  }) : () -> ()
}) : () -> ()

