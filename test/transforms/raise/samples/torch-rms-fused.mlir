// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.rms_norm %arg0 scale(%arg1)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999997E-7 : f32}
// CHECK: return %[[Y]]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
module {
  func.func @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>) -> tensor<2x3x8xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 9.9999999999999995E-7 : f64
    %cst_1 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %1 = tensor.empty() : tensor<2x3x1xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<2x3x8xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %5 = arith.mulf %in, %in : f32
      %6 = arith.addf %5, %out : f32
      linalg.yield %6 : f32
    } -> tensor<2x3x1xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %3, %arg1 : tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_2: f32, %in_3: f32, %out: f32):
      %5 = arith.divf %in_2, %cst_1 : f32
      %6 = arith.truncf %cst_0 : f64 to f32
      %7 = arith.addf %5, %6 : f32
      %8 = math.rsqrt %7 : f32
      %9 = arith.mulf %in, %8 : f32
      %10 = arith.mulf %9, %in_3 : f32
      linalg.yield %10 : f32
    } -> tensor<2x3x8xf32>
    return %4 : tensor<2x3x8xf32>
  }
}
