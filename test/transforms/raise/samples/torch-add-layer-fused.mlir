// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: %[[Y:.*]] = norm.layer_norm %{{[0-9]+}} scale(%arg2) bias(%arg3)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999996E-13 : f32}
// CHECK: return %[[Y]]

// FUSED: %[[Y:.*]] = norm.layer_norm %arg{{[01]}} scale(%arg2) bias(%arg3) skip(%arg{{[01]}})
// FUSED-NEXT: return %[[Y]]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
module {
  func.func @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<2x3x8xf32>, %arg2: tensor<8xf32>, %arg3: tensor<8xf32>) -> tensor<2x3x8xf32> {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 9.9999999999999998E-13 : f64
    %cst_2 = arith.constant 8.000000e+00 : f64
    %cst_3 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %12 = arith.addf %in, %in_4 : f32
      linalg.yield %12 : f32
    } -> tensor<2x3x8xf32>
    %2 = tensor.empty() : tensor<2x3x8xf64>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1 : tensor<2x3x8xf32>) outs(%2 : tensor<2x3x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %12 = arith.extf %in : f32 to f64
      linalg.yield %12 : f64
    } -> tensor<2x3x8xf64>
    %4 = tensor.empty() : tensor<2x3x1xf64>
    %5 = linalg.fill ins(%cst : f64) outs(%4 : tensor<2x3x1xf64>) -> tensor<2x3x1xf64>
    %6 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%3 : tensor<2x3x8xf64>) outs(%5 : tensor<2x3x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %12 = arith.addf %in, %out : f64
      linalg.yield %12 : f64
    } -> tensor<2x3x1xf64>
    %7 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%3, %6 : tensor<2x3x8xf64>, tensor<2x3x1xf64>) outs(%5 : tensor<2x3x1xf64>) {
    ^bb0(%in: f64, %in_4: f64, %out: f64):
      %12 = arith.divf %in_4, %cst_2 : f64
      %13 = arith.subf %in, %12 : f64
      %14 = arith.mulf %13, %13 : f64
      %15 = arith.addf %14, %out : f64
      linalg.yield %15 : f64
    } -> tensor<2x3x1xf64>
    %8 = tensor.empty() : tensor<2x3x1xf32>
    %9 = linalg.fill ins(%cst_0 : f32) outs(%8 : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1 : tensor<2x3x8xf32>) outs(%9 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %12 = arith.addf %in, %out : f32
      linalg.yield %12 : f32
    } -> tensor<2x3x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map2, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %10, %7, %arg2, %arg3 : tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<2x3x1xf64>, tensor<8xf32>, tensor<8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_4: f32, %in_5: f64, %in_6: f32, %in_7: f32, %out: f32):
      %12 = arith.divf %in_5, %cst_2 : f64
      %13 = arith.truncf %12 : f64 to f32
      %14 = arith.truncf %cst_1 : f64 to f32
      %15 = arith.addf %13, %14 : f32
      %16 = math.rsqrt %15 : f32
      %17 = arith.divf %in_4, %cst_3 : f32
      %18 = arith.subf %in, %17 : f32
      %19 = arith.mulf %18, %16 : f32
      %20 = arith.mulf %19, %in_6 : f32
      %21 = arith.addf %20, %in_7 : f32
      linalg.yield %21 : f32
    } -> tensor<2x3x8xf32>
    return %11 : tensor<2x3x8xf32>
  }
}
