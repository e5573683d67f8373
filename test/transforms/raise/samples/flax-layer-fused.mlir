// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999997E-7 : f32}
// CHECK: return %[[Y]]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (0, 0, d2)>
module @jit_function attributes {jax.uses_shape_polymorphism = false, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<8xf32>) -> (tensor<2x3x8xf32> {jax.result_info = "result"}) {
    %cst = arith.constant 9.99999997E-7 : f32
    %cst_0 = arith.constant 8.000000e+00 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3xf32>
    %1 = linalg.fill ins(%cst_1 : f32) outs(%0 : tensor<2x3xf32>) -> tensor<2x3xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<2x3x8xf32>) outs(%1 : tensor<2x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %6 = arith.addf %out, %in : f32
      linalg.yield %6 : f32
    } -> tensor<2x3xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<2x3x8xf32>) outs(%1 : tensor<2x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %6 = arith.mulf %in, %in : f32
      %7 = arith.addf %out, %6 : f32
      linalg.yield %7 : f32
    } -> tensor<2x3xf32>
    %expanded = tensor.expand_shape %arg1 [[0, 1, 2]] output_shape [1, 1, 8] : tensor<8xf32> into tensor<1x1x8xf32>
    %expanded_2 = tensor.expand_shape %arg2 [[0, 1, 2]] output_shape [1, 1, 8] : tensor<8xf32> into tensor<1x1x8xf32>
    %4 = tensor.empty() : tensor<2x3x8xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map2, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %2, %3, %expanded, %expanded_2 : tensor<2x3x8xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<1x1x8xf32>, tensor<1x1x8xf32>) outs(%4 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_3: f32, %in_4: f32, %in_5: f32, %in_6: f32, %out: f32):
      %6 = arith.divf %in_3, %cst_0 : f32
      %7 = arith.mulf %6, %6 : f32
      %8 = arith.divf %in_4, %cst_0 : f32
      %9 = arith.subf %8, %7 : f32
      %10 = arith.maximumf %9, %cst_1 : f32
      %11 = arith.addf %10, %cst : f32
      %12 = math.rsqrt %11 : f32
      %13 = arith.mulf %12, %in_5 : f32
      %14 = arith.subf %in, %6 : f32
      %15 = arith.mulf %14, %13 : f32
      %16 = arith.addf %15, %in_6 : f32
      linalg.yield %16 : f32
    } -> tensor<2x3x8xf32>
    return %5 : tensor<2x3x8xf32>
  }
}
