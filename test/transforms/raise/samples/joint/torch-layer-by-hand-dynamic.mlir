// RUN: norm-opt %s --norm-optimize | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt|norm[.]}}'

// CHECK: norm.layer_norm %arg0 scale(%{{.*}}) bias(%{{.*}})
// CHECK: norm.layer_norm_grad %arg0 scale(%{{.*}}) bias(%{{.*}}) grad(%arg1)
// CHECK-SAME: wrt = ["input", "scale", "bias"]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d1, 0)>
#map3 = affine_map<(d0, d1, d2) -> (0, d1, 0)>
module {
  func.func @main(%arg0: tensor<?x3x8xf32>, %arg1: tensor<?x3x8xf32>, %arg2: tensor<3xf32>, %arg3: tensor<3xf32>) -> (tensor<?x3x8xf32>, tensor<?x3x8xf32>, tensor<3xf32>, tensor<3xf32>) {
    %true = arith.constant true
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant 9.9999999999999995E-7 : f64
    %cst_1 = arith.constant 3.000000e+00 : f32
    %cst_2 = arith.constant 2.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x8xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = tensor.empty(%dim) : tensor<?x1x8xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?x1x8xf32>) -> tensor<?x1x8xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction", "parallel"]} ins(%arg0 : tensor<?x3x8xf32>) outs(%2 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.addf %in, %out : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3 : tensor<?x1x8xf32>) outs(%1 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.divf %in, %cst_1 : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %5 = tensor.empty(%dim) : tensor<?x3x8xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %4 : tensor<?x3x8xf32>, tensor<?x1x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.subf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<?x3x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction", "parallel"]} ins(%7 : tensor<?x3x8xf32>) outs(%2 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.addf %in, %out : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8 : tensor<?x1x8xf32>) outs(%1 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.divf %in, %cst_1 : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9 : tensor<?x1x8xf32>) outs(%1 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.truncf %cst_0 : f64 to f32
      %47 = arith.addf %in, %46 : f32
      linalg.yield %47 : f32
    } -> tensor<?x1x8xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%10 : tensor<?x1x8xf32>) outs(%1 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = math.sqrt %in : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %expanded = tensor.expand_shape %arg2 [[0, 1]] output_shape [3, 1] : tensor<3xf32> into tensor<3x1xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %11 : tensor<?x3x8xf32>, tensor<?x1x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.divf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %13 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %12 : tensor<3x1xf32>, tensor<?x3x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.mulf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %expanded_3 = tensor.expand_shape %arg3 [[0, 1]] output_shape [3, 1] : tensor<3xf32> into tensor<3x1xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13, %expanded_3 : tensor<?x3x8xf32>, tensor<3x1xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.addf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %15 = tensor.empty() : tensor<1x3x1xf32>
    %16 = linalg.fill ins(%cst : f32) outs(%15 : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map3], iterator_types = ["reduction", "parallel", "reduction"]} ins(%arg1 : tensor<?x3x8xf32>) outs(%16 : tensor<1x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.addf %in, %out : f32
      linalg.yield %46 : f32
    } -> tensor<1x3x1xf32>
    %collapsed = tensor.collapse_shape %17 [[0, 1, 2]] : tensor<1x3x1xf32> into tensor<3xf32>
    %dim_4 = tensor.dim %arg1, %c0 : tensor<?x3x8xf32>
    %18 = tensor.empty(%dim_4) : tensor<?x3x8xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1, %expanded : tensor<?x3x8xf32>, tensor<3x1xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.mulf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %20 = arith.cmpi eq, %dim_4, %dim : index
    cf.assert %20, "mismatched size for broadcast"
    %21 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1, %12 : tensor<?x3x8xf32>, tensor<?x3x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.mulf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map3], iterator_types = ["reduction", "parallel", "reduction"]} ins(%21 : tensor<?x3x8xf32>) outs(%16 : tensor<1x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.addf %in, %out : f32
      linalg.yield %46 : f32
    } -> tensor<1x3x1xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12, %11 : tensor<?x3x8xf32>, tensor<?x1x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.divf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19 : tensor<?x3x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.negf %in : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    cf.assert %20, "mismatched size for broadcast"
    %25 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24, %23 : tensor<?x3x8xf32>, tensor<?x3x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.mulf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    cf.assert %20, "mismatched size for broadcast"
    %26 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19, %11 : tensor<?x3x8xf32>, tensor<?x1x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.divf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %27 = tensor.empty(%dim_4) : tensor<?x1x8xf32>
    %28 = linalg.fill ins(%cst : f32) outs(%27 : tensor<?x1x8xf32>) -> tensor<?x1x8xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction", "parallel"]} ins(%25 : tensor<?x3x8xf32>) outs(%28 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.addf %in, %out : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %collapsed_5 = tensor.collapse_shape %22 [[0, 1, 2]] : tensor<1x3x1xf32> into tensor<3xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11 : tensor<?x1x8xf32>) outs(%1 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.mulf %in, %cst_2 : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    cf.assert %20, "mismatched size for broadcast"
    %31 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29, %30 : tensor<?x1x8xf32>, tensor<?x1x8xf32>) outs(%27 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.divf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    %32 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %32, "unimplemented: dynamic negative broadcast sizes"
    %33 = tensor.empty(%dim) : tensor<?x3x8xf32>
    %34 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%33 : tensor<?x3x8xf32>) {
    ^bb0(%out: f32):
      %46 = linalg.index 0 : index
      %47 = linalg.index 2 : index
      %48 = arith.cmpi eq, %dim_4, %c1 : index
      %49 = arith.select %48, %c0, %46 : index
      %extracted = tensor.extract %31[%49, %c0, %47] : tensor<?x1x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x3x8xf32>
    %35 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%34 : tensor<?x3x8xf32>) outs(%33 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.divf %in, %cst_1 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<?x3x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = math.fpowi %in, %c1_i64 : f32, i64
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %37 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%36 : tensor<?x3x8xf32>) outs(%5 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.mulf %in, %cst_2 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    cf.assert %true, "mismatched size for broadcast"
    %38 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%35, %37 : tensor<?x3x8xf32>, tensor<?x3x8xf32>) outs(%33 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.mulf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %39 = arith.cmpi eq, %dim_4, %dim : index
    cf.assert %39, "mismatched size for broadcast"
    %40 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26, %38 : tensor<?x3x8xf32>, tensor<?x3x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.addf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %41 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%40 : tensor<?x3x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.negf %in : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    %42 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction", "parallel"]} ins(%41 : tensor<?x3x8xf32>) outs(%28 : tensor<?x1x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.addf %in, %out : f32
      linalg.yield %46 : f32
    } -> tensor<?x1x8xf32>
    cf.assert %32, "unimplemented: dynamic negative broadcast sizes"
    %43 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%33 : tensor<?x3x8xf32>) {
    ^bb0(%out: f32):
      %46 = linalg.index 0 : index
      %47 = linalg.index 2 : index
      %48 = arith.cmpi eq, %dim_4, %c1 : index
      %49 = arith.select %48, %c0, %46 : index
      %extracted = tensor.extract %42[%49, %c0, %47] : tensor<?x1x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x3x8xf32>
    %44 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%43 : tensor<?x3x8xf32>) outs(%33 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %46 = arith.divf %in, %cst_1 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    cf.assert %39, "mismatched size for broadcast"
    %45 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%40, %44 : tensor<?x3x8xf32>, tensor<?x3x8xf32>) outs(%18 : tensor<?x3x8xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %46 = arith.addf %in, %in_6 : f32
      linalg.yield %46 : f32
    } -> tensor<?x3x8xf32>
    return %14, %45, %collapsed_5, %collapsed : tensor<?x3x8xf32>, tensor<?x3x8xf32>, tensor<3xf32>, tensor<3xf32>
  }
}
