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
#map4 = affine_map<(d0, d1) -> (d0, d1)>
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
    %collapsed = tensor.collapse_shape %arg0 [[0], [1], [2, 3]] : tensor<2x6x4x5xf32> into tensor<2x6x20xf32>
    %expanded = tensor.expand_shape %collapsed [[0], [1, 2], [3]] output_shape [2, 2, 3, 20] : tensor<2x6x20xf32> into tensor<2x2x3x20xf32>
    %0 = tensor.empty() : tensor<2x2x3x20xf64>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x2x3x20xf32>) outs(%0 : tensor<2x2x3x20xf64>) {
    ^bb0(%in: f32, %out: f64):
      %30 = arith.extf %in : f32 to f64
      linalg.yield %30 : f64
    } -> tensor<2x2x3x20xf64>
    %2 = tensor.empty() : tensor<2x2x1x1xf64>
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<2x2x1x1xf64>) -> tensor<2x2x1x1xf64>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%1 : tensor<2x2x3x20xf64>) outs(%3 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %30 = arith.addf %in, %out : f64
      linalg.yield %30 : f64
    } -> tensor<2x2x1x1xf64>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%4 : tensor<2x2x1x1xf64>) outs(%2 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %30 = arith.divf %in, %cst_3 : f64
      linalg.yield %30 : f64
    } -> tensor<2x2x1x1xf64>
    %6 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1, %5 : tensor<2x2x3x20xf64>, tensor<2x2x1x1xf64>) outs(%0 : tensor<2x2x3x20xf64>) {
    ^bb0(%in: f64, %in_17: f64, %out: f64):
      %30 = arith.subf %in, %in_17 : f64
      linalg.yield %30 : f64
    } -> tensor<2x2x3x20xf64>
    %7 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %6 : tensor<2x2x3x20xf64>, tensor<2x2x3x20xf64>) outs(%0 : tensor<2x2x3x20xf64>) {
    ^bb0(%in: f64, %in_17: f64, %out: f64):
      %30 = arith.mulf %in, %in_17 : f64
      linalg.yield %30 : f64
    } -> tensor<2x2x3x20xf64>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%7 : tensor<2x2x3x20xf64>) outs(%3 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %30 = arith.addf %in, %out : f64
      linalg.yield %30 : f64
    } -> tensor<2x2x1x1xf64>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<2x2x1x1xf64>) outs(%2 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %30 = arith.divf %in, %cst_3 : f64
      linalg.yield %30 : f64
    } -> tensor<2x2x1x1xf64>
    %10 = tensor.empty() : tensor<2x2x1x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<2x2x1x1xf64>) outs(%10 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %30 = arith.truncf %in : f64 to f32
      linalg.yield %30 : f32
    } -> tensor<2x2x1x1xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%10 : tensor<2x2x1x1xf32>) -> tensor<2x2x1x1xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%expanded : tensor<2x2x3x20xf32>) outs(%12 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.addf %in, %out : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x1x1xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<2x2x1x1xf32>) outs(%10 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.divf %in, %cst_4 : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x1x1xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<2x2x1x1xf32>) outs(%10 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.truncf %cst_2 : f64 to f32
      %31 = arith.addf %in, %30 : f32
      linalg.yield %31 : f32
    } -> tensor<2x2x1x1xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<2x2x1x1xf32>) outs(%10 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = math.rsqrt %in : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x1x1xf32>
    %expanded_13 = tensor.expand_shape %arg1 [[0, 1, 2, 3]] output_shape [1, 2, 3, 1] : tensor<6xf32> into tensor<1x2x3x1xf32>
    %17 = tensor.empty() : tensor<2x2x3x1xf32>
    %18 = linalg.generic {indexing_maps = [#map2, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16, %expanded_13 : tensor<2x2x1x1xf32>, tensor<1x2x3x1xf32>) outs(%17 : tensor<2x2x3x1xf32>) {
    ^bb0(%in: f32, %in_17: f32, %out: f32):
      %30 = arith.mulf %in, %in_17 : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x3x1xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%14 : tensor<2x2x1x1xf32>) outs(%10 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.negf %in : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x1x1xf32>
    %20 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %18 : tensor<2x2x1x1xf32>, tensor<2x2x3x1xf32>) outs(%17 : tensor<2x2x3x1xf32>) {
    ^bb0(%in: f32, %in_17: f32, %out: f32):
      %30 = arith.mulf %in, %in_17 : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x3x1xf32>
    %expanded_14 = tensor.expand_shape %arg2 [[0, 1, 2, 3]] output_shape [1, 2, 3, 1] : tensor<6xf32> into tensor<1x2x3x1xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20, %expanded_14 : tensor<2x2x3x1xf32>, tensor<1x2x3x1xf32>) outs(%17 : tensor<2x2x3x1xf32>) {
    ^bb0(%in: f32, %in_17: f32, %out: f32):
      %30 = arith.addf %in, %in_17 : f32
      linalg.yield %30 : f32
    } -> tensor<2x2x3x1xf32>
    %22 = tensor.empty() : tensor<2x6xf32>
    %23 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_5, %cst_6, %cst_7, %cst_8 : tensor<2x6xi64>, tensor<2x6xi64>, tensor<2x6xi64>, tensor<2x6xi64>) outs(%22 : tensor<2x6xf32>) {
    ^bb0(%in: i64, %in_17: i64, %in_18: i64, %in_19: i64, %out: f32):
      %30 = arith.cmpi slt, %in, %c0_i64 : i64
      %31 = arith.addi %in, %c2_i64 : i64
      %32 = arith.select %30, %31, %in : i64
      %33 = arith.index_cast %32 : i64 to index
      %34 = arith.cmpi slt, %in_17, %c0_i64 : i64
      %35 = arith.addi %in_17, %c2_i64 : i64
      %36 = arith.select %34, %35, %in_17 : i64
      %37 = arith.index_cast %36 : i64 to index
      %38 = arith.cmpi slt, %in_18, %c0_i64 : i64
      %39 = arith.addi %in_18, %c3_i64 : i64
      %40 = arith.select %38, %39, %in_18 : i64
      %41 = arith.index_cast %40 : i64 to index
      %42 = arith.cmpi slt, %in_19, %c0_i64 : i64
      %43 = arith.addi %in_19, %c1_i64 : i64
      %44 = arith.select %42, %43, %in_19 : i64
      %45 = arith.index_cast %44 : i64 to index
      %extracted = tensor.extract %18[%33, %37, %41, %45] : tensor<2x2x3x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x6xf32>
    %24 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_9, %cst_10, %cst_11, %cst_12 : tensor<2x6xi64>, tensor<2x6xi64>, tensor<2x6xi64>, tensor<2x6xi64>) outs(%22 : tensor<2x6xf32>) {
    ^bb0(%in: i64, %in_17: i64, %in_18: i64, %in_19: i64, %out: f32):
      %30 = arith.cmpi slt, %in, %c0_i64 : i64
      %31 = arith.addi %in, %c2_i64 : i64
      %32 = arith.select %30, %31, %in : i64
      %33 = arith.index_cast %32 : i64 to index
      %34 = arith.cmpi slt, %in_17, %c0_i64 : i64
      %35 = arith.addi %in_17, %c2_i64 : i64
      %36 = arith.select %34, %35, %in_17 : i64
      %37 = arith.index_cast %36 : i64 to index
      %38 = arith.cmpi slt, %in_18, %c0_i64 : i64
      %39 = arith.addi %in_18, %c3_i64 : i64
      %40 = arith.select %38, %39, %in_18 : i64
      %41 = arith.index_cast %40 : i64 to index
      %42 = arith.cmpi slt, %in_19, %c0_i64 : i64
      %43 = arith.addi %in_19, %c1_i64 : i64
      %44 = arith.select %42, %43, %in_19 : i64
      %45 = arith.index_cast %44 : i64 to index
      %extracted = tensor.extract %21[%33, %37, %41, %45] : tensor<2x2x3x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x6xf32>
    %expanded_15 = tensor.expand_shape %23 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xf32> into tensor<2x6x1x1xf32>
    %expanded_16 = tensor.expand_shape %24 [[0], [1, 2, 3]] output_shape [2, 6, 1, 1] : tensor<2x6xf32> into tensor<2x6x1x1xf32>
    %25 = tensor.empty() : tensor<2x6x4x5xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded_15 : tensor<2x6x4x5xf32>, tensor<2x6x1x1xf32>) outs(%25 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_17: f32, %out: f32):
      %30 = arith.mulf %in, %in_17 : f32
      linalg.yield %30 : f32
    } -> tensor<2x6x4x5xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %expanded_16 : tensor<2x6x4x5xf32>, tensor<2x6x1x1xf32>) outs(%25 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_17: f32, %out: f32):
      %30 = arith.addf %in, %in_17 : f32
      linalg.yield %30 : f32
    } -> tensor<2x6x4x5xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27 : tensor<2x6x4x5xf32>) outs(%25 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.negf %in : f32
      %31 = math.exp %30 : f32
      %32 = arith.addf %31, %cst_1 : f32
      %33 = arith.divf %cst_1, %32 : f32
      linalg.yield %33 : f32
    } -> tensor<2x6x4x5xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %28 : tensor<2x6x4x5xf32>, tensor<2x6x4x5xf32>) outs(%25 : tensor<2x6x4x5xf32>) {
    ^bb0(%in: f32, %in_17: f32, %out: f32):
      %30 = arith.mulf %in, %in_17 : f32
      linalg.yield %30 : f32
    } -> tensor<2x6x4x5xf32>
    return %29 : tensor<2x6x4x5xf32>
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
