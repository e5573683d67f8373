"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x8xf32>, tensor<8xf32>, tensor<?x8xf32>, tensor<?x1xf32>) -> tensor<?x8xf32>, sym_name = "tensors"}> ({
  ^bb0(%arg4: tensor<?x8xf32>, %arg5: tensor<8xf32>, %arg6: tensor<?x8xf32>, %arg7: tensor<?x1xf32>):
    %0:4 = "norm.layer_norm.into"(%arg4, %arg5, %arg4, %arg6, %arg7, %arg7, %arg6) {operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0, 1>, resultSegmentSizes = array<i32: 1, 1, 1, 1>, return_sum = true} : (tensor<?x8xf32>, tensor<8xf32>, tensor<?x8xf32>, tensor<?x8xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x8xf32>) -> (tensor<?x8xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x8xf32>)
    "func.return"(%0#0) : (tensor<?x8xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>, memref<2x4x3xf16>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "buffers"}> ({
  ^bb0(%arg0: memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>, %arg1: memref<2x4x3xf16>, %arg2: memref<4xf32>, %arg3: memref<4xf32>):
    "norm.layer_norm.into"(%arg0, %arg1) {operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0, 0>} : (memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>, memref<2x4x3xf16>) -> ()
    "norm.rms_norm.into"(%arg1, %arg1) {activation = "silu", operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0>} : (memref<2x4x3xf16>, memref<2x4x3xf16>) -> ()
    "norm.instance_norm.into"(%arg1, %arg2, %arg0) {operandSegmentSizes = array<i32: 1, 0, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (memref<2x4x3xf16>, memref<4xf32>, memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>) -> ()
    "norm.group_norm.into"(%arg1, %arg1) {num_groups = 2 : i64, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (memref<2x4x3xf16>, memref<2x4x3xf16>) -> ()
    "norm.batch_norm.into"(%arg1, %arg2, %arg3, %arg1, %arg2, %arg3) {operandSegmentSizes = array<i32: 1, 0, 0, 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 1, 1, 0>, training = true} : (memref<2x4x3xf16>, memref<4xf32>, memref<4xf32>, memref<2x4x3xf16>, memref<4xf32>, memref<4xf32>) -> ()
    "norm.scale_shift.into"(%arg1, %arg0, %arg0) {operandSegmentSizes = array<i32: 1, 0, 0, 1, 0>, resultSegmentSizes = array<i32: 1, 0>} : (memref<2x4x3xf16>, memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>, memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

