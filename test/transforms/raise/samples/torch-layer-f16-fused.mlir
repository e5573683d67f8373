// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999974E-6 : f32}
// CHECK: return %[[Y]]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
module {
  func.func @main(%arg0: tensor<2x3x8xf16>, %arg1: tensor<8xf16>, %arg2: tensor<8xf16>) -> tensor<2x3x8xf16> {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e-05 : f64
    %cst_2 = arith.constant 8.000000e+00 : f64
    %cst_3 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x3x8xf16>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f16, %out: f32):
      %13 = arith.extf %in : f16 to f32
      linalg.yield %13 : f32
    } -> tensor<2x3x8xf32>
    %2 = tensor.empty() : tensor<2x3x8xf64>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1 : tensor<2x3x8xf32>) outs(%2 : tensor<2x3x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %13 = arith.extf %in : f32 to f64
      linalg.yield %13 : f64
    } -> tensor<2x3x8xf64>
    %4 = tensor.empty() : tensor<2x3x1xf64>
    %5 = linalg.fill ins(%cst : f64) outs(%4 : tensor<2x3x1xf64>) -> tensor<2x3x1xf64>
    %6 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%3 : tensor<2x3x8xf64>) outs(%5 : tensor<2x3x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %13 = arith.addf %in, %out : f64
      linalg.yield %13 : f64
    } -> tensor<2x3x1xf64>
    %7 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%3, %6 : tensor<2x3x8xf64>, tensor<2x3x1xf64>) outs(%5 : tensor<2x3x1xf64>) {
    ^bb0(%in: f64, %in_4: f64, %out: f64):
      %13 = arith.divf %in_4, %cst_2 : f64
      %14 = arith.subf %in, %13 : f64
      %15 = arith.mulf %14, %14 : f64
      %16 = arith.addf %15, %out : f64
      linalg.yield %16 : f64
    } -> tensor<2x3x1xf64>
    %8 = tensor.empty() : tensor<2x3x1xf32>
    %9 = linalg.fill ins(%cst_0 : f32) outs(%8 : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1 : tensor<2x3x8xf32>) outs(%9 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = arith.addf %in, %out : f32
      linalg.yield %13 : f32
    } -> tensor<2x3x1xf32>
    %11 = tensor.empty() : tensor<2x3x8xf16>
    %12 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map2, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %10, %7, %arg1, %arg2 : tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<2x3x1xf64>, tensor<8xf16>, tensor<8xf16>) outs(%11 : tensor<2x3x8xf16>) {
    ^bb0(%in: f32, %in_4: f32, %in_5: f64, %in_6: f16, %in_7: f16, %out: f16):
      %13 = arith.divf %in_5, %cst_2 : f64
      %14 = arith.truncf %13 : f64 to f32
      %15 = arith.truncf %cst_1 : f64 to f32
      %16 = arith.addf %14, %15 : f32
      %17 = math.rsqrt %16 : f32
      %18 = arith.divf %in_4, %cst_3 : f32
      %19 = arith.subf %in, %18 : f32
      %20 = arith.mulf %19, %17 : f32
      %21 = arith.extf %in_6 : f16 to f32
      %22 = arith.mulf %20, %21 : f32
      %23 = arith.extf %in_7 : f16 to f32
      %24 = arith.addf %22, %23 : f32
      %25 = arith.truncf %24 : f32 to f16
      linalg.yield %25 : f16
    } -> tensor<2x3x8xf16>
    return %12 : tensor<2x3x8xf16>
  }
}
