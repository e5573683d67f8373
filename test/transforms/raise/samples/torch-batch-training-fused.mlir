// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.batch_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 9.99999974E-6 : f32, training = true}
// CHECK: return %[[Y]]

#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (0, d1, 0, 0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e-05 : f64
    %cst_2 = arith.constant 4.000000e+01 : f64
    %cst_3 = arith.constant 4.000000e+01 : f32
    %0 = tensor.empty() : tensor<2x6x4x5xf64>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x6x4x5xf32>) outs(%0 : tensor<2x6x4x5xf64>) {
    ^bb0(%in: f32, %out: f64):
      %11 = arith.extf %in : f32 to f64
      linalg.yield %11 : f64
    } -> tensor<2x6x4x5xf64>
    %2 = tensor.empty() : tensor<1x6x1x1xf64>
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<1x6x1x1xf64>) -> tensor<1x6x1x1xf64>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%1 : tensor<2x6x4x5xf64>) outs(%3 : tensor<1x6x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %11 = arith.addf %in, %out : f64
      linalg.yield %11 : f64
    } -> tensor<1x6x1x1xf64>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%1, %4 : tensor<2x6x4x5xf64>, tensor<1x6x1x1xf64>) outs(%3 : tensor<1x6x1x1xf64>) {
    ^bb0(%in: f64, %in_5: f64, %out: f64):
      %11 = arith.divf %in_5, %cst_2 : f64
      %12 = arith.subf %in, %11 : f64
      %13 = arith.mulf %12, %12 : f64
      %14 = arith.addf %13, %out : f64
      linalg.yield %14 : f64
    } -> tensor<1x6x1x1xf64>
    %6 = tensor.empty() : tensor<1x6x1x1xf32>
    %7 = linalg.fill ins(%cst_0 : f32) outs(%6 : tensor<1x6x1x1xf32>) -> tensor<1x6x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%arg0 : tensor<2x6x4x5xf32>) outs(%7 : tensor<1x6x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %11 = arith.addf %in, %out : f32
      linalg.yield %11 : f32
    } -> tensor<1x6x1x1xf32>
    %9 = tensor.empty() : tensor<2x6x4x5xf32>
    %expanded = tensor.expand_shape %arg1 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %expanded_4 = tensor.expand_shape %arg2 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map2, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %8, %5, %expanded, %expanded_4 : tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>, tensor<1x6x1x1xf64>, tensor<6x1x1xf32>, tensor<6x1x1xf32>) outs(%9 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_5: f32, %in_6: f64, %in_7: f32, %in_8: f32, %out: f32):
      %11 = arith.divf %in_6, %cst_2 : f64
      %12 = arith.truncf %11 : f64 to f32
      %13 = arith.truncf %cst_1 : f64 to f32
      %14 = arith.addf %12, %13 : f32
      %15 = math.rsqrt %14 : f32
      %16 = arith.divf %in_5, %cst_3 : f32
      %17 = arith.subf %in, %16 : f32
      %18 = arith.mulf %17, %15 : f32
      %19 = arith.mulf %18, %in_7 : f32
      %20 = arith.addf %19, %in_8 : f32
      linalg.yield %20 : f32
    } -> tensor<2x6x4x5xf32>
    return %10 : tensor<2x6x4x5xf32>
  }
}
