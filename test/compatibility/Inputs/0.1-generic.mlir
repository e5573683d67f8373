"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x4x3xf32>, tensor<3xf16>, tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x1x1xf32>, tensor<2x1x1xf32>, tensor<2x4x3xf32>), sym_name = "layer_norm"}> ({
  ^bb0(%arg15: tensor<2x4x3xf32>, %arg16: tensor<3xf16>, %arg17: tensor<2x4x3xf32>):
    %10:4 = "norm.layer_norm"(%arg15, %arg16, %arg16, %arg17, %arg17) {activation = "gelu", axes = array<i64: 1, -1>, epsilon = 1.000000e-03 : f32, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1, 1>, resultSegmentSizes = array<i32: 1, 1, 1, 1>, return_sum = true, user.note = "kept"} : (tensor<2x4x3xf32>, tensor<3xf16>, tensor<3xf16>, tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x1x1xf32>, tensor<2x1x1xf32>, tensor<2x4x3xf32>)
    "func.return"(%10#0, %10#1, %10#2, %10#3) : (tensor<2x4x3xf32>, tensor<2x1x1xf32>, tensor<2x1x1xf32>, tensor<2x4x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x3xf32>, tensor<2x1x1xf32>, tensor<2x1x1xf32>) -> tensor<2x4x3xf32>, sym_name = "layer_norm_given"}> ({
  ^bb0(%arg12: tensor<2x4x3xf32>, %arg13: tensor<2x1x1xf32>, %arg14: tensor<2x1x1xf32>):
    %8 = "norm.layer_norm"(%arg12, %arg13, %arg14) {operandSegmentSizes = array<i32: 1, 0, 0, 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0>} : (tensor<2x4x3xf32>, tensor<2x1x1xf32>, tensor<2x1x1xf32>) -> tensor<2x4x3xf32>
    %9 = "norm.layer_norm"(%8) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0>, subtract_mean = false} : (tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
    "func.return"(%9) : (tensor<2x4x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xbf16>, tensor<3xf16>) -> (tensor<2x3xbf16>, tensor<2x1xf32>), sym_name = "rms_norm"}> ({
  ^bb0(%arg10: tensor<2x3xbf16>, %arg11: tensor<3xf16>):
    %7:2 = "norm.rms_norm"(%arg10, %arg11) {activation = "gelu_tanh", axes = array<i64: 1>, operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 1, 0>} : (tensor<2x3xbf16>, tensor<3xf16>) -> (tensor<2x3xbf16>, tensor<2x1xf32>)
    "func.return"(%7#0, %7#1) : (tensor<2x3xbf16>, tensor<2x1xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x3xf64>, tensor<3xf16>) -> tensor<2x4x3xf64>, sym_name = "instance_norm"}> ({
  ^bb0(%arg8: tensor<2x4x3xf64>, %arg9: tensor<3xf16>):
    %6 = "norm.instance_norm"(%arg8, %arg9) {channel_axis = -1 : i64, operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (tensor<2x4x3xf64>, tensor<3xf16>) -> tensor<2x4x3xf64>
    "func.return"(%6) : (tensor<2x4x3xf64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x3xf32>, tensor<4xf32>, tensor<2xf32>) -> tensor<2x4x3xf32>, sym_name = "group_norm"}> ({
  ^bb0(%arg5: tensor<2x4x3xf32>, %arg6: tensor<4xf32>, %arg7: tensor<2xf32>):
    %3 = "tensor.cast"(%arg5) : (tensor<2x4x3xf32>) -> tensor<?x4x?xf32>
    %4 = "norm.group_norm"(%3, %arg6, %arg7) {activation = "silu", num_groups = 2 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (tensor<?x4x?xf32>, tensor<4xf32>, tensor<2xf32>) -> tensor<?x4x?xf32>
    %5 = "tensor.cast"(%4) : (tensor<?x4x?xf32>) -> tensor<2x4x3xf32>
    "func.return"(%5) : (tensor<2x4x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>), sym_name = "batch_norm"}> ({
  ^bb0(%arg2: tensor<2x4x3xf32>, %arg3: tensor<4xf32>, %arg4: tensor<4xf32>):
    %1:3 = "norm.batch_norm"(%arg2, %arg3, %arg4) {momentum = 7.500000e-01 : f64, operandSegmentSizes = array<i32: 1, 0, 0, 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 1, 1, 0>, training = true, unbiased = true} : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
    %2 = "norm.batch_norm"(%1#0, %arg3, %arg4) {activation = "relu", operandSegmentSizes = array<i32: 1, 0, 0, 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0>} : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4x3xf32>
    "func.return"(%2, %1#1, %1#2) : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x3xf32>, tensor<3xf16>) -> (tensor<2x4x3xf32>, tensor<2x4x3xf32>), sym_name = "scale_shift"}> ({
  ^bb0(%arg0: tensor<2x4x3xf32>, %arg1: tensor<3xf16>):
    %0:2 = "norm.scale_shift"(%arg0, %arg1, %arg1) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 1>, return_sum = true} : (tensor<2x4x3xf32>, tensor<3xf16>, tensor<3xf16>) -> (tensor<2x4x3xf32>, tensor<2x4x3xf32>)
    "func.return"(%0#0, %0#1) : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> ()
  }) : () -> ()
}) : () -> ()

