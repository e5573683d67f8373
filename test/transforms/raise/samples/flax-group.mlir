// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {channel_axis = 3 : i64, epsilon = 9.99999997E-7 : f32, num_groups = 2 : i64}
// CHECK: return %[[Y]]

#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d2, d3, d1, d4)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> ()>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d3)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, d3)>
#map10 = affine_map<(d0, d1, d2, d3) -> ()>
#map11 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, d3)>
#map12 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
module @jit_function attributes {jax.uses_shape_polymorphism = false, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x4x5x6xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> (tensor<2x4x5x6xf32> {jax.result_info = "result"}) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense<9.99999997E-7> : tensor<f32>
    %cst_1 = arith.constant dense<6.000000e+01> : tensor<f32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %expanded = tensor.expand_shape %arg0 [[0], [1], [2], [3, 4]] output_shape [2, 4, 5, 2, 3] : tensor<2x4x5x6xf32> into tensor<2x4x5x2x3xf32>
    %0 = tensor.empty() : tensor<2x4x5x2x3xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %expanded : tensor<2x4x5x2x3xf32>, tensor<2x4x5x2x3xf32>) outs(%0 : tensor<2x4x5x2x3xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.mulf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x4x5x2x3xf32>
    %2 = tensor.empty() : tensor<2x2xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%expanded : tensor<2x4x5x2x3xf32>) outs(%3 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %54 = arith.addf %out, %in : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %5 = tensor.empty() : tensor<2x2xf32>
    %6 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_1 : tensor<f32>) outs(%5 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2xf32>
    %7 = tensor.empty() : tensor<2x2xf32>
    %8 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%4, %6 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%7 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.divf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %9 = tensor.empty() : tensor<2x2xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%9 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%1 : tensor<2x4x5x2x3xf32>) outs(%10 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %54 = arith.addf %out, %in : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %12 = tensor.empty() : tensor<2x2xf32>
    %13 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_1 : tensor<f32>) outs(%12 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2xf32>
    %14 = tensor.empty() : tensor<2x2xf32>
    %15 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%11, %13 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%14 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.divf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %16 = tensor.empty() : tensor<2x2xf32>
    %17 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%8, %8 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%16 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.mulf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %18 = tensor.empty() : tensor<2x2xf32>
    %19 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%15, %17 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%18 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.subf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %20 = tensor.empty() : tensor<2x2xf32>
    %21 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_2 : tensor<f32>) outs(%20 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2xf32>
    %22 = tensor.empty() : tensor<2x2xf32>
    %23 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%21, %19 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%22 : tensor<2x2xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.maximumf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x2xf32>
    %24 = tensor.empty() : tensor<2x2x3xf32>
    %25 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8 : tensor<2x2xf32>) outs(%24 : tensor<2x2x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x3xf32>
    %collapsed = tensor.collapse_shape %25 [[0], [1, 2]] : tensor<2x2x3xf32> into tensor<2x6xf32>
    %26 = tensor.empty() : tensor<2x2x3xf32>
    %27 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%23 : tensor<2x2xf32>) outs(%26 : tensor<2x2x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x3xf32>
    %collapsed_3 = tensor.collapse_shape %27 [[0], [1, 2]] : tensor<2x2x3xf32> into tensor<2x6xf32>
    %28 = tensor.empty() : tensor<2x1x1x6xf32>
    %29 = linalg.generic {indexing_maps = [#map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed : tensor<2x6xf32>) outs(%28 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x1x1x6xf32>
    %30 = tensor.empty() : tensor<2x1x1x6xf32>
    %31 = linalg.generic {indexing_maps = [#map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_3 : tensor<2x6xf32>) outs(%30 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x1x1x6xf32>
    %32 = tensor.empty() : tensor<2x4x5x6xf32>
    %33 = linalg.generic {indexing_maps = [#map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29 : tensor<2x1x1x6xf32>) outs(%32 : tensor<2x4x5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x4x5x6xf32>
    %34 = tensor.empty() : tensor<2x4x5x6xf32>
    %35 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %33 : tensor<2x4x5x6xf32>, tensor<2x4x5x6xf32>) outs(%34 : tensor<2x4x5x6xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.subf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x4x5x6xf32>
    %36 = tensor.empty() : tensor<2x1x1x6xf32>
    %37 = linalg.generic {indexing_maps = [#map10, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_0 : tensor<f32>) outs(%36 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x1x1x6xf32>
    %38 = tensor.empty() : tensor<2x1x1x6xf32>
    %39 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31, %37 : tensor<2x1x1x6xf32>, tensor<2x1x1x6xf32>) outs(%38 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.addf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x1x1x6xf32>
    %40 = tensor.empty() : tensor<2x1x1x6xf32>
    %41 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%39 : tensor<2x1x1x6xf32>) outs(%40 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %54 = math.rsqrt %in : f32
      linalg.yield %54 : f32
    } -> tensor<2x1x1x6xf32>
    %expanded_4 = tensor.expand_shape %arg1 [[0, 1, 2, 3]] output_shape [1, 1, 1, 6] : tensor<6xf32> into tensor<1x1x1x6xf32>
    %42 = tensor.empty() : tensor<2x1x1x6xf32>
    %43 = linalg.generic {indexing_maps = [#map11, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_4 : tensor<1x1x1x6xf32>) outs(%42 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x1x1x6xf32>
    %44 = tensor.empty() : tensor<2x1x1x6xf32>
    %45 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%41, %43 : tensor<2x1x1x6xf32>, tensor<2x1x1x6xf32>) outs(%44 : tensor<2x1x1x6xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.mulf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x1x1x6xf32>
    %46 = tensor.empty() : tensor<2x4x5x6xf32>
    %47 = linalg.generic {indexing_maps = [#map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%45 : tensor<2x1x1x6xf32>) outs(%46 : tensor<2x4x5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x4x5x6xf32>
    %48 = tensor.empty() : tensor<2x4x5x6xf32>
    %49 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35, %47 : tensor<2x4x5x6xf32>, tensor<2x4x5x6xf32>) outs(%48 : tensor<2x4x5x6xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.mulf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x4x5x6xf32>
    %expanded_5 = tensor.expand_shape %arg2 [[0, 1, 2, 3]] output_shape [1, 1, 1, 6] : tensor<6xf32> into tensor<1x1x1x6xf32>
    %50 = tensor.empty() : tensor<2x4x5x6xf32>
    %51 = linalg.generic {indexing_maps = [#map12, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_5 : tensor<1x1x1x6xf32>) outs(%50 : tensor<2x4x5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x4x5x6xf32>
    %52 = tensor.empty() : tensor<2x4x5x6xf32>
    %53 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%49, %51 : tensor<2x4x5x6xf32>, tensor<2x4x5x6xf32>) outs(%52 : tensor<2x4x5x6xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %54 = arith.addf %in, %in_6 : f32
      linalg.yield %54 : f32
    } -> tensor<2x4x5x6xf32>
    return %53 : tensor<2x4x5x6xf32>
  }
}
