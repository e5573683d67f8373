// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|divf}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// Upstream's fusion has left the front end's assertions in ops of their own, which stay.
// CHECK: norm.batch_norm %arg0 scale(%arg2) bias(%arg3) mean(%arg4) variance(%arg5)
// CHECK-SAME: {epsilon = 1.000000e-03 : f32}

// FUSED: %[[Y:.*]] = norm.batch_norm %arg0 {{.*}} residual(%arg1)
// FUSED-SAME: activation = "relu"
// FUSED-NEXT: return %[[Y]]

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<2x6x4x5xf32>, %arg2: tensor<6xf32>, %arg3: tensor<6xf32>, %arg4: tensor<6xf32>, %arg5: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e-03 : f64
    %expanded = tensor.expand_shape %arg5 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<6x1x1xf32>) {
    ^bb0(%in: f32):
      %2 = arith.truncf %cst_1 : f64 to f32
      %3 = arith.addf %in, %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = arith.cmpf one, %4, %cst : f32
      cf.assert %5, "unimplemented: tensor with zero element"
      linalg.yield
    }
    %expanded_2 = tensor.expand_shape %arg4 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %0 = tensor.empty() : tensor<2x6x4x5xf32>
    linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded : tensor<2x6x4x5xf32>, tensor<6x1x1xf32>) {
    ^bb0(%in: f32, %in_5: f32):
      %2 = arith.truncf %cst_1 : f64 to f32
      %3 = arith.addf %in_5, %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = arith.cmpf one, %4, %cst : f32
      cf.assert %5, "unimplemented: tensor with zero element"
      linalg.yield
    }
    %expanded_3 = tensor.expand_shape %arg2 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded : tensor<2x6x4x5xf32>, tensor<6x1x1xf32>) {
    ^bb0(%in: f32, %in_5: f32):
      %2 = arith.truncf %cst_1 : f64 to f32
      %3 = arith.addf %in_5, %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = arith.cmpf one, %4, %cst : f32
      cf.assert %5, "unimplemented: tensor with zero element"
      linalg.yield
    }
    %expanded_4 = tensor.expand_shape %arg3 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded : tensor<2x6x4x5xf32>, tensor<6x1x1xf32>) {
    ^bb0(%in: f32, %in_5: f32):
      %2 = arith.truncf %cst_1 : f64 to f32
      %3 = arith.addf %in_5, %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = arith.cmpf one, %4, %cst : f32
      cf.assert %5, "unimplemented: tensor with zero element"
      linalg.yield
    }
    linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %arg1 : tensor<6x1x1xf32>, tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_5: f32):
      %2 = arith.truncf %cst_1 : f64 to f32
      %3 = arith.addf %in, %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = arith.cmpf one, %4, %cst : f32
      cf.assert %5, "unimplemented: tensor with zero element"
      linalg.yield
    }
    %1 = linalg.generic {indexing_maps = [#map1, #map2, #map2, #map2, #map2, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded_2, %expanded, %expanded_3, %expanded_4, %arg1 : tensor<2x6x4x5xf32>, tensor<6x1x1xf32>, tensor<6x1x1xf32>, tensor<6x1x1xf32>, tensor<6x1x1xf32>, tensor<2x6x4x5xf32>) outs(%0 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_5: f32, %in_6: f32, %in_7: f32, %in_8: f32, %in_9: f32, %out: f32):
      %2 = arith.truncf %cst_1 : f64 to f32
      %3 = arith.addf %in_6, %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = arith.cmpf one, %4, %cst : f32
      cf.assert %5, "unimplemented: tensor with zero element"
      %6 = arith.divf %cst_0, %4 : f32
      %7 = arith.subf %in, %in_5 : f32
      %8 = arith.mulf %7, %6 : f32
      %9 = arith.mulf %8, %in_7 : f32
      %10 = arith.addf %9, %in_8 : f32
      %11 = arith.addf %10, %in_9 : f32
      %12 = arith.cmpf ugt, %11, %cst : f32
      %13 = arith.select %12, %11, %cst : f32
      linalg.yield %13 : f32
    } -> tensor<2x6x4x5xf32>
    return %1 : tensor<2x6x4x5xf32>
  }
}
