// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 9.99999997E-7 : f32, num_groups = 2 : i64}

// FUSED: %[[Y:.*]] = norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// FUSED-SAME: activation = "silu"
// FUSED-NEXT: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %0 = tosa.const_shape  {values = dense<[2, 2, 60]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %2 = tosa.const_shape  {values = dense<[2, 6, 4, 5]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %3 = tosa.const_shape  {values = dense<[1, 6, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %4 = "tosa.const"() <{values = dense<0.0166666675> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %5 = "tosa.const"() <{values = dense<0.016666666666666666> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
    %6 = "tosa.const"() <{values = dense<9.99999997E-7> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %7 = tosa.reshape %arg0, %0 : (tensor<2x6x4x5xf32>, !tosa.shape<3>) -> tensor<2x2x60xf32>
    %8 = tosa.reduce_sum %7 {axis = 2 : i32} : (tensor<2x2x60xf32>) -> tensor<2x2x1xf32>
    %9 = tosa.mul %8, %4, %1 : (tensor<2x2x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x2x1xf32>
    %10 = tosa.cast %7 : (tensor<2x2x60xf32>) -> tensor<2x2x60xf64>
    %11 = tosa.reduce_sum %10 {axis = 2 : i32} : (tensor<2x2x60xf64>) -> tensor<2x2x1xf64>
    %12 = tosa.mul %11, %5, %1 : (tensor<2x2x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x2x1xf64>
    %13 = tosa.sub %10, %12 : (tensor<2x2x60xf64>, tensor<2x2x1xf64>) -> tensor<2x2x60xf64>
    %14 = tosa.mul %13, %13, %1 : (tensor<2x2x60xf64>, tensor<2x2x60xf64>, tensor<1xi8>) -> tensor<2x2x60xf64>
    %15 = tosa.reduce_sum %14 {axis = 2 : i32} : (tensor<2x2x60xf64>) -> tensor<2x2x1xf64>
    %16 = tosa.mul %15, %5, %1 : (tensor<2x2x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x2x1xf64>
    %17 = tosa.cast %16 : (tensor<2x2x1xf64>) -> tensor<2x2x1xf32>
    %18 = tosa.add %17, %6 : (tensor<2x2x1xf32>, tensor<1x1x1xf32>) -> tensor<2x2x1xf32>
    %19 = tosa.rsqrt %18 : (tensor<2x2x1xf32>) -> tensor<2x2x1xf32>
    %20 = tosa.sub %7, %9 : (tensor<2x2x60xf32>, tensor<2x2x1xf32>) -> tensor<2x2x60xf32>
    %21 = tosa.mul %20, %19, %1 : (tensor<2x2x60xf32>, tensor<2x2x1xf32>, tensor<1xi8>) -> tensor<2x2x60xf32>
    %22 = tosa.reshape %21, %2 : (tensor<2x2x60xf32>, !tosa.shape<4>) -> tensor<2x6x4x5xf32>
    %23 = tosa.reshape %arg1, %3 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %24 = tosa.mul %22, %23, %1 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    %25 = tosa.reshape %arg2, %3 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %26 = tosa.add %24, %25 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x4x5xf32>
    %27 = tosa.sigmoid %26 : (tensor<2x6x4x5xf32>) -> tensor<2x6x4x5xf32>
    %28 = tosa.mul %26, %27, %1 : (tensor<2x6x4x5xf32>, tensor<2x6x4x5xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    return %28 : tensor<2x6x4x5xf32>
  }
}
