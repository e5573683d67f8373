// RUN: norm-opt %s --norm-optimize | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt|norm[.]}}'

// CHECK: norm.batch_norm %arg0 scale(%arg2) bias(%arg3) mean(%arg4) variance(%arg5) {activation = "relu"
// CHECK: norm.batch_norm_grad %arg0 scale(%arg2) bias(%arg3) grad(%{{[0-9]+}})
// CHECK-SAME: wrt = ["input", "scale", "bias"]

#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (0, d1, 0, 0)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map4 = affine_map<(d0, d1, d2, d3) -> ()>
#map5 = affine_map<(d0, d1, d2, d3) -> (d1)>
module {
  func.func @main(%arg0: tensor<2x4x3x5xf32>, %arg1: tensor<2x4x3x5xf32>, %arg2: tensor<4xf32>, %arg3: tensor<4xf32>, %arg4: tensor<4xf32>, %arg5: tensor<4xf32>) -> (tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_2 = arith.constant 0.033333333333333333 : f64
    %cst_3 = arith.constant 1.0344827586206897 : f64
    %cst_4 = arith.constant 9.000000e-01 : f64
    %cst_5 = arith.constant 1.000000e-01 : f64
    %cst_6 = arith.constant 1.000000e-05 : f64
    %cst_7 = arith.constant 3.000000e+01 : f64
    %cst_8 = arith.constant 3.000000e+01 : f32
    %0 = tensor.empty() : tensor<2x4x3x5xf64>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x4x3x5xf32>) outs(%0 : tensor<2x4x3x5xf64>) {
    ^bb0(%in: f32, %out: f64):
      %48 = arith.extf %in : f32 to f64
      linalg.yield %48 : f64
    } -> tensor<2x4x3x5xf64>
    %2 = tensor.empty() : tensor<1x4x1x1xf64>
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<1x4x1x1xf64>) -> tensor<1x4x1x1xf64>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%1 : tensor<2x4x3x5xf64>) outs(%3 : tensor<1x4x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.addf %in, %out : f64
      linalg.yield %48 : f64
    } -> tensor<1x4x1x1xf64>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%4 : tensor<1x4x1x1xf64>) outs(%2 : tensor<1x4x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.divf %in, %cst_7 : f64
      linalg.yield %48 : f64
    } -> tensor<1x4x1x1xf64>
    %6 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1, %5 : tensor<2x4x3x5xf64>, tensor<1x4x1x1xf64>) outs(%0 : tensor<2x4x3x5xf64>) {
    ^bb0(%in: f64, %in_15: f64, %out: f64):
      %48 = arith.subf %in, %in_15 : f64
      linalg.yield %48 : f64
    } -> tensor<2x4x3x5xf64>
    %7 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %6 : tensor<2x4x3x5xf64>, tensor<2x4x3x5xf64>) outs(%0 : tensor<2x4x3x5xf64>) {
    ^bb0(%in: f64, %in_15: f64, %out: f64):
      %48 = arith.mulf %in, %in_15 : f64
      linalg.yield %48 : f64
    } -> tensor<2x4x3x5xf64>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%7 : tensor<2x4x3x5xf64>) outs(%3 : tensor<1x4x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.addf %in, %out : f64
      linalg.yield %48 : f64
    } -> tensor<1x4x1x1xf64>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<1x4x1x1xf64>) outs(%2 : tensor<1x4x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.divf %in, %cst_7 : f64
      linalg.yield %48 : f64
    } -> tensor<1x4x1x1xf64>
    %10 = tensor.empty() : tensor<1x4x1x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<1x4x1x1xf64>) outs(%10 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %48 = arith.truncf %in : f64 to f32
      linalg.yield %48 : f32
    } -> tensor<1x4x1x1xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%10 : tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%arg0 : tensor<2x4x3x5xf32>) outs(%12 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.addf %in, %out : f32
      linalg.yield %48 : f32
    } -> tensor<1x4x1x1xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<1x4x1x1xf32>) outs(%10 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.divf %in, %cst_8 : f32
      linalg.yield %48 : f32
    } -> tensor<1x4x1x1xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<1x4x1x1xf32>) outs(%10 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_6 : f64 to f32
      %49 = arith.addf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<1x4x1x1xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<1x4x1x1xf32>) outs(%10 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.rsqrt %in : f32
      linalg.yield %48 : f32
    } -> tensor<1x4x1x1xf32>
    %17 = tensor.empty() : tensor<2x4x3x5xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %14 : tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.subf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18, %16 : tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %collapsed = tensor.collapse_shape %14 [[0, 1, 2, 3]] : tensor<1x4x1x1xf32> into tensor<4xf32>
    %collapsed_9 = tensor.collapse_shape %16 [[0, 1, 2, 3]] : tensor<1x4x1x1xf32> into tensor<4xf32>
    %20 = tensor.empty() : tensor<4xf32>
    %21 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%collapsed : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_5 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %22 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%arg4 : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_4 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %23 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%21, %22 : tensor<4xf32>, tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.addf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %collapsed_10 = tensor.collapse_shape %11 [[0, 1, 2, 3]] : tensor<1x4x1x1xf32> into tensor<4xf32>
    %24 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%collapsed_10 : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_3 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %25 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%24 : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_5 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %26 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%arg5 : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_4 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %27 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%25, %26 : tensor<4xf32>, tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.addf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %arg2 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %expanded : tensor<2x4x3x5xf32>, tensor<4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %expanded_11 = tensor.expand_shape %arg3 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28, %expanded_11 : tensor<2x4x3x5xf32>, tensor<4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.addf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29 : tensor<2x4x3x5xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.cmpf ugt, %in, %cst_0 : f32
      %49 = arith.select %48, %in, %cst_0 : f32
      linalg.yield %49 : f32
    } -> tensor<2x4x3x5xf32>
    %31 = tensor.empty() : tensor<2x4x3x5xi1>
    %32 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%30 : tensor<2x4x3x5xf32>) outs(%31 : tensor<2x4x3x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %48 = arith.cmpf ole, %in, %cst_0 : f32
      linalg.yield %48 : i1
    } -> tensor<2x4x3x5xi1>
    %33 = linalg.generic {indexing_maps = [#map, #map4, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%32, %cst_1, %arg1 : tensor<2x4x3x5xi1>, tensor<f32>, tensor<2x4x3x5xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: i1, %in_15: f32, %in_16: f32, %out: f32):
      %48 = arith.select %in, %in_15, %in_16 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %34 = linalg.fill ins(%cst_0 : f32) outs(%20 : tensor<4xf32>) -> tensor<4xf32>
    %35 = linalg.generic {indexing_maps = [#map, #map5], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%33 : tensor<2x4x3x5xf32>) outs(%34 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.addf %in, %out : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33, %18 : tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %37 = linalg.generic {indexing_maps = [#map, #map5], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%36 : tensor<2x4x3x5xf32>) outs(%34 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.addf %in, %out : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %38 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%35 : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_2 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %expanded_12 = tensor.expand_shape %38 [[0, 1, 2, 3]] output_shape [1, 4, 1, 1] : tensor<4xf32> into tensor<1x4x1x1xf32>
    %39 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%37 : tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = arith.truncf %cst_2 : f64 to f32
      %49 = arith.mulf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<4xf32>
    %40 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%collapsed_9, %collapsed_9 : tensor<4xf32>, tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %41 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%39, %40 : tensor<4xf32>, tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %expanded_13 = tensor.expand_shape %41 [[0, 1, 2, 3]] output_shape [1, 4, 1, 1] : tensor<4xf32> into tensor<1x4x1x1xf32>
    %42 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%collapsed_9, %arg2 : tensor<4xf32>, tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    %expanded_14 = tensor.expand_shape %42 [[0, 1, 2, 3]] output_shape [1, 4, 1, 1] : tensor<4xf32> into tensor<1x4x1x1xf32>
    %43 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18, %expanded_13 : tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %44 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33, %43 : tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.subf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %45 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%44, %expanded_12 : tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.subf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %46 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%45, %expanded_14 : tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) outs(%17 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<2x4x3x5xf32>
    %47 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%37, %collapsed_9 : tensor<4xf32>, tensor<4xf32>) outs(%20 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %48 = arith.mulf %in, %in_15 : f32
      linalg.yield %48 : f32
    } -> tensor<4xf32>
    return %30, %46, %47, %35, %23, %27 : tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
  }
}
