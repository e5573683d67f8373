"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<4xf32>, tensor<2xbf16>) -> (tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<4xf32>, tensor<4xf32>, tensor<?x4x6xf32>, tensor<2xbf16>, tensor<?x4x6xf32>, tensor<?x4x6xf32>), sym_name = "each_op"}> ({
  ^bb0(%arg6: tensor<?x4x6xf32>, %arg7: tensor<?x4x6xf32>, %arg8: tensor<4xf32>, %arg9: tensor<2xbf16>):
    %3 = "norm.layer_norm_grad"(%arg6, %arg6, %arg7, %arg7) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 0, 1, 1>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>, wrt = ["skip"]} : (tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %4 = "norm.rms_norm_grad"(%arg6, %arg7) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>} : (tensor<?x4x6xf32>, tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %5 = "norm.instance_norm_grad"(%arg6, %arg8, %arg7) {gate_activation = "silu", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>, wrt = ["gate"]} : (tensor<?x4x6xf32>, tensor<4xf32>, tensor<?x4x6xf32>) -> tensor<4xf32>
    %6:3 = "norm.group_norm_grad"(%arg6, %arg9, %arg8, %arg7) {num_groups = 2 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 1, 1, 0, 0, 0>, wrt = ["bias", "input", "scale"]} : (tensor<?x4x6xf32>, tensor<2xbf16>, tensor<4xf32>, tensor<?x4x6xf32>) -> (tensor<4xf32>, tensor<?x4x6xf32>, tensor<2xbf16>)
    %7 = "norm.batch_norm_grad"(%arg6, %arg8, %arg8, %arg7) {momentum = 5.000000e-01 : f64, operandSegmentSizes = array<i32: 1, 0, 0, 1, 1, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>, training = true} : (tensor<?x4x6xf32>, tensor<4xf32>, tensor<4xf32>, tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %8 = "norm.scale_shift_grad"(%arg6, %arg6, %arg7) {activation = "relu", operandSegmentSizes = array<i32: 1, 0, 0, 1, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>, wrt = ["residual"]} : (tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    "func.return"(%3, %4, %5, %6#0, %6#1, %6#2, %7, %8) : (tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<4xf32>, tensor<4xf32>, tensor<?x4x6xf32>, tensor<2xbf16>, tensor<?x4x6xf32>, tensor<?x4x6xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<?x4x6xf32>, tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>, tensor<?x4x6xf32>), sym_name = "unused_and_repeated"}> ({
  ^bb0(%arg4: tensor<?x4x6xf32>, %arg5: tensor<6xf32>):
    %0:2 = "norm.layer_norm_grad"(%arg4, %arg5, %arg4) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0>, wrt = ["input", "scale"]} : (tensor<?x4x6xf32>, tensor<6xf32>, tensor<?x4x6xf32>) -> (tensor<?x4x6xf32>, tensor<6xf32>)
    %1 = "norm.layer_norm_grad"(%arg4, %arg5, %arg4) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>, wrt = ["scale"]} : (tensor<?x4x6xf32>, tensor<6xf32>, tensor<?x4x6xf32>) -> tensor<6xf32>
    %2 = "norm.layer_norm"(%arg4, %arg5) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0>} : (tensor<?x4x6xf32>, tensor<6xf32>) -> tensor<?x4x6xf32>
    "func.return"(%0#1, %1, %2) : (tensor<6xf32>, tensor<6xf32>, tensor<?x4x6xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4x6xf32>, memref<4x6xf32>, memref<6xf32>, memref<6xf32>) -> (), sym_name = "buffers"}> ({
  ^bb0(%arg0: memref<4x6xf32>, %arg1: memref<4x6xf32>, %arg2: memref<6xf32>, %arg3: memref<6xf32>):
    "norm.layer_norm_grad.into"(%arg0, %arg2, %arg1, %arg3, %arg1) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0>, wrt = ["scale", "input"]} : (memref<4x6xf32>, memref<6xf32>, memref<4x6xf32>, memref<6xf32>, memref<4x6xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

