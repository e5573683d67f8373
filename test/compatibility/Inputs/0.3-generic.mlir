"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x4x6xf32>, tensor<f32>, tensor<6xui8>) -> (tensor<2x4x6xi8>, tensor<2x4x1xf32>, tensor<2x4x6xui8>, tensor<2x4x6xf8E4M3FN>, tensor<2x2x1xf32>, tensor<2x4x6xf8E5M2>), sym_name = "quantized"}> ({
  ^bb0(%arg5: tensor<2x4x6xf32>, %arg6: tensor<f32>, %arg7: tensor<6xui8>):
    %2:5 = "norm.layer_norm"(%arg5, %arg5) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 1, 1, 1, 1>, return_sum = true} : (tensor<2x4x6xf32>, tensor<2x4x6xf32>) -> (tensor<2x4x6xi8>, tensor<2x4x1xf32>, tensor<2x4x1xf32>, tensor<2x4x6xf32>, tensor<2x4x1xf32>)
    %3 = "norm.rms_norm"(%arg5, %arg5, %arg6, %arg7) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1, 1, 1>, resultSegmentSizes = array<i32: 1, 0, 0, 0>} : (tensor<2x4x6xf32>, tensor<2x4x6xf32>, tensor<f32>, tensor<6xui8>) -> tensor<2x4x6xui8>
    %4:2 = "norm.group_norm"(%arg5) {num_groups = 2 : i64, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 1>} : (tensor<2x4x6xf32>) -> (tensor<2x4x6xf8E4M3FN>, tensor<2x2x1xf32>)
    %5 = "norm.scale_shift"(%arg5, %arg6) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0>} : (tensor<2x4x6xf32>, tensor<f32>) -> tensor<2x4x6xf8E5M2>
    "func.return"(%2#0, %2#4, %3, %4#0, %4#1, %5) : (tensor<2x4x6xi8>, tensor<2x4x1xf32>, tensor<2x4x6xui8>, tensor<2x4x6xf8E4M3FN>, tensor<2x2x1xf32>, tensor<2x4x6xf8E5M2>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4x6xf32>) -> (tensor<2x4x6xf32>, tensor<2x4x6xf32>), sym_name = "epsilon_at"}> ({
  ^bb0(%arg4: tensor<2x4x6xf32>):
    %0 = "norm.instance_norm"(%arg4) {epsilon_at = "deviation", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0>} : (tensor<2x4x6xf32>) -> tensor<2x4x6xf32>
    %1 = "norm.rms_norm_grad"(%arg4, %0) {epsilon = 5.000000e-01 : f64, epsilon_at = "floor", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0>} : (tensor<2x4x6xf32>, tensor<2x4x6xf32>) -> tensor<2x4x6xf32>
    "func.return"(%0, %1) : (tensor<2x4x6xf32>, tensor<2x4x6xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x4xf32>, memref<2x4xi8>, memref<2x1xf32>, memref<f32>) -> (), sym_name = "into"}> ({
  ^bb0(%arg0: memref<2x4xf32>, %arg1: memref<2x4xi8>, %arg2: memref<2x1xf32>, %arg3: memref<f32>):
    "norm.rms_norm.into"(%arg0, %arg1, %arg2) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 1>} : (memref<2x4xf32>, memref<2x4xi8>, memref<2x1xf32>) -> ()
    "norm.batch_norm.into"(%arg0, %arg3, %arg1, %arg1) {epsilon_at = "variance", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0, 0, 1, 1>, resultSegmentSizes = array<i32: 1, 0, 0, 0, 0>, training = true} : (memref<2x4xf32>, memref<f32>, memref<2x4xi8>, memref<2x4xi8>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

