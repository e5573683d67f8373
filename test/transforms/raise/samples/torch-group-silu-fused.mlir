// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 9.99999997E-7 : f32, num_groups = 2 : i64}

// FUSED: %[[Y:.*]] = norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// FUSED-SAME: activation = "silu"
// FUSED-NEXT: return %[[Y]]

#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c2_i64 = arith.constant 2 : i64
    %c3_i64 = arith.constant 3 : i64
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant 9.9999999999999995E-7 : f64
    %cst_3 = arith.constant 6.000000e+01 : f64
    %cst_4 = arith.constant 6.000000e+01 : f32
    %cst_5 = arith.constant dense_resource<torch_tensor_2_6_torch.int64> : tensor<2x6xi64>
    %cst_6 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_1> : tensor<2x6xi64>
    %cst_7 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_2> : tensor<2x6xi64>
    %cst_8 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_3> : tensor<2x6xi64>
    %cst_9 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_4> : tensor<2x6xi64>
    %cst_10 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_5> : tensor<2x6xi64>
    %cst_11 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_6> : tensor<2x6xi64>
    %cst_12 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_7> : tensor<2x6xi64>
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2], [3], [4]] output_shape [2, 2, 3, 4, 5] : tensor<2x6x4x5xf32> into tensor<2x2x3x4x5xf32>
    %collapsed = tensor.collapse_shape %expanded [[0], [1], [2], [3, 4]] : tensor<2x2x3x4x5xf32> into tensor<2x2x3x20xf32>
    %0 = tensor.empty() : tensor<2x2x3x20xf64>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed : tensor<2x2x3x20xf32>) outs(%0 : tensor<2x2x3x20xf64>) {
    ^bb0(%in: f32, %out: f64):
      %14 = arith.extf %in : f32 to f64
      linalg.yield %14 : f64
    } -> tensor<2x2x3x20xf64>
    %2 = tensor.empty() : tensor<2x2x1x1xf64>
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<2x2x1x1xf64>) -> tensor<2x2x1x1xf64>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%1 : tensor<2x2x3x20xf64>) outs(%3 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %14 = arith.addf %in, %out : f64
      linalg.yield %14 : f64
    } -> tensor<2x2x1x1xf64>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%1, %4 : tensor<2x2x3x20xf64>, tensor<2x2x1x1xf64>) outs(%3 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %in_23: f64, %out: f64):
      %14 = arith.divf %in_23, %cst_3 : f64
      %15 = arith.subf %in, %14 : f64
      %16 = arith.mulf %15, %15 : f64
      %17 = arith.addf %16, %out : f64
      linalg.yield %17 : f64
    } -> tensor<2x2x1x1xf64>
    %6 = tensor.empty() : tensor<2x2x1x1xf32>
    %7 = linalg.fill ins(%cst_0 : f32) outs(%6 : tensor<2x2x1x1xf32>) -> tensor<2x2x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%collapsed : tensor<2x2x3x20xf32>) outs(%7 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %14 = arith.addf %in, %out : f32
      linalg.yield %14 : f32
    } -> tensor<2x2x1x1xf32>
    %expanded_13 = tensor.expand_shape %arg1 [[0, 1, 2, 3]] output_shape [1, 2, 3, 1] : tensor<6xf32> into tensor<1x2x3x1xf32>
    %9 = tensor.empty() : tensor<2x2x3x1xf32>
    %10 = linalg.generic {indexing_maps = [#map2, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%5, %expanded_13 : tensor<2x2x1x1xf64>, tensor<1x2x3x1xf32>) outs(%9 : tensor<2x2x3x1xf32>) {
    ^bb0(%in: f64, %in_23: f32, %out: f32):
      %14 = arith.divf %in, %cst_3 : f64
      %15 = arith.truncf %14 : f64 to f32
      %16 = arith.truncf %cst_2 : f64 to f32
      %17 = arith.addf %15, %16 : f32
      %18 = math.rsqrt %17 : f32
      %19 = arith.mulf %18, %in_23 : f32
      linalg.yield %19 : f32
    } -> tensor<2x2x3x1xf32>
    %expanded_14 = tensor.expand_shape %arg2 [[0, 1, 2, 3]] output_shape [1, 2, 3, 1] : tensor<6xf32> into tensor<1x2x3x1xf32>
    %11 = linalg.generic {indexing_maps = [#map2, #map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %10, %expanded_14 : tensor<2x2x1x1xf32>, tensor<2x2x3x1xf32>, tensor<1x2x3x1xf32>) outs(%9 : tensor<2x2x3x1xf32>) {
    ^bb0(%in: f32, %in_23: f32, %in_24: f32, %out: f32):
      %14 = arith.divf %in, %cst_4 : f32
      %15 = arith.negf %14 : f32
      %16 = arith.mulf %15, %in_23 : f32
      %17 = arith.addf %16, %in_24 : f32
      linalg.yield %17 : f32
    } -> tensor<2x2x3x1xf32>
    %expanded_15 = tensor.expand_shape %cst_5 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_16 = tensor.expand_shape %cst_6 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_17 = tensor.expand_shape %cst_7 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_18 = tensor.expand_shape %cst_8 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_19 = tensor.expand_shape %cst_9 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_20 = tensor.expand_shape %cst_10 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_21 = tensor.expand_shape %cst_11 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %expanded_22 = tensor.expand_shape %cst_12 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xi64> into tensor<2x6x1x1xi64>
    %12 = tensor.empty() : tensor<2x6x4x5xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map1, #map1, #map1, #map1, #map1, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded_15, %expanded_16, %expanded_17, %expanded_18, %expanded_19, %expanded_20, %expanded_21, %expanded_22 : tensor<2x6x4x5xf32>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>, tensor<2x6x1x1xi64>) outs(%12 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_23: i64, %in_24: i64, %in_25: i64, %in_26: i64, %in_27: i64, %in_28: i64, %in_29: i64, %in_30: i64, %out: f32):
      %14 = arith.cmpi slt, %in_27, %c0_i64 : i64
      %15 = arith.addi %in_27, %c2_i64 : i64
      %16 = arith.select %14, %15, %in_27 : i64
      %17 = arith.index_cast %16 : i64 to index
      %18 = arith.cmpi slt, %in_28, %c0_i64 : i64
      %19 = arith.addi %in_28, %c2_i64 : i64
      %20 = arith.select %18, %19, %in_28 : i64
      %21 = arith.index_cast %20 : i64 to index
      %22 = arith.cmpi slt, %in_29, %c0_i64 : i64
      %23 = arith.addi %in_29, %c3_i64 : i64
      %24 = arith.select %22, %23, %in_29 : i64
      %25 = arith.index_cast %24 : i64 to index
      %26 = arith.cmpi slt, %in_30, %c0_i64 : i64
      %27 = arith.addi %in_30, %c1_i64 : i64
      %28 = arith.select %26, %27, %in_30 : i64
      %29 = arith.index_cast %28 : i64 to index
      %extracted = tensor.extract %11[%17, %21, %25, %29] : tensor<2x2x3x1xf32>
      %30 = arith.cmpi slt, %in_23, %c0_i64 : i64
      %31 = arith.addi %in_23, %c2_i64 : i64
      %32 = arith.select %30, %31, %in_23 : i64
      %33 = arith.index_cast %32 : i64 to index
      %34 = arith.cmpi slt, %in_24, %c0_i64 : i64
      %35 = arith.addi %in_24, %c2_i64 : i64
      %36 = arith.select %34, %35, %in_24 : i64
      %37 = arith.index_cast %36 : i64 to index
      %38 = arith.cmpi slt, %in_25, %c0_i64 : i64
      %39 = arith.addi %in_25, %c3_i64 : i64
      %40 = arith.select %38, %39, %in_25 : i64
      %41 = arith.index_cast %40 : i64 to index
      %42 = arith.cmpi slt, %in_26, %c0_i64 : i64
      %43 = arith.addi %in_26, %c1_i64 : i64
      %44 = arith.select %42, %43, %in_26 : i64
      %45 = arith.index_cast %44 : i64 to index
      %extracted_31 = tensor.extract %10[%33, %37, %41, %45] : tensor<2x2x3x1xf32>
      %46 = arith.mulf %in, %extracted_31 : f32
      %47 = arith.addf %46, %extracted : f32
      %48 = arith.negf %47 : f32
      %49 = math.exp %48 : f32
      %50 = arith.addf %49, %cst_1 : f32
      %51 = arith.divf %cst_1, %50 : f32
      %52 = arith.mulf %47, %51 : f32
      linalg.yield %52 : f32
    } -> tensor<2x6x4x5xf32>
    return %13 : tensor<2x6x4x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_2_6_torch.int64: "0x08000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_6_torch.int64_1: "0x08000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_6_torch.int64_2: "0x08000000000000000000000001000000000000000200000000000000000000000000000001000000000000000200000000000000000000000000000001000000000000000200000000000000000000000000000001000000000000000200000000000000",
      torch_tensor_2_6_torch.int64_3: "0x08000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_2_6_torch.int64_4: "0x08000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_6_torch.int64_5: "0x08000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_6_torch.int64_6: "0x08000000000000000000000001000000000000000200000000000000000000000000000001000000000000000200000000000000000000000000000001000000000000000200000000000000000000000000000001000000000000000200000000000000",
      torch_tensor_2_6_torch.int64_7: "0x08000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
    }
  }
#-}
