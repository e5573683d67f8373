// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999974E-6 : f32}
// CHECK: return %[[Y]]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
module {
  func.func @main(%arg0: tensor<?x3x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<8xf32>) -> tensor<?x3x8xf32> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e-05 : f64
    %cst_2 = arith.constant 8.000000e+00 : f64
    %cst_3 = arith.constant 8.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x8xf32>
    %0 = tensor.empty(%dim) : tensor<?x3x8xf64>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x3x8xf32>) outs(%0 : tensor<?x3x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %11 = arith.extf %in : f32 to f64
      linalg.yield %11 : f64
    } -> tensor<?x3x8xf64>
    %2 = tensor.empty(%dim) : tensor<?x3x1xf64>
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<?x3x1xf64>) -> tensor<?x3x1xf64>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1 : tensor<?x3x8xf64>) outs(%3 : tensor<?x3x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %11 = arith.addf %in, %out : f64
      linalg.yield %11 : f64
    } -> tensor<?x3x1xf64>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1, %4 : tensor<?x3x8xf64>, tensor<?x3x1xf64>) outs(%3 : tensor<?x3x1xf64>) {
    ^bb0(%in: f64, %in_4: f64, %out: f64):
      %11 = arith.divf %in_4, %cst_2 : f64
      %12 = arith.subf %in, %11 : f64
      %13 = arith.mulf %12, %12 : f64
      %14 = arith.addf %13, %out : f64
      linalg.yield %14 : f64
    } -> tensor<?x3x1xf64>
    %6 = tensor.empty(%dim) : tensor<?x3x1xf32>
    %7 = linalg.fill ins(%cst_0 : f32) outs(%6 : tensor<?x3x1xf32>) -> tensor<?x3x1xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<?x3x8xf32>) outs(%7 : tensor<?x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %11 = arith.addf %in, %out : f32
      linalg.yield %11 : f32
    } -> tensor<?x3x1xf32>
    %9 = tensor.empty(%dim) : tensor<?x3x8xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map2, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %8, %5, %arg1, %arg2 : tensor<?x3x8xf32>, tensor<?x3x1xf32>, tensor<?x3x1xf64>, tensor<8xf32>, tensor<8xf32>) outs(%9 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_4: f32, %in_5: f64, %in_6: f32, %in_7: f32, %out: f32):
      %11 = arith.divf %in_5, %cst_2 : f64
      %12 = arith.truncf %11 : f64 to f32
      %13 = arith.truncf %cst_1 : f64 to f32
      %14 = arith.addf %12, %13 : f32
      %15 = math.rsqrt %14 : f32
      %16 = arith.divf %in_4, %cst_3 : f32
      %17 = arith.subf %in, %16 : f32
      %18 = arith.mulf %17, %15 : f32
      %19 = arith.mulf %18, %in_6 : f32
      %20 = arith.addf %19, %in_7 : f32
      linalg.yield %20 : f32
    } -> tensor<?x3x8xf32>
    return %10 : tensor<?x3x8xf32>
  }
}
