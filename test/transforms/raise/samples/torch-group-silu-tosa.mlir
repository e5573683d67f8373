// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 9.99999997E-7 : f32, num_groups = 2 : i64}

// FUSED: %[[Y:.*]] = norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// FUSED-SAME: activation = "silu"
// FUSED-NEXT: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %0 = "tosa.const"() <{values = dense<[[6, 3, 1, 1]]> : tensor<1x4xi32>}> : () -> tensor<1x4xi32>
    %1 = tosa.const_shape  {values = dense<[2, 2, 3, 20]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %3 = tosa.const_shape  {values = dense<[1, 2, 3, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %4 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %5 = tosa.const_shape  {values = dense<[2, 6, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %6 = tosa.const_shape  {values = dense<[1, 12, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %7 = tosa.const_shape  {values = dense<[12, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %8 = tosa.const_shape  {values = dense<[1, 12]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %9 = tosa.const_shape  {values = dense<[2, 6, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %10 = "tosa.const"() <{values = dense<0.016666666666666666> : tensor<1x1x1x1xf64>}> : () -> tensor<1x1x1x1xf64>
    %11 = "tosa.const"() <{values = dense<0.0166666675> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %12 = "tosa.const"() <{values = dense<9.99999997E-7> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %cst = arith.constant dense_resource<torch_tensor_2_6_torch.int64> : tensor<2x6xi64>
    %cst_0 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_1> : tensor<2x6xi64>
    %cst_1 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_2> : tensor<2x6xi64>
    %cst_2 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_3> : tensor<2x6xi64>
    %13 = "tosa.const"() <{values = dense<0> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %14 = "tosa.const"() <{values = dense<2> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %15 = "tosa.const"() <{values = dense<3> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %16 = "tosa.const"() <{values = dense<1> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %cst_3 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_4> : tensor<2x6xi64>
    %cst_4 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_5> : tensor<2x6xi64>
    %cst_5 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_6> : tensor<2x6xi64>
    %cst_6 = arith.constant dense_resource<torch_tensor_2_6_torch.int64_7> : tensor<2x6xi64>
    %17 = tosa.reshape %arg0, %1 : (tensor<2x6x4x5xf32>, !tosa.shape<4>) -> tensor<2x2x3x20xf32>
    %18 = tosa.cast %17 : (tensor<2x2x3x20xf32>) -> tensor<2x2x3x20xf64>
    %19 = tosa.reduce_sum %18 {axis = 2 : i32} : (tensor<2x2x3x20xf64>) -> tensor<2x2x1x20xf64>
    %20 = tosa.reduce_sum %19 {axis = 3 : i32} : (tensor<2x2x1x20xf64>) -> tensor<2x2x1x1xf64>
    %21 = tosa.mul %20, %10, %2 : (tensor<2x2x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<2x2x1x1xf64>
    %22 = tosa.sub %18, %21 : (tensor<2x2x3x20xf64>, tensor<2x2x1x1xf64>) -> tensor<2x2x3x20xf64>
    %23 = tosa.mul %22, %22, %2 : (tensor<2x2x3x20xf64>, tensor<2x2x3x20xf64>, tensor<1xi8>) -> tensor<2x2x3x20xf64>
    %24 = tosa.reduce_sum %23 {axis = 2 : i32} : (tensor<2x2x3x20xf64>) -> tensor<2x2x1x20xf64>
    %25 = tosa.reduce_sum %24 {axis = 3 : i32} : (tensor<2x2x1x20xf64>) -> tensor<2x2x1x1xf64>
    %26 = tosa.mul %25, %10, %2 : (tensor<2x2x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<2x2x1x1xf64>
    %27 = tosa.cast %26 : (tensor<2x2x1x1xf64>) -> tensor<2x2x1x1xf32>
    %28 = tosa.reduce_sum %17 {axis = 2 : i32} : (tensor<2x2x3x20xf32>) -> tensor<2x2x1x20xf32>
    %29 = tosa.reduce_sum %28 {axis = 3 : i32} : (tensor<2x2x1x20xf32>) -> tensor<2x2x1x1xf32>
    %30 = tosa.mul %29, %11, %2 : (tensor<2x2x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<2x2x1x1xf32>
    %31 = tosa.add %27, %12 : (tensor<2x2x1x1xf32>, tensor<1x1x1x1xf32>) -> tensor<2x2x1x1xf32>
    %32 = tosa.rsqrt %31 : (tensor<2x2x1x1xf32>) -> tensor<2x2x1x1xf32>
    %33 = tosa.reshape %arg1, %3 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x2x3x1xf32>
    %34 = tosa.mul %32, %33, %2 : (tensor<2x2x1x1xf32>, tensor<1x2x3x1xf32>, tensor<1xi8>) -> tensor<2x2x3x1xf32>
    %35 = tosa.negate %30, %4, %4 : (tensor<2x2x1x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2x1x1xf32>
    %36 = tosa.mul %35, %34, %2 : (tensor<2x2x1x1xf32>, tensor<2x2x3x1xf32>, tensor<1xi8>) -> tensor<2x2x3x1xf32>
    %37 = tosa.reshape %arg2, %3 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x2x3x1xf32>
    %38 = tosa.add %36, %37 : (tensor<2x2x3x1xf32>, tensor<1x2x3x1xf32>) -> tensor<2x2x3x1xf32>
    %39 = tosa.cast %cst : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %40 = tosa.add %39, %14 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %41 = tosa.greater %13, %39 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %42 = tosa.select %41, %40, %39 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %43 = tosa.reshape %42, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %44 = tosa.cast %cst_0 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %45 = tosa.add %44, %14 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %46 = tosa.greater %13, %44 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %47 = tosa.select %46, %45, %44 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %48 = tosa.reshape %47, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %49 = tosa.cast %cst_1 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %50 = tosa.add %49, %15 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %51 = tosa.greater %13, %49 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %52 = tosa.select %51, %50, %49 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %53 = tosa.reshape %52, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %54 = tosa.cast %cst_2 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %55 = tosa.add %54, %16 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %56 = tosa.greater %13, %54 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %57 = tosa.select %56, %55, %54 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %58 = tosa.reshape %57, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %59 = tosa.concat %43, %48, %53, %58 {axis = 2 : i32} : (tensor<2x6x1xi32>, tensor<2x6x1xi32>, tensor<2x6x1xi32>, tensor<2x6x1xi32>) -> tensor<2x6x4xi32>
    %60 = tosa.reshape %34, %6 : (tensor<2x2x3x1xf32>, !tosa.shape<3>) -> tensor<1x12x1xf32>
    %61 = tosa.reshape %59, %7 : (tensor<2x6x4xi32>, !tosa.shape<2>) -> tensor<12x4xi32>
    %62 = tosa.mul %61, %0, %2 : (tensor<12x4xi32>, tensor<1x4xi32>, tensor<1xi8>) -> tensor<12x4xi32>
    %63 = tosa.reduce_sum %62 {axis = 1 : i32} : (tensor<12x4xi32>) -> tensor<12x1xi32>
    %64 = tosa.reshape %63, %8 : (tensor<12x1xi32>, !tosa.shape<2>) -> tensor<1x12xi32>
    %65 = tosa.gather %60, %64 : (tensor<1x12x1xf32>, tensor<1x12xi32>) -> tensor<1x12x1xf32>
    %66 = tosa.cast %cst_3 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %67 = tosa.add %66, %14 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %68 = tosa.greater %13, %66 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %69 = tosa.select %68, %67, %66 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %70 = tosa.reshape %69, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %71 = tosa.cast %cst_4 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %72 = tosa.add %71, %14 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %73 = tosa.greater %13, %71 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %74 = tosa.select %73, %72, %71 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %75 = tosa.reshape %74, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %76 = tosa.cast %cst_5 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %77 = tosa.add %76, %15 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %78 = tosa.greater %13, %76 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %79 = tosa.select %78, %77, %76 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %80 = tosa.reshape %79, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %81 = tosa.cast %cst_6 : (tensor<2x6xi64>) -> tensor<2x6xi32>
    %82 = tosa.add %81, %16 : (tensor<2x6xi32>, tensor<1x1xi32>) -> tensor<2x6xi32>
    %83 = tosa.greater %13, %81 : (tensor<1x1xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %84 = tosa.select %83, %82, %81 : (tensor<2x6xi1>, tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi32>
    %85 = tosa.reshape %84, %5 : (tensor<2x6xi32>, !tosa.shape<3>) -> tensor<2x6x1xi32>
    %86 = tosa.concat %70, %75, %80, %85 {axis = 2 : i32} : (tensor<2x6x1xi32>, tensor<2x6x1xi32>, tensor<2x6x1xi32>, tensor<2x6x1xi32>) -> tensor<2x6x4xi32>
    %87 = tosa.reshape %38, %6 : (tensor<2x2x3x1xf32>, !tosa.shape<3>) -> tensor<1x12x1xf32>
    %88 = tosa.reshape %86, %7 : (tensor<2x6x4xi32>, !tosa.shape<2>) -> tensor<12x4xi32>
    %89 = tosa.mul %88, %0, %2 : (tensor<12x4xi32>, tensor<1x4xi32>, tensor<1xi8>) -> tensor<12x4xi32>
    %90 = tosa.reduce_sum %89 {axis = 1 : i32} : (tensor<12x4xi32>) -> tensor<12x1xi32>
    %91 = tosa.reshape %90, %8 : (tensor<12x1xi32>, !tosa.shape<2>) -> tensor<1x12xi32>
    %92 = tosa.gather %87, %91 : (tensor<1x12x1xf32>, tensor<1x12xi32>) -> tensor<1x12x1xf32>
    %93 = tosa.reshape %65, %9 : (tensor<1x12x1xf32>, !tosa.shape<4>) -> tensor<2x6x1x1xf32>
    %94 = tosa.reshape %92, %9 : (tensor<1x12x1xf32>, !tosa.shape<4>) -> tensor<2x6x1x1xf32>
    %95 = tosa.mul %arg0, %93, %2 : (tensor<2x6x4x5xf32>, tensor<2x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    %96 = tosa.add %95, %94 : (tensor<2x6x4x5xf32>, tensor<2x6x1x1xf32>) -> tensor<2x6x4x5xf32>
    %97 = tosa.sigmoid %96 : (tensor<2x6x4x5xf32>) -> tensor<2x6x4x5xf32>
    %98 = tosa.mul %96, %97, %2 : (tensor<2x6x4x5xf32>, tensor<2x6x4x5xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    return %98 : tensor<2x6x4x5xf32>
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
