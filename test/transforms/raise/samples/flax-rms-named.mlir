// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.rms_norm %arg0 scale(%arg1)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999997E-7 : f32}
// CHECK: return %[[Y]]

module @jit_function attributes {jax.uses_shape_polymorphism = false, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>) -> (tensor<2x3x8xf32> {jax.result_info = "result"}) {
    %cst = arith.constant dense<9.99999997E-7> : tensor<2x3x1xf32>
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x3x8xf32>
    %cst_1 = arith.constant dense<8.000000e+00> : tensor<2x3xf32>
    %cst_2 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %mapped = linalg.map { arith.mulf } ins(%arg0, %arg0 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>)
    %1 = tensor.empty() : tensor<2x3xf32>
    %2 = linalg.fill ins(%cst_2 : f32) outs(%1 : tensor<2x3xf32>) -> tensor<2x3xf32>
    %reduced = linalg.reduce { arith.addf } ins(%mapped : tensor<2x3x8xf32>) outs(%2 : tensor<2x3xf32>) dimensions = [2] 
    %3 = tensor.empty() : tensor<2x3xf32>
    %mapped_3 = linalg.map { arith.divf } ins(%reduced, %cst_1 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%3 : tensor<2x3xf32>)
    %4 = tensor.empty() : tensor<2x3x1xf32>
    %broadcasted = linalg.broadcast ins(%mapped_3 : tensor<2x3xf32>) outs(%4 : tensor<2x3x1xf32>) dimensions = [2] 
    %5 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_4 = linalg.map { arith.subf } ins(%arg0, %cst_0 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%5 : tensor<2x3x8xf32>)
    %6 = tensor.empty() : tensor<2x3x1xf32>
    %mapped_5 = linalg.map { arith.addf } ins(%broadcasted, %cst : tensor<2x3x1xf32>, tensor<2x3x1xf32>) outs(%6 : tensor<2x3x1xf32>)
    %7 = tensor.empty() : tensor<2x3x1xf32>
    %mapped_6 = linalg.map { math.rsqrt } ins(%mapped_5 : tensor<2x3x1xf32>) outs(%7 : tensor<2x3x1xf32>)
    %collapsed = tensor.collapse_shape %mapped_6 [[0], [1, 2]] : tensor<2x3x1xf32> into tensor<2x3xf32>
    %8 = tensor.empty() : tensor<2x3x8xf32>
    %broadcasted_7 = linalg.broadcast ins(%collapsed : tensor<2x3xf32>) outs(%8 : tensor<2x3x8xf32>) dimensions = [2] 
    %9 = tensor.empty() : tensor<2x3x8xf32>
    %broadcasted_8 = linalg.broadcast ins(%arg1 : tensor<8xf32>) outs(%9 : tensor<2x3x8xf32>) dimensions = [0, 1] 
    %10 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_9 = linalg.map { arith.mulf } ins(%broadcasted_7, %broadcasted_8 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%10 : tensor<2x3x8xf32>)
    %11 = tensor.empty() : tensor<2x3x8xf32>
    %mapped_10 = linalg.map { arith.mulf } ins(%mapped_4, %mapped_9 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%11 : tensor<2x3x8xf32>)
    return %mapped_10 : tensor<2x3x8xf32>
  }
}
