// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999997E-7 : f32}
// CHECK: return %[[Y]]

module @jit_function attributes {jax.uses_shape_polymorphism = false, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<8xf32>) -> (tensor<2x3x8xf32> {jax.result_info = "result"}) {
    %cst = arith.constant dense<9.99999997E-7> : tensor<2x3x1xf32>
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x3xf32>
    %cst_1 = arith.constant dense<8.000000e+00> : tensor<2x3xf32>
    %cst_2 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %mapped = linalg.map { arith.mulf } ins(%arg0, %arg0 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>)
    %1 = tensor.empty() : tensor<2x3xf32>
    %2 = linalg.fill ins(%cst_2 : f32) outs(%1 : tensor<2x3xf32>) -> tensor<2x3xf32>
    %reduced = linalg.reduce { arith.addf } ins(%arg0 : tensor<2x3x8xf32>) outs(%2 : tensor<2x3xf32>) dimensions = [2] 
    %3 = tensor.empty() : tensor<2x3xf32>
    %mapped_3 = linalg.map { arith.divf } ins(%reduced, %cst_1 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%3 : tensor<2x3xf32>)
    %4 = tensor.empty() : tensor<2x3xf32>
    %5 = linalg.fill ins(%cst_2 : f32) outs(%4 : tensor<2x3xf32>) -> tensor<2x3xf32>
    %reduced_4 = linalg.reduce { arith.addf } ins(%mapped : tensor<2x3x8xf32>) outs(%5 : tensor<2x3xf32>) dimensions = [2] 
    %6 = tensor.empty() : tensor<2x3xf32>
    %mapped_5 = linalg.map { arith.divf } ins(%reduced_4, %cst_1 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%6 : tensor<2x3xf32>)
    %7 = tensor.empty() : tensor<2x3xf32>
    %mapped_6 = linalg.map { arith.mulf } ins(%mapped_3, %mapped_3 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%7 : tensor<2x3xf32>)
    %8 = tensor.empty() : tensor<2x3xf32>
    %mapped_7 = linalg.map { arith.subf } ins(%mapped_5, %mapped_6 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%8 : tensor<2x3xf32>)
    %9 = tensor.empty() : tensor<2x3xf32>
    %mapped_8 = linalg.map { arith.maximumf } ins(%cst_0, %mapped_7 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%9 : tensor<2x3xf32>)
    %10 = tensor.empty() : tensor<2x3x1xf32>
    %broadcasted = linalg.broadcast ins(%mapped_3 : tensor<2x3xf32>) outs(%10 : tensor<2x3x1xf32>) dimensions = [2] 
    %11 = tensor.empty() : tensor<2x3x1xf32>
    %broadcasted_9 = linalg.broadcast ins(%mapped_8 : tensor<2x3xf32>) outs(%11 : tensor<2x3x1xf32>) dimensions = [2] 
    %collapsed = tensor.collapse_shape %broadcasted [[0], [1, 2]] : tensor<2x3x1xf32> into tensor<2x3xf32>
    %12 = tensor.empty() : tensor<2x3x8xf32>
    %broadcasted_10 = linalg.broadcast ins(%collapsed : tensor<2x3xf32>) outs(%12 : tensor<2x3x8xf32>) dimensions = [2] 
    %13 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_11 = linalg.map { arith.subf } ins(%arg0, %broadcasted_10 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%13 : tensor<2x3x8xf32>)
    %14 = tensor.empty() : tensor<2x3x1xf32>
    %mapped_12 = linalg.map { arith.addf } ins(%broadcasted_9, %cst : tensor<2x3x1xf32>, tensor<2x3x1xf32>) outs(%14 : tensor<2x3x1xf32>)
    %15 = tensor.empty() : tensor<2x3x1xf32>
    %mapped_13 = linalg.map { math.rsqrt } ins(%mapped_12 : tensor<2x3x1xf32>) outs(%15 : tensor<2x3x1xf32>)
    %collapsed_14 = tensor.collapse_shape %mapped_13 [[0], [1, 2]] : tensor<2x3x1xf32> into tensor<2x3xf32>
    %16 = tensor.empty() : tensor<2x3x8xf32>
    %broadcasted_15 = linalg.broadcast ins(%collapsed_14 : tensor<2x3xf32>) outs(%16 : tensor<2x3x8xf32>) dimensions = [2] 
    %17 = tensor.empty() : tensor<2x3x8xf32>
    %broadcasted_16 = linalg.broadcast ins(%arg1 : tensor<8xf32>) outs(%17 : tensor<2x3x8xf32>) dimensions = [0, 1] 
    %18 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_17 = linalg.map { arith.mulf } ins(%broadcasted_15, %broadcasted_16 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%18 : tensor<2x3x8xf32>)
    %19 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_18 = linalg.map { arith.mulf } ins(%mapped_11, %mapped_17 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%19 : tensor<2x3x8xf32>)
    %20 = tensor.empty() : tensor<2x3x8xf32>
    %broadcasted_19 = linalg.broadcast ins(%arg2 : tensor<8xf32>) outs(%20 : tensor<2x3x8xf32>) dimensions = [0, 1] 
    %21 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_20 = linalg.map { arith.addf } ins(%mapped_18, %broadcasted_19 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%21 : tensor<2x3x8xf32>)
    return %mapped_20 : tensor<2x3x8xf32>
  }
}
