// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {channel_axis = 3 : i64, epsilon = 9.99999997E-7 : f32, num_groups = 2 : i64}
// CHECK: return %[[Y]]

module @jit_function attributes {jax.uses_shape_polymorphism = false, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x4x5x6xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> (tensor<2x4x5x6xf32> {jax.result_info = "result"}) {
    %cst = arith.constant dense<9.99999997E-7> : tensor<2x1x1x6xf32>
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x2xf32>
    %cst_1 = arith.constant dense<6.000000e+01> : tensor<2x2xf32>
    %cst_2 = arith.constant 0.000000e+00 : f32
    %expanded = tensor.expand_shape %arg0 [[0], [1], [2], [3, 4]] output_shape [2, 4, 5, 2, 3] : tensor<2x4x5x6xf32> into tensor<2x4x5x2x3xf32>
    %0 = tensor.empty() : tensor<2x4x5x2x3xf32>
    %mapped = linalg.map { arith.mulf } ins(%expanded, %expanded : tensor<2x4x5x2x3xf32>, tensor<2x4x5x2x3xf32>) outs(%0 : tensor<2x4x5x2x3xf32>)
    %1 = tensor.empty() : tensor<2x2xf32>
    %2 = linalg.fill ins(%cst_2 : f32) outs(%1 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %reduced = linalg.reduce { arith.addf } ins(%expanded : tensor<2x4x5x2x3xf32>) outs(%2 : tensor<2x2xf32>) dimensions = [1, 2, 4] 
    %3 = tensor.empty() : tensor<2x2xf32>
    %mapped_3 = linalg.map { arith.divf } ins(%reduced, %cst_1 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%3 : tensor<2x2xf32>)
    %4 = tensor.empty() : tensor<2x2xf32>
    %5 = linalg.fill ins(%cst_2 : f32) outs(%4 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %reduced_4 = linalg.reduce { arith.addf } ins(%mapped : tensor<2x4x5x2x3xf32>) outs(%5 : tensor<2x2xf32>) dimensions = [1, 2, 4] 
    %6 = tensor.empty() : tensor<2x2xf32>
    %mapped_5 = linalg.map { arith.divf } ins(%reduced_4, %cst_1 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%6 : tensor<2x2xf32>)
    %7 = tensor.empty() : tensor<2x2xf32>
    %mapped_6 = linalg.map { arith.mulf } ins(%mapped_3, %mapped_3 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%7 : tensor<2x2xf32>)
    %8 = tensor.empty() : tensor<2x2xf32>
    %mapped_7 = linalg.map { arith.subf } ins(%mapped_5, %mapped_6 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%8 : tensor<2x2xf32>)
    %9 = tensor.empty() : tensor<2x2xf32>
    %mapped_8 = linalg.map { arith.maximumf } ins(%cst_0, %mapped_7 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%9 : tensor<2x2xf32>)
    %10 = tensor.empty() : tensor<2x2x3xf32>
    %broadcasted = linalg.broadcast ins(%mapped_3 : tensor<2x2xf32>) outs(%10 : tensor<2x2x3xf32>) dimensions = [2] 
    %collapsed = tensor.collapse_shape %broadcasted [[0], [1, 2]] : tensor<2x2x3xf32> into tensor<2x6xf32>
    %11 = tensor.empty() : tensor<2x2x3xf32>
    %broadcasted_9 = linalg.broadcast ins(%mapped_8 : tensor<2x2xf32>) outs(%11 : tensor<2x2x3xf32>) dimensions = [2] 
    %collapsed_10 = tensor.collapse_shape %broadcasted_9 [[0], [1, 2]] : tensor<2x2x3xf32> into tensor<2x6xf32>
    %12 = tensor.empty() : tensor<2x1x1x6xf32>
    %broadcasted_11 = linalg.broadcast ins(%collapsed : tensor<2x6xf32>) outs(%12 : tensor<2x1x1x6xf32>) dimensions = [1, 2] 
    %13 = tensor.empty() : tensor<2x1x1x6xf32>
    %broadcasted_12 = linalg.broadcast ins(%collapsed_10 : tensor<2x6xf32>) outs(%13 : tensor<2x1x1x6xf32>) dimensions = [1, 2] 
    %collapsed_13 = tensor.collapse_shape %broadcasted_11 [[0], [1, 2, 3]] : tensor<2x1x1x6xf32> into tensor<2x6xf32>
    %14 = tensor.empty() : tensor<2x4x5x6xf32>
    %broadcasted_14 = linalg.broadcast ins(%collapsed_13 : tensor<2x6xf32>) outs(%14 : tensor<2x4x5x6xf32>) dimensions = [1, 2] 
    %15 = tensor.empty() : tensor<2x4x5x6xf32>
    %mapped_15 = linalg.map { arith.subf } ins(%arg0, %broadcasted_14 : tensor<2x4x5x6xf32>, tensor<2x4x5x6xf32>) outs(%15 : tensor<2x4x5x6xf32>)
    %16 = tensor.empty() : tensor<2x1x1x6xf32>
    %mapped_16 = linalg.map { arith.addf } ins(%broadcasted_12, %cst : tensor<2x1x1x6xf32>, tensor<2x1x1x6xf32>) outs(%16 : tensor<2x1x1x6xf32>)
    %17 = tensor.empty() : tensor<2x1x1x6xf32>
    %mapped_17 = linalg.map { math.rsqrt } ins(%mapped_16 : tensor<2x1x1x6xf32>) outs(%17 : tensor<2x1x1x6xf32>)
    %expanded_18 = tensor.expand_shape %arg1 [[0, 1, 2]] output_shape [1, 1, 6] : tensor<6xf32> into tensor<1x1x6xf32>
    %18 = tensor.empty() : tensor<2x1x1x6xf32>
    %broadcasted_19 = linalg.broadcast ins(%expanded_18 : tensor<1x1x6xf32>) outs(%18 : tensor<2x1x1x6xf32>) dimensions = [0] 
    %19 = tensor.empty() : tensor<2x1x1x6xf32>
    %mapped_20 = linalg.map { arith.mulf } ins(%mapped_17, %broadcasted_19 : tensor<2x1x1x6xf32>, tensor<2x1x1x6xf32>) outs(%19 : tensor<2x1x1x6xf32>)
    %collapsed_21 = tensor.collapse_shape %mapped_20 [[0], [1, 2, 3]] : tensor<2x1x1x6xf32> into tensor<2x6xf32>
    %20 = tensor.empty() : tensor<2x4x5x6xf32>
    %broadcasted_22 = linalg.broadcast ins(%collapsed_21 : tensor<2x6xf32>) outs(%20 : tensor<2x4x5x6xf32>) dimensions = [1, 2] 
    %21 = tensor.empty() : tensor<2x4x5x6xf32>
    %mapped_23 = linalg.map { arith.mulf } ins(%mapped_15, %broadcasted_22 : tensor<2x4x5x6xf32>, tensor<2x4x5x6xf32>) outs(%21 : tensor<2x4x5x6xf32>)
    %22 = tensor.empty() : tensor<2x4x5x6xf32>
    %broadcasted_24 = linalg.broadcast ins(%arg2 : tensor<6xf32>) outs(%22 : tensor<2x4x5x6xf32>) dimensions = [0, 1, 2] 
    %23 = tensor.empty() : tensor<2x4x5x6xf32>
    %mapped_25 = linalg.map { arith.addf } ins(%mapped_23, %broadcasted_24 : tensor<2x4x5x6xf32>, tensor<2x4x5x6xf32>) outs(%23 : tensor<2x4x5x6xf32>)
    return %mapped_25 : tensor<2x4x5x6xf32>
  }
}
